"""Values that are not of their column's type, after a flipped bit or an edit by hand. SQLite's check passes them."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import JSON, Date, Text

from diary.store.tables import Instant, metadata

UNKNOWN_DAY = date(1970, 1, 1)
"""For a garbled date. Today's would pass for the truth, and sway the forecasts."""

_READERS: dict[type, Callable[[Any], object]] = {
    Text: str.isascii,  # it raises for all but a text
    Date: date.fromisoformat,
    Instant: datetime.fromisoformat,
    JSON: json.loads,
}


def fits(table: str, column: str, value: object) -> bool:
    if value is not None and (reader := _READERS.get(_types().get(table, {}).get(column, object))):
        try:
            reader(value)
        except (ValueError, TypeError):
            return False
    return True


def garbled(db: sqlite3.Connection) -> Iterator[tuple[str, str, object]]:
    """Each one's table, column and value. It reads every row, so it raises if one cannot be read."""
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        if table in _types():
            rows = db.execute(f"SELECT * FROM {table}")
            columns = [each[0] for each in rows.description]
            for row in rows:
                yield from ((table, *cell) for cell in zip(columns, row, strict=True) if not fits(table, *cell))


def has_every_column(db: sqlite3.Connection) -> bool:
    """Of the newest schema."""
    present = {(table, row[1]) for table in _types() for row in db.execute(f"PRAGMA table_info({table})")}
    return all((table, column) in present for table, columns in _types().items() for column in columns)


def mend(db: sqlite3.Connection, now: datetime) -> list[str]:
    """Keep each row's words under a value that can be read. Returns a note for each column that was touched."""
    notes = set()
    stand_ins = {Date: UNKNOWN_DAY.isoformat(), Instant: now.astimezone(UTC).isoformat(timespec="microseconds")}
    for table, column, value in set(garbled(db)):
        kind = _types()[table][column]
        new = stand_ins.get(kind) or _as_text(value)
        if kind is not JSON:
            db.execute(f"UPDATE OR IGNORE {table} SET [{column}] = ? WHERE [{column}] = ?", (new, value))
        # No value stands in for JSON, and a second row cannot take the same key.
        dropped = db.execute(f"DELETE FROM {table} WHERE [{column}] = ?", (value,)).rowcount
        outcome = "its row was left out" if dropped else "it is text again" if kind is Text else f"it is now {new[:10]}"
        notes.add(f"A value of `{column}` in the table `{table}` was garbled, and {outcome}.")
    return sorted(notes)


def decode_originals(db: sqlite3.Connection) -> None:
    """The original read bytes in a text column as text, and `readfile` in the `sqlite3` shell stores them so."""
    db.create_function("as_text", 1, _as_text)
    columns = """
    SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' AND c.type = 'TEXT'
    AND t.name || c.name NOT GLOB '*[^a-z_]*'
    """
    for table, column in db.execute(columns).fetchall():
        db.execute(f"UPDATE OR IGNORE [{table}] SET [{column}] = as_text([{column}]) WHERE typeof([{column}]) = 'blob'")


def _as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


@cache
def _types() -> dict[str, dict[str, type]]:
    for file in Path(__file__).parent.glob("*_tables.py"):
        import_module(f"diary.store.{file.stem}")
    return {table.name: {column.name: type(column.type) for column in table.c} for table in metadata.tables.values()}
