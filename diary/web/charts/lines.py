"""A metric over days: against its baseline, or pressure among migraines and periods."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean

from diary.health import metrics
from diary.health.migraine import triggers
from diary.health.trends import Span, Trend
from diary.web.charts.axes import Days, Scale, runs

TREND_HEIGHT, PRESSURE_HEIGHT = 120, 150
LEAST_PRESSURE_RANGE = 20
MOST_DAYS_TO_FOLLOW = 100


@dataclass(frozen=True)
class Point:
    day: date
    x: float
    y: float
    text: str
    side: int
    """-1 or 1 for a day that stands out."""
    alone: bool
    """No line reaches it."""


@dataclass(frozen=True)
class TrendChart:
    name: str
    metric: metrics.Metric
    days: Days
    scale: Scale
    line: str
    smoothed: str
    """The mean of the week around each day, where there are too many days to follow."""
    band: str
    median: str
    points: list[Point]
    gaps: list[tuple[float, float]]
    mean: float
    lowest: float
    highest: float
    usual: float | None
    """On the last day."""


@dataclass(frozen=True)
class PressureChart:
    days: Days
    scale: Scale | None
    line: str
    ahead: str
    points: list[Point]
    gaps: list[tuple[float, float]]
    migraines: list[date]
    periods: list[date]
    untracked: list[tuple[float, float]]


def trend(found: Trend, days: Days, today: date) -> TrendChart:
    metric, values = metrics.describe(found.name), found.values
    # The owner's own metrics take few values, as a mood does. Their range would jump between all and nothing.
    ranges, medians = (found.usual, {}) if metric.notable else ({}, found.usual)
    edges = {day: (usual.value - usual.margin, usual.value + usual.margin) for day, usual in ranges.items()}
    middles = {day: usual.value for day, usual in medians.items()}
    # The band may reach below zero where no value can.
    floor = 0 if min(values.values()) >= 0 else float("-inf")
    reach = [*values.values(), *middles.values(), *(max(edge, floor) for pair in edges.values() for edge in pair)]
    reach += [0] * (metric.group == "Activity")
    scale = Scale.over(reach, TREND_HEIGHT, minutes=metric.unit == "duration")
    band = "".join(
        _through([(days.x(day), scale.y(edges[day][1])) for day in run])
        + _through([(days.x(day), scale.y(edges[day][0])) for day in reversed(run)], "L")
        + "Z"
        for run in runs(edges)
    )
    usual = found.usual.get(days.last)
    return TrendChart(
        found.name,
        metric,
        days,
        scale,
        _line(values, days, scale),
        _line(_weekly(values), days, scale) if len(days.all) > MOST_DAYS_TO_FOLLOW else "",
        band,
        _line(middles, days, scale),
        _points(values, {day: found.side(day) for day in values.keys() & edges}, metric, days, scale),
        # Today is not over, so it is no gap yet.
        days.stretches(day for day in days.all if day not in values and day < today),
        fmean(values.values()),
        min(values.values()),
        max(values.values()),
        usual.value if usual else None,
    )


def pressure(span: Span, today: date) -> PressureChart:
    days, values = Days(span.first, span.last), span.column("pressure")
    marks = (
        [day for day, ill in span.known.items() if ill],
        span.period_starts,
        days.stretches(day for day in days.all if day not in span.known and day <= today),
    )
    if not values:
        return PressureChart(days, None, "", "", [], [], *marks)
    scale = Scale.over(values.values(), PRESSURE_HEIGHT, least=LEAST_PRESSURE_RANGE)
    falls = {day: -1 for day, change in span.column("pressure_change").items() if -change > triggers.FALL}
    return PressureChart(
        days,
        scale,
        _line({day: value for day, value in values.items() if day <= today}, days, scale),
        _line({day: value for day, value in values.items() if day >= today}, days, scale),
        _points(values, falls, metrics.describe("pressure"), days, scale),
        days.stretches(day for day in days.all if day not in values),
        *marks,
    )


def _points(
    values: Mapping[date, float], sides: Mapping[date, int], metric: metrics.Metric, days: Days, scale: Scale
) -> list[Point]:
    return [
        Point(day, days.x(day), scale.y(values[day]), metric.shown(values[day]), sides.get(day, 0), len(run) == 1)
        for run in runs(values)
        for day in run
    ]


def _weekly(values: Mapping[date, float]) -> dict[date, float]:
    """Only on measured days, so that a gap stays a gap."""
    weeks = {day: [day + timedelta(n) for n in range(-3, 4)] for day in values}
    return {day: fmean(values[near] for near in week if near in values) for day, week in weeks.items()}


def _line(values: Mapping[date, float], days: Days, scale: Scale) -> str:
    """Broken wherever a day is missing."""
    return "".join(_through([(days.x(day), scale.y(values[day])) for day in run]) for run in runs(values) if run[1:])


def _through(points: list[tuple[float, float]], start: str = "M") -> str:
    return start + "L".join(f"{x:g} {y:g}" for x, y in points)
