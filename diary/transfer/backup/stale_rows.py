"""Fills a damaged database's gaps with a backup's rows, without showing again what was hidden or erased since."""

from collections import defaultdict
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Table, delete, select, update

from diary import records
from diary.access.caller import Audience
from diary.kinds.kind import Ids
from diary.search import index
from diary.store import cells, opening, salvaging, settings, sqlite3
from diary.store.database import Database, driver, one_of
from diary.store.salvaging import UNREADABLE
from diary.store.tombstone_tables import ERASED, tombstones
from diary.words import counted


def salvage(
    damaged: Path, base: Path, log_sound: bool, zone: str, now: datetime, backup: Path | None = None
) -> tuple[salvaging.Overlay, list[str]]:
    """Lay the damaged file's rows over `base`, a copy of `backup`, and upgrade that. Also returns notes for the owner.

    The search index of `base` is void afterwards.
    """
    # Rows fit only the tables of their own release.
    opening.upgrade_copy(base, zone, _revision(damaged))
    laid = salvaging.overlay(damaged, base, log_sound)
    opening.upgrade_copy(base, zone)
    stale = laid.gaps if laid.readable else {}
    with closing(Database(base, opening.REVISIONS[-1])) as db, db.write() as conn:
        notes = cells.mend(driver(conn), now, backup)
        indexed = index.is_kept_up(conn)
        settings.put(conn, "index_format", None)
        _follow_records(conn, stale)
        with closing(salvaging.opened(damaged)) as old:
            doubted = _follow_index(conn, old if indexed else None, stale, now)
    if doubted:
        notes.append(f"Restricted, as nothing tells if you hid them after the backup: {counted(doubted, 'record')}.")
    return laid, notes


def _revision(damaged: Path) -> str:
    with suppress(*UNREADABLE), closing(salvaging.opened(damaged)) as db:
        for (revision,) in db.execute("SELECT version_num FROM alembic_version"):
            if revision in opening.REVISIONS:
                return str(revision)
    return opening.REVISIONS[-1]


def _follow_records(conn: Connection, stale: dict[str, set[int]]) -> None:
    """Tombstones tell what was erased, and each kind's own tables what else became of its rows."""
    for kind in records.KINDS:
        if kind.key is not None:
            erased = select(tombstones.c.key).where(tombstones.c.kind == kind.table.name, tombstones.c.state == ERASED)
            conn.execute(delete(kind.table).where(_stale(kind.table, stale), kind.key.in_(erased)))
        kind.repair(conn, _stale(kind.table, stale))
        # Nothing tells which earlier versions were withdrawn.
        if kind.history is not None and "restricted" in kind.history.c:
            conn.execute(update(kind.history).where(_stale(kind.history, stale)).values(restricted=True))


def _follow_index(
    conn: Connection, damaged: sqlite3.Connection | None, stale: dict[str, set[int]], now: datetime
) -> int:
    """The damaged file's search index tells what became of each row. Returns how many were hidden for want of it."""
    hidden: Ids = defaultdict(set)
    doubted = 0
    for kind in (kind for kind in records.KINDS if kind.has_readers):
        table = kind.table
        query = select(table.c.id, table.c.scope, table.c.restricted, kind.searchable)
        rows = conn.execute(query.where(_stale(table, stale))).all()
        trashed, removed, unknown = [], [], {row.id for row in rows if not row.restricted}
        for number, scope, restricted, searchable in rows if damaged else ():
            with suppress(*UNREADABLE):
                match damaged and index.standing(damaged, kind.name, number):
                    case None, _:
                        removed.append(number)
                    case Audience() as audience, in_trash:
                        if not restricted and (audience.restricted or audience.scope != scope):
                            hidden[table].add(number)
                        if in_trash:
                            trashed.append(number)
                    case None if not searchable:
                        continue  # the index would not have it, whatever became of it
                unknown.discard(number)
        hidden[table] |= unknown
        doubted += len(unknown)
        if trashed:
            live = table.c.trashed_at.is_(None)
            conn.execute(update(table).where(one_of(table.c.id, trashed), live).values(trashed_at=now))
        kind.left_index(conn, removed, now)
    for kind in records.KINDS:
        kind.hide(conn, hidden, now)
    return doubted


def _stale(table: Table, stale: dict[str, set[int]]) -> ColumnElement[bool]:
    return one_of(table.c.id, stale.get(table.name, ()))
