"""Metrics day by day beside their baselines, and the migraines and periods of the same days."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import func, select

from diary.access.caller import Caller
from diary.health import attacks, cycles, days, doses, logs, metrics, values
from diary.health.attacks import Attack, Counts
from diary.home import Home
from diary.store.tables import health_values


@dataclass(frozen=True)
class Trend:
    name: str
    values: dict[date, float]
    """Only the days that were measured, oldest first."""
    usual: dict[date, days.Usual]

    def side(self, day: date) -> int:
        return self.usual[day].side(self.values[day]) if day in self.usual else 0


@dataclass(frozen=True)
class Span:
    first: date
    last: date
    series: values.Series
    """With the days before `first` that its baseline needs."""
    known: dict[date, bool]
    """Whether a day had a migraine, for those that the log covers."""
    attacks: list[Attack]
    period_starts: list[date]
    medicated: set[date]

    @property
    def days(self) -> list[date]:
        return logs.days_from(self.first, self.last)

    @property
    def counts(self) -> Counts:
        return attacks.count(self.attacks, self.medicated, self.first, self.last)

    @property
    def names(self) -> set[str]:
        return {name for day, found in self.series.items() if day >= self.first for name in found}

    def column(self, name: str) -> dict[date, float]:
        return {day: self.series[day][name] for day in self.days if name in self.series.get(day, {})}

    def trend(self, name: str) -> Trend:
        usual = {day: found for day in self.days if (found := days.before(self.series, name, day))}
        return Trend(name, self.column(name), usual)


def between(home: Home, caller: Caller, first: date, last: date) -> Span:
    """Load a span. Today's steps and the like are left out: part of a day would read as a fall."""
    caller.require_privilege("see health")
    today = home.now().date()
    with home.db.read() as conn:
        series = values.between(conn, days.lead_in(first), last)
        known, every = attacks.known_days(conn, min(last, today)), attacks.load(conn)
        starts = cycles.load(conn, today).starts
        medicated = doses.acute_days(doses.between(conn, first, last))
    if today in series:
        series[today] = {name: value for name, value in series[today].items() if not metrics.still_counting(name)}
    return Span(
        first,
        last,
        series,
        {day: ill for day, ill in known.items() if day >= first},
        [attack for attack in every if attack.first <= last and attack.last >= first],
        [start for start in starts if first <= start <= last],
        medicated,
    )


def last_night(home: Home, caller: Caller) -> date | None:
    """Return the latest morning with a measured night."""
    caller.require_privilege("see health")
    table, today = health_values.c, home.now().date()
    nights = table.metric.in_(("sleep", "sleep_in_bed")), table.value.is_not(None), table.day <= today
    with home.db.read() as conn:
        day: date | None = conn.scalar(select(func.max(table.day)).where(*nights))
    return day
