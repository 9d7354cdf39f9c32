"""One night's stages, and the hours of several nights on one clock."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise

from diary.health.nights import Night
from diary.web.charts.axes import Tick

# From the top. A tracker that cannot tell stages says only restless or asleep.
LEVELS = {"awake": "Awake", "restless": "Restless", "rem": "REM", "light": "Light", "asleep": "Asleep", "deep": "Deep"}
ROW = 36
MOST_TICKS = 5

_HOUR = timedelta(hours=1)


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


@dataclass(frozen=True)
class Hours:
    bars: dict[date, tuple[float, float]]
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
        """The clocks may have changed during the night."""
        zone = next((stage.start.tzinfo for stage in reversed(known) if stage.start <= moment), night.start.tzinfo)
        return moment.astimezone(zone) if zone else moment

    hours = math.ceil((night.end - night.start) / _HOUR)
    whole = night.start.replace(minute=0, second=0, microsecond=0)
    marks = (whole + n * _HOUR for n in range(1, hours + 1, math.ceil(hours / MOST_TICKS)))
    ticks = [Tick(x(mark), f"{on_the_clock(mark):%H:%M}") for mark in marks if x(mark) < 97]
    return Stages(ROW * len(levels), [Tick(middle[level], LEVELS[level]) for level in levels], blocks, steps, ticks)


def hours(nights: Mapping[date, Night]) -> Hours:
    """By the clock on the wall, in hours from the midnight that begins each night's morning."""
    spans = {
        day: [(edge.replace(tzinfo=None) - datetime.combine(day, time())) / _HOUR for edge in (night.start, night.end)]
        for day, night in nights.items()
    }
    edges = [edge for span in spans.values() for edge in span] or [-2, 8]
    first, last = math.floor(min(edges)), math.floor(max(edges)) + 1
    step = math.ceil((last - first) / (MOST_TICKS - 1))

    def x(hour: float) -> float:
        return round(100 * (hour - first) / (last - first), 3)

    return Hours(
        {day: (x(start), round(max(x(end) - x(start), 0), 3)) for day, (start, end) in spans.items()},
        [Tick(x(hour), f"{hour % 24:02}:00") for hour in range(first + 1, last) if hour % step == 0],
    )
