"""Answers a question about health: a day, a span of days, or words."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta

from diary import limits
from diary.access.caller import Caller
from diary.errors import BadInput
from diary.health import (
    attacks,
    bounds,
    counting,
    cycles,
    days,
    dose_parser,
    logs,
    matching,
    medication,
    metrics,
    questions,
    regimens,
    rollup,
    subjects,
    summary,
    treatment_response,
)
from diary.health.counting import Tally
from diary.health.days import HealthDay, Stretch
from diary.health.matching import NEAREST, Matches
from diary.health.questions import Asked
from diary.health.rollup import By, Rollup
from diary.health.treatment_response import Aside, Response
from diary.health.vocabulary import as_typed, in_english, terms_of
from diary.home import Home
from diary.search.request import Among, Request
from diary.words import fold

# What asks where the cycle stands, beside the word for a period or a cycle.
_AHEAD = (
    r"\b(next|due|will|expect\w*|late|overdue|coming|come|phase|where|(what|which) day|day of|den|faz[ei]|kter\w+|jake|"
    r"kolikaty|dostanu|dostat|prijde|prijit|zacne|zacit|bud[eu]|ceka\w*|zpozd\w+|ovula\w+)\b|"
    r"(?<=cycle )day\b|\b(until|till|do)(?= (my )?period)"
)
_TOO_MUCH = r"\b(too (many|much|often|frequently)|over ?us\w+|overdo\w+|limits?|rebound|excessive\w*|a lot|moc|hodne)\b"
_OVERUSE = r"\b(over ?us\w+|moh)\b"
_REGIMEN = r"\b(prevent(at)?ives?|prophyla\w+|regimens?|(what|which|how|current) (dose|dosage)|dosage)\b"
_TAKING = r"\b(what|which|jake|co)( \w+)? (am i (on|taking)|do i take|beru|uzivam)\W*$"
_DOCTOR = r"\b(doctor|neurologist|gp|doktor|lekar|neurolog)\w*"
_FOR_THEM = (
    r"\b(what\b.*\b(show|tell|give|bring|take|send)|report|summary|print|"
    r"co\b.*\b(uka[zs]|ri[ck]|rek|vzit|pri?nes)\w*|zprav\w+|souhrn|prehled)\b"
)


@dataclass(frozen=True)
class Answer:
    day: HealthDay | None = None
    stretch: Stretch | None = None
    matches: Matches | None = None
    span: tuple[date, date] | None = None
    """The days that a count is of, unless it is of the whole log."""
    unmatched: str = ""
    """Words that no day's logs have."""
    rollup: Rollup | None = None
    medication_use: list[medication.Month] | None = None
    preventives: list[Response] | None = None
    aside: Aside | None = None
    cycle: cycles.Cycles | None = None
    unread: str = ""
    """The numbers and negations that were not understood. With any, nothing is counted."""
    ignored: str = ""
    """Other words that the count leaves aside."""
    latest: tuple[date, int] | None = None
    """The last matching day and how many days ago it was, if that is asked for."""
    but_one: bool = False
    """`latest` is the one before the last, and of an attack its first day."""


def answer(
    home: Home, caller: Caller, question: str, since: date | None, until: date | None, limit: int, by: str = ""
) -> Answer:
    """Answer a question. With `by`, or words such as "by month", the answer has a line for each week or month."""
    caller.require_privilege("see health")
    limits.check_query(question)
    days.check_limit(limit)
    asked = questions.read(question, home.now())
    asked, span = replace(asked, by=rollup.unit_of(by) or asked.by), asked.span
    if not (question.strip() or since or until or asked.by):
        raise BadInput('Say what to look for: a date, a span such as "last week", or words such as "bad sleep".')
    if span and not asked.by:
        span.require_unbroken()
    if span and not (span.vague and (since or until)):
        since, until = max(span.first, since or date.min), min(span.last, until or date.max)
        if since > until:
            raise BadInput(f"The query names {span}, which since and until rule out. Give one or the other.")
    today = home.now().date()
    if (until or today) >= today and _asks_for_cycle(asked, ahead=(since or today) > today):
        return Answer(cycle=cycles.as_of(home, caller, today))
    found = _medicine(home, caller, asked, since, until) or _of_days(
        home, caller, asked, since, until, asked.wanted or limit
    )
    if (matches := found.matches) and (tally := matches.tally):
        matches = replace(matches, tally=replace(tally, asked=as_typed(tally.asked, question)))
        if asked.wanted:  # a higher limit would show no more
            matches = replace(matches, total=len(matches.days))
        if asked.but_one and len(tally.days) > 1:
            day = sorted(tally.days)[-2]
            found = replace(found, latest=(day, (today - day).days), but_one=True)
        elif asked.order == "newest" and tally.days and (until or today) >= today:
            found = replace(found, latest=_latest(home, tally))
    if found.rollup:
        found = replace(found, rollup=replace(found.rollup, counted=as_typed(found.rollup.counted, question)))
    unmatched, unread, ignored = (as_typed(text, question) for text in (found.unmatched, found.unread, found.ignored))
    return replace(found, matches=matches, unmatched=unmatched, unread=unread, ignored=ignored)


def _of_days(home: Home, caller: Caller, asked: Asked, since: date | None, until: date | None, limit: int) -> Answer:
    """Answer by the question's threshold, negation or superlative. Without any, answer by its words."""
    today, words = home.now().date(), asked.words
    first, last = since or logs.EARLIEST, until or max(today, since or date.min)
    if asked.by:
        first, last = rollup.span_of(asked.by, since, until, today)
    elif first == last:
        return Answer(day=days.on(home, caller, [first])[0])
    span = (first, last) if since or until else None
    unread = _unread(home, words)
    if not (unread or asked.by) and (ranked := matching.ranked_attacks(home, caller, asked, first, last, limit)):
        return Answer(matches=ranked, span=span)
    met = matching.meeting(home, words, first, last)
    if len(unread) == 1 and not met and bounds.is_exact(words):
        with home.db.read() as conn:
            taken = counting.of_strength(conn, words, first, last)
        met = (taken, []) if taken else None
    if met:
        tally, ignored = met[0], _quoted(met[1])
        if asked.by:
            return Answer(rollup=rollup.of_tally(asked.by, first, last, tally), ignored=ignored)
        return Answer(matches=matching.listed(home, caller, tally, limit, asked.order), span=span, ignored=ignored)
    if unread:
        return Answer(matches=_search(home, caller, words, since, until, limit), span=span, unread=_quoted(unread))
    if asked.by:
        return Answer(rollup=_rolled_up(home, caller, words, asked.by, first, last))
    return _by_words(home, caller, asked, first, last, span, limit)


def _by_words(
    home: Home, caller: Caller, asked: Asked, first: date, last: date, span: tuple[date, date] | None, limit: int
) -> Answer:
    today, words, order = home.now().date(), asked.words, asked.order

    def listing(tally: Tally) -> Answer:
        return Answer(matches=matching.listed(home, caller, tally, limit, order), span=span)

    # A log from a zone further east may be of tomorrow.
    counted = (*(span or (first, last + timedelta(1))), today)
    subject = subjects.of(home, words)
    name = subject.metric if subject else None
    if subject and subject.side:
        return Answer(
            stretch=_about(days.stretch(home, caller, first, last), subject.metric) if span else None,
            matches=matching.extremes(home, caller, subject, asked, first, min(last, today), limit),
            ignored=_quoted(subject.rest),
        )
    if name not in metrics.KNOWN:
        with home.db.read() as conn:
            tally = counting.events(conn, words, *counted)
        if tally:
            return listing(tally)
    if name and order:
        return listing(Tally("mentions", _days_with(home, name, first, last), matching.label(name)))
    if name:
        # "How is my sleep?" asks for the latest figures.
        lately = first if span and first > logs.EARLIEST else last - timedelta(limit - 1)
        if name in metrics.KNOWN or _days_with(home, name, lately, last, even_zero=True):
            return Answer(stretch=_about(days.stretch(home, caller, lately, last), name))
    stretch = days.stretch(home, caller, first, last) if span else None
    if stretch and _asks_for_figures(words, stretch):
        return Answer(stretch=stretch)
    with home.db.read() as conn:
        tally = counting.mentions(conn, words, *counted)
    if tally.days:
        return listing(tally)
    since, until = span or (None, None)
    closest = _search(home, caller, words, since, until, limit)
    # Where nothing is close, the whole span is the better answer.
    shown = closest if closest.stand_out or not stretch else None
    return Answer(stretch=stretch, matches=shown, span=span, unmatched=tally.asked)


def _asks_for_cycle(asked: Asked, *, ahead: bool) -> bool:
    """Whether the question is for the next period or today's place in the cycle, and for nothing else."""
    text = in_english(asked.words)
    if asked.order or asked.by or re.search(r"\b(did|was|were|byla|mela|zacala)\b", asked.words):
        return False
    rest, cues = re.subn(_AHEAD, " ", text)
    terms = set(terms_of(rest))
    return terms <= {"period", "cycle"} and bool(
        (cues or ahead) if terms else re.search(r"\b(ovula|dostat|dostanu)", text)
    )


def _unread(home: Home, words: str) -> list[str]:
    """List the numbers and negations, but for those in a metric's name and in "did not sleep well"."""
    subject = subjects.of(home, words)
    negations = [] if subject and subject.negated else questions.negations(words)
    name = subject.metric.split("_") if subject else []
    return [word for word in (*questions.numbers(words), *negations) if word not in name]


def _latest(home: Home, tally: Tally) -> tuple[date, int]:
    day = max(tally.days)
    if tally.of in ("migraines", "attacks"):
        with home.db.read() as conn:
            groups = attacks.joined(attacks.load(conn))
        day = max(attack.last for group in groups if group[0].first <= day for attack in group)
    return day, (home.now().date() - day).days


def _quoted(words: list[str]) -> str:
    return ", ".join(f'"{word}"' for word in dict.fromkeys(words))


def asks_for_report(question: str) -> bool:
    """Whether the question is "what do I show the doctor?", in any such words."""
    words = fold(question[:200])
    return bool(
        re.search(_DOCTOR, words) and re.search(_FOR_THEM, words) and not re.search(r"\b(did|rekla?|rikala?)\b", words)
    )


def _medicine(home: Home, caller: Caller, asked: Asked, since: date | None, until: date | None) -> Answer | None:
    """Answer "am I taking too many painkillers" and "what dose am I on", if the question is one of those."""
    words, text = asked.words, in_english(asked.words)
    with home.db.read() as conn:
        known, rest = dose_parser.known_in(words, regimens.own_drugs(conn))
        preventives = [regimen.drug for regimen in regimens.load(conn)]
    named = [drug for drug in preventives if drug in known or f" {drug.name} " in f" {rest} "]
    if (
        named
        or (preventives and re.search(_TAKING, words))
        or (re.search(_REGIMEN, text) and not any(drug.drug_class != "preventive" for drug in known))
    ):
        every = treatment_response.of_all(home, caller)
        acute = any(drug.drug_class not in (None, "other", "preventive") for drug in named)
        if not acute or re.search(_REGIMEN, text):
            wanted = [one for one in every if not named or one.regimen.drug in named]
            return Answer(preventives=wanted, aside=treatment_response.aside(home, caller))
    of_drugs = (
        any(drug.drug_class != "other" for drug in known)
        or re.search(r"\bpain ?(kill|relie)", text)
        or counting.MEDICATION.intersection(terms_of(words))
    )
    bound = bounds.read(words)[0]
    of_days = bound and not bound.bare and (bound.factor("days") or (asked.by == "month" and not bound.unit))
    if re.search(_OVERUSE, text) or (of_drugs and (of_days or re.search(_TOO_MUCH, f"{text} {words}"))):
        # The limits are for whole months.
        return Answer(medication_use=medication.between(home, caller, since and since.replace(day=1), until))
    return None


def _rolled_up(home: Home, caller: Caller, words: str, by: By, first: date, last: date) -> Rollup:
    """Give the metrics that the words name by week or month, or else the count of what they name, or everything."""
    text, today, names = in_english(words), home.now().date(), subjects.all_in(home, words)
    if names or not terms_of(words):
        migraines = not names or bool(re.search(r"\b(migraine|attack)", text))
        return rollup.of_figures(home, caller, by, first, last, names or None, migraines=migraines)
    with home.db.read() as conn:
        tally = counting.events(conn, words, first, last, today) or counting.mentions(conn, words, first, last, today)
    if tally.of == "migraines":
        return rollup.of_figures(home, caller, by, first, last, [], migraines=True)
    return rollup.of_tally(by, first, last, tally)


def _days_with(home: Home, name: str, first: date, last: date, *, even_zero: bool = False) -> set[date]:
    series = matching.values_between(home, first, last)
    return {day for day, found in series.items() if found.get(name) or (even_zero and name in found)}


def _about(stretch: Stretch, name: str) -> Stretch:
    """Keep only the figures of that metric's group, if there are any."""
    group = metrics.describe(name).group
    asked = [figure for figure in stretch.figures if metrics.describe(figure.metric).group == group]
    return replace(stretch, figures=asked or stretch.figures)


def _asks_for_figures(words: str, stretch: Stretch) -> bool:
    """Whether a question names nothing, or a metric, and so is about the span's figures and not single days."""
    terms = set(terms_of(words))
    measured = " ".join(f"{figure.metric} {metrics.describe(figure.metric).group}" for figure in stretch.figures)
    return not terms or not terms.isdisjoint(terms_of(f"night {measured}"))


def _search(home: Home, caller: Caller, words: str, since: date | None, until: date | None, limit: int) -> Matches:
    ranking = home.search.find(caller, Request(words, {summary.KIND: Among()}, since=since, until=until))
    relevant = bool(ranking.answers)
    hits = ranking.hits if relevant else ranking.hits[:NEAREST]
    found = days.on(home, caller, [date.fromordinal(hit.ref) for hit in hits[:limit]])
    return Matches(found, None, stand_out=relevant, reduced=ranking.reduced)
