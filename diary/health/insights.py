"""What goes with migraines, mood or sleep for this person."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import NormalDist, fmean, median, pvariance, variance

from diary.access.caller import Caller
from diary.errors import BadInput, did_you_mean, quoted
from diary.health import attacks, cycles, logs, metrics, values
from diary.health.migraine import forecast
from diary.home import Home

# Compares an outcome between the days with and without a factor, wary of chance.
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


OUTCOMES = ("migraine", "mood", "sleep")
# The chance of any false finding in one answer, shared among all of its comparisons.
FALSE_ALARMS = 0.05
ENOUGH_DAYS = 28
ENOUGH_EACH_WAY = 8
ENOUGH_MIGRAINE_DAYS = 5

_DAY = timedelta(1)
_TRIGGERS = {
    "pressure_fall": f"a pressure fall over {forecast.FALL} hPa",
    "temperature_range": f"a temperature range over {forecast.WIDE_RANGE} °C",
    "short_sleep": "a night under 6 hours",
}

Factor = Mapping[date, bool]


@dataclass(frozen=True)
class Link:
    factor: str
    comparison: Comparison
    found: bool


@dataclass(frozen=True)
class Insight:
    outcome: str
    days: int
    links: list[Link]
    """The clearest first."""
    too_few: list[str]
    """Factors with too few days on one side to compare."""
    lacking: str | None = None
    """Why nothing was compared."""


def find(
    home: Home, caller: Caller, outcome: str | None = None, since: date | None = None, until: date | None = None
) -> list[Insight]:
    caller.require_privilege("see insights")
    today = home.now().date()
    # Today is not over: its migraine may be yet to come.
    first, last = max(since or date.min, logs.EARLIEST), min(until or today, today - _DAY)
    with home.db.read() as conn:
        series, known = values.between(conn, first - _DAY, last), attacks.known_days(conn, last)
        cycle, names = cycles.load(conn, today), {*OUTCOMES, *values.names(conn)}
    asked = metrics.canonical(outcome) if outcome else None
    if asked and asked not in names:
        raise BadInput(
            f"Nothing is stored as {quoted(asked)}.{did_you_mean(asked, names)} Try migraine, mood or sleep."
        )
    outcomes = {}
    for name in [asked] if asked else OUTCOMES:
        measured = {day: float(ill) for day, ill in known.items()} if name == "migraine" else _column(series, name)
        outcomes[name] = {day: value for day, value in measured.items() if day >= first}
    return weigh({name: (found, dict(_factors(name, found, series, cycle, known))) for name, found in outcomes.items()})


def weigh(questions: Mapping[str, tuple[Mapping[date, float], Mapping[str, Factor]]]) -> list[Insight]:
    """Compares each outcome by each of its factors."""
    compared: dict[str, dict[str, Comparison]] = {name: {} for name in questions}
    for name, (outcome, factors) in questions.items():
        for label, factor in factors.items():
            exposed = [(day, value) for day, value in outcome.items() if factor.get(day)]
            others = [(day, value) for day, value in outcome.items() if factor.get(day) is False]
            if min(len(exposed), len(others)) >= ENOUGH_EACH_WAY and not _lacking(name, dict(exposed + others)):
                compared[name][label] = compare(exposed, others, binary=name == "migraine")
    alpha = FALSE_ALARMS / max(sum(map(len, compared.values())), 1)
    insights = []
    for name, (outcome, factors) in questions.items():
        links = [Link(label, found, found.clear_at(alpha)) for label, found in compared[name].items()]
        links.sort(key=lambda link: (link.found, abs(link.comparison.effect) / link.comparison.error), reverse=True)
        lacking = (
            None if links else _lacking(name, outcome) or f"no factor has {ENOUGH_EACH_WAY} days with and without it"
        )
        too_few = [label for label, factor in factors.items() if factor and label not in compared[name]]
        insights.append(Insight(name, len(outcome), links, too_few if links else [], lacking))
    return insights


def _lacking(name: str, outcome: Mapping[date, float]) -> str | None:
    if len(outcome) < ENOUGH_DAYS:
        return f"{len(outcome)} of the {ENOUGH_DAYS} days needed"
    if name == "migraine" and (ill := sum(outcome.values())) < ENOUGH_MIGRAINE_DAYS:
        return f"{ill:.0f} of the {ENOUGH_MIGRAINE_DAYS} migraine days needed"
    return "every day is the same" if len(set(outcome.values())) == 1 else None


def _factors(
    outcome: str, days: Mapping[date, float], series: values.Series, cycle: cycles.Cycles, known: Factor
) -> Iterator[tuple[str, Factor]]:
    of_night = metrics.describe(outcome).group == "Sleep"
    yield "the menstrual window", {day: inside for day in days if (inside := cycle.in_window(day)) is not None}
    yield "a weekend", {day: day.weekday() >= 5 for day in days}
    exposures = {day: forecast.exposure_of(series.get(day, {}), None) for day in days}
    for name, label in _TRIGGERS.items():
        if not (of_night and name == "short_sleep"):
            yield label, {day: bool(found[name]) for day, found in exposures.items() if name in found}
    if of_night:
        yield "a migraine the day before", {day + _DAY: ill for day, ill in known.items()}
    elif outcome != "migraine":
        yield "a migraine", known
    own = sorted({name for found in series.values() for name in found} - metrics.KNOWN.keys())
    # A night comes before its day, so only the day before can bear on it. Few steps on a migraine day are its effect.
    same_day = [] if of_night else ["sleep", "resting_hr", "hrv", *own]
    for names, lag, suffix in ((same_day, timedelta(), ""), (["steps", *own], _DAY, " the day before")):
        for name in names:
            if name != outcome and (column := {day + lag: value for day, value in _column(series, name).items()}):
                label, factor = _split(name, column)
                yield label + suffix, factor


def _column(series: values.Series, name: str) -> dict[date, float]:
    return {day: found[name] for day, found in series.items() if name in found}


def _split(name: str, column: dict[date, float]) -> tuple[str, Factor]:
    """At the median, with the days that equal it on whichever side makes the halves more even."""
    metric, middle = metrics.describe(name), median(column.values())
    above, below = sum(value > middle for value in column.values()), sum(value < middle for value in column.values())
    label = "sleep" if name == "sleep" else metric.label
    if above >= below:
        return f"{label} over {metric.shown(middle)}", {day: value > middle for day, value in column.items()}
    return f"{label} under {metric.shown(middle)}", {day: value < middle for day, value in column.items()}
