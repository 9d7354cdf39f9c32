"""Rows that a repair had to take from the backup must not show again what has since been hidden or erased."""

from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection, Table, delete, select, update

from diary.journal import calendar, entry, revisions
from diary.memory import record
from diary.memory.transcripts import messages
from diary.search import index
from diary.store import sqlite3
from diary.store.database import one_of
from diary.store.memory_tables import memories, memory_events
from diary.store.salvaging import UNREADABLE
from diary.store.tables import day_notes, entries, entry_revisions
from diary.store.transcript_tables import transcript_messages

_KINDS = {entries: entry.KIND, memories: record.KIND, day_notes: calendar.KIND, transcript_messages: messages.KIND}


def hide_history(conn: Connection, stale: dict[str, set[int]]) -> None:
    """Nothing tells which earlier versions were withdrawn since."""
    for table in (entry_revisions, memory_events):
        conn.execute(update(table).where(one_of(table.c.id, stale.get(table.name, ()))).values(restricted=True))


def follow_index(conn: Connection, damaged: sqlite3.Connection, stale: dict[str, set[int]], now: datetime) -> None:
    """The damaged file's search index knows what became of each row, as far as it can be read."""
    for table, kind in _KINDS.items():
        rows = select(*table.c["id", "scope", "restricted"]).where(one_of(table.c.id, stale.get(table.name, ())))
        hidden, trashed, removed = [], [], []
        for number, scope, restricted in conn.execute(rows).all():
            with suppress(*UNREADABLE):
                match index.standing(damaged, kind, number):
                    case None, _:
                        removed.append(number)
                    case audience, in_trash if audience:
                        hidden += [number] * (not restricted and (audience.restricted or audience.scope != scope))
                        trashed += [number] * in_trash
        _apply(conn, table, hidden, trashed, removed, now)


def _apply(
    conn: Connection, table: Table, hidden: list[int], trashed: list[int], removed: list[int], now: datetime
) -> None:
    conn.execute(update(table).where(one_of(table.c.id, hidden)).values(restricted=True))
    if table is entries:
        revisions.withdraw(conn, hidden)
    if trashed:
        live = table.c.trashed_at.is_(None)
        conn.execute(update(table).where(one_of(table.c.id, trashed), live).values(trashed_at=now))
    gone = one_of(table.c.id, removed)
    if table is day_notes:
        # A note leaves the index when it is replaced or withdrawn, and stays as history.
        conn.execute(update(table).where(gone, calendar.CURRENT).values(restricted=True, replaced_at=now))
    else:
        conn.execute(delete(table).where(gone))
