"""Where a chart's marks go. The templates draw them as SVG.

Across is in percent and down is in pixels, so a chart fills any width while its text and dots keep their size.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import groupby, pairwise
from statistics import fmean

from diary.health import metrics, summary
from diary.health.cycles import MENSTRUAL_DAYS, MOST_UNLOGGED, Cycles
from diary.health.days import Night
from diary.health.insights import Link
from diary.health.logs import days_from
from diary.health.migraine import forecast
from diary.health.trends import Span, Trend
from diary.overview.day import MOST_COUNTED
from diary.words import counted

SPANS = {30: "30 days", 90: "3 months", 365: "A year"}
MAIN_METRICS = ("sleep", "resting_hr", "hrv", "steps")
OWN_METRICS_SHOWN = 8
MOST_STEPS = 4
CYCLES_SHOWN = 13
# One long gap in the log must not squeeze every other cycle.
MOST_CYCLE_DAYS = 63
TREND_HEIGHT, PRESSURE_HEIGHT = 120, 150
LEAST_PRESSURE_RANGE = 20
MOST_DAYS_TO_FOLLOW = 100
SHADES = 5
SLEEP_KEYS = ("under 5h", "5 to 6h", "6 to 7h", "7 to 8h", "8h or more")
# Sleep stages, from the top. A tracker that cannot tell stages says only restless or asleep.
LEVELS = {"awake": "Awake", "restless": "Restless", "rem": "REM", "light": "Light", "asleep": "Asleep", "deep": "Deep"}
ROW = 36
MOST_TICKS = 5
_MINUTE_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360)
_HOUR = timedelta(hours=1)
_TITLES = {
    "sleep": "Sleep",
    "sleep_in_bed": "Time in bed",
    "sleep_deep": "Deep sleep",
    "sleep_light": "Light sleep",
    "sleep_rem": "REM sleep",
    "sleep_awake": "Awake at night",
    "sleep_efficiency": "Sleep efficiency",
    "sleep_score": "Sleep score",
    "active_minutes": "Active minutes",
    "calories": "Calories burned",
    "temperature_min": "Lowest temperature",
    "temperature_max": "Highest temperature",
}


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float
    height: int
    minutes: bool

    @classmethod
    def over(cls, values: Collection[float], height: int, *, minutes: bool = False, least: float = 0) -> "Scale":
        """Make a scale that covers the values. It spans `least` or more, so that noise does not fill the chart."""
        low, high = min(values), max(values)
        # A label has room for only so many digits.
        missing = max(max(least, 0 if high > low else 2, abs(high) / 500) - (high - low), 0)
        low, high = max(low - missing / 2, min(low, 0)), high + missing / 2
        whole = all(value == round(value) for value in values)
        step = _step(max((high - low) / MOST_STEPS, 1 if whole else 0.01), minutes)
        bottom = math.floor(low / step + 1e-9)
        return cls(bottom * step, max(math.ceil(high / step - 1e-9), bottom + 1) * step, step, height, minutes)

    def y(self, value: float) -> float:
        """Return a value's distance from the top. One past an end is drawn at that end."""
        return round(self.height * min(max((self.high - value) / (self.high - self.low), 0), 1), 1)

    @property
    def ticks(self) -> list[Tick]:
        marks = (self.low + n * self.step for n in range(round((self.high - self.low) / self.step) + 1))
        return [Tick(self.y(value), self._label(value)) for value in marks]

    def _label(self, value: float) -> str:
        if self.minutes and self.step <= _MINUTE_STEPS[-1]:
            return f"{value / 60:g}h" if self.step >= 30 else f"{value:g}m"
        for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
            if self.step >= size / 2 or max(self.high, -self.low) >= 10 * size:
                return f"{value / size:g}{letter}" if value else "0"
        return f"{round(value, 2) + 0.0:.10g}".replace("-", "−")


@dataclass(frozen=True)
class Days:
    """An axis of days. Each has an equal share of the width, whether or not anything was measured on it."""

    first: date
    last: date

    @property
    def all(self) -> list[date]:
        return days_from(self.first, self.last)

    @property
    def width(self) -> float:
        return 100 / ((self.last - self.first).days + 1)

    def left(self, day: date) -> float:
        return round((day - self.first).days * self.width, 3)

    def x(self, day: date) -> float:
        return round(((day - self.first).days + 0.5) * self.width, 3)

    @property
    def ticks(self) -> list[Tick]:
        """The dates along the axis, few enough for a phone."""
        days = self.all
        if len(days) <= 45:
            return [Tick(self.x(day), f"{day.day} {day:%b}") for day in days[2:-2] if day.weekday() == 0]
        firsts = [day for day in days[: -len(days) // 30] if day.day == 1]
        if len(days) <= 200:
            return [Tick(self.x(day), f"1 {day:%b}") for day in firsts]
        return [Tick(self.x(day), f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in firsts if day.month % 2]

    def stretches(self, days: Iterable[date]) -> list[tuple[float, float]]:
        """Return the left edge and width of each run of these days."""
        return [(self.left(run[0]), round(len(run) * self.width, 3)) for run in runs(days)]


def runs(days: Iterable[date]) -> Iterator[list[date]]:
    """Split the days into runs of consecutive ones."""
    for _, run in groupby(enumerate(sorted(days)), lambda item: item[1] - timedelta(item[0])):
        yield [day for _, day in run]


@dataclass(frozen=True)
class CycleRow:
    start: date
    days: int
    running: bool
    hides: int
    """Periods that probably went unlogged."""
    width: float
    menstrual: float
    migraines: dict[int, float]
    """The place of each cycle day that had one."""
    expected: tuple[float, float] | None


@dataclass(frozen=True)
class Interval:
    low: float
    middle: float
    high: float


def cycle_bars(found: Cycles, known: Mapping[date, bool]) -> tuple[list[CycleRow], list[Tick]]:
    """Lay out the cycles as bars, newest first and lined up at their first days, with the axis's ticks."""
    if not (expected := found.expected):
        return [], []
    latest = found.starts[-1]
    lengths = dict(zip(found.starts, [*found.gaps, (found.today - latest).days + 1], strict=True))
    starts = found.starts[-CYCLES_SHOWN:][::-1]
    due = expected.unlogged <= MOST_UNLOGGED
    longest = max([*map(lengths.__getitem__, starts), (expected.window_end - latest).days + 1 if due else 0])
    longest = min(longest, MOST_CYCLE_DAYS)

    def row(start: date) -> CycleRow:
        axis, length, running = Days(start, start + timedelta(longest - 1)), lengths[start], start == latest
        shown = axis.all[:length]
        window = axis.stretches(day for day in axis.all if expected.window_start <= day <= expected.window_end)
        return CycleRow(
            start,
            length,
            running,
            expected.unlogged if running else found.hidden_in(length),
            round(len(shown) * axis.width, 3),
            round(min(length, MENSTRUAL_DAYS) * axis.width, 3),
            {number: axis.x(day) for number, day in enumerate(shown, 1) if known.get(day)},
            window[0] if running and due and window else None,
        )

    numbers = [1, *range(7, longest + 1, 7 if longest < 45 else 14)]
    return [row(start) for start in starts], [Tick(round(100 * (n - 0.5) / longest, 3), str(n)) for n in numbers]


def intervals(links: Sequence[Link]) -> list[Interval]:
    """Place the links' intervals on one scale, whose middle is no difference."""
    spans = [(*link.comparison.interval(), link.comparison.effect) for link in links]
    reach = max((abs(end) for span in spans for end in span), default=0) or 1
    return [Interval(*(round(50 + 48 * value / reach, 2) for value in sorted(span))) for span in spans]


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


def title(name: str) -> str:
    label = _TITLES.get(name) or metrics.describe(name).label
    return label[:1].upper() + label[1:]


def chartable(span: Span) -> tuple[list[str], list[str]]:
    """Return the metrics that a span has a trend of, and those among them that are shown first."""
    names = [name for name in summary.ordered(span.names) if _is_a_quantity(name)]
    own = sorted(set(names) - metrics.KNOWN.keys(), key=lambda name: (name != "mood", -len(span.column(name)), name))
    return names, [*(name for name in MAIN_METRICS if name in names), *own[:OWN_METRICS_SHOWN]]


def trend_chart(found: Trend, days: Days, today: date) -> TrendChart:
    metric, values = metrics.describe(found.name), found.values
    # The owner's own metrics take few values, as a mood does. Their range would jump between all and nothing.
    ranges, medians = (found.usual, {}) if metric.notable else ({}, found.usual)
    edges = {day: (usual.value - usual.margin, usual.value + usual.margin) for day, usual in ranges.items()}
    middles = {day: usual.value for day, usual in medians.items()}
    # The band may reach below zero where no value can.
    floor = 0 if min(values.values()) >= 0 else float("-inf")
    reach = [*values.values(), *middles.values(), *(max(edge, floor) for pair in edges.values() for edge in pair)]
    if metric.group == "Activity":
        reach.append(0)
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
    falls = {day: -1 for day, change in span.column("pressure_change").items() if -change > forecast.FALL}
    return PressureChart(
        days,
        scale,
        _line({day: value for day, value in values.items() if day <= today}, days, scale),
        _line({day: value for day, value in values.items() if day >= today}, days, scale),
        _points(values, falls, metrics.describe("pressure"), days, scale),
        days.stretches(day for day in days.all if day not in values),
        *marks,
    )


@dataclass(frozen=True)
class Pixel:
    shade: int | None
    """0 is a known nothing, and None is not known."""
    mark: str
    text: str


@dataclass(frozen=True)
class Colouring:
    pixels: dict[date, Pixel]
    otherwise: Pixel
    key: list[Pixel]
    summary: str
    """Empty when there is nothing to show."""


def entries(counts: Mapping[date, int]) -> Colouring:
    def pixel(number: int) -> Pixel:
        if number == MOST_COUNTED:
            return Pixel(SHADES, f"{number}+", f"{number} or more entries")
        return Pixel(number + 1, str(number), counted(number, "entry"))

    none = Pixel(0, "", "no entries")
    pixels = {day: pixel(number) for day, number in counts.items()}
    said = f"Something was written on {counted(len(pixels), 'day')}." if pixels else ""
    return Colouring(pixels, none, [none, *map(pixel, range(1, MOST_COUNTED + 1))], said)


def mood(span: Span) -> Colouring:
    """Shade the days by mood from 1 to 5. If the logs go past that, their range is cut in five."""
    values, shown = span.column("mood"), metrics.describe("mood").shown
    low, high = min([1, *values.values()]), max([SHADES, *values.values()])
    width = (high - low) / SHADES

    def pixel(value: float) -> Pixel:
        shade = round(value) if (low, high) == (1, SHADES) else min(int((value - low) / width) + 1, SHADES)
        return Pixel(shade, str(round(value)) if abs(value) < 99 else "•", f"mood {shown(value)}")

    if (low, high) == (1, SHADES):
        key = [Pixel(n, str(n), {1: "lowest", SHADES: "best"}.get(n, "")) for n in range(1, SHADES + 1)]
    else:
        key = [Pixel(n + 1, "", f"{shown(low + n * width)} to {shown(low + (n + 1) * width)}") for n in range(SHADES)]
    none = Pixel(None, "", "not logged")
    return Colouring({day: pixel(value) for day, value in values.items()}, none, [*key, none], _mean(values, "mood"))


def sleep(span: Span) -> Colouring:
    values, shown = span.column("sleep"), metrics.describe("sleep").shown

    def pixel(minutes: float) -> Pixel:
        hours = round(minutes) // 60
        return Pixel(min(max(hours - 3, 1), SHADES), str(hours) if 0 <= hours < 99 else "•", f"{shown(minutes)} asleep")

    none = Pixel(None, "", "not measured")
    key = [*(Pixel(shade, "", text) for shade, text in enumerate(SLEEP_KEYS, 1)), none]
    return Colouring({day: pixel(value) for day, value in values.items()}, none, key, _mean(values, "sleep"))


def migraine(span: Span) -> Colouring:
    free, none = Pixel(0, "", "no migraine"), Pixel(None, "", "not tracked")
    unrated = Pixel(3, "•", "migraine")
    pixels = {day: unrated if ill else free for day, ill in span.known.items()}
    rated = [(log.value, attack) for attack in span.attacks if (log := attack.peak) and log.value and log.scale == 10]
    # Where two attacks share a day, the worse one shows.
    for severity, attack in sorted(rated, key=lambda item: item[0]):
        shade = 2 if severity < 4 else 4 if severity < 7 else 5
        pixel = Pixel(shade, f"{severity:.0f}", f"migraine, severity {severity:g} of 10")
        pixels |= {day: pixel for day in attack.days if day in pixels}
    key = [free, Pixel(2, "", "severity 1 to 3"), Pixel(4, "", "4 to 6"), Pixel(5, "", "7 to 10")]
    if unrated in pixels.values():
        key.append(Pixel(3, "•", "not rated"))
    ill = counted(sum(span.known.values()), "migraine day")
    return Colouring(pixels, none, [*key, none], f"{ill} in {counted(len(pixels), 'day')} tracked." if pixels else "")


@dataclass(frozen=True)
class Block:
    level: str
    x: float
    width: float
    y: float
    text: str


@dataclass(frozen=True)
class Stages:
    height: int
    rows: list[Tick]
    blocks: list[Block]
    steps: str
    """A path that joins each stage to the next."""
    ticks: list[Tick]


def stages(night: Night) -> Stages | None:
    known = [stage for stage in night.stages if stage.level in LEVELS]
    if not known:
        return None
    levels = [level for level in LEVELS if any(stage.level == level for stage in known)]
    middle = {level: ROW * (row + 0.5) for row, level in enumerate(levels)}

    def x(moment: datetime) -> float:
        return round(100 * ((moment - night.start) / (night.end - night.start)), 3)

    blocks = [
        Block(
            stage.level,
            x(stage.start),
            round(x(stage.end) - x(stage.start), 3),
            middle[stage.level],
            f"{LEVELS[stage.level]}, {stage.start:%H:%M} to {stage.end:%H:%M}",
        )
        for stage in known
    ]
    steps = "".join(
        f"M{x(after.start):g} {middle[before.level]:g}V{middle[after.level]:g}"
        for before, after in pairwise(known)
        if before.end == after.start
    )

    def on_the_clock(moment: datetime) -> datetime:
        """Convert a moment to the local time then, since the clocks may have changed during the night."""
        zone = next((stage.start.tzinfo for stage in reversed(known) if stage.start <= moment), night.start.tzinfo)
        return moment.astimezone(zone) if zone else moment

    hours = math.ceil((night.end - night.start) / _HOUR)
    whole = night.start.replace(minute=0, second=0, microsecond=0)
    marks = (whole + n * _HOUR for n in range(1, hours + 1, math.ceil(hours / MOST_TICKS)))
    ticks = [Tick(x(mark), f"{on_the_clock(mark):%H:%M}") for mark in marks if x(mark) < 97]
    return Stages(ROW * len(levels), [Tick(middle[level], LEVELS[level]) for level in levels], blocks, steps, ticks)


def sleep_hours(nights: Mapping[date, Night]) -> tuple[dict[date, tuple[float, float]], list[Tick]]:
    """Lay out the nights as bars on one wall clock, each a left edge and a width, with the axis's ticks."""
    # In hours from the midnight that begins each night's morning.
    spans = {
        day: [(edge.replace(tzinfo=None) - datetime.combine(day, time())) / _HOUR for edge in (night.start, night.end)]
        for day, night in nights.items()
    }
    edges = [edge for span in spans.values() for edge in span] or [-2, 8]
    first, last = math.floor(min(edges)), math.floor(max(edges)) + 1
    step = math.ceil((last - first) / (MOST_TICKS - 1))

    def x(hour: float) -> float:
        return round(100 * (hour - first) / (last - first), 3)

    bars = {day: (x(start), round(max(x(end) - x(start), 0), 3)) for day, (start, end) in spans.items()}
    return bars, [Tick(x(hour), f"{hour % 24:02}:00") for hour in range(first + 1, last) if hour % step == 0]


def _is_a_quantity(name: str) -> bool:
    """Tell whether a metric makes a line worth drawing. A weather code and the edge of a heart zone do not."""
    return name != "weather_code" and not (name in metrics.KNOWN and name.endswith("_from"))


def _step(rough: float, minutes: bool) -> float:
    if minutes and rough <= _MINUTE_STEPS[-1]:
        return next(step for step in _MINUTE_STEPS if step >= rough)
    power = 10.0 ** math.floor(math.log10(rough))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= rough)


def _points(
    values: Mapping[date, float], sides: Mapping[date, int], metric: metrics.Metric, days: Days, scale: Scale
) -> list[Point]:
    return [
        Point(day, days.x(day), scale.y(values[day]), metric.shown(values[day]), sides.get(day, 0), len(run) == 1)
        for run in runs(values)
        for day in run
    ]


def _weekly(values: Mapping[date, float]) -> dict[date, float]:
    """Average the week around each measured day. Other days get no mean, so that a gap stays a gap."""
    weeks = {day: [day + timedelta(n) for n in range(-3, 4)] for day in values}
    return {day: fmean(values[near] for near in week if near in values) for day, week in weeks.items()}


def _line(values: Mapping[date, float], days: Days, scale: Scale) -> str:
    """Draw the values as an SVG path, broken wherever a day is missing."""
    return "".join(_through([(days.x(day), scale.y(values[day])) for day in run]) for run in runs(values) if run[1:])


def _through(points: list[tuple[float, float]], start: str = "M") -> str:
    return start + "L".join(f"{x:g} {y:g}" for x, y in points)


def _mean(values: Mapping[date, float], name: str) -> str:
    if not values:
        return ""
    mean = metrics.describe(name).shown(round(sum(values.values()) / len(values), 1))
    return f"{name.capitalize()} averaged {mean} over {counted(len(values), 'night' if name == 'sleep' else 'day')}."
