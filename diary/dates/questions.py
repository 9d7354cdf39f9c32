"""Reads what a question says of time: the span that it names, and whether it asks for the latest or the first."""

import re
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Literal

from diary.dates.rules import Span, longest
from diary.dates.vocabulary import MONTHS, WEEKDAYS
from diary.words import fold

RECENT_DAYS = 30

_QUOTED = re.compile(r'"[^"]*"')
_TO = re.compile(r" (?:to|until|through|az) |(?<=[0-9]) ?(?:\.\.|[-/–]) ?(?=[0-9]{4}-[0-9]{2}-)")
_FROM_TO = re.compile(r"\b(?:between|from|od|mezi) (?P<start>.{1,40}?) (?:and|to|until|till|through|do|a) ")
_OPEN_ENDED = re.compile(r"\b(?:(?P<near>[a-z]*day|week|weekend|night|month) )?(?P<side>before|after|since|od|pred) ")
_AHEAD = re.compile(
    r"\b(?:planned|plans|scheduled|upcoming|will|(?:na)?plan(?:y|u|uj[a-z]+|ovan[a-z]*)|bud[ue](?:me)?|ceka)\b"
)
_BEHIND = re.compile(r"\b(?:did|was|were|had|(?:by|me)l[aoiy]?)\b")
_RECENTLY = re.compile(
    r"\b(?:(?<!most )recent(?:ly)?|lately|these days|the other day|nedavn[a-z]+|onehdy|tuhle(?= jsem)"
    r"|v poslednich dnech|v posledni dobe|posledni dobou)\b"
)
# The group is the words that ask for the order. The rest of a match is what they need beside them to mean it.
_ORDERS = {
    "newest": (
        r"\b(latest|newest|most recent(?:ly)?|last time|naposledy?|nejnovejsi[a-z]*)\b",
        r"\bwhen (?:did|was|were|have) (?:i|we|my|our|the|\w+) (last)\b(?! (?:day|night|name)\b)",
        r"\b(?:i|we) (last)\b",
        r"^(?:my |our |the |muj |moje |nase )?(last|posledni)\b(?! (?:day|night|name|week|month|den|noc|tyden)\b)",
        r"\b(?:kdy|jak[aey]) (?:\w+ ){0,4}?(posledni)\b(?! den\b)",
    ),
    # Only where the date is what is asked for: "what did I cook for the first time" is not about the oldest meal.
    "oldest": (
        r"(?:^|\b(?:my|our|the) )(earliest)\b",
        r"(?:^(?:the )?|\b(?:when|kdy)\b.{0,80}?\b)(first time|poprve|prvne)\b",
        r"\bwhen (?:did|was|were) \w+ (first)\b",
        r"\bkdy (?:\w+ ){0,4}?(prvni)\b",
    ),
}


@dataclass(frozen=True)
class Question:
    text: str
    """As it was asked, without the words that ask for an order."""
    span: Span | None
    order: Literal["newest", "oldest"] | None


def read_question(question: str, today: date) -> Question:
    """Find the span and the order. Words in quotation marks are text to find, not times."""
    text = " ".join(_QUOTED.sub(" | ", fold(question)).split())
    span = _named(text, today)
    if not span and (recently := _RECENTLY.search(text)):
        span = Span(today - timedelta(RECENT_DAYS), today, recently[0], vague=True)
    rest = text.replace(span.phrase, "|") if span else text
    newest, oldest = ([found[1] for form in forms if (found := re.search(form, rest))] for forms in _ORDERS.values())
    if bool(newest) == bool(oldest):
        return Question(question, span, None)
    return Question(_without(question, (newest or oldest)[0].split()), span, "newest" if newest else "oldest")


def spellings(span: Span) -> list[str]:
    """List the folded words by which a text may name a span of one day or one year: "12th of april", "2019"."""
    day = span.first
    if span.last != day:
        return [str(day.year)] if (day, span.last) == (date(day.year, 1, 1), date(day.year, 12, 31)) else []
    ending = "th" if 11 <= day.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
    forms = ("{0} {1}", "{0} {1}{2}", "{1} {0}", "{1}{2} {0}", "{1}{2} of {0}")
    return [form.format(name, day.day, ending) for name in MONTHS if MONTHS[name] == day.month for form in forms]


def _without(question: str, phrase: list[str]) -> str:
    """Cut the first use of a folded phrase from the question as it was typed."""
    words = list(re.finditer(rf"{_QUOTED.pattern}|[\w\u0300-\u036f]+", question))
    folded = [fold(word[0]) for word in words]
    for at, word in enumerate(words):
        if folded[at : at + len(phrase)] == phrase:
            return (question[: word.start()].rstrip() + question[words[at + len(phrase) - 1].end() :]).strip()
    return question


def _named(text: str, today: date) -> Span | None:
    context = {"ahead": "yes"} if _AHEAD.search(text) and not _BEHIND.search(text) else {}
    if text.strip("?") in WEEKDAYS:
        context["alone"] = "yes"
    one = longest(text, today, context)
    ranged = _from_to(text, today) or _bare_range(text, today) or _open_ended(text, today)
    # "The week before last" and "v neděli před týdnem" only look open-ended.
    return one if one and (not ranged or ranged.phrase in one.phrase) else ranged


def _leading(text: str, today: date, *, ahead: bool = False) -> Span | None:
    """Read the time that the text starts with. After a word such as "since", a bare month, year or weekday is one."""
    context = {"ahead": "yes"} if ahead else {}
    if text.startswith("the ") and (span := longest(f"in {text[:80]}", today, context, at_start=True)):
        return replace(span, phrase=span.phrase.removeprefix("in "))
    span = longest(text[:80], today, context | {"alone": "yes"}, at_start=True)
    # These are words of their own too often: "before we sat", "after the 3rd try", "from 1.5 to 2".
    return None if span and re.fullmatch(r"[a-z]{2}\.?|sat|sun|fall|[0-9]+(?:[a-z]+|\. ?[0-9]+)", span.phrase) else span


def _from_to(text: str, today: date) -> Span | None:
    for match in _FROM_TO.finditer(text):
        end = _leading(text[match.end() :], today)
        start = end and _leading(match["start"], today)
        if end and start and end.phrase in WEEKDAYS and start.first > end.last:  # "from Monday to Friday"
            end = _leading(end.phrase, today, ahead=True)
        if end and start and start.yearly:  # "from March to May 2023" starts in that year
            start = _leading(match["start"], end.last)
        if end and start and start.phrase == match["start"] and start.first <= end.last:
            return Span(start.first, end.last, match[0] + end.phrase)
    return None


def _bare_range(text: str, today: date) -> Span | None:
    """Read two times with only "to" or a dash between them."""
    for match in _TO.finditer(text):
        before = text[max(match.start() - 40, 0) : match.start()]
        end = longest(text[match.end() : match.end() + 40], today, {}, at_start=True)
        start = end and longest(before, today, {})
        if end and start and before.endswith(start.phrase) and start.first <= end.last:
            return Span(start.first, end.last, start.phrase + match[0] + end.phrase)
    return None


def _open_ended(text: str, today: date) -> Span | None:
    for match in _OPEN_ENDED.finditer(text):
        edge = _leading(text[match.end() :], today)
        if match["near"] == "day" and edge and edge.phrase in ("yesterday", "tomorrow"):
            continue
        if edge and date.min.year < edge.first.year < date.max.year - 1:
            # "The Friday before" and "the week after" stay close to the date; a bare "before" has no end.
            near = timedelta(31 if match["near"] == "month" else 7) if match["near"] else None
            day_before, day_after = edge.first - timedelta(1), edge.last + timedelta(1)
            if match["side"] in ("before", "pred"):
                first, last = edge.first - near if near else date.min, day_before
            elif match["side"] == "after":
                first, last = day_after, edge.last + near if near else max(today, day_after)
            else:
                first, last = edge.first, max(today, edge.last)
            return Span(first, last, match[0] + edge.phrase)
    return None
