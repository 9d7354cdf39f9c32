"""Reads what can still be read of a damaged database, from a copy, going around the bad pages."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from diary.store import copying, write_log

_MAGIC = b"SQLite format 3\0"
# Our page size, a write-ahead log, and no page count, so that SQLite takes the file's size as it finds it.
_HEADER = (_MAGIC + b"\x10\x00\x02\x02\x00\x40\x20\x20").ljust(44, b"\0") + (4).to_bytes(4)
_UTF_8 = (1).to_bytes(4)
_TABLES = """
SELECT name, sql LIKE '%WITHOUT ROWID%' FROM sqlite_master
WHERE type = 'table' AND name NOT LIKE 'search%' AND name != 'alembic_version' ORDER BY name = 'sqlite_sequence'
"""

_Row = tuple[object, ...]


def readable_copy(database: Path, target: Path) -> bool:
    """With a header that opens, and all of its log. Returns whether that log was sound."""
    shutil.copyfile(database, target)
    with target.open("rb+") as file:
        if file.read(24) != _HEADER[:24] and copying.damage(target, quick=True):
            file.seek(0)
            file.write((_HEADER.ljust(56, b"\0") + _UTF_8).ljust(100, b"\0"))
        file.seek(28)
        file.write(bytes(4))
    if write_log.is_damaged(database):
        write_log.reseal(database, target)
        return False
    if write_log.beside(database).exists():
        shutil.copyfile(write_log.beside(database), write_log.beside(target))
    return True


def unreadable_text(database: Path) -> bool:
    """The integrity check does not look inside a long text."""
    with closing(copying.reading(database)) as conn:
        try:
            for table, _ in conn.execute(_TABLES).fetchall():
                for _ in conn.execute(f"SELECT * FROM {table}"):
                    pass
        except sqlite3.DatabaseError:
            return True
    return False


def overlay(damaged: Path, base: Path) -> tuple[int, list[str]]:
    """Lay its rows over those of `base`, an earlier state of it. Returns their number, and the tables with gaps.

    A table that can be read whole replaces that of `base`, so that what was deleted stays deleted.
    """
    saved, gaps = 0, []
    with closing(sqlite3.connect(damaged)) as old, closing(sqlite3.connect(base)) as new, new:
        # Lets SQLite read on where the log speaks of more pages than the file has.
        old.execute("PRAGMA writable_schema=ON")
        new.execute("PRAGMA secure_delete=ON")
        tables = new.execute(_TABLES).fetchall()
        for table, keyed in tables:
            columns = ", ".join(f"[{column[1]}]" for column in new.execute(f"PRAGMA table_info({table})"))
            whole = _is_whole(old, table, columns)
            if whole:
                new.execute(f"DELETE FROM {table}")
            elif table == "sqlite_sequence":
                continue
            for row in _rows(old, table, columns, by_rowid=not (whole or keyed)):
                try:
                    new.execute(f"REPLACE INTO {table} ({columns}) VALUES ({', '.join('?' * len(row))})", row)
                    saved += 1
                except sqlite3.IntegrityError:
                    whole = False
            gaps += [] if whole else [table]
        while sum(_drop_orphans(new, table) for table, _ in tables):
            pass
    return saved, gaps


def _is_whole(db: sqlite3.Connection, table: str, columns: str) -> bool:
    try:
        for _ in db.execute(f"SELECT {columns} FROM {table} NOT INDEXED"):
            pass
    except sqlite3.DatabaseError:
        return False
    return True


def _rows(db: sqlite3.Connection, table: str, columns: str, *, by_rowid: bool) -> Iterator[_Row]:
    try:
        rows = db.execute(f"SELECT {columns} FROM {table} NOT INDEXED LIMIT {0 if by_rowid else -1}")
        yield from _one_by_one(db, table, columns) if by_rowid else rows
    except sqlite3.DatabaseError:
        return


def _one_by_one(db: sqlite3.Connection, table: str, columns: str) -> Iterator[_Row]:
    """After a failure it asks for the next number, and only after a thousand failures in longer strides."""
    after = skipped = 0
    while skipped < 2**32:
        try:
            query = f"SELECT rowid, {columns} FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
            row = db.execute(query, (after + 1 + skipped,)).fetchone()
        except sqlite3.DatabaseError:
            skipped += 1 + skipped // 1000
            continue
        if row is None:
            return
        if row[0] <= after:
            skipped += 1 + skipped // 1000
            continue
        after, skipped = row[0], 0
        yield row[1:]


def _drop_orphans(db: sqlite3.Connection, table: str) -> int:
    return sum(
        db.execute(
            f"DELETE FROM {table} WHERE {own} IS NOT NULL AND {own} NOT IN (SELECT {key or 'rowid'} FROM {parent})"
        ).rowcount
        for _, _, parent, own, key, *_ in db.execute(f"PRAGMA foreign_key_list({table})").fetchall()
    )
