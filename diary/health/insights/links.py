"""What insights are made of: comparisons, and which of them are findings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from statistics import NormalDist

from diary.health import metrics

OUTCOMES = ("migraine", "mood", "sleep")
SHORT_NIGHT = "a night under 6 hours"
Column = Mapping[date, float]


@dataclass(frozen=True)
class Comparison:
    days_with: int
    days_without: int
    mean_with: float
    mean_without: float
    error: float
    freedom: float
    p_value: float
    """Two-sided. It goes by ranks, so one mistyped figure makes no finding."""
    ranks_higher: bool

    @property
    def effect(self) -> float:
        return self.mean_with - self.mean_without

    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of the effect."""
        reach = _student(0.975, self.freedom) * self.error
        return self.effect - reach, self.effect + reach

    def clear_at(self, alpha: float) -> bool:
        """Tell whether the ranks pass at this level, and the means that are shown bear them out."""
        low, high = self.interval()
        return self.p_value < alpha and (low > 0 if self.ranks_higher else high < 0)


@dataclass(frozen=True)
class Link:
    outcome: str
    """What is compared. For a finding that shows from its other side, not what was asked about."""
    factor: str
    comparison: Comparison
    found: bool


@dataclass(frozen=True)
class Insight:
    outcome: str
    days: int
    links: list[Link]
    """Findings first, and the clearest of each kind."""
    too_few: list[str]
    """Factors with too few days on one side to compare."""
    lacking: str | None = None
    """Why nothing was compared."""


def name_of(metric: str) -> str:
    return "sleep" if metric == "sleep" else metrics.describe(metric).label


def _student(quantile: float, freedom: float) -> float:
    """Return a quantile of Student's t, by the Cornish-Fisher expansion."""
    z = NormalDist().inv_cdf(quantile)
    terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + sum(term / math.pow(freedom, power) for power, term in enumerate(terms, 1))
