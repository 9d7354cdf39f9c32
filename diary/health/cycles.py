"""Where a day stands in the menstrual cycle, and when the next period is due."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import accumulate, pairwise
from statistics import NormalDist, median, variance
from typing import Literal

from sqlalchemy import Connection

from diary.access.caller import Caller
from diary.health import logs
from diary.home import Home

Phase = Literal["menstrual", "follicular", "ovulatory", "luteal"]

MENSTRUAL_DAYS = 5
LUTEAL_DAYS = 13
# A start this soon after another is the same period, logged again, unless the owner says otherwise.
SHORTEST_CYCLE = 11
# Which of two close starts counts, as stored in the `value` of the later one's log.
CHOICES = {"earlier": 1, "later": 2, "both": 3}
# Past these, a guess at the phase would be noise: the log may have stopped, or the periods.
MOST_UNLOGGED = 2
MOST_DAYS_LATE = 7

# How long the next cycle will be, from the gaps between logged starts: a robust mean, shrunk towards 29 days
# the less, the more regular the gaps are.
TYPICAL = 29
GAPS_USED = 24
# A gap of over this many usual cycles hides a period that was not logged.
MISSED_FROM = 1.6
DECAY = 0.85
CLIP = 0.12
PRIOR_SPREAD, PRIOR_GAPS = 0.07, 4
# How many gaps it takes to show that somebody is more regular than most.
REGULARITY_GAPS = 2
WINDOW_SPREADS = 1.2
# A few cycles stray much further than the rest. They decide how much longer a late period may take.
STRAY_SHARE, STRAY_SPREADS = 0.15, 3


@dataclass(frozen=True)
class Length:
    centre: float
    """The mean of the logarithm, and `spread` its standard deviation."""
    spread: float
    reference: float
    """The median that gaps are repaired against."""

    @property
    def days(self) -> int:
        return rounded(math.exp(self.centre))

    def window(self, cycles: int = 1) -> tuple[int, int, int]:
        """Return the earliest, likeliest and latest day of the 80% window for the end of this many cycles."""
        reach = WINDOW_SPREADS * self.spread / math.sqrt(cycles)
        low, middle, high = (rounded(cycles * math.exp(self.centre + shift)) for shift in (-reach, 0, reach))
        return low, middle, high

    def chances(self, at_least: int, cycles: int = 1) -> dict[int, float]:
        """Return the chance of each length of this many cycles together, given that shorter ones are ruled out."""
        centre, spread = self.centre + math.log(cycles), self.spread / math.sqrt(cycles)
        parts = (1 - STRAY_SHARE, NormalDist(centre, spread)), (STRAY_SHARE, NormalDist(centre, spread * STRAY_SPREADS))
        start = max(at_least, 1)
        weights = {
            days: sum(share * normal.pdf(math.log(days)) for share, normal in parts) / days
            for days in range(start, start + 2 * self.days)
        }
        total = sum(weights.values())
        return {days: weight / total for days, weight in weights.items()}


def estimate(gaps: Sequence[int]) -> Length:
    """Estimate the next cycle's length from the gaps between starts, in days and oldest first."""
    recent = gaps[-GAPS_USED:]
    reference = median([*recent, TYPICAL, TYPICAL])
    logs = [math.log(gap / cycles_in(gap, reference)) for gap in reversed(recent)]
    weighted = [(DECAY**age, value) for age, value in enumerate(logs)]
    weight = sum(share for share, _ in weighted)
    middle = median([*logs, math.log(TYPICAL)])

    def clip(value: float) -> float:
        return min(max(value, middle - CLIP), middle + CLIP)

    pull = _prior_weight(logs)
    centre = (pull * clip(math.log(TYPICAL)) + sum(share * clip(value) for share, value in weighted)) / (pull + weight)
    squares = PRIOR_GAPS * PRIOR_SPREAD**2 + sum(share * (value - centre) ** 2 for share, value in weighted)
    return Length(centre, math.sqrt(squares / (PRIOR_GAPS + weight) * (1 + 1 / (1 + weight))), reference)


def _prior_weight(logs: Sequence[float]) -> float:
    """Return how many of the owner's cycles the typical length is worth: one at most.

    In a normal model that is the variance of their cycles over the variance between people, which for most is about 1.
    """
    if len(logs) < 2:
        return 1
    freedom = len(logs) - 1
    return min((REGULARITY_GAPS + freedom * variance(logs) / PRIOR_SPREAD**2) / (REGULARITY_GAPS + freedom), 1)


def cycles_in(gap: float, reference: float) -> int:
    return max(2, rounded(gap / reference)) if gap > MISSED_FROM * reference else 1


def rounded(value: float) -> int:
    """Round halves up, where `round` would go to the even side."""
    return math.floor(value + 0.5)


@dataclass(frozen=True)
class Position:
    day: int
    """1 on the first day of bleeding."""
    phase: Phase
    estimated: bool
    """Counted from a start that was predicted or inferred, not logged."""


@dataclass(frozen=True)
class Expected:
    next_start: date
    window_start: date
    window_end: date
    days_late: int = 0
    unlogged: int = 0
    """Periods assumed to have come since the last logged one."""


@dataclass(frozen=True)
class ClosePair:
    """Two logged starts that are less than a cycle apart."""

    earlier: date
    later: date
    counts: str
    """One of `CHOICES`."""
    chosen: bool
    """By the owner. Until then the earlier counts."""


@dataclass(frozen=True)
class Cycles:
    starts: list[date]
    """Those that count."""
    today: date
    close: Sequence[ClosePair] = ()

    @classmethod
    def of(cls, logged: Iterable[date], today: date, chosen: Mapping[date, str] | None = None) -> "Cycles":
        """Settle which of the days logged up to `today` count. `chosen` goes by the later of two close starts."""
        starts, close, chosen = list[date](), list[ClosePair](), chosen or {}
        for day in sorted({day for day in logged if day <= today}):
            if starts and (day - starts[-1]).days < SHORTEST_CYCLE:
                close.append(ClosePair(starts[-1], day, chosen.get(day, "earlier"), day in chosen))
                if close[-1].counts == "earlier":
                    continue
                if close[-1].counts == "later":
                    starts.pop()
            starts.append(day)
        return cls(starts, today, close)

    @cached_property
    def gaps(self) -> list[int]:
        return [(later - earlier).days for earlier, later in pairwise(self.starts)]

    @cached_property
    def whole_gaps(self) -> list[int]:
        """The gaps that say how long a cycle is. One between close starts that both count does not."""
        return [gap for gap in self.gaps if gap >= SHORTEST_CYCLE]

    @cached_property
    def length(self) -> Length:
        return estimate(self.whole_gaps)

    def pair_of(self, day: date) -> ClosePair | None:
        """Find the close starts that `day` is the later of, or else the earlier."""
        return next((pair for pair in self.close if pair.later == day), None) or next(
            (pair for pair in self.close if pair.earlier == day), None
        )

    def hidden_in(self, gap: int) -> int:
        """Return how many periods probably went unlogged in a gap."""
        return cycles_in(gap, self.length.reference) - 1

    @cached_property
    def expected(self) -> Expected | None:
        if not self.starts:
            return None
        last, length = self.starts[-1], self.length
        passed, unlogged, late = self._passed, 0, 0
        if passed > MISSED_FROM * length.days:
            unlogged = max(math.floor(passed / length.days - (MISSED_FROM - 1) / 2), 1)
        window = length.window(unlogged + 1)
        if passed > window[1]:
            late = passed - window[1]
            chances = length.chances(passed, unlogged + 1)
            below = list(accumulate(chances.values()))
            low, middle, high = (passed + bisect_right(below, share) for share in (0.1, 0.5, 0.9))
            window = low, middle, high
        earliest, likeliest, latest = (last + timedelta(days) for days in window)
        # After a long silence nothing was due on any known day, so nothing is late.
        return Expected(likeliest, earliest, latest, late if unlogged <= MOST_UNLOGGED else 0, unlogged)

    def position(self, day: date) -> Position | None:
        """Place a day in its cycle. None before the first log, and wherever too little is known."""
        index = bisect_right(self.starts, day) - 1
        if index < 0 or not self.expected:
            return None
        since, usual = (day - self.starts[index]).days, self.length.days
        if index < len(self.gaps):
            span, unlogged = self.gaps[index], self.hidden_in(self.gaps[index])
        else:
            span, unlogged = (self.expected.next_start - self.starts[index]).days, self.expected.unlogged
            if day > self.today and not self._can_look_ahead:
                return None
            if since >= span and day > self.today:
                return _position(since - span, usual, True) if since - span < usual else None
            if self.expected.days_late:
                # Ovulation must not drift along with each day of waiting.
                span = self.length.window(unlogged + 1)[1]
        if unlogged > MOST_UNLOGGED:
            return _position(since, usual, False) if since < usual else None
        begins = [rounded(span * n / (unlogged + 1)) for n in range(unlogged + 1)]
        passed = bisect_right(begins, since) - 1
        return _position(since - begins[passed], rounded(span / (unlogged + 1)), passed > 0)

    def window_chances(self, day: date) -> tuple[float, float] | None:
        """Return the chances that `day` is one of the two days before a period, and one of its first three."""
        index = bisect_right(self.starts, day) - 1
        following = self.starts[index + 1 : index + 2]
        if index >= 0 and (day - self.starts[index]).days < 3:
            return 0.0, 1.0
        if following and (following[0] - day).days <= 2:
            return 1.0, 0.0
        if index < 0 or not self.expected:
            return None
        since = (day - self.starts[index]).days
        if following:
            unsure = self.hidden_in(self.gaps[index]) and since >= self.length.window()[0] - 2
            return None if unsure else (0.0, 0.0)
        if not self._can_look_ahead or (self.expected.unlogged and day < self.today):
            return None
        chance = self._next_start_chances.get
        return sum(chance(since + n, 0.0) for n in (1, 2)), sum(chance(since - n, 0.0) for n in (0, 1, 2))

    def in_window(self, day: date) -> bool | None:
        """Tell whether a day was within days -2 to +3 of a logged start. None if the log cannot tell."""
        chances = self.window_chances(day)
        return None if chances is None or 0.01 < sum(chances) < 1 else sum(chances) == 1

    @property
    def _passed(self) -> int:
        return (self.today - self.starts[-1]).days

    @property
    def _can_look_ahead(self) -> bool:
        expected = self.expected
        return bool(expected and expected.unlogged <= MOST_UNLOGGED and expected.days_late <= MOST_DAYS_LATE)

    @cached_property
    def _next_start_chances(self) -> dict[int, float]:
        return self.length.chances(self._passed, 1 + (self.expected.unlogged if self.expected else 0))


def load(conn: Connection, today: date) -> Cycles:
    logged = logs.live(conn, "period")
    chosen = {log.day: choice for log in logged for choice, value in CHOICES.items() if log.value == value}
    return Cycles.of((log.day for log in logged), today, chosen)


def as_of(home: Home, caller: Caller, today: date) -> Cycles:
    caller.require_privilege("see cycles")
    with home.db.read() as conn:
        return load(conn, today)


def history(home: Home, caller: Caller) -> list[logs.Log]:
    """List every logged start, oldest first."""
    caller.require_privilege("see cycles")
    with home.db.read() as conn:
        return sorted(logs.live(conn, "period"), key=lambda log: log.day)


def _position(since: int, length: int, estimated: bool) -> Position:
    day, ovulation = since + 1, length - LUTEAL_DAYS
    if day <= MENSTRUAL_DAYS:
        return Position(day, "menstrual", estimated)
    if abs(day - ovulation) <= 1:
        return Position(day, "ovulatory", estimated)
    return Position(day, "follicular" if day < ovulation else "luteal", estimated)
