"""A row of the owner's log, and its way to and from the table."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, timedelta
from secrets import randbelow
from typing import Literal
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select

from diary import limits
from diary.store.tables import health_logs

SharedKind = Literal[
    "period",
    "migraine",
    "addition",
    "unknown",
    "free",
    "dose",
    "dose_correction",
    "regimen",
    "regimen_end",
    "drug_class",
]
"""The kinds that a sync server and its machines exchange.

An addition is later news of a migraine. Unknown and free mark days for its coverage. A dose correction has the
medication that is left of another log. A drug class has a drug's name as its medication, and the class as its notes.
"""
Kind = Literal["metric", SharedKind]
# The kinds that a day lists beside its attacks.
DAILY: tuple[Kind, ...] = ("metric", "period", "unknown", "free", "dose", "regimen", "regimen_end")

# What `source` says of the owner's logs that are read in a way of their own.
CORRECTS = "corrects "
CONTINUES = "continues"
"""An addition that makes an attack last longer, without saying that it is over."""
ADDS = "adds"
"""A metric's log whose value is added to the day's figure."""

LIVE = health_logs.c.removed_at.is_(None)
EARLIEST = date(1900, 1, 1)
LONGEST_DAYS = 366
# Kinds whose logs overrule one another.
_RIVALS = (("migraine", "addition"), ("unknown", "free"), ("regimen", "regimen_end"))
_IN_ORDER = select(health_logs).order_by(health_logs.c.saved_at, health_logs.c.id)
# Built once, which takes longer than running it. One day's view runs it nine times.
_LIVE_IN_SPAN = _IN_ORDER.where(
    LIVE,
    health_logs.c.kind.in_(bindparam("kinds")),
    health_logs.c.day <= bindparam("last"),
    func.coalesce(health_logs.c.until, health_logs.c.day) >= bindparam("first"),
)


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
    if log.kind == "drug_class":
        related |= table.medication == log.medication
    if log.attack:
        related |= (table.uid == log.attack) | (table.attack == log.attack)
    rivals = next((kinds for kinds in _RIVALS if log.kind in kinds), (log.kind,))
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
    """Return the matching logs in the order they were written, removed ones included."""
    return [Log(**row) for row in conn.execute(_IN_ORDER.where(*conditions)).mappings()]


def live(conn: Connection, *kinds: Kind, first: date = date.min, last: date = date.max) -> list[Log]:
    rows = conn.execute(_LIVE_IN_SPAN, {"kinds": kinds, "first": first, "last": last})
    return [Log(**row) for row in rows.mappings()]


def standing(conn: Connection, log: Log) -> Log | None:
    """Return the latest log of the same thing on the same day. For a metric, its value is the day's figure."""
    same = [other for other in live(conn, log.kind, first=log.day, last=log.day) if other.metric == log.metric]
    if same and same[-1].source == ADDS:
        return replace(same[-1], value=total(same), source="owner")
    return same[-1] if same else None


def total(same_day: Sequence[Log]) -> float:
    """Return the figure that one metric's logs of a day come to."""
    figure = 0.0
    for log in same_day:
        figure = round((figure if log.source == ADDS else 0) + (log.value or 0), 9)
    return figure


def correcting(row: Log) -> str:
    """Return the `source` of a log whose severity or medication stands in for that of `row`."""
    return f"{CORRECTS}{row.uid}"[: limits.LABEL_CHARS]
