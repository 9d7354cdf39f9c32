"""Whether the clock can be trusted to say that something is old enough to delete.

A clock that is years ahead looks just like a long pause, so both put off all deleting by age.
Hooks import this, so it loads no library but SQLite.

If the clock leaps over 200 days ahead, nothing is deleted for its age until the clock is set back or 90 days pass.
"""

from datetime import UTC, date, datetime, timedelta

from diary.store import sqlite3

LEAP = timedelta(days=200)
"""A longer step forward is doubted."""
PROBATION = timedelta(days=90)
"""After this long, a clock that nobody has set back is taken to be right."""

_KEY = "expiry_clock"


def allowed(db: sqlite3.Connection, now: datetime, *, record: bool = True) -> bool:
    """Whether to delete by age now. With `record`, in a write transaction, it notes what the clock said."""
    today, stored = now.astimezone(UTC).date(), _stored(db)
    # The last day that was believed, and the day that the clock leapt to while that is in doubt.
    trusted, *leapt = stored or [_last_activity(db) or today]
    if today - trusted <= LEAP or (leapt and PROBATION <= today - leapt[0] <= PROBATION + LEAP):
        days = [today]
    else:
        days = [trusted, leapt[0] if leapt and timedelta(0) <= today - leapt[0] < PROBATION else today]
    if record and days != stored:
        db.execute("REPLACE INTO settings (key, value) VALUES (?, ?)", (_KEY, " ".join(map(date.isoformat, days))))
    return days == [today]


def _stored(db: sqlite3.Connection) -> list[date]:
    (value,) = db.execute("SELECT value FROM settings WHERE key = ?", (_KEY,)).fetchone() or ("",)
    try:
        return [*map(date.fromisoformat, value.split())]
    except ValueError:
        return []


def _last_activity(db: sqlite3.Connection) -> date | None:
    (day,) = db.execute("SELECT date(max(at)) FROM activity").fetchone()
    return date.fromisoformat(day) if day else None
