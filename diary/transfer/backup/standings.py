"""How each record of a diary stands: who may read it, and whether it was deleted or rejected."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, case, delete, false, func, insert, null, select

from diary.journal import cleared
from diary.memory import record
from diary.memory.record import Memory
from diary.store.database import one_of
from diary.store.health_tables import health_logs, health_values
from diary.store.memory_tables import memories, memory_events
from diary.store.tables import day_notes, entries, entry_revisions
from diary.store.tombstone_tables import DELETED, KEYS, joined, rejected, tombstones
from diary.store.transcript_tables import transcript_items, transcript_messages, transcript_sessions

Key = tuple[str, str]
"""The kind and the key of a tombstone."""

# An entry's or a memory's text can be withdrawn while the record stays open, so each text has a standing too.
ENTRY_TEXT, MEMORY_TEXT = "entry text", "memory text"
PARTS = ENTRY_TEXT, MEMORY_TEXT, memory_events.name


class Standing(NamedTuple):
    number: int
    scope: str | None
    restricted: bool
    """For good."""
    reopen: bool
    """It is restricted only for as long as it stays deleted or replaced."""
    state: str | None
    rejected: bool


class Held(NamedTuple):
    """A row of the database, and how it stands."""

    table: Table
    key: Key
    standing: Standing


@dataclass(frozen=True)
class Standings:
    rows: list[Held]
    known: dict[Key, Standing]
    """Of the rows, and of the records that have left a tombstone."""
    wordings: dict[Key, int]
    """A hash of each entry and memory, which tells an edit. It is never stored."""
    measured: set[tuple[object, ...]]
    """Each day and source of health figures."""
    rejected_rules: list[Memory]
    restricted_sessions: list[tuple[str, str, datetime]]
    """The agent sessions of past work: each name, reason and time."""


def read(conn: Connection) -> Standings:
    rows = [
        Held(table, (kind, key), Standing(*standing))
        for table, kind, query in _queries(conn)
        for key, *standing in conn.execute(query)
    ]
    buried = {(kind, key): Standing(*rest) for kind, key, *rest in conn.execute(select(tombstones))}
    wordings = {
        (table.name, key): hash((text, tags))
        for table, column in ((entries, "content"), (memories, "text"))
        for key, text, tags in conn.execute(select(KEYS[table], *table.c[column, "tags"]))
    }
    measured = select(*health_values.c["day", "source"]).where(health_values.c.source != "owner").distinct()
    sessions = select(*transcript_sessions.c["name", "reason", "restricted_at"])
    return Standings(
        rows,
        buried | {row.key: row.standing for row in rows},
        wordings,
        {*map(tuple, conn.execute(measured))},
        record.where(conn, rejected(memories), record.KEPT),
        [(name, reason, at) for name, reason, at in conn.execute(sessions) if reason is not None],
    )


def remember(conn: Connection, known: dict[Key, Standing], here: set[Key]) -> None:
    """Keep a tombstone for each known record that is not here, for the restores to come."""
    conn.execute(delete(tombstones))
    absent = [
        {"kind": kind, "key": key, **standing._asdict()}
        for (kind, key), standing in known.items()
        if (kind, key) not in here and (standing.restricted or standing.reopen or kind not in PARTS)
    ]
    if absent:
        conn.execute(insert(tombstones), absent)


def _queries(conn: Connection) -> Iterator[tuple[Table, str, Select[*tuple[Any, ...]]]]:
    """Each gives a key and the fields of a `Standing`."""
    records = {
        entries: entries.c.trashed_at.is_not(None),
        memories: ~record.KEPT,
        day_notes: one_of(day_notes.c.id, cleared.versions(conn)),
        health_logs: health_logs.c.removed_at.is_not(None),
        transcript_messages: false(),
        transcript_items: false(),
    }
    for table, deleted in records.items():
        query = select(KEYS[table], table.c.id, *_readers(table), case((deleted, DELETED)), rejected(table))
        yield table, table.name, query.where(cleared.WRITTEN) if table is day_notes else query

    def part(table: Table, *key: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
        scope, restricted, reopen = _readers(table)
        # That a record is in the trash says nothing of its text.
        reopen = false() if table in records else reopen
        return select(joined(*key), table.c.id, scope, restricted, reopen, null(), false())

    # A text is known by when it came in, and by how many came before it in that instant.
    past = entry_revisions.c
    twins = select(func.count()).where(past.entry_id == entries.c.id, past.saved_at == entries.c.saved_at)
    yield entries, ENTRY_TEXT, part(entries, *entries.c["id", "saved_at"], twins.scalar_subquery() + 1)
    place = func.row_number().over(partition_by=(past.entry_id, past.saved_at), order_by=past.id)
    yield entry_revisions, ENTRY_TEXT, part(entry_revisions, past.entry_id, past.saved_at, place)
    event = memory_events.c
    yield memory_events, memory_events.name, part(memory_events, event.id, event.memory_id, event.at)
    # A memory's text is known by the event that brought it. The one that replaced it has its words, and so its readers.
    rewords, brought = func.json_extract(event.before, "$.text").is_not(None), joined(event.id, event.at)
    last = select(brought).where(event.memory_id == memories.c.id, rewords).order_by(event.id.desc()).limit(1)
    yield memories, MEMORY_TEXT, part(memories, KEYS[memories], last.scalar_subquery())
    earlier = func.lag(brought).over(partition_by=event.memory_id, order_by=event.id)
    yield memory_events, MEMORY_TEXT, part(memory_events, KEYS[memories], earlier).join(memories).where(rewords)


def _readers(table: Table) -> tuple[ColumnElement[Any], ...]:
    if "reopen" in table.c:
        return table.c.scope, table.c.restricted & ~table.c.reopen, table.c.reopen
    return (table.c.scope, table.c.restricted, false()) if "scope" in table.c else (null(), false(), false())
