"""Keeps an open database from being replaced, as by a sync tool that renames another copy over it.

SQLite would lay the old file's WAL over the new file, and so lose writes of both. While the database is open, it and
its WAL have a second name in `recall.db.open/`. Whoever finds another file in its place moves that to
`recall.db.incoming/`, to be merged, and links the old one back. No connection notices, since the inode is the same.

Hooks import this, so it loads no library but SQLite. Windows lets nobody replace an open file.
"""

import os
import shutil
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from diary.errors import StoreError, of_system
from diary.files import private_folder, written_through
from diary.store import sqlite3, wal

if sys.platform != "win32":
    import fcntl

_SUFFIXES = ("-wal", "-shm", "")

MARK = "overwritten"
"""Starts the name of an incoming file that was written in place."""

# The WAL's salt, and how many of its frames a checkpoint has copied, and has set out to copy.
_CHECKPOINT = struct.Struct("=32x8s56xI28xI")
_HEADER = struct.Struct(">16sH10xI")


class Links:
    """One process's share in the links. The system ends it when the process dies."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._share: int | None = None

    def renew(self) -> None:
        """Link the files as they are. Call it with a connection open, which keeps the WAL from going."""
        if sys.platform == "win32":
            return
        real, folder = self._database.resolve(), folder_of(self._database)
        with suppress(OSError), alone(real):  # a disk without hard links, or a full one
            _put_back(real)
            wanted = {folder / f"{inode}{suffix}": suffix for suffix in _SUFFIXES if (inode := _inode(real, suffix))}
            if "" not in wanted.values():
                return
            folder.mkdir(mode=0o700, exist_ok=True)
            self._leave()
            self._share = os.open(folder, os.O_RDONLY)
            fcntl.flock(self._share, fcntl.LOCK_SH)
            for stale in set(folder.iterdir()) - set(wanted):
                stale.unlink()
            for link, suffix in wanted.items():
                if not link.exists():
                    link.hardlink_to(f"{real}{suffix}")

    @contextmanager
    def closing(self) -> Iterator[None]:
        """Give up this share once the block has closed its connections. The last to leave removes the links."""
        put_back(self._database)
        yield
        if self._share is not None:
            with suppress(OSError), alone(self._database.resolve()):
                _put_back(self._database.resolve())
                self._leave()
                if not _is_shared(folder := folder_of(self._database)):
                    shutil.rmtree(folder)
            self._leave()

    def _leave(self) -> None:
        share, self._share = self._share, None
        if share is not None:
            os.close(share)


class Watch:
    """Notices that another program has written over the database in place, and saves what it wrote.

    Only a checkpoint writes to the file, and each leaves a mark in `-shm`: https://sqlite.org/walformat.html. Keep a
    connection open meanwhile, so that `-shm` is not made anew.
    """

    def __init__(self, database: Path) -> None:
        self._database = database.resolve()
        self._seen: tuple[object, int] | None = None
        self._index: int | None = None
        if sys.platform != "win32":
            with suppress(OSError):
                index = Path(f"{self._database}-shm")
                self._index = wal.never_closed(index, index.stat().st_ino)

    def noticed(self) -> bool:
        """Whether the file has changed since the last call, with no checkpoint to account for it."""
        before, self._seen = self._seen, self._look()
        if not (before and self._seen and before[0] == self._seen[0] and before[1] != self._seen[1]):
            return False
        with suppress(OSError, struct.error):
            self._save(self._seen[1])
        return True

    def _look(self) -> tuple[object, int] | None:
        """Return the last checkpoint and the file's time, or None while a checkpoint is under way."""
        if self._index is not None:
            with suppress(OSError, struct.error):
                first = _CHECKPOINT.unpack(os.pread(self._index, _CHECKPOINT.size, 0))
                file = self._database.stat()
                if first[1] == first[2] and first == _CHECKPOINT.unpack(os.pread(self._index, _CHECKPOINT.size, 0)):
                    return (file.st_ino, first), file.st_mtime_ns
        return None

    def _save(self, changed_at: int) -> None:
        """Copy the file to `incoming` before a checkpoint mixes the old WAL into it. Of all connections, one copies."""
        file = wal.never_closed(self._database, self._database.stat().st_ino)
        magic, page_size, pages = _HEADER.unpack(os.pread(file, _HEADER.size, 0))
        size = os.fstat(file).st_size
        if magic != b"SQLite format 3\0" or size != page_size * pages:
            return
        incoming = private_folder(incoming_of(self._database))
        with alone(self._database):
            if (mark := incoming / f"{MARK}-{changed_at}").exists():
                return
            with written_through(partial := mark.with_suffix(".partial")) as copy:
                for offset in range(0, size, 2**20):
                    copy.write(os.pread(file, 2**20, offset))
            partial.replace(mark.with_suffix(".db"))
            mark.touch(mode=0o600)


def folder_of(database: Path) -> Path:
    return Path(f"{database.resolve()}.open")


def incoming_of(database: Path) -> Path:
    return Path(f"{database.resolve()}.incoming")


def put_back(database: Path) -> None:
    """Undo a replacement of the file, or the deletion of its WAL, if there has been one."""
    if folder_of(database).exists():
        with suppress(OSError), alone(real := database.resolve()):
            _put_back(real)


def connect(database: Path, mode: str, **options: Any) -> sqlite3.Connection:
    """Open the database, and never a file that has taken its place. `mode` is `ro` or `rw`."""
    opener = partial(sqlite3.connect, f"{database.absolute().as_uri()}?mode={mode}", uri=True, **options)
    if not folder_of(database).exists():
        return opener()
    try:
        with alone(real := database.resolve()):
            # SQLite opens the file at once, and its WAL only with the first statement.
            conn = opener()
            while _put_back(real):
                conn.close()
                conn = opener()
            return conn
    except OSError as error:
        raise StoreError(f"Cannot use {database}: {of_system(error)}") from None


@contextmanager
def released(database: Path) -> Iterator[None]:
    """Remove the links and hold the lock, so that Recall itself can replace the file."""
    with alone(database.resolve()):
        for link in folder_of(database).glob("*"):
            link.unlink()
        yield


@contextmanager
def alone(real: Path) -> Iterator[None]:
    """Lock the database's folder against other threads and processes. That needs no file and no right to write."""
    if sys.platform == "win32":
        yield
        return
    folder = os.open(real.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _put_back(real: Path) -> bool:
    folder = folder_of(real)
    # A copy of a link, which a sync tool may bring, has another inode than its name says.
    links = {
        suffix: link for link in folder.glob("*") for suffix in _SUFFIXES if link.name == f"{_inode(link, '')}{suffix}"
    }
    changed = [suffix for suffix in _SUFFIXES if suffix in links and _inode(real, suffix) != _inode(links[suffix], "")]
    if not real.exists() or "" not in links:
        return False
    if "" not in changed:
        # SQLite removes the WAL after `-shm`. So one that went before it, in this order of looks, was deleted.
        gone = len(links) == len(_SUFFIXES) and not _inode(real, "-wal")
        if gone and _inode(real, "-shm") == _inode(links["-shm"], ""):
            with suppress(FileExistsError):
                Path(f"{real}-wal").hardlink_to(links["-wal"])
        return False
    # With no process and no WAL left to harm, the owner may have replaced it on purpose.
    if not _is_shared(folder) and ("-wal" in changed or "-wal" not in links):
        return False
    incoming_of(real).mkdir(mode=0o700, exist_ok=True)
    kept = incoming_of(real) / f"{time.time_ns()}.db"
    for suffix in changed:
        # By links and one rename, so that the name is never missing, and a kill at any point loses nothing.
        with suppress(FileNotFoundError):
            if suffix != "-shm":
                Path(f"{kept}{suffix}").hardlink_to(f"{real}{suffix}")
        (spare := folder / "spare").unlink(missing_ok=True)
        spare.hardlink_to(links[suffix])
        spare.replace(f"{real}{suffix}")
    return True


def _inode(file: Path, suffix: str) -> int | None:
    try:
        return Path(f"{file}{suffix}").stat().st_ino
    except OSError:
        return None


def _is_shared(folder: Path) -> bool:
    """Whether a living process has the database open."""
    if sys.platform == "win32":
        return False
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
