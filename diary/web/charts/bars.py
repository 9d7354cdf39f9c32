"""Rows that share one axis: cycles, and the differences that insights found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from diary.health.cycles import MENSTRUAL_DAYS, MOST_UNLOGGED, Cycles
from diary.health.insights import Link
from diary.web.charts.axes import Days, Tick

CYCLES_SHOWN = 13
# One long gap in the log must not squeeze every other cycle.
MOST_CYCLE_DAYS = 63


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


def cycles(found: Cycles, known: Mapping[date, bool]) -> tuple[list[CycleRow], list[Tick]]:
    """Newest first, lined up at their first days."""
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
    """On one scale, with no difference at the middle."""
    spans = [(*link.comparison.interval(), link.comparison.effect) for link in links]
    reach = max((abs(end) for span in spans for end in span), default=0) or 1
    return [Interval(*(round(50 + 48 * value / reach, 2) for value in sorted(span))) for span in spans]
