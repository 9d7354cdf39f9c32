"""The chance of a migraine on a day: the owner's own rate, their recent days, and triggers weighed for them.

The factors' weights start from priors, and the owner's log moves them. The first week leaves the first attack out of
the owner's rate.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import takewhile
from statistics import fmean

# The prior on the owner's rate, as (share of people, mean, days of log that it is worth). Most have episodic migraine,
# with the published 8% of days. The rest may have any rate, so that a heavy sufferer's own log soon takes over.
KINDS_OF_PEOPLE = ((0.95, 0.08, 9), (0.05, 0.5, 2))
DECAY = 0.8
# Treatments and lives change, so older days are left out.
MEMORY_DAYS = 730
SWEEPS = 8
# A shorter log does not tell the owner's usual rate.
SETTLED_DAYS = 28
# In its first week, a log is mostly the attack that it began with, which by ICHD-3 lasts up to three days.
YOUNG_DAYS, ATTACK_DAYS = 7, 3


@dataclass(frozen=True)
class Prior:
    """A normal prior on a factor's log odds ratio."""

    mean: float
    deviation: float
    share: float
    """Of days that have the factor, until the owner's own days tell."""


PRIORS = {
    "before_period": Prior(0.5, 0.4, 2 / 29),
    "period_start": Prior(0.8, 0.4, 3 / 29),
    "pressure_fall": Prior(0.1, 0.25, 0.12),
    "temperature_range": Prior(0.0, 0.15, 0.2),
    "short_sleep": Prior(0.0, 0.25, 0.15),
}

Exposure = Mapping[str, float]
"""The chance that a day has each factor. One that is not known is left out, and then counts as average."""


@dataclass(frozen=True)
class History:
    """The log as it stands at the end of a day."""

    end: date
    days: int = 0
    ill: int = 0
    recent_days: float = 0
    recent_ill: float = 0
    ill_at_end: bool | None = None

    @property
    def rate(self) -> float:
        """The posterior mean."""
        means, evidence = [], []
        for share, mean, worth in KINDS_OF_PEOPLE:
            ill, free = mean * worth, (1 - mean) * worth
            means.append((ill + self.ill) / (worth + self.days))
            evidence.append(
                math.log(share) + _log_beta(ill + self.ill, free + self.days - self.ill) - _log_beta(ill, free)
            )
        return fmean(means, [math.exp(value - max(evidence)) for value in evidence])

    def at(self, day: date) -> "History":
        """Move on to `day`, past days of which nothing is known."""
        if day == self.end:
            return self
        fade = DECAY ** (day - self.end).days
        return History(day, self.days, self.ill, self.recent_days * fade, self.recent_ill * fade)

    def after(self, day: date, ill: bool) -> "History":
        faded = self.at(day)
        return History(day, self.days + 1, self.ill + ill, faded.recent_days + 1, faded.recent_ill + ill, ill)

    def log_odds(self, day: date) -> float:
        rate = self.rate
        lately = (self.recent_ill + rate) / (self.recent_days + 1) - rate
        if (day - self.end).days == 1 and self.ill_at_end is not None:
            return _logit(rate) + 0.5 * (self.ill_at_end - rate) + 1.8 * lately
        return _logit(rate) + 2.0 * lately


@dataclass(frozen=True)
class Model:
    history: History
    weights: dict[str, float]
    averages: dict[str, float]

    def probability(self, day: date, exposure: Exposure) -> float:
        return _logistic(_logit(self.history.rate) + sum(self.shifts(day, exposure).values()))

    def shifts(self, day: date, exposure: Exposure) -> dict[str, float]:
        """Return what each factor, and the recent days, add to the log odds of the owner's rate."""
        factors = {name: self.weights[name] * (value - self.averages[name]) for name, value in exposure.items()}
        return factors | {"recent_days": self.history.log_odds(day) - _logit(self.history.rate)}


def fit(known: Mapping[date, bool], end: date, exposure: Callable[[date], Exposure]) -> Model:
    """Learn from the days up to `end`. The weights are the posterior mode, beside what history alone had expected."""
    days = sorted(day for day in known if 0 <= (end - day).days < MEMORY_DAYS)
    history, log_odds = History(days[0] - timedelta(1) if days else end), []
    # The attack that a young log began with shows in the recent days, and says nothing of the rate.
    opening = list(takewhile(known.__getitem__, days[:ATTACK_DAYS])) if len(days) < YOUNG_DAYS else []
    for day in days:
        log_odds.append(history.at(day - timedelta(1)).log_odds(day))
        history = history.after(day, known[day])
        if day in opening:
            history = replace(history, days=0, ill=0)
    exposures = [exposure(day) for day in days]
    weights, averages, columns = dict.fromkeys(PRIORS, 0.0), {}, {}
    for name, prior in PRIORS.items():
        seen = {index: found[name] for index, found in enumerate(exposures) if name in found}
        # Centred, so that a factor moves risk between days and leaves the owner's rate as it is.
        averages[name] = (sum(seen.values()) + 29 * prior.share) / (len(seen) + 29)
        # The first day is why the log began, and is no evidence for its triggers.
        columns[name] = [(index, value - averages[name]) for index, value in seen.items() if index]
    for _ in range(SWEEPS):
        for name, prior in PRIORS.items():
            slope, curvature = (prior.mean - weights[name]) / prior.deviation**2, prior.deviation**-2
            for index, value in columns[name]:
                chance = _logistic(log_odds[index])
                slope += value * (known[days[index]] - chance)
                curvature += value**2 * chance * (1 - chance)
            step = min(max(slope / curvature, -1), 1)
            weights[name] += step
            for index, value in columns[name]:
                log_odds[index] += step * value
    return Model(history.at(end), weights, averages)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def _logit(chance: float) -> float:
    return math.log(chance / (1 - chance))


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
