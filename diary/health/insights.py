"""What goes with migraines, mood or sleep for this person."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median

from diary.access.caller import Caller
from diary.errors import BadInput, did_you_mean, quoted
from diary.health import cycles, logs, metrics, values
from diary.health.comparison import Comparison, compare
from diary.health.migraine import attacks, triggers
from diary.home import Home

OUTCOMES = ("migraine", "mood", "sleep")
# The chance of any false finding in one answer, shared among all of its comparisons.
FALSE_ALARMS = 0.05
ENOUGH_DAYS = 28
ENOUGH_EACH_WAY = 8
ENOUGH_MIGRAINE_DAYS = 5

_DAY = timedelta(1)
_TRIGGERS = {
    "pressure_fall": f"a pressure fall over {triggers.FALL} hPa",
    "temperature_range": f"a temperature range over {triggers.WIDE_RANGE} °C",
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
    exposures = {day: triggers.exposure(series.get(day, {}), None) for day in days}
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
