"""SQLite's integrity check, and telling a fault of the search index, which can be rebuilt, from one of the diary."""

import re

from diary.store import sqlite3

_INDEX_FAULT = re.compile(
    r"(no such table: (main\.)?|vtable constructor failed: )search_"
    r"|fts5: (corrupt|missing row|checksum)|invalid fts5 file format|(malformed|unable to validate the) inverted index"
)
_ORDINARY_TABLES = "SELECT quote(name) FROM sqlite_master WHERE type = 'table' AND rootpage"


def is_index_fault(fault: object) -> bool:
    """Whether an error or a verdict of SQLite's names the index."""
    return bool(_INDEX_FAULT.match(str(fault)))


def verdict(conn: sqlite3.Connection, *, quick: bool = False) -> str:
    """Return the first fault, or `ok`. FTS5 is checked last, so a fault of the index means that all else is sound."""
    check = f"PRAGMA {'quick' if quick else 'integrity'}_check"
    try:
        return str(conn.execute(f"{check}(1)").fetchone()[0])
    except sqlite3.DatabaseError as error:
        if not is_index_fault(error):
            raise
        # An index that does not open stops the check before it has begun.
        tables = conn.execute(_ORDINARY_TABLES).fetchall()
        each = (conn.execute(f"{check}({table})").fetchone()[0] for (table,) in tables)
        return next((found for found in each if found != "ok"), str(error))
