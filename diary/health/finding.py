"""Answers a question about health: a day, a span of days, or words."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from diary import limits
from diary.access.caller import Caller
from diary.dates import parse_day
from diary.errors import BadInput
from diary.health import baseline, days, documents, logs, metrics, summary, values
from diary.health.days import HealthDay, Stretch
from diary.health.migraine import attacks
from diary.home import Home
from diary.search.languages import STOP_WORDS, VAGUE_WORDS
from diary.search.request import Among, Request
from diary.spans import find_span
from diary.words import fold

NEAREST = 3

# The words for a metric, and whether more of it is good (1) or bad (-1).
_SUBJECTS = {
    "sleep_awake": (r"restless|broken (sleep|nights?)|awake", -1),
    "sleep_deep": (r"deep sleep", 1),
    "sleep_rem": (r"rem", 1),
    "hrv": (r"hrv|variability", 1),
    "resting_hr": (r"heart|pulse|resting hr|rhr|tep\w*", -1),
    "spo2": (r"spo2|oxygen", 1),
    "breathing_rate": (r"breath\w*", -1),
    "skin_temp": (r"skin|fever", -1),
    "steps": (r"steps?|walk\w*|(in)?active|activity|lazy|sedentary|krok\w*", 1),
    "sleep": (r"sleep\w*|slept|nights?|insomnia|span\w*|spal\w*", 1),
}
_LESS = (
    r"not (\w+ ){0,3}(much|enough)|low\w*|short\w*|little|least|less|few\w*|barely|hardly|"
    r"insomnia|sleepless|inactive|lazy|sedentary|malo"
)
_MORE = r"high\w*|long\w*|most|more|many|much|lots?|elevated|raised|fast\w*|restless|broken|fever|active days?|hodne"
_BAD = r"bad\w*|poor\w*|worst|worse|terribl\w*|awful\w*|rough|not (\w+ ){0,3}(well|good)|spatn\w*"
_GOOD = r"good|well|best|better|great|dobr\w*"
_FILLER = r"how|what|is|was|are|has|have|been|am|did|do|i|my|me|the|show|about|lately|recently|rate|resting|temperature"
_LOGGED = r"migrain|headache|aura|period|cramp"
# Words that ask, and name nothing to look for.
_ASKING = STOP_WORDS | VAGUE_WORDS | {"last", "latest", "recent", "many", "show", "list", "health", "log", "start"}


@dataclass(frozen=True)
class Trait:
    metric: str
    side: int
    """-1 for the low days, 1 for the high ones."""


@dataclass(frozen=True)
class Matches:
    days: list[HealthDay]
    total: int
    trait: Trait | None = None
    stand_out: bool = True
    """False when no day is unusual in the trait or matches the words, and these are only the nearest."""
    reduced: str | None = None
    comparable: bool = True
    """False when too few days are measured to know what is usual for the trait."""
    by_date: bool = False
    """Newest first, since all match equally."""


@dataclass(frozen=True)
class Answer:
    day: HealthDay | None = None
    stretch: Stretch | None = None
    matches: Matches | None = None


def answer(home: Home, caller: Caller, question: str, since: date | None, until: date | None, limit: int) -> Answer:
    caller.require_privilege("see health")
    limits.check_query(question)
    days.check_limit(limit)
    now, words = home.now(), question.strip()
    if not (words or since or until):
        raise BadInput('Say what to look for: a date, a span such as "last week", or words such as "bad sleep".')
    named = bool(words) and re.fullmatch(r"[\d\s./-]{8,20}", words) is not None
    if named:
        # Only digits: a date that is ambiguous or does not exist is an error, not words to search for.
        since = until = parse_day(words, now)
    elif span := find_span(words, now.date()):
        named, words = True, fold(words).replace(span.phrase, " ")
        # A night is filed under the morning that it ends on.
        shift = timedelta(span.phrase == "last night")
        since, until = max(span.first + shift, since or date.min), min(span.last + shift, until or date.max)
        if since > until:
            raise BadInput(f"The query names {span}, which since and until rule out. Give one or the other.")
    else:
        with suppress(BadInput):
            since = until = parse_day(words, now)
            named = True
    first, last = since or logs.EARLIEST, until or max(now.date(), since or date.min)
    if first == last and (named or not words):
        return Answer(day=days.on(home, caller, [first])[0])
    name, side = _subject(home, words)
    trait = Trait(name, side) if name and side else None
    if name and not trait and not named:
        # "How is my sleep?" asks for the latest figures.
        lately = since or last - timedelta(limit - 1)
        if name in metrics.KNOWN or _has(home, name, lately, last):
            named, first = True, lately
    if not trait and words and not named:
        latest = _latest_logs(home, caller, words, first, last, limit)
        return Answer(matches=latest or _search(home, caller, words, since, until, limit))
    matches = _extremes(home, caller, trait, first, min(last, now.date()), limit) if trait else None
    if words and not named:
        return Answer(matches=matches)
    stretch = days.stretch(home, caller, first, last)
    if name:
        group = metrics.describe(name).group
        if asked := [figure for figure in stretch.figures if metrics.describe(figure.metric).group == group]:
            stretch = replace(stretch, figures=asked)
    elif matches := _mentioning(stretch, words, limit):
        stretch = replace(stretch, figures=[])
    return Answer(stretch=stretch, matches=matches)


def _has(home: Home, name: str, first: date, last: date) -> bool:
    with home.db.read() as conn:
        return any(name in day for day in values.between(conn, first, last).values())


def _terms(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d]{3,}", fold(text)) if word not in _ASKING}


def _mentioning(stretch: Stretch, words: str, limit: int) -> Matches | None:
    """The span's days whose logs have all the words. Without any, the whole span is the better answer."""
    terms = _terms(words) - {"take", "took", "taken"}
    measured = _terms(" ".join(["night", *(figure.metric for figure in stretch.figures)]).replace("_", " "))
    # A question that names a metric is about its figures, not about the days that remark on it.
    if not terms or terms & measured:
        return None
    found = [day for day in reversed(stretch.days) if terms <= _terms(summary.searchable(day))]
    return Matches(found[:limit], len(found), by_date=True) if found else None


def _latest_logs(home: Home, caller: Caller, words: str, first: date, last: date, limit: int) -> Matches | None:
    """For "my last period" and its like, where a search would rank equals in no useful order."""
    terms = _terms(words)
    if terms not in ({"period"}, {"migraine"}):
        return None
    with home.db.read() as conn:
        periods = [log.day for log in logs.live(conn, "period")]
        began = periods if "period" in terms else attacks.onsets(attacks.load(conn))
    found = sorted({day for day in began if first <= day <= last}, reverse=True)
    return Matches(days.on(home, caller, found[:limit]), len(found), by_date=True) if found else None


def _subject(home: Home, question: str) -> tuple[str | None, int]:
    """The metric that a question is about, if it is about nothing else, and which end of it: -1, 1, or 0 for neither.

    Search by meaning cannot tell 5 hours from 8, so "bad sleep" and its like are answered from the numbers.
    """
    text = fold(question).replace("n't", " not").replace("_", " ")

    def says(pattern: str) -> bool:
        return re.search(rf"\b({pattern})\b", text) is not None

    with home.db.read() as conn:
        own = sorted(values.names(conn) - metrics.KNOWN.keys())
    # Of the owner's own metrics, less is taken to be better, as of pain or coffee, except for these two.
    subjects = {
        name: (re.escape(fold(name.removeprefix("my_")).replace("_", " ")), 1 if name in ("mood", "energy") else -1)
        for name in own
    }
    for name, (pattern, good) in (subjects | _SUBJECTS).items():
        if says(pattern):
            rest = re.sub(rf"\b({pattern}|{_FILLER})\b", " ", text)
            sides = ((_LESS, -1), (_BAD, -good), (_MORE, 1), (_GOOD, good))
            side = next((side for words, side in sides if says(words)), 0)
            if not re.search(rf"\b({_LOGGED})" if side else r"\w", rest):
                return name, side
    return None, 0


def _extremes(home: Home, caller: Caller, trait: Trait, first: date, last: date, limit: int) -> Matches:
    today, name = home.now().date(), trait.metric
    with home.db.read() as conn:
        series = values.between(conn, baseline.lead_in(first), last)

    def stands_out(day: date) -> bool:
        usual, value = baseline.before(series, name, day), series[day][name]
        short = trait == Trait("sleep", -1) and value < days.SHORT_NIGHT_MINUTES
        return short or (usual is not None and usual.side(value) == trait.side)

    measured = [day for day in series if day >= first and name in series[day]]
    measured = [day for day in measured if day < today or not metrics.still_counting(name)]
    measured.sort(key=lambda day: (trait.side * series[day][name], day), reverse=True)
    unusual = [day for day in measured if stands_out(day)]
    chosen = unusual or measured[: min(NEAREST, len(measured) // 2 or 1)]
    comparable = any(baseline.before(series, name, day) for day in measured)
    return Matches(days.on(home, caller, chosen[:limit]), len(chosen), trait, bool(unusual), comparable=comparable)


def _search(home: Home, caller: Caller, words: str, since: date | None, until: date | None, limit: int) -> Matches:
    ranking = home.search.find(caller, Request(words, {documents.KIND: Among()}, since=since, until=until))
    relevant = ranking.verdict == "relevant"
    hits = ranking.hits if relevant else ranking.hits[:NEAREST]
    found = days.on(home, caller, [date.fromordinal(hit.ref) for hit in hits[:limit]])
    return Matches(found, len(hits), stand_out=relevant, reduced=ranking.reduced)
