"""Tombstones: who could read a record that has left the database, and whether it was deleted or rejected.

A restore reads them, so that a backup cannot show the record again. They hold ids and times, and never its text.
"""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, Table, Text, false, func, insert, literal, null, select, true

from diary.store.database import one_of
from diary.store.tables import (
    day_notes,
    entries,
    entry_revisions,
    memories,
    tombstones,
    transcript_items,
    transcript_messages,
)

DELETED, ERASED, REJECTED = "deleted", "erased", "rejected"


def joined(*parts: ColumnElement[Any]) -> ColumnElement[str]:
    """Build a key in SQL: the values, with spaces between."""
    return func.printf(" ".join(["%s"] * len(parts)), *parts, type_=Text)


_first_saved = select(entry_revisions.c.saved_at).where(entry_revisions.c.entry_id == entries.c.id)
_message = select(transcript_messages.c.uid).where(transcript_messages.c.id == transcript_items.c.message_id)

_KEYS: dict[Table, ColumnElement[str]] = {
    entries: joined(
        entries.c.id,
        func.coalesce(_first_saved.order_by(entry_revisions.c.id).limit(1).scalar_subquery(), entries.c.saved_at),
    ),
    day_notes: joined(day_notes.c.id, day_notes.c.saved_at),
    memories: joined(memories.c.id, memories.c.created_at),
    transcript_items: joined(transcript_items.c.id, _message.scalar_subquery()),
}


def key_of(table: Table) -> ColumnElement[str] | None:
    """Return what a record is known by in every backup of its diary: its `uid`, unless that is not unique."""
    return _KEYS.get(table, table.c.get("uid"))


def readers(table: Table) -> tuple[ColumnElement[Any], ...]:
    """Select the `scope`, `restricted` and `reopen` of a row's tombstone."""
    if "reopen" in table.c:
        return table.c.scope, table.c.restricted & ~table.c.reopen, table.c.reopen
    return (table.c.scope, table.c.restricted, false()) if "scope" in table.c else (null(), false(), false())


def versions(table: Table, *key: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
    """Select the key and the standing of the text in each row."""
    scope, restricted, reopen = readers(table)
    # That a record is in the trash says nothing of its text.
    reopen = false() if "trashed_at" in table.c else reopen
    return select(joined(*key), table.c.id, scope, restricted, reopen, null(), false())


def rejected(table: Table) -> ColumnElement[bool]:
    return table.c.status == REJECTED if "status" in table.c else false()


def bury(conn: Connection, table: Table, ids: Iterable[int]) -> None:
    """Write the tombstones of rows that this transaction is about to erase."""
    if (key := key_of(table)) is None:
        return
    rows = select(literal(table.name), key, table.c.id, true(), literal(ERASED), rejected(table))
    columns = ["kind", "key", "number", "restricted", "state", "rejected"]
    conn.execute(insert(tombstones).prefix_with("OR REPLACE").from_select(columns, rows.where(one_of(table.c.id, ids))))
