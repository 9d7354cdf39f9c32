"""How each sync last went, so that a failure shows wherever its data would have, and where it resumes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from typing import ClassVar

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from diary.access.caller import Caller
from diary.errors import BadInput
from diary.home import Home
from diary.store import database
from diary.store.tables import health_syncs
from diary.words import counted, one_line

FITBIT, WEATHER, SERVER = "Fitbit", "Weather", "Server"
# Trackers upload late and services revise their figures, so these many days are never taken as final.
UNSETTLED_DAYS = 7
MOST_DAYS = 7_305
_OWED, _BACKFILL = "health_owed", "health_backfill"

STALE = timedelta(days=2)
_PUSHED, _RETIRED = "health_pushed", "health_retired"


@dataclass(frozen=True)
class Status:
    service: str
    tried_at: datetime
    synced_at: datetime | None
    problem: str | None
    warning: str | None

    when_quiet: ClassVar[str] = "no sync has run since, so check the hourly job"

    def notice(self, now: datetime) -> str | None:
        """Words what is wrong. None while all is well."""
        stale = self.synced_at is not None and now - self.synced_at >= STALE
        trouble = self.problem or (self.when_quiet if stale else self.warning)
        return f"{self._last(now)}: {trouble}." if trouble else None

    def described(self, now: datetime) -> str:
        return self.notice(now) or f"{self._last(now)}."

    def _last(self, now: datetime) -> str:
        when = f"last synced {_ago(now - self.synced_at)}" if self.synced_at else "has never synced in full"
        return f"{self.service} {when}"


class PushStatus(Status):
    when_quiet = "the phone has sent nothing since, so open the app there, or retire it under Health, Sources"


def record(
    home: Home, caller: Caller, service: str, problem: str | None, warning: str | None = None, *, pushed: bool = False
) -> None:
    """Stores how a sync went, or a request that a phone `pushed`. A retired source is in use again."""
    caller.require_privilege("sync health data")
    now = home.clock()
    # They may quote whatever a service answered.
    problem, warning = (text and "".join(filter(str.isprintable, one_line(text, 1_000))) for text in (problem, warning))
    with home.db.write() as conn:
        before = conn.scalar(select(health_syncs.c.tried_at).where(health_syncs.c.service == service))
        # Never backwards, since a server tells by it which report is the newer.
        _put(conn, Status(service, max(now, before or now), None if problem else now, problem, warning))
        database.put(conn, f"{_PUSHED}:{service}", "yes" if pushed else None)
        database.put(conn, f"{_RETIRED}:{service}", None)


def retire(home: Home, service: str) -> None:
    with home.db.write() as conn:
        conn.execute(delete(health_syncs).where(health_syncs.c.service == service))
        database.put(conn, f"{_RETIRED}:{service}", "yes")


def is_retired(home: Home, service: str) -> bool:
    return database.get(home.db, f"{_RETIRED}:{service}") is not None


def take_report(conn: Connection, theirs: Status, now: datetime) -> None:
    """Stores how another machine's sync went, unless a later run is known here."""
    before = conn.scalar(select(health_syncs.c.tried_at).where(health_syncs.c.service == theirs.service))
    # A clock that runs ahead, or did, must not make its report outrank all later ones.
    if before is None or before > now or theirs.tried_at >= before:
        _put(conn, replace(theirs, tried_at=min(theirs.tried_at, now)))


def _put(conn: Connection, status: Status) -> None:
    new = insert(health_syncs).values(vars(status))
    changes: dict[str, object] = {name: new.excluded[name] for name in ("tried_at", "problem", "warning")}
    changes["synced_at"] = func.coalesce(new.excluded.synced_at, health_syncs.c.synced_at)
    conn.execute(new.on_conflict_do_update(set_=changes))


def load(conn: Connection, *, pushed: bool = False) -> list[Status]:
    """Returns the status of each sync that the hourly job runs, and with `pushed` of each phone too."""
    rows = conn.execute(select(health_syncs).order_by(health_syncs.c.service)).all()
    found = [(PushStatus if database.get(conn, f"{_PUSHED}:{row.service}") else Status)(*row) for row in rows]
    return [status for status in found if pushed or not isinstance(status, PushStatus)]


def notices(home: Home, caller: Caller) -> list[str]:
    caller.require_privilege("see health")
    with home.db.read() as conn:
        return [notice for status in load(conn, pushed=True) if (notice := status.notice(home.clock()))]


def _ago(passed: timedelta) -> str:
    if passed.days > 0:
        return f"{counted(passed.days, 'day')} ago"
    hours = passed // timedelta(hours=1)
    return f"{counted(hours, 'hour')} ago" if hours > 0 else "within the hour"


@dataclass(frozen=True)
class Outcome:
    first: date
    last: date
    changed: set[date] = field(default_factory=set)
    problem: str | None = None
    warning: str | None = None

    def __str__(self) -> str:
        return f"read {self.first} to {self.last}, {counted(len(self.changed), 'day')} changed"


def first_day(today: date, days: int) -> date:
    if not 1 <= days <= MOST_DAYS:
        raise BadInput(f"--days must be from 1 to {MOST_DAYS:,}.")
    return today - timedelta(days - 1)


def begin(home: Home, parts: Iterable[str], wanted: date) -> dict[str, date]:
    """Returns the day to read each part from: `wanted`, or an earlier one that is still owed.

    If a backfill from about that day broke off, it is the day that each part had reached.
    """
    owed, backfill = {}, wanted < first_day(home.now().date(), UNSETTLED_DAYS)
    with home.db.write() as conn:
        for part in parts:
            reached, began = (_day(conn, f"{key}:{part}") for key in (_OWED, _BACKFILL))
            # `--days` counts from today, so the same command names a later day when it is run tomorrow.
            if backfill and reached and began and 0 <= (wanted - began).days < UNSETTLED_DAYS:
                owed[part] = reached
                continue
            owed[part] = min(wanted, reached or wanted)
            database.put(conn, f"{_OWED}:{part}", str(owed[part]))
            if backfill:
                database.put(conn, f"{_BACKFILL}:{part}", str(wanted))
    return owed


def advance(home: Home, read_to: Mapping[str, date], today: date) -> None:
    """Notes that each part is stored up to its day. The unsettled days stay owed."""
    with home.db.write() as conn:
        for part, last in read_to.items():
            owed = min(last + timedelta(1), first_day(today, UNSETTLED_DAYS))
            database.put(conn, f"{_OWED}:{part}", str(max(owed, _day(conn, f"{_OWED}:{part}") or owed)))


def finish(home: Home, parts: Iterable[str]) -> None:
    """Ends the backfill of these parts, so that asking for it again reads it again."""
    with home.db.write() as conn:
        for part in parts:
            database.put(conn, f"{_BACKFILL}:{part}", None)


def _day(conn: Connection, key: str) -> date | None:
    stored = database.get(conn, key)
    return date.fromisoformat(stored) if stored else None
