"""Fills a damaged database's gaps with a backup's rows, without showing again what was hidden or erased since."""

from collections import defaultdict
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Table, delete, func, select, update

from diary.access.caller import Audience
from diary.journal import calendar, entry
from diary.memory import record
from diary.memory.transcripts import messages
from diary.search import index
from diary.store import cells, opening, salvaging, settings, sqlite3
from diary.store.database import Database, driver, one_of
from diary.store.memory_tables import memories, memory_events
from diary.store.salvaging import UNREADABLE
from diary.store.tables import day_notes, entries, entry_revisions
from diary.store.tombstone_tables import ERASED, KEYS, tombstones
from diary.store.transcript_tables import transcript_messages
from diary.transfer.backup import withdrawals
from diary.words import counted

_KINDS = {entries: entry.KIND, memories: record.KIND, day_notes: calendar.KIND, transcript_messages: messages.KIND}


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
    """Tombstones and the history of memories tell what was erased or rejected."""
    for table, key in KEYS.items():
        erased = select(tombstones.c.key).where(tombstones.c.kind == table.name, tombstones.c.state == ERASED)
        conn.execute(delete(table).where(_stale(table, stale), key.in_(erased)))
    event = memory_events.c
    verdicts = select(event.kind).where(event.memory_id == memories.c.id)
    last = verdicts.where(func.json_extract(event.before, "$.status").is_not(None)).order_by(event.id.desc()).limit(1)
    rejected = last.scalar_subquery() == record.REJECTED
    conn.execute(update(memories).where(_stale(memories, stale), rejected).values(status=record.REJECTED))
    # Nothing tells which earlier versions were withdrawn.
    for table in (entry_revisions, memory_events):
        conn.execute(update(table).where(_stale(table, stale)).values(restricted=True))


def _follow_index(
    conn: Connection, damaged: sqlite3.Connection | None, stale: dict[str, set[int]], now: datetime
) -> int:
    """The damaged file's search index tells what became of each row. Returns how many were hidden for want of it."""
    hidden: withdrawals.Ids = defaultdict(set)
    doubted = 0
    for table, kind in _KINDS.items():
        rows = conn.execute(select(*table.c["id", "scope", "restricted"]).where(_stale(table, stale))).all()
        trashed, removed, unknown = [], [], {number for number, _, restricted in rows if not restricted}
        for number, scope, restricted in rows if damaged else ():
            with suppress(*UNREADABLE):
                match damaged and index.standing(damaged, kind, number):
                    case None, _:
                        removed.append(number)
                    case Audience() as audience, in_trash:
                        if not restricted and (audience.restricted or audience.scope != scope):
                            hidden[table].add(number)
                        if in_trash:
                            trashed.append(number)
                unknown.discard(number)
        hidden[table] |= unknown
        doubted += len(unknown)
        _remove(conn, table, trashed, removed, now)
    withdrawals.hide(conn, hidden, now)
    return doubted


def _remove(conn: Connection, table: Table, trashed: list[int], removed: list[int], now: datetime) -> None:
    if trashed:
        live = table.c.trashed_at.is_(None)
        conn.execute(update(table).where(one_of(table.c.id, trashed), live).values(trashed_at=now))
    gone = one_of(table.c.id, removed)
    if table is day_notes:
        # A note leaves the index when it is replaced or withdrawn, and stays as history.
        conn.execute(update(table).where(gone).values(restricted=True))
        conn.execute(update(table).where(gone, calendar.CURRENT).values(replaced_at=now))
    else:
        conn.execute(delete(table).where(gone))


def _stale(table: Table, stale: dict[str, set[int]]) -> ColumnElement[bool]:
    return one_of(table.c.id, stale.get(table.name, ()))
