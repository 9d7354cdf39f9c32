"""Keeps the diary of an idle resident as if it were closed. Its owner sees nothing running, and may copy over it."""

from contextlib import suppress
from pathlib import Path

from diary.background import settle
from diary.home import Home
from diary.store.replacement import Watch


class Rest:
    def __init__(self, home: Home) -> None:
        self.overwritten = False
        """Once set, this process must end and write nothing more: it would mix the two files."""
        self._home, self._watch = home, Watch(home.db.path)
        self._wal = Path(f"{home.db.path.resolve()}-wal")
        self._seen = self._settled = 0

    def look(self, *, idle: bool) -> None:
        """Notice whether another program has written over the file. Under a guest, that is for a merge to mend."""
        self.overwritten |= self._watch.noticed() and idle

    def settle(self) -> None:
        settle(self._home)
        self._watch.noticed()  # or this checkpoint would account for the next change

    def keep(self) -> None:
        """Empty the WAL once background work has stopped writing to it, or it would be laid over the other file."""
        with suppress(OSError):
            wal = self._wal.stat()
            before, self._seen = self._seen, wal.st_mtime_ns
            if wal.st_size and before == self._seen != self._settled:
                self._settled = self._seen
                self.settle()
