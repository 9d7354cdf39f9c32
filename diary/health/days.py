"""All that is known about the owner's health on a day, and over a span of days."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import fmean, median
from typing import Any

from sqlalchemy import Connection, select

from diary import limits
from diary.access import activity
from diary.access.caller import Caller
from diary.health import attacks, cycles, doses, logs, metrics, values
from diary.health.attacks import Attack
from diary.health.logs import Log
from diary.health.values import Series
from diary.home import Home
from diary.store.tables import health_days

# What is usual for the owner is the median of this many days before.
DAYS = 30
ENOUGH_DAYS = 7
# In robust standard deviations.
STANDS_OUT = 1.5
SHORT_NIGHT_MINUTES = 360
# A night that lasts longer is a faulty record.
LONGEST = timedelta(hours=36)

_MALFORMED = (KeyError, TypeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Usual:
    value: float
    """The median of the days before, so that one odd day does not move it."""
    margin: float

    def side(self, value: float) -> int:
        """Return -1 for notably less, 1 for notably more, else 0."""
        return 0 if abs(value - self.value) <= self.margin else 1 if value > self.value else -1


def lead_in(first: date) -> date:
    """Return the day to load values from, for baselines from `first` on."""
    return max(first, logs.EARLIEST) - timedelta(DAYS)


def before(series: Series, name: str, day: date) -> Usual | None:
    """Return what was usual for a metric before `day`. None if it gets no remarks, or too few days have it."""
    notable = metrics.describe(name).notable
    if notable is None:
        return None
    earlier = (series.get(day - timedelta(n), {}) for n in range(1, DAYS + 1))
    known = [values[name] for values in earlier if name in values]
    if len(known) < ENOUGH_DAYS:
        return None
    middle = median(known)
    deviation = 1.4826 * median(abs(value - middle) for value in known)
    return Usual(middle, max(STANDS_OUT * deviation, notable))


@dataclass(frozen=True)
class HealthDay:
    day: date
    values: dict[str, float]
    usual: dict[str, Usual]
    details: dict[str, Any]
    cycle: cycles.Position | None
    attacks: list[Attack]
    logs: list[Log]
    """Periods, the owner's own metrics, marks, regimens, and the doses that no attack shows in full."""

    @property
    def personal(self) -> bool:
        """Whether it has more than weather and a place in the cycle."""
        return bool(self.values.keys() - metrics.WEATHER or self.details or self.attacks or self.logs)

    def side(self, name: str) -> int:
        return self.usual[name].side(self.values[name]) if name in self.usual else 0


@dataclass(frozen=True)
class Figure:
    metric: str
    days: int
    mean: float
    lowest: float
    highest: float
    usual: float | None
    """In the days before the span."""
    days_at_zero: int


@dataclass(frozen=True)
class Stretch:
    first: date
    last: date
    days: list[HealthDay]
    figures: list[Figure]
    counts: attacks.Counts | None
    """None if the migraine log does not reach these days."""
    forecast: bool
    """All of it is yet to come. Otherwise the figures leave the coming days out."""
    medication_days: int = 0


def load(conn: Connection, wanted: Collection[date], today: date, *, compared: bool = True) -> list[HealthDay]:
    """Return the days in the order given, with nothing in those that have nothing."""
    if not wanted:
        return []
    if compared:  # without it they are loaded for the index, not for a caller
        activity.read("health", *wanted)
    first, last = min(wanted), max(wanted)
    series = values.between(conn, lead_in(first) if compared else first, last)
    details, cycle = values.details(conn, first, last), cycles.load(conn, today)
    attacks_on, logs_on, every = defaultdict(list), defaultdict(list), attacks.load(conn)
    for attack in every:
        for day in attack.touched:
            attacks_on[day].append(attack)
    shown = {dose.id for attack in every for dose in attack.beside if not dose.notes}
    for log in doses.corrected(conn, logs.live(conn, *logs.DAILY, first=first, last=last)):
        for day in () if log.id in shown else log.days:
            logs_on[day].append(log)

    def one(day: date) -> HealthDay:
        known = series.get(day, {})
        finished = [name for name in known if compared and (day < today or not metrics.still_counting(name))]
        usual = {name: found for name in finished if (found := before(series, name, day))}
        return HealthDay(day, known, usual, details.get(day, {}), cycle.position(day), attacks_on[day], logs_on[day])

    return [one(day) for day in wanted]


def on(home: Home, caller: Caller, wanted: Sequence[date]) -> list[HealthDay]:
    caller.require_privilege("see health")
    today = home.now().date()
    with home.db.read() as conn:
        return load(conn, wanted, today)


def recent(home: Home, caller: Caller, limit: int) -> list[HealthDay]:
    """Return the latest days that have something, newest first. Without a wearable or a log, that is the weather."""
    caller.require_privilege("see health")
    check_limit(limit)
    today = home.now().date()
    with home.db.read() as conn:
        worded = select(health_days.c.id).where(health_days.c.id <= today.toordinal())
        ordinals = conn.scalars(worded.order_by(health_days.c.id.desc()).limit(limit))
        wanted = [date.fromordinal(ordinal) for ordinal in ordinals]
        weather_only = values.between(conn, today - timedelta(limit - 1), today).keys() - wanted
        wanted += sorted(weather_only, reverse=True)[: limit - len(wanted)]
        return load(conn, sorted(wanted, reverse=True), today)


def stretch(home: Home, caller: Caller, first: date, last: date) -> Stretch:
    caller.require_privilege("see health")
    today = home.now().date()
    with home.db.read() as conn:
        series, known = values.between(conn, lead_in(first), last), attacks.known_days(conn, min(last, today))
        worded = conn.scalars(
            select(health_days.c.id).where(health_days.c.id.between(first.toordinal(), last.toordinal()))
        )
        days = load(conn, sorted({*map(date.fromordinal, worded), *(day for day in series if day >= first)}), today)
        medicated = doses.acute_days(doses.between(conn, first, last))
        counts = (
            attacks.count(attacks.load(conn), medicated, first, last) if any(day >= first for day in known) else None
        )
    measured = defaultdict(list)
    for day in days:
        for name, value in day.values.items():
            if day.day < today or first > today or (day.day == today and not metrics.still_counting(name)):
                measured[name].append(value)
    figures = []
    for name, found in measured.items():
        usual = before(series, name, first) if first > logs.EARLIEST else None
        spread = fmean(found), min(found), max(found)
        figures.append(Figure(name, len(found), *spread, usual.value if usual else None, found.count(0)))
    return Stretch(first, last, days, figures, counts, first > today, len(medicated))


def check_limit(limit: int) -> None:
    limits.check_limit(limit, "For more, ask for a span of days.")


def reached_by(conn: Connection, rows: Collection[Log]) -> set[date]:
    """Return the days whose wording depends on these rows."""
    uids, dosed = {row.attack or row.uid for row in rows}, {row.day for row in rows if row.kind.startswith("dose")}
    around = (attack for attack in attacks.load(conn) if attack.rows[0].uid in uids or dosed.intersection(attack.days))
    reached = {day for attack in around for day in attack.touched}
    return reached | {day for row in rows for day in row.days}


@dataclass(frozen=True)
class Stage:
    level: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Night:
    start: datetime
    end: datetime
    stages: list[Stage]


def of(day: HealthDay) -> Night | None:
    """Return the day's night. Details come from other programs too, so whatever has another form is passed over."""
    body: Any = day.details.get("sleep")
    with suppress(*_MALFORMED):
        start, end = datetime.fromisoformat(body["start"]), datetime.fromisoformat(body["end"])
        if timedelta() < end - start <= LONGEST and abs((end.date() - day.day).days) <= 1:
            timeline = body.get("timeline")
            stages = (_stage(item, start, end) for item in (timeline if isinstance(timeline, list) else []))
            return Night(start, end, sorted(filter(None, stages), key=lambda stage: stage.start))
    return None


def _stage(item: Any, first: datetime, last: datetime) -> Stage | None:
    with suppress(*_MALFORMED):
        began = datetime.fromisoformat(item["time"])
        start, end = max(began, first), min(began + timedelta(seconds=item["seconds"]), last)
        if start < end:
            return Stage(str(item["level"]), start, end)
    return None
