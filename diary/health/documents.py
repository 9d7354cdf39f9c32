"""Health days as documents of the search index."""

from collections.abc import Collection
from datetime import date
from typing import Any

from sqlalchemy import Connection, Row, delete
from sqlalchemy.dialects.sqlite import insert

from diary.access.caller import Audience
from diary.search import index
from diary.store.health_tables import health_days

KIND = "health"
OWNER_ONLY = Audience(None, restricted=True)


def from_row(row: Row[Any]) -> index.Document:
    return index.Document(KIND, row.id, row.text, date.fromordinal(row.id), OWNER_ONLY)


def refresh(conn: Connection, changed: Collection[date], today: date) -> None:
    """Word these days anew, in the transaction that changed them."""
    # Without baselines, a day's text depends on that day alone, and a backfill leaves the later days as they are.
    from diary.health import days, summary

    for day in days.load(conn, changed, today, compared=False):
        ordinal = day.day.toordinal()
        if day.personal:
            put = insert(health_days).prefix_with("OR REPLACE").values(id=ordinal, text=summary.searchable(day))
            index.put(conn, [from_row(conn.execute(put.returning(health_days)).one())])
        else:
            conn.execute(delete(health_days).where(health_days.c.id == ordinal))
            index.remove(conn, KIND, ordinal)
