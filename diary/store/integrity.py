"""Finds damage: by SQLite's integrity check, and in values that it passes but that are not of their column's type."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Column, Date, Text

from diary.store import sqlite3
from diary.store.tables import Instant, metadata

_INDEX_FAULT = re.compile(
    r"(no such table: (main\.)?|vtable constructor failed: )search_"
    r"|fts5: (corrupt|missing row|checksum)|invalid fts5 file format|(malformed|unable to validate the) inverted index"
)
_ORDINARY_TABLES = "SELECT quote(name) FROM sqlite_master WHERE type = 'table' AND rootpage"

UNKNOWN_DAY = date(1970, 1, 1)
"""For a garbled date. Today's would pass for the truth, and sway the forecasts."""

_READERS: dict[type, Callable[[str], object]] = {
    Text: str,
    Date: date.fromisoformat,
    Instant: datetime.fromisoformat,
    JSON: json.loads,
}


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


def fault(db: sqlite3.Connection) -> str | None:
    """Describe the first garbled value, as a flipped bit or an edit by hand leaves it."""
    return next((f"a value in `{column.table.name}` is garbled" for column in _garbled(db)), None)


def has_every_column(db: sqlite3.Connection) -> bool:
    """Whether the file has every column of the newest schema."""
    return len(_present(db)) == sum(len(table.c) for table in metadata.tables.values())


def mend(db: sqlite3.Connection, now: datetime, backup: Path | None = None) -> list[str]:
    """Make garbled values readable, keeping each row's words. Returns a note for each column that was touched."""
    notes = []
    stand_ins = {Date: UNKNOWN_DAY.isoformat(), Instant: now.astimezone(UTC).isoformat(timespec="microseconds")}
    if (columns := list(_garbled(db))) and backup:
        db.execute("ATTACH ? AS backup", (str(backup),))
    for column in columns:
        kind: type = type(column.type)
        table, own, stand_in = column.table.name, f"[{column.name}]", stand_ins.get(kind)
        if backup and kind is not Text:
            key = " AND ".join(f"b.[{each.name}] = {table}.[{each.name}]" for each in column.table.primary_key)
            with suppress(sqlite3.OperationalError):  # a backup from before it had the column
                db.execute(_replacing(column, f"coalesce((SELECT b.{own} FROM backup.{table} b WHERE {key}), {own})"))
        outcome = "it is as in the backup"
        if kind is Text:
            db.execute(_replacing(column, f"as_text(CAST({own} AS BLOB))"))
            outcome = "it now has \ufffd for any byte that is not text"
        elif stand_in and db.execute(_replacing(column, "?"), (stand_in,)).rowcount:
            outcome = f"it is now {stand_in[:10]}"
        # Nothing stands in for JSON, and a second row cannot take the same key.
        if db.execute(f"DELETE FROM main.{table} WHERE {_is_garbled(column)}").rowcount:
            outcome = "its row was left out"
        notes.append(f"A value of `{column.name}` in the table `{table}` was garbled, and {outcome}.")
    return notes


def decode_originals(db: sqlite3.Connection) -> None:
    """Turn blobs in the original's text columns into text, as it read them. The shell's `readfile` stores such."""
    db.create_function("as_text", 1, _as_text)
    columns = """
    SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'
    AND t.name || c.name NOT GLOB '*[^a-z_]*'
    """
    for table, column in db.execute(columns).fetchall():
        db.execute(f"UPDATE OR IGNORE [{table}] SET [{column}] = as_text([{column}]) WHERE typeof([{column}]) = 'blob'")


def _garbled(db: sqlite3.Connection) -> Iterator[Column[Any]]:
    """Yield the columns that hold a garbled value, among those that this file's schema has."""
    db.create_function("as_text", 1, _as_text)
    for kind, reader in _READERS.items():
        db.create_function(f"is_{kind.__name__}", 1, partial(_reads, reader))
    for column in (each for each in _present(db) if type(each.type) in _READERS):
        query = f"SELECT 1 FROM main.{column.table.name} NOT INDEXED WHERE {_is_garbled(column)} LIMIT 1"
        if db.execute(query).fetchall():
            yield column


def _present(db: sqlite3.Connection) -> list[Column[Any]]:
    """List the columns of the newest schema that this file has."""
    found = ((table, row[1]) for table in metadata.tables for row in db.execute(f"PRAGMA main.table_info({table})"))
    return [metadata.tables[table].c[name] for table, name in found if name in metadata.tables[table].c]


def _is_garbled(column: Column[Any]) -> str:
    """Build the SQL condition for a garbled value. Python is given bytes, since it refuses a text that is not UTF-8."""
    return f"(typeof([{column.name}]) = 'blob' OR NOT is_{type(column.type).__name__}(CAST([{column.name}] AS BLOB)))"


def _replacing(column: Column[Any], value: str) -> str:
    return f"UPDATE OR IGNORE main.{column.table.name} SET [{column.name}] = {value} WHERE {_is_garbled(column)}"


def _reads(reader: Callable[[str], object], value: bytes | None) -> bool:
    try:
        if value is not None:
            reader(value.decode())
    except ValueError:
        return False
    return True


def _as_text(value: bytes) -> str:
    return value.decode(errors="replace")
