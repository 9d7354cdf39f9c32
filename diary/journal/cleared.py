"""Cleared plans and summaries, which wait in the trash with their history."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, insert, select

from diary.store.database import one_of
from diary.store.tables import day_notes
from diary.store.tombstone_tables import cleared_notes

WRITTEN = day_notes.c.kind.in_(("plan", "summary"))
# A version is saved this soon after the one that it replaces is retired.
_AT_ONCE = timedelta(seconds=1)


def mark(conn: Connection, ids: Collection[int]) -> None:
    """Put these retired versions in the trash."""
    rows = select(day_notes.c.id).where(one_of(day_notes.c.id, ids))
    conn.execute(insert(cleared_notes).prefix_with("OR IGNORE").from_select(["note_id"], rows))


def versions(conn: Connection) -> list[int]:
    """The ids of all that were cleared, and of the versions that led up to them."""
    marked, slot = set(conn.scalars(select(cleared_notes.c.note_id))), day_notes.c["day", "kind", "scope"]
    query = select(*slot, *day_notes.c["id", "saved_at", "replaced_at"]).where(WRITTEN)
    rows = conn.execute(query.order_by(*slot, day_notes.c.id.desc()))
    return [row.id for _, group in groupby(rows, lambda row: row[:3]) for row in _cleared(list(group), marked)]


def count(conn: Connection, ids: Collection[int]) -> Counter[str]:
    """How many plans and summaries these are versions of, by kind."""
    slots = select(*day_notes.c["kind", "day", "scope"]).where(one_of(day_notes.c.id, ids)).distinct()
    return Counter(conn.scalars(slots))


def _cleared(newest_first: Sequence[Row[Any]], marked: set[int]) -> Sequence[Row[Any]]:
    """Of one day, kind and scope. Where it still has a text, the history of that text stays."""
    if all(row.replaced_at for row in newest_first):
        return newest_first
    gone: set[int] = set()
    for place, row in enumerate(newest_first):
        if row.replaced_at is None:
            continue
        gaps = ((later.saved_at - row.replaced_at, later.id) for later in newest_first[:place])
        _, successor = min((each for each in gaps if timedelta(0) <= each[0] < _AT_ONCE), default=(None, 0))
        if row.id in marked or successor in gone:
            gone.add(row.id)
    return [row for row in newest_first if row.id in gone]
