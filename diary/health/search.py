"""Answers a question about health: a day, a span of days, or words."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from diary import limits
from diary.access.caller import Caller
from diary.dates.arguments import is_last_night, parse_span
from diary.dates.questions import Question, read_question
from diary.errors import BadInput
from diary.health import (
    counting,
    days,
    dose_parser,
    logs,
    medication,
    metrics,
    regimens,
    rollup,
    summary,
    treatment_response,
    values,
)
from diary.health.counting import Tally, in_english
from diary.health.days import HealthDay, Stretch
from diary.health.rollup import By, Rollup
from diary.health.treatment_response import Aside, Response
from diary.home import Home
from diary.search.request import Among, Request
from diary.words import fold

NEAREST = 3

# The words for a metric, and whether more of it is good (1) or bad (-1).
_SUBJECTS = {
    "sleep_awake": (r"restless|broken (sleep|nights?)|awake", -1),
    "sleep_deep": (r"deep sleep", 1),
    "sleep_rem": (r"rem", 1),
    "hrv": (r"hrv|variability", 1),
    "resting_hr": (r"heart|pulse|resting hr|rhr", -1),
    "spo2": (r"spo2|oxygen", 1),
    "breathing_rate": (r"breath\w*", -1),
    "skin_temp": (r"skin|fever", -1),
    "body_mass": (r"weigh\w*", -1),
    "steps": (r"steps?|walk\w*|(in)?active|activity|lazy|sedentary", 1),
    "sleep": (r"sleep\w*|slept|nights?|insomnia", 1),
}
_LESS = (
    r"not (\w+ ){0,3}(much|enough)|low\w*|short\w*|little|least|less|few\w*|barely|hardly|"
    r"insomnia|sleepless|inactive|lazy|sedentary"
)
_MORE = r"high\w*|long\w*|most|more|many|much|lots?|elevated|raised|fast\w*|restless|broken|fever|active days?"
_BAD = r"bad\w*|poor\w*|worst|worse|terribl\w*|awful\w*|rough|not (\w+ ){0,3}(well|good)"
_GOOD = r"good|well|best|better|great"
_FILLER = (
    r"how|what|when|is|was|are|has|have|had|been|am|did|do|i|my|me|the|in|on|for|over|show|about|last|first|average|"
    r"rate|resting|temperature"
)
_LOGGED = r"migrain|headache|aura|period|cramp"
_TOO_MUCH = r"\b(too (many|much|often|frequently)|over ?us\w+|overdo\w+|limits?|rebound|excessive\w*|a lot|moc|hodne)\b"
_OVERUSE = r"\b(over ?us\w+|moh)\b"
_REGIMEN = r"\b(prevent(at)?ives?|prophyla\w+|regimens?|(what|which|how|current) (dose|dosage)|dosage)\b"
_TAKING = r"\b(what|which|jake|co)( \w+)? (am i (on|taking)|do i take|beru|uzivam)\W*$"
_DOCTOR = r"\b(doctor|neurologist|gp|doktor|lekar|neurolog)\w*"
_FOR_THEM = (
    r"\b(what\b.*\b(show|tell|give|bring|take|send)|report|summary|print|"
    r"co\b.*\b(uka[zs]|ri[ck]|rek|vzit|pri?nes)\w*|zprav\w+|souhrn|prehled)\b"
)
_BY: dict[By, str] = {
    "week": r"\b((by|per|each) week|(days|times) a week|weekly|po t[yý]dnech)\b",
    "month": r"\b((by|per|each) month|(days|times) a month|monthly|po m[eě]s[ií]c[ií]ch|m[eě]s[ií][cč]n[eě]|"
    r"dn[iíuů] (v m[eě]s[ií]ci|za m[eě]s[ií]c))\b",
}


@dataclass(frozen=True)
class Trait:
    metric: str
    side: int
    """-1 for the low days, 1 for the high ones."""


@dataclass(frozen=True)
class Matches:
    days: list[HealthDay]
    total: int | None
    """None if they are only the closest in meaning, which is no count."""
    trait: Trait | None = None
    stand_out: bool = True
    """False when no day is unusual in the trait or close to the words, and these are only the nearest."""
    reduced: str | None = None
    comparable: bool = True
    """False when too few days are measured to know what is usual for the trait."""
    tally: Tally | None = None
    """What was counted."""
    order: str | None = None
    """Whether the newest or the oldest is first, if the days are listed by date."""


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


def answer(
    home: Home, caller: Caller, question: str, since: date | None, until: date | None, limit: int, by: str = ""
) -> Answer:
    """Answer a question. With `by`, or words such as "by month", the answer has a line for each week or month."""
    caller.require_privilege("see health")
    limits.check_query(question)
    days.check_limit(limit)
    now, words = home.now(), question.strip()
    unit = rollup.unit_of(by)
    for name_of_unit, pattern in _BY.items():
        words, said_so = re.subn(pattern, " ", words, flags=re.IGNORECASE)
        unit = unit or (name_of_unit if said_so else None)
    if not (words or since or until or unit):
        raise BadInput('Say what to look for: a date, a span such as "last week", or words such as "bad sleep".')
    asked = _read(words.strip(), now) if words.strip() else Question("", None, None)
    words, span = fold(asked.text), asked.span
    if span:
        words = words.replace(span.phrase, " ")
    if span and not (span.vague and (since or until)):
        since, until = max(span.first, since or date.min), min(span.last, until or date.max)
        if since > until:
            raise BadInput(f"The query names {span}, which since and until rule out. Give one or the other.")
    said = in_english(words).split()
    order = asked.order or ("oldest" if "first" in said else "newest" if "last" in said else None)
    if about_medicine := _medicine(home, caller, words, since, until):
        return about_medicine
    if unit:
        return Answer(rollup=_rolled_up(home, caller, words, unit, *rollup.span_of(unit, since, until, now.date())))
    first, last = since or logs.EARLIEST, until or max(now.date(), since or date.min)
    if first == last:
        return Answer(day=days.on(home, caller, [first])[0])
    span_asked = (first, last) if since or until else None
    # A log from a zone further east may be of tomorrow.
    counted = (*(span_asked or (first, last + timedelta(1))), now.date())
    name, side = _subject(home, words)
    if not side and name not in metrics.KNOWN:
        with home.db.read() as conn:
            tally = counting.events(conn, words, *counted)
        if tally:
            return Answer(matches=_listed(home, caller, tally, limit, order), span=span_asked)
    if name and side:
        matches = _extremes(home, caller, Trait(name, side), first, min(last, now.date()), limit, order)
        return Answer(
            stretch=_about(days.stretch(home, caller, first, last), name) if span_asked else None, matches=matches
        )
    if name and order:
        tally = Tally("mentions", _days_with(home, name, first, last), metrics.describe(name).label)
        return Answer(matches=_listed(home, caller, tally, limit, order), span=span_asked)
    if name:
        # "How is my sleep?" asks for the latest figures.
        lately = since or last - timedelta(limit - 1)
        if name in metrics.KNOWN or _days_with(home, name, lately, last, even_zero=True):
            return Answer(stretch=_about(days.stretch(home, caller, lately, last), name))
    stretch = days.stretch(home, caller, first, last) if span_asked else None
    if stretch and _asks_for_figures(words, stretch):
        return Answer(stretch=stretch)
    with home.db.read() as conn:
        tally = counting.mentions(conn, words, *counted)
    if tally.days:
        return Answer(matches=_listed(home, caller, tally, limit, order), span=span_asked)
    closest = _search(home, caller, words, since, until, limit)
    # Where nothing is close, the whole span is the better answer.
    shown = closest if closest.stand_out or not stretch else None
    return Answer(stretch=stretch, matches=shown, span=span_asked, unmatched=tally.asked)


def asks_for_report(question: str) -> bool:
    """Whether the question is "what do I show the doctor?", in any such words."""
    words = fold(question[:200])
    return bool(
        re.search(_DOCTOR, words) and re.search(_FOR_THEM, words) and not re.search(r"\b(did|rekla?|rikala?)\b", words)
    )


def _medicine(home: Home, caller: Caller, words: str, since: date | None, until: date | None) -> Answer | None:
    """Answer "am I taking too many painkillers" and "what dose am I on", if the question is one of those."""
    text = in_english(words)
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
            asked = [one for one in every if not named or one.regimen.drug in named]
            return Answer(preventives=asked, aside=treatment_response.aside(home, caller))
    of_drugs = (
        any(drug.drug_class != "other" for drug in known)
        or re.search(r"\bpain ?(kill|relie)", text)
        or counting.MEDICATION.intersection(counting.terms_of(words))
    )
    if re.search(_OVERUSE, text) or (of_drugs and re.search(_TOO_MUCH, f"{text} {words}")):
        # The limits are for whole months.
        return Answer(medication_use=medication.between(home, caller, since and since.replace(day=1), until))
    return None


def _rolled_up(home: Home, caller: Caller, words: str, by: By, first: date, last: date) -> Rollup:
    """Give the metrics that the words name by week or month, or else the count of what they name, or everything."""
    text, today = in_english(words), home.now().date()
    names = [name for name, (pattern, _) in _subjects(home).items() if re.search(rf"\b({pattern})\b", text)]
    # "Deep sleep" also has the word for all of sleep.
    names = [name for name in names if name != "sleep" or not any(other.startswith("sleep_") for other in names)]
    names += [name for name in metrics.KNOWN if name.replace("_", " ") == text.strip() and name not in names]
    if not names and "mood" in text.split():  # too vague a word to be a term, but here it can only be the metric
        names = ["mood"]
    if names or not counting.terms_of(words):
        migraines = not names or bool(re.search(r"\b(migraine|attack)", text))
        return rollup.of_figures(home, caller, by, first, last, names or None, migraines=migraines)
    with home.db.read() as conn:
        tally = counting.events(conn, words, first, last, today) or counting.mentions(conn, words, first, last, today)
    if tally.of == "migraines":
        return rollup.of_figures(home, caller, by, first, last, [], migraines=True)
    return rollup.of_tally(by, first, last, tally)


def _read(question: str, now: datetime) -> Question:
    """Read the time in a question. One that is nothing but a time may have any form that an argument may."""
    asked = read_question(question, now.date())
    if re.fullmatch(r"[\d\s./-]{8,20}", question):
        # Only digits: a date that is ambiguous or does not exist is an error, not words to search for.
        return Question("", parse_span(question, now), None)
    if asked.span and is_last_night(question) and asked.span.first == asked.span.last < now.date():
        # A night is filed under the morning that it ends on.
        return replace(asked, span=replace(asked.span, first=now.date(), last=now.date()))
    if not asked.span:
        with suppress(BadInput):
            return Question("", parse_span(question, now), None)
    return asked


def _days_with(home: Home, name: str, first: date, last: date, *, even_zero: bool = False) -> set[date]:
    with home.db.read() as conn:
        series = values.between(conn, first, last)
    return {day for day, found in series.items() if found.get(name) or (even_zero and name in found)}


def _about(stretch: Stretch, name: str) -> Stretch:
    """Keep only the figures of that metric's group, if there are any."""
    group = metrics.describe(name).group
    asked = [figure for figure in stretch.figures if metrics.describe(figure.metric).group == group]
    return replace(stretch, figures=asked or stretch.figures)


def _asks_for_figures(words: str, stretch: Stretch) -> bool:
    """Whether a question names nothing, or a metric, and so is about the span's figures and not single days."""
    terms = set(counting.terms_of(words))
    measured = " ".join(f"{figure.metric} {metrics.describe(figure.metric).group}" for figure in stretch.figures)
    return not terms or not terms.isdisjoint(counting.terms_of(f"night {measured}"))


def _listed(home: Home, caller: Caller, tally: Tally, limit: int, order: str | None) -> Matches:
    shown = sorted(tally.days, reverse=order != "oldest")[:limit]
    return Matches(days.on(home, caller, shown), len(tally.days), tally=tally, order=order or "newest")


def _subject(home: Home, question: str) -> tuple[str | None, int]:
    """Return the metric that a question is about, if about nothing else, and which end: -1, 1, or 0 for neither.

    Search by meaning cannot tell 5 hours from 8, so "bad sleep" and its like are answered from the numbers.
    """
    text = in_english(question).replace("n't", " not")
    # "How many steps" asks for the figures, not for the days with the most.
    text = re.sub(r"\bhow (many|much|long)\b", "how", text)

    def says(pattern: str) -> bool:
        return re.search(rf"\b({pattern})\b", text) is not None

    for name, (pattern, good) in _subjects(home).items():
        if says(pattern):
            rest = re.sub(rf"\b({pattern}|{_FILLER})\b", " ", text)
            sides = ((_LESS, -1), (_BAD, -good), (_MORE, 1), (_GOOD, good))
            side = next((side for words, side in sides if says(words)), 0)
            if not re.search(rf"\b({_LOGGED})" if side else r"\w", rest):
                return name, side
    return None, 0


def _subjects(home: Home) -> dict[str, tuple[str, int]]:
    """Return `_SUBJECTS` after the owner's own metrics."""
    with home.db.read() as conn:
        own = sorted(values.names(conn) - metrics.KNOWN.keys())
    # Of the owner's own metrics, less is taken to be better, as of pain or coffee, except for these two.
    english = {name: in_english(name.removeprefix("my_")) for name in own}
    return {
        name: (re.escape(word), 1 if word in ("mood", "energy") else -1) for name, word in english.items()
    } | _SUBJECTS


def _extremes(
    home: Home, caller: Caller, trait: Trait, first: date, last: date, limit: int, order: str | None
) -> Matches:
    today, name = home.now().date(), trait.metric
    with home.db.read() as conn:
        series = values.between(conn, days.lead_in(first), last)

    def stands_out(day: date) -> bool:
        usual, value = days.before(series, name, day), series[day][name]
        short = trait == Trait("sleep", -1) and value < days.SHORT_NIGHT_MINUTES
        return short or (usual is not None and usual.side(value) == trait.side)

    measured = [day for day in series if day >= first and name in series[day]]
    measured = [day for day in measured if day < today or not metrics.still_counting(name)]
    measured.sort(key=lambda day: (trait.side * series[day][name], day), reverse=True)
    unusual = [day for day in measured if stands_out(day)]
    if order:
        unusual.sort(reverse=order == "newest")
    chosen = unusual or measured[: min(NEAREST, len(measured) // 2 or 1)]
    comparable = any(days.before(series, name, day) for day in measured)
    shown = days.on(home, caller, chosen[:limit])
    return Matches(shown, len(chosen), trait, bool(unusual), comparable=comparable, order=order)


def _search(home: Home, caller: Caller, words: str, since: date | None, until: date | None, limit: int) -> Matches:
    ranking = home.search.find(caller, Request(words, {summary.KIND: Among()}, since=since, until=until))
    relevant = bool(ranking.answers)
    hits = ranking.hits if relevant else ranking.hits[:NEAREST]
    found = days.on(home, caller, [date.fromordinal(hit.ref) for hit in hits[:limit]])
    return Matches(found, None, stand_out=relevant, reduced=ranking.reduced)
