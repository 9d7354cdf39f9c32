"""Scales with round ticks, and days along a width."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from diary.health.logs import days_from

MOST_STEPS = 4
_MINUTE_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 180, 240, 360)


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
        """Covers every value, and `least` at the least, so that noise is not blown up to fill the chart."""
        low, high = min(values), max(values)
        # A label has room for only so many digits.
        missing = max(max(least, 0 if high > low else 2, abs(high) / 500) - (high - low), 0)
        low, high = max(low - missing / 2, min(low, 0)), high + missing / 2
        whole = all(value == round(value) for value in values)
        step = _step(max((high - low) / MOST_STEPS, 1 if whole else 0.01), minutes)
        bottom = math.floor(low / step + 1e-9)
        return cls(bottom * step, max(math.ceil(high / step - 1e-9), bottom + 1) * step, step, height, minutes)

    def y(self, value: float) -> float:
        """A value past an end is drawn at that end."""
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
    """Each day has an equal share of the width, whether or not anything was measured on it."""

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
        """Few enough for a phone."""
        days = self.all
        if len(days) <= 45:
            return [Tick(self.x(day), f"{day.day} {day:%b}") for day in days[2:-2] if day.weekday() == 0]
        firsts = [day for day in days[: -len(days) // 30] if day.day == 1]
        if len(days) <= 200:
            return [Tick(self.x(day), f"1 {day:%b}") for day in firsts]
        return [Tick(self.x(day), f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in firsts if day.month % 2]

    def stretches(self, days: Iterable[date]) -> list[tuple[float, float]]:
        """The left edge and width of each run of these days."""
        return [(self.left(run[0]), round(len(run) * self.width, 3)) for run in runs(days)]


def runs(days: Iterable[date]) -> Iterator[list[date]]:
    """Days that follow each other."""
    for _, run in groupby(enumerate(sorted(days)), lambda item: item[1] - timedelta(item[0])):
        yield [day for _, day in run]


def _step(rough: float, minutes: bool) -> float:
    if minutes and rough <= _MINUTE_STEPS[-1]:
        return next(step for step in _MINUTE_STEPS if step >= rough)
    power = 10.0 ** math.floor(math.log10(rough))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= rough)
