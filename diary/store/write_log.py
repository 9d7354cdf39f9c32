"""Finds damage in `recall.db-wal`. SQLite takes the first bad checksum for the log's end, and silently drops the rest.

The format is at https://sqlite.org/fileformat.html#the_write_ahead_log.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_HEADER, _FRAME = struct.Struct(">4I8s2I"), struct.Struct(">2I8s2I")
_MAGIC, _VERSION, _USUAL_PAGE_SIZE = 0x377F0682, 3007000, 4096

_Sum = tuple[int, int]


@dataclass(frozen=True)
class _Frame:
    offset: int
    page: int
    commit: int
    """The database's size in pages if this frame ends a transaction, else 0."""
    salt: bytes
    checksum: _Sum


@dataclass(frozen=True)
class _Log:
    magic: int
    page_size: int
    seed: _Sum | None
    """None if the header is damaged."""
    frames: list[_Frame]
    """Those written since the log last began anew. Older ones may lie behind them, with another salt."""


def beside(database: Path) -> Path:
    real = database.resolve()
    return real.with_name(f"{real.name}-wal")


def is_damaged(database: Path) -> bool:
    """Whether a transaction that another followed is unreadable. The last may just have been cut short by a crash."""
    with suppress(FileNotFoundError), beside(database).open("rb", buffering=0) as file:
        header = file.read(_HEADER.size)
        last = _last_followed(file, _read(file))
        # Read again, because a writer may have overtaken the first reading. What lies before a commit is at rest.
        if not last or _verifies(file, _read(file), last):
            return False
        file.seek(0)
        return file.read(_HEADER.size) == header  # or else a running server has begun the log anew
    return False


def reseal(database: Path, target: Path) -> None:
    """Copy the log with checksums that fit, so that SQLite reads on past the damage. Only for a scratch copy."""
    with beside(database).open("rb") as file, beside(target).open("wb") as out:
        log = _read(file)
        start = struct.pack(">4I8s", _MAGIC, _VERSION, log.page_size, 0, salt := b"resealed")
        checksum = _sum(start, (0, 0), _MAGIC)
        out.write(start + struct.pack(">2I", *checksum))
        for frame in log.frames:
            place, page = _content(file, log, frame)
            checksum = _sum(place + page, checksum, _MAGIC)
            out.write(_FRAME.pack(frame.page, frame.commit, salt, *checksum) + page)


def _read(file: IO[bytes]) -> _Log:
    file.seek(0)
    header = file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
    magic, _, page_size, _, salt, first, second = _HEADER.unpack(header)
    if magic & ~1 == _MAGIC and _sum(header[:24], (0, 0), magic) == (first, second):
        return _Log(magic, page_size, (first, second), [each for each in _frames(file, page_size) if each.salt == salt])
    frames = list(_frames(file, _USUAL_PAGE_SIZE))
    # The salt counts upwards each time that the log begins anew.
    salt = max((salt for salt, count in Counter(each.salt for each in frames).items() if count > 1), default=None)
    return _Log(_MAGIC, _USUAL_PAGE_SIZE, None, [each for each in frames if each.salt == salt])


def _frames(file: IO[bytes], page_size: int) -> Iterator[_Frame]:
    step = _FRAME.size + page_size
    for offset in range(_HEADER.size, file.seek(0, 2) - step + 1, step):
        file.seek(offset)
        page, commit, salt, first, second = _FRAME.unpack(file.read(_FRAME.size).ljust(_FRAME.size, b"\0"))
        if 0 < page < 0xFFFFFFFF:
            yield _Frame(offset, page, commit, salt, (first, second))


def _last_followed(file: IO[bytes], log: _Log) -> _Frame | None:
    """The last commit on which another was built.

    A writer that is killed in mid-commit leaves one that never counted. The next writer starts in the same place, so
    the ends of several such attempts may lie in a row, and none carries on the checksum of the one before it.
    """
    commits = [place for place, frame in enumerate(log.frames) if frame.commit]
    for place in reversed(commits[:-1]):
        frame, following = log.frames[place : place + 2]
        wiped = following.offset != frame.offset + _FRAME.size + log.page_size
        if wiped or _verifies_after(file, log, following, frame.checksum):
            return frame
    return None


def _verifies_after(file: IO[bytes], log: _Log, frame: _Frame, checksum: _Sum) -> bool:
    return _sum(b"".join(_content(file, log, frame)), checksum, log.magic) == frame.checksum


def _verifies(file: IO[bytes], log: _Log, last: _Frame) -> bool:
    checksum = log.seed
    for frame in (each for each in log.frames if each.offset <= last.offset):
        if not checksum or not _verifies_after(file, log, frame, checksum):
            return False
        checksum = frame.checksum
    return True


def _content(file: IO[bytes], log: _Log, frame: _Frame) -> tuple[bytes, bytes]:
    file.seek(frame.offset + _FRAME.size)
    return struct.pack(">2I", frame.page, frame.commit), file.read(log.page_size).ljust(log.page_size, b"\0")


def _sum(data: bytes, seed: _Sum, magic: int) -> _Sum:
    first, second = seed
    for one, other in struct.iter_unpack(">2I" if magic & 1 else "<2I", data):
        first = (first + one + second) & 0xFFFFFFFF
        second = (second + other + first) & 0xFFFFFFFF
    return first, second
