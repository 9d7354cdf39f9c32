"""Finds the time that a sentence names, which may take several: "from March to May", "since Monday"."""

import re
from dataclasses import replace
from datetime import date, timedelta

from diary.dates.rules import ADVERB, Parts, Span, longest
from diary.dates.vocabulary import WEEKDAYS, YEARS_BACK

_TO = re.compile(r" (?:to|until|through|az) |(?<=[0-9]) ?(?:\.\.|[-/–]) ?(?=[0-9]{4}-[0-9]{2}-)")
_FROM_TO = re.compile(r"\b(?:between|from|od|mezi) (?P<start>.{1,40}?) (?:and|to|until|till|through|do|a) ")
_OPEN_ENDED = re.compile(
    r"\b(?:(?P<near>[a-z]*day|week|weekend|night|month) )?"
    # "Po 2000 km" has no year, and "do" is English too.
    r"(?P<side>before|after|since|od|pred|po(?! [0-9]{4})|do(?= roku)) "
)
_AND = re.compile(r",? (?:and|or|a|i(?= ve? | na )|nebo) (?:(?:what|then|co|pak) )?")
_LISTED = re.compile(rf"(?:{_AND.pattern}|, )$")
_YEAR = re.compile(rf"\b(?:(?:in|v roce|roku) [0-9]{{4}}|{'|'.join(YEARS_BACK)})\b(?![-'’])")
# Further apart than this, a year and a month are of two things.
_FEW_WORDS = r",? (?P<between>(?:\w+ ){0,3}?)"
_THE_END = re.compile("(?:the )?end of |koncem ")
_AMOUNT = re.compile(
    r"\b(?:(?:from|of|before|after|od|pred) |[0-9]{4}(?: ?[-–] ?| (?:to|and|or|do|az?|nebo) ))[0-9]{4}"
    r"(?:,-| ?(?:[$€£]|(?:kc|czk|korun\w*|crowns|eur(?:os?|y)?|usd|dollars|dolar\w+|pounds|liber|k?m|ml|m?g|kg|kcal"
    r"|met(?:ers|res|ru|ry)|miles|steps|krok[uy]|calories|kalorii|words|slov)\b))"
)
_DAY = timedelta(1)
_AHEAD = {"ahead": "yes"}


def named(text: str, today: date, *, ahead: bool) -> Span | None:
    """Find the span that folded text names."""
    text, way = _AMOUNT.sub("|", text), _AHEAD if ahead else {}
    one = longest(text, today, way | ({"alone": "yes"} if text.strip("?") in WEEKDAYS else {}))
    ranged = _from_to(text, today, way) or _bare_range(text, today, way) or _open_ended(text, today, way)
    if one and not ranged and (joined := _listed(text, today, way) or _within_a_year(text, today)):
        # "Between 3 and 5 May" is one time already.
        return one if joined.phrase in one.phrase and joined.phrase != one.phrase else joined
    # "The week before last" and "v neděli před týdnem" only look open-ended.
    return one if one and (not ranged or ranged.phrase in one.phrase) else ranged


def _leading(text: str, today: date, way: Parts) -> Span | None:
    """Read the time that the text starts with. After a word such as "since", a bare month, year or weekday is one."""
    if text.startswith("the ") and (span := longest(f"in {text[:80]}", today, way, at_start=True)):
        return replace(span, phrase=span.phrase.removeprefix("in "))
    span = longest(text[:80], today, way | {"alone": "yes"}, at_start=True)
    # These are words of their own too often: "before we sat", "after the 3rd try", "from 1.5 to 2".
    other_words = r"(?:[a-z]+ )?[a-z]{2}\.?|sat|sun|fall|[0-9]+(?:[a-z]+|\. ?[0-9]*)"
    return None if span and re.fullmatch(other_words, span.phrase) else span


def _from_to(text: str, today: date, way: Parts) -> Span | None:
    for match in _FROM_TO.finditer(text):
        end = _leading(text[match.end() :], today, way)
        start = end and _leading(match["start"], today, way)
        if end and start and start.first > end.last:  # "from Monday to Friday"
            if way:
                start = _leading(match["start"], today, {})
            elif end.phrase in WEEKDAYS:
                end = _leading(end.phrase, today, _AHEAD)
        if end and start and start.yearly:  # "from March to May 2023" starts in that year
            start = _leading(match["start"], end.last, {})
        if end and start and start.phrase == match["start"] and start.first <= end.last:
            return Span(start.first, end.last, match[0] + end.phrase)
    return None


def _bare_range(text: str, today: date, way: Parts) -> Span | None:
    """Read two times with only "to" or a dash between them."""
    for match in _TO.finditer(text):
        before = text[max(match.start() - 40, 0) : match.start()]
        end = longest(text[match.end() : match.end() + 40], today, way, at_start=True)
        start = end and longest(before, today, way)
        if end and start and before.endswith(start.phrase) and start.first <= end.last:
            return Span(start.first, end.last, start.phrase + match[0] + end.phrase)
    return None


def _open_ended(text: str, today: date, way: Parts) -> Span | None:
    for match in _OPEN_ENDED.finditer(text):
        edge = _leading(text[match.end() :], today, {} if match["side"] == "since" else way)
        if match["near"] == "day" and edge and edge.phrase in ("yesterday", "tomorrow"):
            continue
        if edge and date.min.year < edge.first.year < date.max.year - 1:
            # "The Friday before" and "the week after" stay close to the date; a bare "before" has no end.
            near = timedelta(31 if match["near"] == "month" else 7) if match["near"] else None
            day_before, day_after = edge.first - timedelta(1), edge.last + timedelta(1)
            if match["side"] in ("before", "pred"):
                # What is to be done before a deadline is done from today on.
                start = today if way and edge.last >= today else date.min
                first, last = (edge.first - near, day_before) if near else (start, max(start, day_before))
                last = edge.last if _THE_END.match(edge.phrase) else last
            elif match["side"] == "do":
                first, last = today if way and edge.last >= today else date.min, edge.last
            elif match["side"] in ("after", "po"):
                first, last = day_after, edge.last + near if near else max(today, day_after)
            else:
                first, last = edge.first, max(today, edge.last)
            return Span(first, last, match[0] + edge.phrase)
    return None


def _listed(text: str, today: date, way: Parts) -> Span | None:
    """Read "in September and November" as one span, from the earliest of the times to the latest."""
    for match in reversed([*_AND.finditer(text)]):
        if not (end := _leading(text[match.end() :], today, way)):
            continue
        span, before, joint = end, text[: match.start()], match[0]
        while (start := _trailing(before, today, way)) and _belong_together(start, end, today):
            span = replace(_hull(start, span, today), phrase=start.phrase + joint + span.phrase)
            before = before.removesuffix(start.phrase)
            if not (further := _LISTED.search(before)):
                break
            before, joint = before[: further.start()], further[0]
        if span is not end:
            # "April and May came" are people.
            return span if longest(span.phrase, today, way) else None
    return None


def _trailing(text: str, today: date, way: Parts) -> Span | None:
    """Read the time that the text ends with."""
    words = ADVERB.split(text)[-1].split(" ")[-6:]
    endings = (" ".join(words[at:]) for at in range(len(words)))
    return next((span for each in endings if (span := _leading(each, today, way)) and span.phrase == each), None)


def _belong_together(start: Span, end: Span, today: date) -> bool:
    """Whether both are times. A bare word is one only beside its like: not in "on Monday and Jan said so"."""
    shorter, longer = sorted((span.last - span.first).days for span in (start, end))
    return longer <= 2 * shorter or all(longest(span.phrase, today, {}) for span in (start, end))


def _hull(start: Span, end: Span, today: date) -> Span:
    """Join two times. One that recurs is taken next to the other, as September in "September and November 2024"."""
    pairs = [(start, end)]
    if _recurs(start, today) and (earlier := _leading(start.phrase, end.last, {})):
        pairs.append((earlier, end))
    if _recurs(end, today) and (later := _leading(end.phrase, start.first, _AHEAD)):
        pairs.append((start, later))
    one, other = min(pairs, key=lambda pair: max(each.last for each in pair) - min(each.first for each in pair))
    ended, begun = min(one.last, other.last), max(one.first, other.first)
    gaps = [Span(ended + _DAY, begun - _DAY)] if begun - ended > _DAY else []
    # The time that joins the others may lie in a gap of theirs.
    for gap in other.gaps:
        if gap.first < one.first:
            gaps.append(Span(gap.first, min(gap.last, one.first - _DAY)))
        if gap.last > one.last:
            gaps.append(Span(max(gap.first, one.last + _DAY), gap.last))
    first, last = min(one.first, other.first), max(one.last, other.last)
    return Span(first, last, yearly=start.yearly and end.yearly, gaps=tuple(gaps))


def _recurs(span: Span, today: date) -> bool:
    """Whether its words could as well mean the next such time."""
    if _AND.search(span.phrase):
        return False
    back = _leading(span.phrase, today, {})
    return bool(back and back.yearly) or re.sub("^(?:on|v|ve|na) ", "", span.phrase) in WEEKDAYS


def _within_a_year(text: str, today: date) -> Span | None:
    """Read a year and a time in it that stand apart: "v roce 2019 v létě", "loni jsem koncem května"."""
    if not (match := _YEAR.search(text)) or not (year := longest(match[0], today, {})):
        return None
    given = {"year": str(year.first.year)}
    for side in (text[match.end() :], text[: match.start()]):
        if (within := longest(side, today, {})) and within.yearly and (span := longest(side, today, given)):
            both = [re.escape(match[0]), re.escape(span.phrase)]
            if found := re.search(_FEW_WORDS.join(both), text) or re.search(_FEW_WORDS.join(both[::-1]), text):
                return replace(span, phrase=span.phrase if found["between"] else found[0])
    return None
