"""Erases records, and their last traces: from the index, from free space in the file, and from its WAL."""

from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import Connection, Table, delete

from diary.errors import StoreError
from diary.search import index, spellings
from diary.store import contention, sqlite3
from diary.store.database import BUSY_SECONDS, Database, driver, explained, one_of
from diary.store.tombstones import bury


def erase(conn: Connection, table: Table, kind: str, ids: Sequence[int]) -> int:
    """Delete rows for good, with their documents and what refers to them, and leave tombstones. Returns how many."""
    bury(conn, table, ids)
    for number in ids:
        index.remove(conn, kind, number)
    return conn.execute(delete(table).where(one_of(table.c.id, ids))).rowcount


def scrub(db: Database) -> None:
    """Remove erased text from the index and the file, once the deletion has committed. Writers wait meanwhile."""
    _forget_words(db)
    with db.write() as conn:
        # FTS5 only marks a row as deleted. Its words go when all segments are merged.
        driver(conn).execute("INSERT INTO search_terms (search_terms) VALUES ('optimize')")
    scrub_file(db)


def scrub_file(db: Database) -> None:
    """Leave nothing that was deleted in the file or its WAL. Writers wait meanwhile."""
    with explained(db.path), closing(db.connect()) as raw:
        # secure_delete misses the copies that moving rows leaves inside pages, and all that the original left.
        raw.execute("VACUUM")
        if not contention.truncate_wal(raw, BUSY_SECONDS):
            raise StoreError(
                "It is deleted, but a program that is reading the database keeps old pages in its files. "
                "Close that program, then run `recall trash empty`."
            )


def _forget_words(db: Database) -> None:
    """Remove the words and spellings that no passage has, whose tables only grow. The long read takes no lock."""
    with db.read() as conn:
        every = "SELECT word FROM search_words UNION ALL SELECT ? || id FROM search_spellings WHERE id > 0"
        unused = {word for (word,) in driver(conn).execute(every, (spellings.MARK,))}
        last = _strike_used(driver(conn), unused, after=0)
        epoch = index.epoch(conn)
    with db.write() as conn:
        # A passage that was changed in its place has its old id.
        _strike_used(driver(conn), unused, after=last if index.epoch(conn) == epoch else 0)
        driver(conn).executemany("DELETE FROM search_words WHERE word = ?", [(word,) for word in unused])
        numbers = [(int(word[1:]),) for word in unused if word.startswith(spellings.MARK)]
        driver(conn).executemany("DELETE FROM search_spellings WHERE id = ?", numbers)
        driver(conn).execute("DELETE FROM search_stems WHERE spelling_id NOT IN (SELECT id FROM search_spellings)")


def _strike_used(db: sqlite3.Connection, unused: set[str], after: int) -> int:
    """Take the words of the passages past `after` out of `unused`. Returns the last passage looked at."""
    last = after
    passages = "SELECT rowid, words || ' ' || hidden FROM search_terms WHERE rowid > ? ORDER BY rowid"
    for passage, words in db.execute(passages, (after,)):
        unused.difference_update(words.split(" "))
        last = passage
    return last
