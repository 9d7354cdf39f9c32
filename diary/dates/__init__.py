"""Reads dates and times in English and Czech: from an argument, which is one, and from a question, which may name one.

A diary looks back, so a weekday or a date without a year means the latest, unless it is read `ahead`, as for a plan.
"""

from diary.dates.arguments import (
    is_last_night,
    parse_day,
    parse_moment,
    parse_range,
    parse_span,
    parse_until,
    parse_window,
    parse_written,
)
from diary.dates.questions import Question, read_question, spellings
from diary.dates.rules import Span

__all__ = [
    "Question",
    "Span",
    "is_last_night",
    "parse_day",
    "parse_moment",
    "parse_range",
    "parse_span",
    "parse_until",
    "parse_window",
    "parse_written",
    "read_question",
    "spellings",
]
