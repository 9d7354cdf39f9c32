"""Finds the span of time that a question names, in English or Czech. A diary looks back, so doubt means the past."""

import re
from dataclasses import replace
from datetime import date, timedelta

from diary.spans.periods import Span
from diary.spans.rules import hints, longest
from diary.words import fold

__all__ = ["Span", "find_span"]

_TO = re.compile(r" (?:to|until|through|az) |(?<=[0-9]) ?(?:\.\.|[-/–]) ?(?=[0-9]{4}-[0-9]{2}-)")
_FROM_TO = re.compile(r"\b(?:between|from|od|mezi) (?P<start>.{1,40}?) (?:and|to|until|till|through|do|a) ")
_OPEN_ENDED = re.compile(r"\b(?:(?P<near>[a-z]*day|week|weekend|night|month) )?(?P<side>before|after|since|od|pred) ")
_AHEAD = re.compile(r"\b(?:planned|plans|scheduled|upcoming|will|plany|planu|budu|budeme|ceka)\b")
_BEHIND = re.compile(r"\b(?:did|was|were|had|byl[aoy]?)\b")


def find_span(question: str, today: date) -> Span | None:
    """Words in quotation marks are text to find, not times."""
    text = " ".join(re.sub(r'"[^"]*"', " | ", fold(question)).split())
    if not hints().search(text):
        return None
    ahead = {"ahead": "yes"} if _AHEAD.search(text) and not _BEHIND.search(text) else {}
    return _from_to(text, today) or _bare_range(text, today) or _open_ended(text, today) or longest(text, today, ahead)


def _leading(text: str, today: date) -> Span | None:
    """The time that the text starts with. After a word such as "since", a bare month or year is one."""
    if span := longest(text[:80], today, {}, at_start=True):
        return span
    span = longest(f"in {text[:80]}", today, {}, at_start=True)
    return span and replace(span, phrase=span.phrase.removeprefix("in "))


def _from_to(text: str, today: date) -> Span | None:
    for match in _FROM_TO.finditer(text):
        end = _leading(text[match.end() :], today)
        start = end and _leading(match["start"], today)
        if end and start and start.yearly:  # "from March to May 2023" starts in that year
            start = _leading(match["start"], end.last)
        if end and start and start.phrase == match["start"] and start.first <= end.last:
            return Span(start.first, end.last, match[0] + end.phrase)
    return None


def _bare_range(text: str, today: date) -> Span | None:
    """Two times with only "to" or a dash between them."""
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
