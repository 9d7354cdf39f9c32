"""Notices that another program has written over the open database in place, and saves what it wrote.

Only a checkpoint writes to the file, and each leaves a mark in `-shm`: https://sqlite.org/walformat.html.
"""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

from diary.files import private_folder, written_through
from diary.store import hard_links, write_log

MARK = "overwritten"

# The log's salt, and how many of its frames a checkpoint has copied, and has set out to copy.
_CHECKPOINT = struct.Struct("=32x8s56xI28xI")
_HEADER = struct.Struct(">16sH10xI")


class Watch:
    """For as long as one connection is open, which keeps `-shm` from being made anew."""

    def __init__(self, database: Path) -> None:
        self._database = database.resolve()
        self._seen: tuple[object, int] | None = None
        self._index: int | None = None
        if sys.platform != "win32":
            with suppress(OSError):
                index = Path(f"{self._database}-shm")
                self._index = write_log.never_closed(index, index.stat().st_ino)

    def noticed(self) -> bool:
        """Whether the file has changed since the last call, with no checkpoint to account for it."""
        before, self._seen = self._seen, self._look()
        if not (before and self._seen and before[0] == self._seen[0] and before[1] != self._seen[1]):
            return False
        with suppress(OSError, struct.error):
            self._save(self._seen[1])
        return True

    def _look(self) -> tuple[object, int] | None:
        """The last checkpoint and the file's time. None while a checkpoint is under way."""
        if self._index is not None:
            with suppress(OSError, struct.error):
                first = _CHECKPOINT.unpack(os.pread(self._index, _CHECKPOINT.size, 0))
                file = self._database.stat()
                if first[1] == first[2] and first == _CHECKPOINT.unpack(os.pread(self._index, _CHECKPOINT.size, 0)):
                    return (file.st_ino, first), file.st_mtime_ns
        return None

    def _save(self, changed_at: int) -> None:
        """Copy it before a checkpoint mixes the old file's log into it. Every connection comes here, and one copies."""
        file = write_log.never_closed(self._database, self._database.stat().st_ino)
        magic, page_size, pages = _HEADER.unpack(os.pread(file, _HEADER.size, 0))
        size = os.fstat(file).st_size
        if magic != b"SQLite format 3\0" or size != page_size * pages:
            return
        incoming = private_folder(hard_links.incoming_of(self._database))
        with hard_links.alone(self._database):
            if (mark := incoming / f"{MARK}-{changed_at}").exists():
                return
            with written_through(partial := mark.with_suffix(".partial")) as copy:
                for offset in range(0, size, 2**20):
                    copy.write(os.pread(file, 2**20, offset))
            partial.replace(mark.with_suffix(".db"))
            mark.touch(mode=0o600)
