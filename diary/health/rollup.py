"""Figures and counts by week or by month, and their lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import groupby
from statistics import fmean
from typing import Literal

from diary.access import activity
from diary.access.caller import Caller
from diary.errors import BadInput, quoted
from diary.health import attacks, doses, logs, metrics, summary, values
from diary.health.counting import Tally
from diary.home import Home
from diary.words import counted, one_line

By = Literal["week", "month"]


@dataclass(frozen=True)
class Bucket:
    days: list[date]
    values: dict[str, list[float]] = field(default_factory=dict)
    counts: attacks.Counts | None = None
    """None if the migraine log covers none of its days, or was not asked for."""
    covered: int = 0
    matching: int | None = None
    """The days that a tally counts."""
    medication_days: int = 0
    """These need no coverage."""

    @property
    def logged(self) -> bool:
        return bool(self.counts or self.medication_days)


@dataclass(frozen=True)
class Rollup:
    by: By
    first: date
    last: date
    buckets: list[Bucket]
    """Oldest first."""
    summed: frozenset[str] = frozenset()
    """The metrics whose total means something."""
    counted: str = ""
    """What a tally counts."""


def unit_of(typed: str) -> By | None:
    """Read `by`. Days need no rolling up."""
    units: dict[str, By | None] = {"": None, "day": None, "week": "week", "month": "month"}
    if (name := typed.strip().lower()) not in units:
        raise BadInput(f"by is day, week or month, not {quoted(typed)}.")
    return units[name]


def span_of(by: By, since: date | None, until: date | None, today: date) -> tuple[date, date]:
    """Return the span to roll up: by default a year, from the start of a week or month."""
    last = max(min(until or today, today), logs.EARLIEST)
    return max(since or _start(by, last - timedelta(364)), logs.EARLIEST), last


def of_figures(
    home: Home, caller: Caller, by: By, first: date, last: date, names: Sequence[str] | None, *, migraines: bool
) -> Rollup:
    """Roll up the named metrics, or without names the main ones and the owner's own."""
    caller.require_privilege("see health")
    today = home.now().date()
    with home.db.read() as conn:
        series = values.between(conn, first, last)
        added = {log.metric for log in logs.live(conn, "metric", first=first, last=last) if log.source == logs.ADDS}
        known, every = (attacks.known_days(conn, last), attacks.load(conn)) if migraines else ({}, [])
        medicated = doses.acute_days(doses.between(conn, first, last)) if migraines else set()
    if names is None:
        stored = {name for figures in series.values() for name in figures}
        names = summary.ordered(name for name in stored if name in metrics.HEADLINE or name not in metrics.KNOWN)
    buckets, counted_days = [], (set(attacks.onsets(every)), {day for day, ill in known.items() if ill}, medicated)
    for days in _grouped(by, first, last):
        found: dict[str, list[float]] = {name: [] for name in names}
        for day in days:
            for name, value in series.get(day, {}).items():
                if name in found and (day < today or not metrics.still_counting(name)):
                    found[name].append(value)
        covered = sum(day in known for day in days)
        counts = attacks.Counts(*(len(some.intersection(days)) for some in counted_days)) if covered else None
        figures = {name: some for name, some in found.items() if some}
        buckets.append(Bucket(days, figures, counts, covered, medication_days=len(medicated.intersection(days))))
    shown = (day for day, figures in series.items() if not figures.keys().isdisjoint(names))
    activity.read("health", *sorted({*shown, *medicated, *(day for day, ill in known.items() if ill and day >= first)}))
    return Rollup(by, first, last, buckets, frozenset(name for name in names if name in added))


def of_tally(by: By, first: date, last: date, tally: Tally) -> Rollup:
    activity.read("health", *sorted(tally.days))
    buckets = [Bucket(days, matching=len(tally.days.intersection(days))) for days in _grouped(by, first, last)]
    asked = f"{'attacks' if tally.of == 'attacks' else 'days'} with {one_line(tally.asked, 200) or 'acute medication'}"
    what = "period starts" if tally.of == "periods" else asked
    return Rollup(by, first, last, buckets, counted=what)


def lines(found: Rollup) -> list[str]:
    """Word a title, then a line for each week or month, from the first that has something."""
    span = f"{found.first} to {found.last}"
    filled = [at for at, bucket in enumerate(found.buckets) if bucket.values or bucket.logged or bucket.matching]
    if not filled:
        return [f"{span}: no {found.counted}." if found.counted else f"{span}: nothing is stored."]
    names = summary.ordered({name for bucket in found.buckets for name in bucket.values})
    one = len(names) == 1 and not any(bucket.logged for bucket in found.buckets)
    if one:
        what = f"{metrics.describe(names[0]).label}, the daily mean (range; days with a figure)"
    else:
        what = found.counted or ("daily means (days with a figure)" if names else "migraines")
    unit = "week, each named by its Monday" if found.by == "week" else "month"
    said = [f"{span} by {unit}: {what}."]
    for bucket in found.buckets[filled[0] :]:
        start = _start(found.by, bucket.days[0])
        parts = [_figure(name, some, name in found.summed, alone=one) for name, some in bucket.values.items()]
        if bucket.logged:
            parts.append(attacks.worded(bucket.counts, bucket.medication_days, bucket.covered, len(bucket.days)))
        if bucket.matching is not None:
            parts.append(str(bucket.matching))
        said.append(f"{start if found.by == 'week' else f'{start:%Y-%m}'}: {', '.join(parts) or 'no data'}")
    return [*said, summary.WEATHER_CREDIT] if metrics.WEATHER.intersection(names) else said


def _figure(name: str, found: Sequence[float], summed: bool, *, alone: bool) -> str:
    metric = metrics.describe(name)
    about = [f"{metric.shown(min(found))} to {metric.shown(max(found))}"] if alone and found[1:] else []
    about.append(counted(len(found), "day") if alone else str(len(found)))
    if summed:
        about.append(f"{metric.shown(sum(found))} in all")
    figure = f"{metric.shown(fmean(found))} ({'; '.join(about)})"
    return figure if alone else f"{metric.label} {figure}"


def _start(by: By, day: date) -> date:
    return day - timedelta(day.weekday()) if by == "week" else day.replace(day=1)


def _grouped(by: By, first: date, last: date) -> list[list[date]]:
    return [list(days) for _, days in groupby(logs.days_from(first, last), lambda day: _start(by, day))]
