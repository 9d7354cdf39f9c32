"""Decides what is compared with what, and which links are findings.

A comparison is judged the same whatever was asked, and a finding shows for both things in it. So no two answers differ.

A number is split in up to four places, with equal days kept together, and the clearest split is shown. The test goes by
ranks, and counts a run of similar days as less evidence.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
from numpy.typing import NDArray

from diary.health import metrics
from diary.health.insights.comparison import Figures, compare
from diary.health.insights.links import OUTCOMES, SHORT_NIGHT, Column, Insight, Link, name_of

# The chance of any false finding, shared among the pairs of the longest answer.
FALSE_ALARMS = 0.05
ENOUGH_DAYS = 28
ENOUGH_EACH_WAY = 8
ENOUGH_MIGRAINE_DAYS = 5
# A figure with more possible cuts than this is cut at its quartiles.
MOST_CUTS = 4

_MEASURED = ("sleep", "resting_hr", "hrv", "steps")

Pair = frozenset[tuple[str, int]]
"""Two things, each with how many days back it lies, whichever of them is the outcome."""


@dataclass(frozen=True)
class _Question:
    outcome: str
    factor: str
    """A metric's name, or the words for a condition."""
    lag: int = 0
    is_condition: bool = False

    @property
    def subject(self) -> str:
        return "sleep" if self.factor == SHORT_NIGHT else self.factor

    @property
    def pair(self) -> Pair:
        return frozenset({(self.outcome, 0), (self.subject, self.lag)})

    def label(self, words: str = "") -> str:
        named = (
            "a migraine" if self.factor == "migraine" else self.factor if self.is_condition else name_of(self.factor)
        )
        return f"{words or named} the day before" if self.lag else words or named


def weigh(
    columns: Mapping[str, Column], conditions: Mapping[str, Column], asked: Sequence[str], first: date = date.min
) -> list[Insight]:
    """Compare each asked metric, from `first` on, with the other metrics and with conditions that are 1 or 0."""
    usual = sorted(name for name in columns if name in (*OUTCOMES, *_MEASURED) or name not in metrics.KNOWN)
    factors = {name: _arrays(columns.get(name, {})) for name in (*usual, *asked)}
    outcomes = {
        name: (days[days >= first.toordinal()], figures[days >= first.toordinal()])
        for name, (days, figures) in factors.items()
    }
    states = {name: _arrays(column) for name, column in conditions.items() if column}
    ready = [name for name in usual if not _lacking(name, outcomes[name][1])]
    varied = [name for name, (_, figures) in states.items() if _cuts(figures)]
    shared = [question for name in ready for question in _questions(name, ready, varied)]
    alpha = FALSE_ALARMS / _most_pairs(shared)

    def answer(question: _Question) -> Link | None:
        factor = (states if question.is_condition else factors)[question.factor]
        return _link(question, outcomes[question.outcome], factor, alpha)

    insights = []
    for name in asked:
        figures = outcomes[name][1]
        if lacking := _lacking(name, figures):
            insights.append(Insight(name, len(figures), [], [], lacking))
            continue
        own = {question: answer(question) for question in _questions(name, usual, [*states])}
        links = {question: link for question, link in own.items() if link}
        settled = {question.pair for question, link in links.items() if link.found}
        for question in shared:
            if question.subject == name and question.pair not in settled and (link := answer(question)) and link.found:
                links[question] = link
                settled.add(question.pair)
        shown = [link for question, link in links.items() if link.found or question.pair not in settled]
        shown.sort(key=lambda link: (not link.found, link.outcome != name, link.comparison.p_value))
        compared = {question.pair for question in links}
        too_few = [
            question.label() for question in own if question.pair not in compared and columns.get(question.factor, True)
        ]
        lacking = None if shown else f"no factor has {ENOUGH_EACH_WAY} days with and without it"
        insights.append(Insight(name, len(figures), shown, too_few if shown else [], lacking))
    return insights


def _questions(outcome: str, names: Sequence[str], conditions: Sequence[str]) -> Iterator[_Question]:
    """Yield what may bear on an outcome."""
    # A night comes before its day, so only the day before can bear on it.
    of_night = metrics.describe(outcome).group == "Sleep"
    for condition in conditions:
        if not (of_night and condition == SHORT_NIGHT):
            yield _Question(outcome, condition, is_condition=True)
    for name in names:
        if name == outcome:
            continue
        # Few steps on a migraine day are its effect.
        if not of_night and name != "steps":
            yield _Question(outcome, name)
        if of_night if name == "migraine" else name == "steps" or name not in _MEASURED:
            yield _Question(outcome, name, lag=1)


def _most_pairs(questions: Sequence[_Question]) -> int:
    """Count the pairs of the longest answer: the one on migraine, mood and sleep, or that on some other metric."""
    answers: dict[str, set[Pair]] = {}
    for question in questions:
        for name in (question.outcome,) if question.is_condition else (question.outcome, question.factor):
            answers.setdefault(OUTCOMES[0] if name in OUTCOMES else name, set()).add(question.pair)
    return max(map(len, answers.values()), default=1)


Daily = tuple[NDArray[np.int64], Figures]


def _link(question: _Question, outcome: Daily, factor: Daily, alpha: float) -> Link | None:
    """Compare at each cut of the factor and keep the clearest, whose p-value pays for all that were tried."""
    days, here, there = np.intersect1d(outcome[0], factor[0] + question.lag, assume_unique=True, return_indices=True)
    figures, amounts = outcome[1][here], factor[1][there]
    if _lacking(question.outcome, figures) or not (cuts := _cuts(amounts)):
        return None
    tried = []
    for cut in cuts:
        words, exposed = (
            ("", amounts > cut)
            if question.is_condition or question.factor == "migraine"
            else _side(question.factor, amounts, cut)
        )
        tried.append((question.label(words), compare(days, figures, exposed)))
    label, seen = min(tried, key=lambda one: (not one[1].clear_at(alpha / len(cuts)), one[1].p_value))
    seen = replace(seen, p_value=seen.p_value * len(cuts))
    return Link(question.outcome, label, seen, seen.clear_at(alpha))


def _cuts(amounts: Figures) -> list[float]:
    """Return the values to split above. Equal days stay together, and each side has enough."""
    levels, counts = np.unique(amounts, return_counts=True)
    up_to = np.cumsum(counts)
    usable = np.minimum(up_to, len(amounts) - up_to) >= ENOUGH_EACH_WAY
    levels, shares = levels[usable], up_to[usable] / max(len(amounts), 1)
    if len(levels) > MOST_CUTS:
        levels = np.unique([levels[np.abs(shares - quartile).argmin()] for quartile in (0.25, 0.5, 0.75)])
    return [*map(float, levels)]


def _side(name: str, amounts: Figures, cut: float) -> tuple[str, NDArray[np.bool_]]:
    """Word a cut, and mark its days: those with any of a thing, or else the fewer."""
    above, shown = amounts > cut, metrics.describe(name).shown
    if cut == 0 == amounts.min():
        return f"any {name_of(name)}", above
    if above.mean() <= 0.5:
        return f"{name_of(name)} over {shown(cut)}", above
    return f"{name_of(name)} under {shown(float(amounts[above].min()))}", ~above


def _arrays(column: Column) -> Daily:
    days = sorted(column)
    return np.array([day.toordinal() for day in days], np.int64), np.array([column[day] for day in days], np.float64)


def _lacking(name: str, figures: Figures) -> str | None:
    """Say why these figures are too few to compare, if they are."""
    if len(figures) < ENOUGH_DAYS:
        return f"{len(figures)} of the {ENOUGH_DAYS} days needed"
    if name == "migraine" and (ill := figures.sum()) < ENOUGH_MIGRAINE_DAYS:
        return f"{ill:.0f} of the {ENOUGH_MIGRAINE_DAYS} migraine days needed"
    return "every day is the same" if figures.min() == figures.max() else None
