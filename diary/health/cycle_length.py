"""How long the next cycle will be, from the gaps between logged starts: a robust mean, shrunk towards 29 days."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

TYPICAL = 29
GAPS_USED = 24
# A gap of over this many usual cycles hides a period that was not logged.
MISSED_FROM = 1.6
DECAY = 0.85
CLIP = 0.12
PRIOR_SPREAD, PRIOR_GAPS = 0.07, 4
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
        """The earliest, likeliest and latest day of the 80% window for the end of this many cycles."""
        reach = WINDOW_SPREADS * self.spread / math.sqrt(cycles)
        low, middle, high = (rounded(cycles * math.exp(self.centre + shift)) for shift in (-reach, 0, reach))
        return low, middle, high

    def chances(self, at_least: int, cycles: int = 1) -> dict[int, float]:
        """The chance of each length of this many cycles together, given that the shorter ones are ruled out."""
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
    """`gaps` are in days, oldest first."""
    recent = gaps[-GAPS_USED:]
    reference = median([*recent, TYPICAL, TYPICAL])
    logs = [math.log(gap / cycles_in(gap, reference)) for gap in reversed(recent)]
    weighted = [(DECAY**age, value) for age, value in enumerate(logs)]
    weight = sum(share for share, _ in weighted)
    middle = median([*logs, math.log(TYPICAL)])

    def clip(value: float) -> float:
        return min(max(value, middle - CLIP), middle + CLIP)

    centre = (clip(math.log(TYPICAL)) + sum(share * clip(value) for share, value in weighted)) / (1 + weight)
    squares = PRIOR_GAPS * PRIOR_SPREAD**2 + sum(share * (value - centre) ** 2 for share, value in weighted)
    return Length(centre, math.sqrt(squares / (PRIOR_GAPS + weight) * (1 + 1 / (1 + weight))), reference)


def cycles_in(gap: float, reference: float) -> int:
    return max(2, rounded(gap / reference)) if gap > MISSED_FROM * reference else 1


def rounded(value: float) -> int:
    """Halves go up, where `round` would go to the even side."""
    return math.floor(value + 0.5)
