"""Compares an outcome between the days with and without a factor, wary of chance."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import NormalDist, fmean, pvariance, variance

# Attacks, moods and weather come in runs, so days this close are not taken as independent evidence.
BLOCK_DAYS = 14

Sample = Sequence[tuple[date, float]]


@dataclass(frozen=True)
class Comparison:
    days_with: int
    days_without: int
    mean_with: float
    mean_without: float
    error: float
    freedom: int
    exact_chance: float
    """Fisher's two-sided p for a yes-or-no outcome, where few events make the error too small. Else 0."""

    @property
    def effect(self) -> float:
        return self.mean_with - self.mean_without

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        reach = _student(1 - alpha / 2, self.freedom) * self.error
        return self.effect - reach, self.effect + reach

    def clear_at(self, alpha: float) -> bool:
        low, high = self.interval(alpha)
        return self.exact_chance < alpha and (low > 0 or high < 0)


def compare(exposed: Sample, others: Sample, *, binary: bool) -> Comparison:
    """The error is the largest of three estimates: with equal spreads, with unequal ones, and by blocks of days."""
    first, second = [value for _, value in exposed], [value for _, value in others]
    blocks: dict[int, float] = defaultdict(float)
    for sample, mean, sign in ((exposed, fmean(first), 1), (others, fmean(second), -1)):
        for day, value in sample:
            blocks[day.toordinal() // BLOCK_DAYS] += sign * (value - mean) / len(sample)
    sides = {day: 1.0 for day, _ in exposed} | {day: 0.0 for day, _ in others}
    together = min(max(_persistence(sides) * _persistence(dict([*exposed, *others])), 0), 0.9)
    squared = max(
        # Bartlett's factor for two series that each come in runs.
        pvariance(first + second) * (1 / len(first) + 1 / len(second)) * (1 + together) / (1 - together),
        variance(first) / len(first) + variance(second) / len(second),
        sum(total**2 for total in blocks.values()) * len(blocks) / max(len(blocks) - 1, 1),
    )
    freedom = min(len(first), len(second)) - 1
    exact = _fisher(round(sum(first)), len(first), round(sum(second)), len(second)) if binary else 0
    return Comparison(len(first), len(second), fmean(first), fmean(second), math.sqrt(squared), freedom, exact)


def _persistence(series: dict[date, float]) -> float:
    """The correlation of one day with the next."""
    mean, day = fmean(series.values()), timedelta(1)
    products = [(value - mean) * (series[at - day] - mean) for at, value in series.items() if at - day in series]
    return fmean(products) / fmean((value - mean) ** 2 for value in series.values()) if products else 0


def _student(quantile: float, freedom: int) -> float:
    """Student's t by the Cornish-Fisher expansion."""
    z = NormalDist().inv_cdf(quantile)
    terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + sum(term / math.pow(freedom, power) for power, term in enumerate(terms, 1))


def _fisher(hits: int, size: int, other_hits: int, other_size: int) -> float:
    events = hits + other_hits
    ways = [math.comb(size, n) * math.comb(other_size, events - n) for n in range(events + 1)]
    return min(2 * min(sum(ways[: hits + 1]), sum(ways[hits:])) / sum(ways), 1)
