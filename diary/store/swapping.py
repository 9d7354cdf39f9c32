"""Puts one database in the place of another, while servers may have it open."""

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from diary.errors import StoreError
from diary.files import private_folder
from diary.store import hard_links, sqlite3
from diary.store.copying import SIDE_FILES
from diary.store.database import BUSY_SECONDS, explained, job_lock

# Fewer than any of our databases has, so that the first step is never the last.
_PAGES_A_STEP = 16


def overwrite(database: Path, new: Path, once_locked: Callable[[], None]) -> None:
    """Replace every page in one transaction, which other connections see like any other.

    `once_locked` runs when nobody can write any more, and the old content can still be read. It may change `new`:
    SQLite then starts the copy again, without letting go of the lock.
    """
    pending = [once_locked]

    def after_step(status: int, _remaining: int, _total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StoreError(f"Another program has held {database} for {BUSY_SECONDS} seconds. Close it and try again.")
        if pending:
            pending.pop()()

    with (
        explained(database),
        closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as target,
        closing(sqlite3.connect(new)) as source,
    ):
        target.execute("PRAGMA synchronous=FULL")
        target.execute("PRAGMA journal_mode=WAL")
        source.backup(target, pages=_PAGES_A_STEP, progress=after_step)


def match_page_size(new: Path, database: Path) -> None:
    """A file with a write-ahead log can only be overwritten with pages of its own size."""
    with explained(new), closing(sqlite3.connect(database)) as target, closing(sqlite3.connect(new)) as source:
        (size,) = target.execute("PRAGMA page_size").fetchone()
        if source.execute("PRAGMA page_size").fetchone() != (size,):
            source.executescript(f"PRAGMA journal_mode=DELETE; PRAGMA page_size={int(size)}; VACUUM")


def set_aside_for(database: Path, new: Path, kept: Path) -> bool:
    """For a file that is missing or unreadable. Servers notice the new one. Returns whether there was any to keep."""
    with closing(sqlite3.connect(new)) as conn:
        conn.execute("PRAGMA journal_mode=WAL")
    # A process that starts now would otherwise find no file, and make an empty one.
    with job_lock(database, "migrate"), hard_links.released(database):
        real = database.resolve()
        found = [suffix for suffix in ("", *SIDE_FILES) if real.with_name(real.name + suffix).exists()]
        for suffix in found:
            shutil.move(real.with_name(real.name + suffix), private_folder(kept.parent) / (kept.name + suffix))
        if found:
            kept.touch(mode=0o600)
        shutil.move(new, real)
    return bool(found)


def put_back(database: Path, kept: Path) -> None:
    """Undo a `set_aside_for` that was killed before the new file was in place. The log goes first, as it went last."""
    with job_lock(database, "migrate"):
        for suffix in (*SIDE_FILES, ""):
            source, target = Path(f"{kept}{suffix}"), Path(f"{database.resolve()}{suffix}")
            if source.exists() and not target.exists():
                shutil.move(source, target)
