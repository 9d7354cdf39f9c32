"""Finds the span of time that a question names, in English or Czech. A diary looks back, so doubt means the past."""

import calendar
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache

from diary.words import fold
from integrations.formats.date_forms import MONTH_NUMBERS, WEEKDAYS


@dataclass(frozen=True)
class Span:
    first: date
    last: date
    phrase: str = ""
    """The words that named it, folded."""
    yearly: bool = False
    """No year was named: this is the latest such span, and earlier years may be meant too."""

    def __str__(self) -> str:
        if self.first == date.min:
            return f"up to {self.last}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def _numbered(names: str, start: int) -> dict[str, int]:
    return {form: n for n, forms in enumerate(names.split(), start) for form in forms.split("/")}


_MONTHS = MONTH_NUMBERS | _numbered(
    "leden/ledna/lednu unor/unora/unoru brezen/brezna/breznu duben/dubna/dubnu kveten/kvetna/kvetnu "
    "cerven/cervna/cervnu cervenec/cervence/cervenci srpen/srpna/srpnu zari rijen/rijna/rijnu "
    "listopad/listopadu prosinec/prosince/prosinci",
    1,
)
_WEEKDAYS = _numbered(" ".join(WEEKDAYS), 0) | _numbered(
    "pondeli utery streda/stredu ctvrtek patek sobota/sobotu nedele/nedeli", 0
)
# Seasons are the northern meteorological ones, by first month.
_SEASONS = {
    form: 3 * n
    for form, n in _numbered("spring/jaro/jare summer/leto/lete autumn/fall/podzim winter/zima/zime/zimu", 1).items()
}
_COUNTS = _numbered(
    "a/an/one/jednim two/couple/dvema/dva/dve three/few/tremi/tri/par four/ctyrmi/ctyri five/peti/pet six/sesti "
    "seven/sedmi eight/osmi nine/deviti ten/deseti eleven twelve",
    1,
)
_UNITS = {
    form: forms.split("/")[0]
    for forms in (
        "day/days/dnem/dny/dni/dnu",
        "week/weeks/tyden/tydnem/tydny/tydnu/tydne",
        "weekend/weekends/vikend/vikendu",
        "month/months/mesic/mesicem/mesici/mesice/mesicu",
        "year/years/rok/rokem/roky/lety/roku/roce",
    )
    for form in forms.split("/")
}
_DAYS_FROM_TODAY = {
    "day before yesterday": -2,
    "predevcirem": -2,
    "yesterday": -1,
    "last night": -1,
    "vcera": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "dnes": 0,
    "dneska": 0,
    "tomorrow": 1,
    "zitra": 1,
    "day after tomorrow": 2,
    "pozitri": 2,
}
_YEARS_BACK = {"this year": 0, "letos": 0, "last year": 1, "loni": 1, "vloni": 1, "predloni": 2}

_TO = re.compile(r" (?:to|until|through|az) |(?<=[0-9]) ?(?:\.\.|[-/–]) ?(?=[0-9]{4}-[0-9]{2}-)")
_FROM_TO = re.compile(r"\b(?:between|from|od|mezi) (?P<start>.{1,40}?) (?:and|to|until|till|through|do|a) ")
_OPEN_ENDED = re.compile(r"\b(?:(?P<near>[a-z]*day|week|weekend|night|month) )?(?P<side>before|after|since|od|pred) ")
_AHEAD = re.compile(r"\b(?:planned|plans|scheduled|upcoming|will|plany|planu|budu|budeme|ceka)\b")
_BEHIND = re.compile(r"\b(?:did|was|were|had|byl[aoy]?)\b")
# Alone, these are as often a verb or a name, so they need a word beside them.
_NOT_ONLY_MONTHS = "march|april|may|june|august|zari|[a-z]{{3}}|sept"

_Parts = dict[str, str]
_Rule = Callable[[_Parts, date], Span]
_RULES: list[tuple[str, _Rule]] = []


def find_span(question: str, today: date) -> Span | None:
    """Words in quotation marks are text to find, not times."""
    text = " ".join(re.sub(r'"[^"]*"', " | ", fold(question)).split())
    if not _hints().search(text):
        return None
    ahead = {"ahead": "yes"} if _AHEAD.search(text) and not _BEHIND.search(text) else {}
    return _from_to(text, today) or _bare_range(text, today) or _open_ended(text, today) or _longest(text, today, ahead)


def _longest(text: str, today: date, context: _Parts, *, at_start: bool = False) -> Span | None:
    best = None
    for pattern, rule in _compiled():
        for match in filter(None, [pattern.match(text)]) if at_start else pattern.finditer(text):
            if best is None or len(match[0]) > len(best.phrase):
                # 30 February, or 9999 years ago: not a time, so only words.
                with suppress(ValueError, OverflowError, IndexError):
                    parts = {name: part for name, part in match.groupdict().items() if part}
                    best = replace(rule(parts | context, today), phrase=match[0])
    return best


def _leading(text: str, today: date) -> Span | None:
    """The time that the text starts with. After a word such as "since", a bare month or year is one."""
    if span := _longest(text[:80], today, {}, at_start=True):
        return span
    span = _longest(f"in {text[:80]}", today, {}, at_start=True)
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
        end = _longest(text[match.end() : match.end() + 40], today, {}, at_start=True)
        start = end and _longest(before, today, {})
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


@cache
def _compiled() -> list[tuple[re.Pattern[str], _Rule]]:
    return [(re.compile(pattern), rule) for pattern, rule in _RULES]


@cache
def _hints() -> re.Pattern[str]:
    """Every rule needs a digit or one of these words. Most questions have none, and skip the rules."""
    names = [*_MONTHS, *_WEEKDAYS, *_SEASONS, *_UNITS, *_DAYS_FROM_TODAY, *_YEARS_BACK]
    return re.compile(rf"[0-9]|\b(?:{'|'.join(names)})s?\b")


def _rule(*patterns: str) -> Callable[[_Rule], _Rule]:
    def one_of(name: str, words: Iterable[str]) -> str:
        return f"(?P<{name}>{'|'.join(sorted(words, key=len, reverse=True))})"

    parts = {
        "month": one_of("month", _MONTHS),
        "weekday": one_of("weekday", _WEEKDAYS),
        "season": one_of("season", _SEASONS),
        "unit": one_of("unit", _UNITS),
        "near": one_of("near", _DAYS_FROM_TODAY),
        "back": one_of("back", _YEARS_BACK),
        "count": rf"(?P<count>[0-9]{{1,4}}|{'|'.join(_COUNTS)})(?: of)?",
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
def _near_day(parts: _Parts, today: date) -> Span:
    return _period("day", _DAYS_FROM_TODAY[parts["near"]], today)


@_rule(
    "{year}-(?P<month>[0-9][0-9])-(?P<day>[0-9][0-9])",
    r"{day}\. ?(?P<month>[01]?[0-9])\. ?{year}",
    r"(?<!\.){day}\. ?(?P<month>[01]?[0-9])\.(?! ?[0-9])",
    r"{month}\.? (?:the )?{day}(?:,? {year})?",
    r"{day}\.? (?:of )?{month}(?:,? {year})?",
)
def _one_date(parts: _Parts, today: date) -> Span:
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
def _one_month(parts: _Parts, today: date) -> Span:
    return _in_some_year(lambda year: _months(year, _month_number(parts), 1), parts, today)


@_rule(
    "(?:{in})?{season},? (?:of |roku )?{year}",
    "{back},? (?:{in})?{season}",
    "(?:{in})?{season} (?:of )?{back}",
    "{which} {season}",
    "{count} {season}s? ago",
    "{in}{season}",
)
def _one_season(parts: _Parts, today: date) -> Span:
    return _in_some_year(lambda year: _months(year, _SEASONS[parts["season"]], 3), parts, today)


@_rule("(?:in|during|of|from|year|v roce|roku|rok) {year}(?![-.][0-9])", "{back}")
def _one_year(parts: _Parts, today: date) -> Span:
    return _in_some_year(lambda year: _months(year, 1, 12), parts, today)


@_rule("{which} {weekday}", "(?:on|v|ve) {weekday}")
def _one_weekday(parts: _Parts, today: date) -> Span:
    ahead = _WEEKDAYS[parts["weekday"]] - today.weekday()
    if "which" not in parts:
        ahead = ahead % 7 if "ahead" in parts else -(-ahead % 7)
    elif step := _step(parts):
        ahead = step * (step * ahead % 7 or 7)
    return _period("day", ahead, today)


@_rule("{which} {unit}(?! of)")
def _one_period(parts: _Parts, today: date) -> Span:
    if _UNITS[parts["unit"]] == "day":
        raise ValueError("'the next day' and 'my last day' are not counted from today")
    return _period(_UNITS[parts["unit"]], _step(parts), today)


@_rule("(?:over|at|on|during) the weekend", "o vikendu")
def _the_weekend(parts: _Parts, today: date) -> Span:
    return _period("weekend", 0 if today.weekday() >= 5 else -1, today)


@_rule("{count} {unit} ago", "pred (?:{count} )?{unit}")
def _periods_ago(parts: _Parts, today: date) -> Span:
    span = _period(_UNITS[parts["unit"]], -_count(parts), today)
    if parts.get("count") in ("few", "couple", "par"):
        unit = _UNITS[parts["unit"]]
        return Span(_period(unit, -_count(parts) - 2, today).first, _period(unit, -2, today).last)
    return span


@_rule("(?:last|past|posledni(?:ch)?) {count} {unit}", "(?:past|in the last|posledni) {unit}(?! of)")
def _until_today(parts: _Parts, today: date) -> Span:
    days = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}[_UNITS[parts["unit"]]]
    return Span(today - timedelta(days * _count(parts)), today)


def _in_some_year(in_year: Callable[[int], Span], parts: _Parts, today: date) -> Span:
    if "year" in parts:
        return in_year(int(parts["year"]))
    if "back" in parts:
        return in_year(today.year - _YEARS_BACK[parts["back"]])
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


def _period(unit: str, step: int, today: date) -> Span:
    """The calendar day, week, weekend, month or year that is `step` of them from today's."""
    if unit == "year":
        return _months(today.year + step, 1, 12)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
        return _months(year, month + 1, 1)
    if unit == "day":
        return Span(today + timedelta(step), today + timedelta(step))
    monday = today + timedelta(7 * step - today.weekday())
    return Span(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def _months(year: int, month: int, length: int) -> Span:
    end_year, end_month = divmod(year * 12 + month + length - 2, 12)
    return Span(date(year, month, 1), date(end_year, end_month + 1, calendar.monthrange(end_year, end_month + 1)[1]))


def _month_number(parts: _Parts) -> int:
    return _MONTHS.get(parts["month"]) or int(parts["month"])


def _count(parts: _Parts) -> int:
    count = parts.get("count", "one")
    return _COUNTS.get(count) or int(count)


def _step(parts: _Parts) -> int:
    if parts["which"] in ("next", "pristi"):
        return 1
    return 0 if parts["which"].startswith("t") else -1
