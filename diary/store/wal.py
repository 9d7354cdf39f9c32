"""Finds damage in `recall.db-wal`. SQLite takes the first bad checksum for the WAL's end, and silently drops the rest.

The formats are at https://sqlite.org/fileformat.html#the_write_ahead_log and https://sqlite.org/walformat.html.

Some damage looks like an ordinary crash, and is not noticed: the WAL was emptied; another program has opened the
database since; or the WAL's end is missing or damaged, and `-shm` cannot show that, because it is missing or stale or
the system is Windows.
"""

import os
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Literal

_HEADER, _FRAME = struct.Struct(">4I8s2I"), struct.Struct(">2I8s2I")
_INDEX = struct.Struct("=16xI4x2I8s8x")
_MAGIC, _VERSION, _USUAL_PAGE_SIZE = 0x377F0682, 3007000, 4096

_Sum = tuple[int, int]

State = Literal["sound", "damaged", "short"]
"""A short WAL lacks its last commit, or is gone. So may that of a healthy diary that was copied while in use."""


@dataclass(frozen=True)
class _Frame:
    offset: int
    page: int
    commit: int
    """The database's size in pages if this frame ends a transaction, else 0."""
    salt: bytes
    checksum: _Sum


@dataclass(frozen=True)
class _Commit:
    salt: bytes
    checksum: _Sum


@dataclass(frozen=True)
class _Wal:
    magic: int
    page_size: int
    salt: bytes
    seed: _Sum | None
    """None if the header is damaged."""
    frames: list[_Frame]
    """Those written since the WAL last began anew. Older ones may lie behind them, with another salt."""


def path_of(database: Path) -> Path:
    real = database.resolve()
    return real.with_name(f"{real.name}-wal")


def state(database: Path) -> State:
    """Judge the WAL. Call it before connecting: the first connection rewrites `-shm`, and the last removes the WAL."""
    try:
        file = path_of(database).open("rb", buffering=0)
    except FileNotFoundError:
        # SQLite makes the WAL before `-shm`, and removes it after.
        last = _last_commit(database)
        return "short" if last and not path_of(database).exists() and last == _last_commit(database) else "sound"
    with file:
        header = file.read(_HEADER.size)
        found = _judge(file, _last_commit(database)) if len(header) == _HEADER.size else "sound"
        file.seek(0)
        return found if file.read(_HEADER.size) == header else "sound"  # a running server has begun the WAL anew


def reseal(database: Path, target: Path) -> None:
    """Copy the WAL with checksums that fit, so that SQLite reads on past the damage. Only for a scratch copy."""
    with path_of(database).open("rb") as file, path_of(target).open("wb") as out:
        wal = _read(file)
        start = struct.pack(">4I8s", _MAGIC, _VERSION, wal.page_size, 0, salt := b"resealed")
        checksum = _sum(start, (0, 0), _MAGIC)
        out.write(start + struct.pack(">2I", *checksum))
        for frame in wal.frames:
            place, page = _content(file, wal, frame)
            checksum = _sum(place + page, checksum, _MAGIC)
            out.write(_FRAME.pack(frame.page, frame.commit, salt, *checksum) + page)


def _judge(file: IO[bytes], known: _Commit | None) -> State:
    wal = _read(file)
    if not wal.seed:
        # The header is on the disk before any frame is written, so a power cut can spoil it only while it is alone.
        return "damaged" if file.seek(0, 2) > _HEADER.size else "sound"
    known = known if known and known.salt == wal.salt else None
    ended = next((each for each in wal.frames if known and each.checksum == known.checksum), None)
    # Any other commit may have been cut short by a crash.
    certain = [each.offset for each in (ended, _last_followed(file, wal)) if each]
    # Read again, because a writer may have overtaken the first reading. What lies before a commit is at rest.
    if certain and not _verifies(file, _read(file), max(certain)):
        return "damaged"
    return "short" if known and not ended else "sound"


def _last_commit(database: Path) -> _Commit | None:
    """Read the last commit from `-shm`, which lists only what is on the disk. A power cut may leave it behind."""
    if sys.platform == "win32":  # where a file that is kept open cannot be deleted
        return None
    with suppress(OSError, struct.error):
        path = Path(f"{database.resolve()}-shm")
        headers = os.pread(never_closed(path, path.stat().st_ino), 2 * _INDEX.size, 0)
        frames, first, second, salt = _INDEX.unpack(header := headers[_INDEX.size :])
        # It is written twice, so that a reader can tell a torn one.
        if frames and headers.startswith(header):
            return _Commit(salt, (first, second))
    return None


@cache
def never_closed(path: Path, _inode: int) -> int:
    """Open a file for good. Closing any descriptor of it would drop the locks that SQLite holds in this process."""
    return os.open(path, os.O_RDONLY)


def _read(file: IO[bytes]) -> _Wal:
    file.seek(0)
    header = file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
    magic, _, page_size, _, salt, first, second = _HEADER.unpack(header)
    if magic & ~1 == _MAGIC and _sum(header[:24], (0, 0), magic) == (first, second):
        frames = [each for each in _frames(file, page_size) if each.salt == salt]
        return _Wal(magic, page_size, salt, (first, second), frames)
    frames = list(_frames(file, _USUAL_PAGE_SIZE))
    # The salt counts upwards each time that the WAL begins anew.
    salt = max((salt for salt, count in Counter(each.salt for each in frames).items() if count > 1), default=b"")
    return _Wal(_MAGIC, _USUAL_PAGE_SIZE, salt, None, [each for each in frames if each.salt == salt])


def _frames(file: IO[bytes], page_size: int) -> Iterator[_Frame]:
    step = _FRAME.size + page_size
    for offset in range(_HEADER.size, file.seek(0, 2) - step + 1, step):
        file.seek(offset)
        page, commit, salt, first, second = _FRAME.unpack(file.read(_FRAME.size).ljust(_FRAME.size, b"\0"))
        if 0 < page < 0xFFFFFFFF:
            yield _Frame(offset, page, commit, salt, (first, second))


def _last_followed(file: IO[bytes], wal: _Wal) -> _Frame | None:
    """Find the last commit on which another was built.

    A kill or a power cut in mid-commit leaves one that never counted. The next writer starts in the same place, so the
    ends of several such attempts may lie in a row, with holes, and none carries on the checksum of the one before it.
    """
    commits = [place for place, frame in enumerate(wal.frames) if frame.commit]
    for place in reversed(commits[:-1]):
        frame, following = wal.frames[place : place + 2]
        if _verifies_after(file, wal, following, frame.checksum):
            return frame
    return None


def _verifies_after(file: IO[bytes], wal: _Wal, frame: _Frame, checksum: _Sum) -> bool:
    return _sum(b"".join(_content(file, wal, frame)), checksum, wal.magic) == frame.checksum


def _verifies(file: IO[bytes], wal: _Wal, last_offset: int) -> bool:
    checksum = wal.seed
    for frame in (each for each in wal.frames if each.offset <= last_offset):
        if not checksum or not _verifies_after(file, wal, frame, checksum):
            return False
        checksum = frame.checksum
    return True


def _content(file: IO[bytes], wal: _Wal, frame: _Frame) -> tuple[bytes, bytes]:
    file.seek(frame.offset + _FRAME.size)
    return struct.pack(">2I", frame.page, frame.commit), file.read(wal.page_size).ljust(wal.page_size, b"\0")


def _sum(data: bytes, seed: _Sum, magic: int) -> _Sum:
    first, second = seed
    for one, other in struct.iter_unpack(">2I" if magic & 1 else "<2I", data):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return first, second
