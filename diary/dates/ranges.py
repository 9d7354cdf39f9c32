"""Finds the time that a sentence names, which may take several: "from March to May", "since Monday"."""

import re
from dataclasses import replace
from datetime import date, timedelta

from diary.dates.rules import Parts, Span, longest
from diary.dates.vocabulary import WEEKDAYS

_TO = re.compile(r" (?:to|until|through|az) |(?<=[0-9]) ?(?:\.\.|[-/–]) ?(?=[0-9]{4}-[0-9]{2}-)")
_FROM_TO = re.compile(r"\b(?:between|from|od|mezi) (?P<start>.{1,40}?) (?:and|to|until|till|through|do|a) ")
_OPEN_ENDED = re.compile(r"\b(?:(?P<near>[a-z]*day|week|weekend|night|month) )?(?P<side>before|after|since|od|pred) ")
_AHEAD = {"ahead": "yes"}


def named(text: str, today: date, *, ahead: bool) -> Span | None:
    """Find the span that folded text names."""
    way = _AHEAD if ahead else {}
    one = longest(text, today, way | ({"alone": "yes"} if text.strip("?") in WEEKDAYS else {}))
    ranged = _from_to(text, today, way) or _bare_range(text, today, way) or _open_ended(text, today, way)
    # "The week before last" and "v neděli před týdnem" only look open-ended.
    return one if one and (not ranged or ranged.phrase in one.phrase) else ranged


def _leading(text: str, today: date, way: Parts) -> Span | None:
    """Read the time that the text starts with. After a word such as "since", a bare month, year or weekday is one."""
    if text.startswith("the ") and (span := longest(f"in {text[:80]}", today, way, at_start=True)):
        return replace(span, phrase=span.phrase.removeprefix("in "))
    span = longest(text[:80], today, way | {"alone": "yes"}, at_start=True)
    # These are words of their own too often: "before we sat", "after the 3rd try", "from 1.5 to 2".
    return None if span and re.fullmatch(r"[a-z]{2}\.?|sat|sun|fall|[0-9]+(?:[a-z]+|\. ?[0-9]*)", span.phrase) else span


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
            elif match["side"] == "after":
                first, last = day_after, edge.last + near if near else max(today, day_after)
            else:
                first, last = edge.first, max(today, edge.last)
            return Span(first, last, match[0] + edge.phrase, sweeping=not near)
    return None
