"""Each way of naming one time, such as "last March" or "3 weeks ago", and the span that it means."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from functools import cache

from diary.spans.periods import Span, months, period
from diary.spans.vocabulary import COUNTS, DAYS_FROM_TODAY, MONTHS, SEASONS, UNITS, WEEKDAYS, YEARS_BACK

# Alone, these are as often a verb or a name, so they need a word beside them.
_NOT_ONLY_MONTHS = "march|april|may|june|august|zari|[a-z]{{3}}|sept"

Parts = dict[str, str]
_Rule = Callable[[Parts, date], Span]
_RULES: list[tuple[str, _Rule]] = []


def longest(text: str, today: date, context: Parts, *, at_start: bool = False) -> Span | None:
    best = None
    for pattern, rule in _compiled():
        for match in filter(None, [pattern.match(text)]) if at_start else pattern.finditer(text):
            if best is None or len(match[0]) > len(best.phrase):
                # 30 February, or 9999 years ago: not a time, so only words.
                with suppress(ValueError, OverflowError, IndexError):
                    parts = {name: part for name, part in match.groupdict().items() if part}
                    best = replace(rule(parts | context, today), phrase=match[0])
    return best


@cache
def _compiled() -> list[tuple[re.Pattern[str], _Rule]]:
    return [(re.compile(pattern), rule) for pattern, rule in _RULES]


@cache
def hints() -> re.Pattern[str]:
    """Every rule needs a digit or one of these words. Most questions have none, and skip the rules."""
    names = [*MONTHS, *WEEKDAYS, *SEASONS, *UNITS, *DAYS_FROM_TODAY, *YEARS_BACK]
    return re.compile(rf"[0-9]|\b(?:{'|'.join(names)})s?\b")


def _rule(*patterns: str) -> Callable[[_Rule], _Rule]:
    def one_of(name: str, words: Iterable[str]) -> str:
        return f"(?P<{name}>{'|'.join(sorted(words, key=len, reverse=True))})"

    parts = {
        "month": one_of("month", MONTHS),
        "weekday": one_of("weekday", WEEKDAYS),
        "season": one_of("season", SEASONS),
        "unit": one_of("unit", UNITS),
        "near": one_of("near", DAYS_FROM_TODAY),
        "back": one_of("back", YEARS_BACK),
        "count": rf"(?P<count>[0-9]{{1,4}}|{'|'.join(COUNTS)})(?: of)?",
        "year": "(?P<year>(?:19|20)[0-9][0-9])",
        "day": "(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?",
        "which": "(?P<which>last|previous|this|next|minul[a-z]+|lonsk[a-z]+|tento|tenhle|tuto|tomto|pristi)",
        "in": "(?:in|during|over|of|from|early|late|mid|v|ve|na|behem|koncem|zacatkem)[ -](?:the )?",
    }

    def register(rule: _Rule) -> _Rule:
        _RULES.extend((rf"(?<!\w){pattern.format_map(parts)}(?!\w)", rule) for pattern in patterns)
        return rule

    return register


@_rule("{near}")
def _near_day(parts: Parts, today: date) -> Span:
    return period("day", DAYS_FROM_TODAY[parts["near"]], today)


@_rule(
    "{year}-(?P<month>[0-9][0-9])-(?P<day>[0-9][0-9])",
    r"{day}\. ?(?P<month>[01]?[0-9])\. ?{year}",
    r"(?<!\.){day}\. ?(?P<month>[01]?[0-9])\.(?! ?[0-9])",
    r"{month}\.? (?:the )?{day}(?:,? {year})?",
    r"{day}\.? (?:of )?{month}(?:,? {year})?",
)
def _one_date(parts: Parts, today: date) -> Span:
    def in_year(year: int) -> Span:
        day = date(year, _month_number(parts), int(parts["day"]))
        return Span(day, day)

    return _in_some_year(in_year, parts, today)


@_rule(
    f"(?!(?:{_NOT_ONLY_MONTHS})(?![a-z])){{month}}",
    "(?:{in})?{month},? (?:of |roku )?{year}",
    "{year}-(?P<month>[01][0-9])(?!-)",
    "{back},? (?:{in})?{month}",
    "(?:{in})?{month} (?:of )?{back}",
    "{which} {month}",
    "(?!(?:from|of|over) (?:april|may|june|august|jan)(?![a-z])){in}{month}(?!'s)(?! [0-3]?[0-9](?![0-9]))",
)
def _one_month(parts: Parts, today: date) -> Span:
    return _in_some_year(lambda year: months(year, _month_number(parts), 1), parts, today)


@_rule(
    "(?:{in})?{season},? (?:of |roku )?{year}",
    "{back},? (?:{in})?{season}",
    "(?:{in})?{season} (?:of )?{back}",
    "{which} {season}",
    "{count} {season}s? ago",
    "{in}{season}",
)
def _one_season(parts: Parts, today: date) -> Span:
    return _in_some_year(lambda year: months(year, SEASONS[parts["season"]], 3), parts, today)


@_rule("(?:in|during|of|from|year|v roce|roku|rok) {year}(?![-.][0-9])", "{back}")
def _one_year(parts: Parts, today: date) -> Span:
    return _in_some_year(lambda year: months(year, 1, 12), parts, today)


@_rule("{which} {weekday}", "(?:on|v|ve) {weekday}")
def _one_weekday(parts: Parts, today: date) -> Span:
    ahead = WEEKDAYS[parts["weekday"]] - today.weekday()
    if "which" not in parts:
        ahead = ahead % 7 if "ahead" in parts else -(-ahead % 7)
    elif step := _step(parts):
        ahead = step * (step * ahead % 7 or 7)
    return period("day", ahead, today)


@_rule("{which} {unit}(?! of)")
def _one_period(parts: Parts, today: date) -> Span:
    if UNITS[parts["unit"]] == "day":
        raise ValueError("'the next day' and 'my last day' are not counted from today")
    return period(UNITS[parts["unit"]], _step(parts), today)


@_rule("(?:over|at|on|during) the weekend", "o vikendu")
def _the_weekend(parts: Parts, today: date) -> Span:
    return period("weekend", 0 if today.weekday() >= 5 else -1, today)


@_rule("{count} {unit} ago", "pred (?:{count} )?{unit}")
def _periods_ago(parts: Parts, today: date) -> Span:
    span = period(UNITS[parts["unit"]], -_count(parts), today)
    if parts.get("count") in ("few", "couple", "par"):
        unit = UNITS[parts["unit"]]
        return Span(period(unit, -_count(parts) - 2, today).first, period(unit, -2, today).last)
    return span


@_rule("(?:last|past|posledni(?:ch)?) {count} {unit}", "(?:past|in the last|posledni) {unit}(?! of)")
def _until_today(parts: Parts, today: date) -> Span:
    days = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}[UNITS[parts["unit"]]]
    return Span(today - timedelta(days * _count(parts)), today)


def _in_some_year(in_year: Callable[[int], Span], parts: Parts, today: date) -> Span:
    if "year" in parts:
        return in_year(int(parts["year"]))
    if "back" in parts:
        return in_year(today.year - YEARS_BACK[parts["back"]])
    if parts.get("which", "").startswith("lonsk"):
        return in_year(today.year - 1)
    # From far enough back for a winter that began last year, and for 29 February.
    spans = []
    for year in range(today.year - 8, today.year + 2):
        with suppress(ValueError):
            spans.append(in_year(year))
    if "count" in parts or ("which" in parts and _step(parts) < 0):
        ended = [span for span in spans if span.last < today][-1]
        return in_year(ended.first.year - _count(parts) + 1)
    if "which" in parts and _step(parts) > 0:
        return min((span for span in spans if span.first > today), key=lambda span: span.first)
    if "ahead" in parts:
        return min((span for span in spans if span.last >= today), key=lambda span: span.first)
    begun = [span for span in spans if span.first <= today][-1]
    if "which" in parts:
        return begun if begun.last >= today else in_year(today.year)
    return Span(begun.first, begun.last, yearly=True)


def _month_number(parts: Parts) -> int:
    return MONTHS.get(parts["month"]) or int(parts["month"])


def _count(parts: Parts) -> int:
    count = parts.get("count", "one")
    return COUNTS.get(count) or int(count)


def _step(parts: Parts) -> int:
    if parts["which"] in ("next", "pristi"):
        return 1
    return 0 if parts["which"].startswith("t") else -1
