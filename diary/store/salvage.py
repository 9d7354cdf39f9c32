"""Reads what can still be read of a damaged database, from a copy, going around the bad pages."""

import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Self

from diary.store import copying, integrity, opening, sqlite3, wal

_MAGIC = b"SQLite format 3\0"
# Our page size, a WAL, and no page count, so that SQLite takes the file's size as it finds it.
_HEADER = (_MAGIC + b"\x10\x00\x02\x02\x00\x40\x20\x20").ljust(44, b"\0") + (4).to_bytes(4)
_UTF_8 = (1).to_bytes(4)
_TABLES = """
SELECT name, sql LIKE '%WITHOUT ROWID%' FROM sqlite_master
WHERE type = 'table' AND name NOT LIKE 'search%' AND name != 'alembic_version' ORDER BY name = 'sqlite_sequence'
"""
# They only ever rise.
_COUNTERS = """
SELECT name, seq FROM sqlite_sequence WHERE name NOT LIKE 'search%'
UNION ALL SELECT 'activity', coalesce(julianday(max(at)), 0) FROM activity
"""

# A run of zeros that nobody typed.
_WIPED_BYTES = 16

_Row = tuple[object, ...]
UNREADABLE = (sqlite3.DatabaseError, UnicodeDecodeError)
"""Python raises the second where a column's name, or an error that quotes the file, is garbled."""


@dataclass
class Overlay:
    readable: bool = False
    """Whether any row was."""
    gaps: dict[str, set[int]] = field(default_factory=dict)
    """The tables that could not be read whole, each with the rowids that are still as in the earlier state."""


@dataclass(frozen=True)
class _Table:
    name: str
    keyed: bool
    """It has no rowid."""
    columns: str
    required: list[int]

    @classmethod
    def of(cls, db: sqlite3.Connection, name: str, keyed: bool) -> Self:
        info = db.execute("SELECT cid, name, [notnull] FROM pragma_table_info(?)", (name,)).fetchall()
        return cls(name, keyed, ", ".join(f"[{each[1]}]" for each in info), [each[0] for each in info if each[2]])

    @property
    def scan(self) -> str:
        return f"SELECT {self.columns} FROM {self.name} NOT INDEXED"

    def is_filled(self, row: _Row) -> bool:
        return all(row[place] is not None for place in self.required)


def readable_copy(database: Path, target: Path) -> bool:
    """Copy a damaged database, with a header that opens and all of its WAL. Returns whether that WAL was sound."""
    # The WAL first: a server may fold it into the file at any moment, and what it held would then be in neither copy.
    aside = target.with_name(f"{target.name}.log")
    if damaged := wal.state(database) == "damaged":
        wal.reseal(database, aside)
    else:
        with suppress(FileNotFoundError):
            shutil.copyfile(wal.path_of(database), wal.path_of(aside))
    shutil.copyfile(database, target)
    with target.open("rb+") as file:
        if file.read(24) != _HEADER[:24] and copying.damage(target, quick=True):
            file.seek(0)
            file.write((_HEADER.ljust(56, b"\0") + _UTF_8).ljust(100, b"\0"))
        file.seek(28)
        file.write(bytes(4))
    with suppress(FileNotFoundError):
        wal.path_of(aside).replace(wal.path_of(target))
    return not damaged


def fault(database: Path) -> str | None:
    """Return the file's first fault, including garbled values and column names, which the integrity check passes."""
    if found := copying.damage(database):
        return found
    kind = opening.identify(database)
    with closing(copying.reading(database)) as conn, suppress(*UNREADABLE):
        # The original's columns are others, and its upgrade deals with them.
        if kind == opening.ORIGINAL:
            return None
        if kind != opening.REVISIONS[-1] or integrity.has_every_column(conn):
            return integrity.fault(conn)
    return "its schema is garbled"


def overlay(damaged: Path, base: Path, wal_sound: bool) -> Overlay:
    """Lay a damaged database's rows over those of `base`, a backup of it.

    A table that can be read whole replaces that of `base`, so that what was deleted stays deleted. But the backup may
    have writes that were only in the WAL, and without them a table, or the whole file, is whole and yet older.
    """
    done = Overlay()
    with closing(opened(damaged)) as old, closing(sqlite3.connect(base)) as new, new:
        tables = [_Table.of(new, name, keyed) for name, keyed in new.execute(_TABLES).fetchall()]
        if not wal_sound and _is_older(old, new):
            return Overlay(gaps={table.name: set() for table in tables})
        for table in tables:
            if _is_whole(old, table) and (wal_sound or _reach(old, table) >= _reach(new, table)):
                new.execute(f"DELETE FROM {table.name}")
                _lay(new, table, _scan(old, table), done)
            elif table.name != "sqlite_sequence":
                rowids = [] if table.keyed else new.execute(f"SELECT rowid FROM {table.name}")
                done.gaps[table.name] = {rowid for (rowid,) in rowids}
                _lay(new, table, chain(_scan(old, table), () if table.keyed else _one_by_one(old, table)), done)
        while sum(_drop_orphans(new, table.name) for table in tables):
            pass
    return done


def opened(damaged: Path) -> sqlite3.Connection:
    db = sqlite3.connect(damaged)
    # Lets SQLite read on where the WAL speaks of more pages than the file has.
    db.execute("PRAGMA writable_schema=ON")
    return db


def _lay(new: sqlite3.Connection, table: _Table, rows: Iterable[_Row], done: Overlay) -> None:
    for row in rows:
        # Zeros in a text of a damaged table are a wiped sector, so the backup's row is the better one.
        wiped = table.name in done.gaps and _has_zeros(row, 1)
        into = f"INTO {table.name} ({table.columns}) VALUES ({', '.join('?' * len(row))})"
        try:
            rowid = new.execute(f"{'INSERT' if wiped else 'REPLACE'} {into}", row).lastrowid
        except sqlite3.IntegrityError:
            done.gaps.setdefault(table.name, set())
            continue
        done.readable = True
        done.gaps.get(table.name, set()).discard(rowid or 0)


def _has_zeros(row: _Row, run: int) -> bool:
    return any(isinstance(value, str) and "\0" * run in value for value in row)


def _is_whole(db: sqlite3.Connection, table: _Table) -> bool:
    """Whether all of a table can be read. A damaged page may give blank rows or too few, without an error."""
    count = 0
    try:
        for row in db.execute(table.scan):
            if not table.is_filled(row) or _has_zeros(row, _WIPED_BYTES):
                return False
            count += 1
    except UNREADABLE:
        return False
    # SQLite counts in an index, where there is one.
    with suppress(*UNREADABLE):
        return bool(count >= db.execute(f"SELECT count(*) FROM {table.name}").fetchone()[0])
    return True


def _is_older(db: sqlite3.Connection, other: sqlite3.Connection) -> bool:
    with suppress(*UNREADABLE, TypeError):
        own, others = (Counter(dict(each.execute(_COUNTERS).fetchall())) for each in (db, other))
        return own < others
    return False


def _reach(db: sqlite3.Connection, table: _Table) -> int:
    """Measure how far a readable table has grown: by its counter if it has one, since erasing does not lower that."""
    with suppress(*UNREADABLE):
        for (counter,) in db.execute("SELECT seq + 0 FROM sqlite_sequence WHERE name = ?", (table.name,)):
            return int(counter or 0)
    if table.keyed:
        return sum(1 for _ in _scan(db, table))
    return max((rowid for (rowid,) in db.execute(f"SELECT rowid FROM {table.name} NOT INDEXED")), default=0)


def _scan(db: sqlite3.Connection, table: _Table) -> Iterator[_Row]:
    """Yield a table's rows up to the first failure."""
    with suppress(*UNREADABLE):
        yield from filter(table.is_filled, db.execute(table.scan))


def _one_by_one(db: sqlite3.Connection, table: _Table) -> Iterator[_Row]:
    """Yield a table's rows by rowid, skipping failures: one at a time, and after a thousand in longer strides."""
    query = f"SELECT rowid, {table.columns} FROM {table.name} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    try:
        db.execute(f"{table.scan} LIMIT 0")
    except UNREADABLE:
        return  # no stride would find a table that the schema has lost
    after = skipped = 0
    while skipped < 2**32:
        with suppress(*UNREADABLE, OverflowError):
            if (row := db.execute(query, (after + 1 + skipped,)).fetchone()) is None:
                return
            if row[0] > after and table.is_filled(row[1:]):
                after, skipped = row[0], 0
                yield row[1:]
                continue
        skipped += 1 + skipped // 1000


def _drop_orphans(db: sqlite3.Connection, table: str) -> int:
    return sum(
        db.execute(
            f"DELETE FROM {table} WHERE {own} IS NOT NULL AND {own} NOT IN (SELECT {key or 'rowid'} FROM {parent})"
        ).rowcount
        for _, _, parent, own, key, *_ in db.execute(f"PRAGMA foreign_key_list({table})").fetchall()
    )
