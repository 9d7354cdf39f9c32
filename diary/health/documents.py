"""Health days as documents of the search index."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import Connection, delete, insert

from diary.access.caller import Audience
from diary.health import days, summary
from diary.search import index
from diary.store.health_tables import health_days

KIND = "health"
OWNER_ONLY = Audience(None, restricted=True)
SEARCHABLE = health_days.c.text != ""


def refresh(conn: Connection, changed: Collection[date], today: date) -> None:
    """Word these days anew, in the transaction that changed them."""
    # Without baselines, a day's text depends on that day alone, and a backfill leaves the later days as they are.
    for day in days.load(conn, changed, today, compared=False):
        ordinal = day.day.toordinal()
        text = summary.searchable(day) if day.personal else None
        conn.execute(delete(health_days).where(health_days.c.id == ordinal))
        if text is not None:
            conn.execute(insert(health_days), {"id": ordinal, "text": text})
        if text:
            index.put(conn, [document(ordinal, text)])
        else:
            index.remove(conn, KIND, ordinal)


def document(ordinal: int, text: str) -> index.Document:
    return index.Document(KIND, ordinal, text, date.fromordinal(ordinal), OWNER_ONLY)
