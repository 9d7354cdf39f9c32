"""A row of the owner's log, and its way to and from the table."""

from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, timedelta
from secrets import randbelow
from typing import Literal
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, func, insert, select

from diary.store.tables import health_logs

Kind = Literal["metric", "period", "migraine", "addition", "unknown", "free"]
"""An addition is later news of a migraine. Unknown and free mark days for the migraine forecast."""

LIVE = health_logs.c.removed_at.is_(None)
EARLIEST = date(1900, 1, 1)
LONGEST_DAYS = 366
# Kinds whose logs overrule one another.
_RIVALS = (("metric",), ("period",), ("migraine", "addition"), ("unknown", "free"))


@dataclass(frozen=True)
class Log:
    kind: Kind
    day: date
    saved_at: datetime
    until: date | None = None
    time: str | None = None
    attack: str | None = None
    metric: str | None = None
    value: float | None = None
    scale: int | None = None
    medication: str | None = None
    notes: str | None = None
    source: str = "owner"
    removed_at: datetime | None = None
    uid: str = field(default_factory=lambda: uuid4().hex)
    id: int = 0

    @property
    def days(self) -> list[date]:
        return days_from(self.day, self.until or self.day)


def days_from(first: date, last: date) -> list[date]:
    return [first + timedelta(n) for n in range((last - first).days + 1)]


def append(conn: Connection, log: Log) -> Log:
    """Store a new log so that it sorts after every log that it could overrule, whatever the clock says.

    Ids differ between machines, so the order is carried by `saved_at`, as in a hybrid logical clock.
    """
    table = health_logs.c
    related = (table.day <= (log.until or log.day)) & (func.coalesce(table.until, table.day) >= log.day)
    if log.attack:
        related |= (table.uid == log.attack) | (table.attack == log.attack)
    rivals = next(kinds for kinds in _RIVALS if log.kind in kinds)
    latest = conn.scalar(select(func.max(table.saved_at)).where(table.kind.in_(rivals), related))
    if latest and latest >= log.saved_at:
        # By a random step, or two machines that follow the same log would tie, and each put its own first.
        log = replace(log, saved_at=latest + timedelta(microseconds=1 + randbelow(10_000)))
    return add(conn, log)


def add(conn: Connection, log: Log) -> Log:
    """Store a log that has its place in the order already, such as one from another machine."""
    added = conn.execute(insert(health_logs).returning(health_logs.c.id), asdict(log) | {"id": None})
    return replace(log, id=added.scalar_one())


def where(conn: Connection, *conditions: ColumnElement[bool]) -> list[Log]:
    """In the order they were written, removed ones included."""
    query = select(health_logs).where(*conditions).order_by(health_logs.c.saved_at, health_logs.c.id)
    return [Log(**row) for row in conn.execute(query).mappings()]


def live(conn: Connection, *kinds: Kind, first: date = date.min, last: date = date.max) -> list[Log]:
    table = health_logs.c
    return where(conn, LIVE, table.kind.in_(kinds), table.day <= last, func.coalesce(table.until, table.day) >= first)


def standing(conn: Connection, log: Log) -> Log | None:
    """The latest log of the same thing on the same day."""
    same_day = live(conn, log.kind, first=log.day, last=log.day)
    return next((other for other in reversed(same_day) if other.metric == log.metric), None)
