"""Removes the last traces of what has been deleted: from the index, from free space in the file, and from its log."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing

from diary.errors import StoreError
from diary.store.database import BUSY_SECONDS, Database, driver, explained


def scrub(db: Database) -> None:
    """Call it once the deletion has committed. It rewrites the file, and writers wait meanwhile."""
    _forget_words(db)
    with db.write() as conn:
        # FTS5 only marks a row as deleted. Its words go when all segments are merged.
        driver(conn).execute("INSERT INTO search_terms (search_terms) VALUES ('optimize')")
    with explained(db.path), closing(sqlite3.connect(db.path, timeout=BUSY_SECONDS, isolation_level=None)) as raw:
        raw.execute("PRAGMA secure_delete=ON")
        raw.execute("PRAGMA synchronous=FULL")
        # secure_delete misses the copies that moving rows leaves inside pages, and all that the original left.
        raw.execute("VACUUM")
        # A checkpoint does not wait for another process's checkpoint, only for readers and writers.
        if all(raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] for _ in _attempts()):
            raise StoreError(
                "It is deleted, but a program that is reading the database keeps old pages in its files. "
                "Close that program, then run `recall trash empty`."
            )


def _attempts() -> Iterator[None]:
    deadline = time.monotonic() + BUSY_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)


def _forget_words(db: Database) -> None:
    """The vocabulary only grows, so it also has the words of earlier revisions. The long read takes no lock."""
    with db.read() as conn:
        unused = {word for (word,) in driver(conn).execute("SELECT word FROM search_words")}
        last = _strike_used(driver(conn), unused, after=0)
    with db.write() as conn:
        _strike_used(driver(conn), unused, after=last)
        driver(conn).executemany("DELETE FROM search_words WHERE word = ?", [(word,) for word in unused])


def _strike_used(db: sqlite3.Connection, unused: set[str], after: int) -> int:
    """Returns the last passage looked at."""
    last = after
    for passage, words in db.execute("SELECT rowid, words FROM search_terms WHERE rowid > ? ORDER BY rowid", (after,)):
        unused.difference_update(words.split(" "))
        last = passage
    return last
