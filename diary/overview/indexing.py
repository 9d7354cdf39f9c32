"""Fills the keyword index from every feature's documents: after an upgrade, after damage, or when asked."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select, true

from diary.health import documents as health_documents
from diary.home import Home
from diary.journal import calendar
from diary.journal.entry import Entry
from diary.memory import record as memory
from diary.memory.transcripts.messages import Message
from diary.search import index
from diary.store.health_tables import health_days
from diary.store.memory_tables import memories
from diary.store.tables import day_notes, entries
from diary.store.transcript_tables import transcript_messages
from diary.store.turns import BATCH, TURN_SECONDS

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    table: Table
    where: ColumnElement[bool]
    document: Callable[[Row[Any]], index.Document]
    refresh: Callable[[Connection, Sequence[Row[Any]]], None] = lambda _conn, _rows: None
    """Rebuilds whatever else is derived from the rows."""


SOURCES = [
    Source(entries, true(), lambda row: Entry.from_row(row).document()),
    Source(day_notes, calendar.SEARCHABLE, lambda row: calendar.Note.from_row(row).document()),
    Source(health_days, health_documents.SEARCHABLE, health_documents.from_row),
    Source(memories, true(), lambda row: memory.Memory.from_row(row).document(), memory.refresh_cues),
    Source(transcript_messages, true(), lambda row: Message.from_row(row).document()),
]


def needed(home: Home) -> bool:
    with home.db.read() as conn:
        return not index.complete(conn)


def outdated(home: Home) -> bool:
    return index.outdated(home.db)


def has_gaps(home: Home) -> bool:
    """Finds single rows that are missing too, by reading the whole index."""
    with home.db.read() as conn:
        return not (index.filled(conn) and index.tallies(conn))


def refill(home: Home) -> None:
    """For a process that finds the index lost or outdated while it runs. Of several, the first does the work."""
    with home.db.lock("keywords"):
        if has_gaps(home):
            log.warning("The search index is incomplete, and is being built again. No entry depends on it.")
            sum(_fill(home, from_scratch=False))
        elif index.outdated(home.db):
            sum(_fill(home, from_scratch=False))


def total(home: Home) -> int:
    with home.db.read() as conn:
        return sum(
            conn.execute(select(func.count()).select_from(source.table).where(source.where)).scalar_one()
            for source in SOURCES
        )


def fill(home: Home, *, from_scratch: bool = False) -> Iterator[int]:
    """Yields the documents done at each step. Those already indexed cost little, so an interrupted run resumes."""
    with home.db.lock("keywords"):
        yield from _fill(home, from_scratch)


def _fill(home: Home, from_scratch: bool) -> Iterator[int]:
    with home.db.read() as conn:
        from_scratch = from_scratch or not index.tallies(conn)
    if from_scratch:
        with home.db.write() as conn:
            index.reset(conn)
    for source in SOURCES:
        ids, after = source.table.c.id, 0
        while True:
            with home.db.write() as conn:
                batch = select(source.table).where(source.where, ids > after).order_by(ids).limit(BATCH)
                rows = conn.execute(batch).all()
                index.put(conn, map(source.document, rows))
                source.refresh(conn, rows)
            yield len(rows)
            if len(rows) < BATCH:
                break
            after = rows[-1].id
            time.sleep(TURN_SECONDS)
    with home.db.write() as conn:
        index.mark_complete(conn)
