"""A keyword index of the latest passages alone, in memory, for bringing a list of matches up to date.

A bound on the rowid does not spare FTS5 the older passages: for a prefix or a NOT it reads all that match.
"""

from diary.search.index import TERMS
from diary.store import sqlite3

# In passages: how many it holds, and how many are worth copying for one search.
MOST, MOST_AT_ONCE = 4_000, 500


class Recent:
    def __init__(self) -> None:
        self._after = self._last = 0
        self._copy = _empty()

    def source(self, db: sqlite3.Connection, after: int, last: int) -> sqlite3.Connection:
        """Return the connection whose `search_terms` best serves the passages from `after` to the `last` of `db`."""
        if last - self._last > MOST_AT_ONCE or last - self._after > MOST:
            self._copy = _empty()
            self._after = self._last = last
        if not after or after < self._after:
            return db
        if self._last < last:
            query = "SELECT rowid, words, hidden FROM search_terms WHERE rowid > ? AND rowid <= ?"
            rows = db.execute(query, (self._last, last)).fetchall()
            with self._copy:
                self._copy.executemany("INSERT INTO search_terms (rowid, words, hidden) VALUES (?, ?, ?)", rows)
            self._last = last
        return self._copy


def _empty() -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    copy.execute(f"CREATE VIRTUAL TABLE search_terms USING fts5({TERMS}, content='')")
    return copy
