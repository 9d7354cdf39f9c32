"""Picks the days that a question asks for: those past a threshold, the unusual ones, or the worst attacks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from statistics import median

from diary.access.caller import Caller
from diary.health import attacks, bounds, days, metrics, questions, subjects, values
from diary.health.bounds import Bound
from diary.health.counting import MIGRAINE, Tally
from diary.health.days import HealthDay
from diary.health.metrics import Metric
from diary.health.questions import Asked
from diary.health.subjects import Subject
from diary.health.vocabulary import HOW_SO, in_english, terms_of
from diary.home import Home
from diary.words import counted

NEAREST = 3

_SEVERITY, _LENGTH = Metric("severity", "Body", "/10"), Metric("length", "Body", " days")
_LASTING = r"\b(long|short|last(ed|ing|s)?\b)"
_SEVERE, _MILD, _NONE = Bound((("at least", 7),)), Bound((("at most", 3),)), Bound((("exactly", 0),))
# The words for an end of the attacks, and the threshold that they stand for unless they are a superlative.
_ENDS = (
    (r"worst|bad|severe(st)?|strong(est)?|intense|painful|terrible|awful", _SEVERITY, 1, _SEVERE),
    (r"mild(est)?|light(est)?|weak(est)?", _SEVERITY, -1, _MILD),
    (r"long(est)?", _LENGTH, 1, None),
    (r"short(est)?", _LENGTH, -1, None),
)


@dataclass(frozen=True)
class Matches:
    days: list[HealthDay]
    total: int | None
    """None if they are only ranked, or the closest in meaning, which is no count."""
    trait: Subject | None = None
    stand_out: bool = True
    """False when no day is unusual in the trait or close to the words, and these are only the nearest."""
    reduced: str | None = None
    comparable: bool = True
    """False when too few days are measured to know what is usual for the trait."""
    tally: Tally | None = None
    """What was counted."""
    order: str | None = None
    """Whether the newest or the oldest is first, if the days are listed by date."""
    ranked: str = ""
    """What the days are ranked by, and from which end."""


def listed(home: Home, caller: Caller, tally: Tally, limit: int, order: str | None) -> Matches:
    shown = sorted(tally.days, reverse=order != "oldest")[:limit]
    return Matches(days.on(home, caller, shown), len(tally.days), tally=tally, order=order or "newest")


def meeting(home: Home, words: str, first: date, last: date) -> tuple[Tally, list[str]] | None:
    """Count what meets the question's threshold or negation, if all of that is understood.

    The question's other terms, which the count leaves aside, come with it.
    """
    of_length = re.search(_LASTING, in_english(words)) is not None
    bound, words = bounds.read(words)
    negated, words = bool(denials := questions.negations(words)), questions.affirmed(words)
    # Czech says one negation with several words.
    if questions.numbers(words) or len(set(denials) - {"ani", "nikdy", "zadnou", "zadny"}) > 1:
        return None
    if bound and negated:
        reached = Bound((("at least", bound.limits[0][1]),), bound.unit) if "ani" in denials and bound.bare else bound
        if not (bound := reached.opposite()):
            return None
    if _of_attacks(words) is not None:
        # "Migraines on more than 10 days" is not about one long attack.
        if bound and bound.factor(_LENGTH.unit) and not of_length:
            return None
        tally = _attacks_meeting(home, words, bound, negated, first, last)
        return (tally, []) if tally else None
    if not (bound or negated) or not (subject := subjects.of(home, words, bounded=True)):
        return None
    name = "distance" if subject.metric == "steps" and bound and bound.factor("km") else subject.metric
    metric, own = metrics.describe(name), name not in metrics.KNOWN
    # "Mood 4" is exact, but "slept 8 hours" may mean at least, at most or about that. A day without coffee has 0.
    if (negated and subject.rest) or (not own and (not bound or bound.bare)) or (subject.side and not bound):
        return None
    # Any other word may qualify a bare number: "mood roughly 3".
    if bound and bound.bare and (subject.side or subject.rest):
        return None
    if not (bound := (bound or _NONE).about(in_english(name.removeprefix("my_")) if own else name)):
        return None
    figures = _figures(home, values_between(home, first, last), name, first)
    # The owner's own weight has no unit, so only its size tells that it is in the one typed.
    if (
        name in metrics.WEIGHTS
        and figures
        and 0.7 * bound.limits[0][1] < median(figures.values()) < 1.4 * bound.limits[0][1]
    ):
        bound = replace(bound, unit="") if bound.factor("kg") else bound
    if not (bound := bound.of(metric)):
        return None
    found = {day for day, value in figures.items() if bound.holds(value)}
    among = f"{counted(len(figures), 'day')} with a figure"
    return Tally("days", found, f"{label(name)} of {bound.worded(metric)}", among=among), subject.rest


def ranked_attacks(home: Home, caller: Caller, asked: Asked, first: date, last: date, limit: int) -> Matches | None:
    """Rank the attacks, if the question is for the worst, the longest or their like, and for nothing else."""
    text = _of_attacks(asked.words) or ""
    for words, metric, side, bound in _ENDS:
        if re.search(rf"\b({words})\b", text) and (asked.superlative or not bound) and not asked.order:
            side = -side if re.search(r"\b(least|low)\b", text) else side
            figures = _attack_figures(home, metric, first, last)
            best = sorted(figures, key=lambda day: (side * figures[day], day), reverse=True)[:limit]
            by = f"Attacks by {metric.label}, the {'highest' if side > 0 else 'lowest'}"
            return Matches(days.on(home, caller, best), None, ranked=by)
    return None


def extremes(home: Home, caller: Caller, trait: Subject, asked: Asked, first: date, last: date, limit: int) -> Matches:
    name, series = trait.metric, values_between(home, days.lead_in(first), last)

    def stands_out(day: date) -> bool:
        usual, value = days.before(series, name, day), series[day][name]
        short = (name, trait.side) == ("sleep", -1) and value < days.SHORT_NIGHT_MINUTES
        return short or (usual is not None and usual.side(value) == trait.side)

    figures = _figures(home, series, name, first)
    measured = sorted(figures, key=lambda day: (trait.side * figures[day], day), reverse=True)
    unusual = [day for day in measured if stands_out(day)]
    # The highest of all need not stand out from the days before it.
    if asked.superlative and not asked.order and measured and (asked.wanted or unusual[:1] not in ([], measured[:1])):
        by = f"Days by {label(name)}, the {'highest' if trait.side > 0 else 'lowest'}"
        return Matches(days.on(home, caller, measured[:limit]), None, ranked=by)
    if asked.order:
        unusual.sort(reverse=asked.order == "newest")
    chosen = unusual or measured[: min(NEAREST, len(measured) // 2 or 1)]
    comparable = any(days.before(series, name, day) for day in measured)
    shown = days.on(home, caller, chosen[:limit])
    return Matches(shown, len(chosen), trait, bool(unusual), comparable=comparable, order=asked.order)


def label(name: str) -> str:
    metric = metrics.describe(name)
    return {"sleep_deep": "deep sleep", "sleep_awake": "time awake"}.get(
        name, name if name == "sleep" else metric.label
    )


def values_between(home: Home, first: date, last: date) -> values.Series:
    with home.db.read() as conn:
        return values.between(conn, first, last)


def _figures(home: Home, series: values.Series, name: str, first: date) -> dict[date, float]:
    """Return a metric's finished days: no forecast, and not today's steps so far."""
    today = home.now().date()
    known = {day: found[name] for day, found in series.items() if first <= day <= today and name in found}
    return {day: value for day, value in known.items() if day < today or not metrics.still_counting(name)}


def _of_attacks(words: str) -> str | None:
    """Return the words in English, if they name attacks and at most an end of them."""
    text = HOW_SO.sub(" ", in_english(words))
    ends = "|".join(words for words, *_ in _ENDS)
    terms = set(terms_of(re.sub(rf"\b({ends}|least|low|severity|intensity|pain|rated)\b", " ", text)))
    return text if terms and terms <= {*MIGRAINE, "headache"} else None


def _attacks_meeting(
    home: Home, words: str, bound: Bound | None, negated: bool, first: date, last: date
) -> Tally | None:
    text = _of_attacks(words) or ""
    implied = [end for pattern, _, _, end in _ENDS if re.search(rf"\b({pattern})\b", text)]
    if negated and not bound:
        if implied or "headache" in text:  # the log cannot vouch for a day without a lesser headache
            return None
        with home.db.read() as conn:
            known = {
                day: ill for day, ill in attacks.known_days(conn, min(last, home.now().date())).items() if day >= first
            }
        free = {day for day, ill in known.items() if not ill}
        return Tally("days", free, "no migraine", among=f"{counted(len(known), 'day')} that the log covers")
    if bound and bound.bare and not (bound.unit or "severity" in text):
        return None
    if not (bound := bound or next(iter(implied), None)):
        return None
    metric = _LENGTH if bound.factor(_LENGTH.unit) else _SEVERITY
    if not (bound := bound.about(metric.label)):
        return None
    if not (bound := bound.of(metric)) or (metric == _SEVERITY and any(amount > 10 for _, amount in bound.limits)):
        return None
    figures = _attack_figures(home, metric, first, last)
    found = {day for day, value in figures.items() if bound.holds(value)}
    among = counted(len(figures), "rated attack" if metric == _SEVERITY else "attack")
    return Tally("attacks", found, f"a {metric.label} of {bound.worded(metric)}", among=among)


def _attack_figures(home: Home, metric: Metric, first: date, last: date) -> Mapping[date, float]:
    """Return the peak severity out of 10, or the length in days, of each attack that began within the span."""
    with home.db.read() as conn:
        groups = {group[0].first: group for group in attacks.joined(attacks.load(conn))}
    groups = {day: group for day, group in groups.items() if first <= day <= last}
    if metric == _LENGTH:
        return {day: (max(attack.last for attack in group) - day).days + 1 for day, group in groups.items()}
    peaks = {day: attacks.peak_of(group) for day, group in groups.items()}
    return {day: 10 * peak.value / (peak.scale or 10) for day, peak in peaks.items() if peak and peak.value}
