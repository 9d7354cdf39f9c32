"""Finds transcripts, and reads their lines from a given place. Nothing here writes."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO

# A line with a pasted screenshot has a few megabytes. A longer one than this comes in pieces, which are not JSON.
LINE_BYTES = 12_000_000
_MARK_BYTES = 512
_ROLLOUT = "rollout-"

Record = dict[str, Any]


@dataclass(frozen=True)
class File:
    path: str
    session: str
    """By its place, which an old subagent file does not tell: that takes the name in its records."""
    size: int
    modified: float
    stamp: str

    @property
    def key(self) -> bytes:
        return hashlib.sha256(os.fsencode(self.path)).digest()[:16]

    @property
    def name(self) -> str:
        return self.path.rpartition(os.sep)[2]

    @property
    def of_codex(self) -> bool:
        return self.name.startswith(_ROLLOUT)

    @property
    def of_subagent(self) -> bool:
        """Whether its path shows it to be a subagent's, as only Claude Code's paths can."""
        return not self.of_codex and (self.name != f"{self.session}.jsonl" or self.name.startswith("agent-"))


def under(root: Path) -> Iterator[File]:
    """Find Claude Code's `PROJECT/SESSION.jsonl` and `PROJECT/SESSION/subagents/`, and Codex's rollouts."""
    for project in _entries(str(root)):
        if project.name.startswith(_ROLLOUT) or project.name.isdigit():
            yield from _rollouts(project)
            continue
        for entry in _entries(project.path):
            if entry.name.endswith(".jsonl"):
                yield from _file(entry.path, entry.name.removesuffix(".jsonl"))
                continue
            for folder, _, names in os.walk(f"{entry.path}{os.sep}subagents"):
                for name in sorted(names):
                    if name.endswith(".jsonl"):
                        yield from _file(f"{folder}{os.sep}{name}", entry.name)


def lines(stream: BinaryIO, start: int, stop: int) -> Iterator[tuple[bytes, int]]:
    """Yield each line with the position after it. A last line that is still being written is left for next time."""
    stream.seek(start)
    while start < stop and (line := stream.readline(min(LINE_BYTES, stop - start))):
        if not line.endswith(b"\n") and len(line) < LINE_BYTES and parsed(line) is None:
            return
        start += len(line)
        yield line, start


def parsed(line: bytes) -> Record | None:
    try:
        value = json.loads(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def mark(stream: BinaryIO, position: int) -> bytes:
    """Hash both ends of what was read up to `position`, to tell later whether it was cut off or replaced."""
    before, size, digest = stream.tell(), min(position, _MARK_BYTES), hashlib.sha256()
    for start in (0, position - size):
        stream.seek(start)
        digest.update(stream.read(size))
    stream.seek(before)
    return digest.digest()[:16]


def _rollouts(entry: os.DirEntry[str]) -> Iterator[File]:
    """Find `YEAR/MONTH/DAY/rollout-TIME-THREAD.jsonl`, or such a file by itself once it is archived."""
    if entry.name.startswith(_ROLLOUT) and entry.name.endswith(".jsonl"):
        yield from _file(entry.path, entry.name.removesuffix(".jsonl")[-36:])
    elif entry.name.isdigit() and entry.is_dir(follow_symlinks=False):
        for inner in _entries(entry.path):
            yield from _rollouts(inner)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def _file(path: str, session: str) -> Iterator[File]:
    try:
        facts = os.stat(path)  # noqa: PTH116 (a rescan is little else, and Path doubles its cost)
    except OSError:
        return
    if S_ISREG(facts.st_mode):
        stamp = f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ino}"
        yield File(path, session.encode(errors="replace").decode(), facts.st_size, facts.st_mtime, stamp)
