"""Each way of naming one time, such as "last March" or "3 weeks ago", and the span that it means."""

import calendar
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

from diary.dates import vocabulary as words
from diary.errors import BadInput


@dataclass(frozen=True)
class Span:
    first: date
    last: date
    phrase: str = ""
    """The words that named it, folded."""
    yearly: bool = False
    """No year was named: this is the latest such span, and earlier years may be meant too."""
    vague: bool = False
    """The words were such as "recently", and the days are Recall's choice."""
    gaps: tuple["Span", ...] = ()
    """The runs of days in it that were not named: October, of "in September and November"."""

    def __str__(self) -> str:
        if self.first == date.min:
            return f"up to {self.last}"
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"

    def require_unbroken(self) -> None:
        """Refuse separate times for a count, which would take in the days between them."""
        if self.gaps:
            raise BadInput(f"The query names separate times, without {self.gaps[0]}. Ask for one at a time.")


def period(unit: str, step: int, today: date) -> Span:
    """Return the calendar day, week, weekend, month or year that is `step` of them from today's."""
    if unit == "year":
        return months(today.year + step, 1, 12)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + step, 12)
        return months(year, month + 1, 1)
    if unit == "day":
        return Span(today + timedelta(step), today + timedelta(step))
    monday = today + timedelta(7 * step - today.weekday())
    return Span(monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6))


def months(year: int, month: int, length: int) -> Span:
    end_year, end_month = divmod(year * 12 + month + length - 2, 12)
    return Span(date(year, month, 1), date(end_year, end_month + 1, calendar.monthrange(end_year, end_month + 1)[1]))


def same_day(unit: str, step: int, today: date) -> date:
    """Return the day `step` days, weeks, months or years from today. A month without today's date gives its last."""
    if unit not in ("month", "year"):
        return today + timedelta(step if unit == "day" else 7 * step)
    month = period("month", step if unit == "month" else 12 * step, today)
    return month.first.replace(day=min(today.day, month.last.day))


# Alone, these are as often a verb or a name, so they need a word beside them.
_NOT_ONLY_MONTHS = "march|april|may|june|august|zari|[a-z]{{3}}|sept"
_NAMES = {
    "month": words.MONTHS.keys(),
    "weekday": words.WEEKDAYS.keys(),
    "short": words.SHORT_WEEKDAYS.keys(),
    "season": words.SEASONS.keys(),
    "unit": words.UNITS.keys(),
    "near": words.DAYS_FROM_TODAY.keys(),
    "back": words.YEARS_BACK.keys(),
    "holiday": words.HOLIDAYS.keys(),
    "christmas": dict.fromkeys(words.CHRISTMAS).keys(),
}
_LAST_DAY = "(?P<last>[0-3]?[0-9])(?:st|nd|rd|th)?"
_PARTS = {
    **{name: f"(?P<{name}>{'|'.join(sorted(forms, key=len, reverse=True))})" for name, forms in _NAMES.items()},
    "count": rf"(?:a )?(?P<count>[0-9]{{1,4}}|{'|'.join(words.COUNTS)})(?: of)?",
    "year": "(?P<year>(?:19|20)[0-9][0-9])",
    "day": "(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?",
    "last": _LAST_DAY,
    "until": f"(?: ?[-–] ?| (?:to|until|through|do|az) ){_LAST_DAY}",
    "which": "(?P<which>last|previous|this|next|(?:this )?coming|(?:pred)?minul[a-z]+|lonsk[a-z]+|letosn[a-z]+"
    "|t(?:en|u|o|om|oho)(?:to|hle)|(?:pres)?pristi(?:m|ho)?)",
    "in": "(?:in|during|over|of|from|v|ve|na|za|behem)[ -](?:the )?",
    "on": "(?:on|v|ve) ",
    "week": "(?:weeks?|tyden|tydn[a-z]+)",
}
# What may stand before a time that is a whole argument.
_LEAD_IN = re.compile(r"^(?:(?:on|in|for|v|ve|na) )?(?:the )?")
_WEEKDAY_FIRST = re.compile(rf"^({'|'.join([*words.WEEKDAYS, *words.SHORT_WEEKDAYS])})[.,]* (?:the )?")
_SHARE = re.compile(
    r"(?<!\w)(?:(?:in|at|during|from|v|ve|na|za|ke) )?(?:the )?"
    rf"(?P<share>{'|'.join(map(re.escape, words.SHARES))})[ -](?:the )?"
)
# Inside a sentence, these say how something was done, unless they stand right before a name: "worked late in May".
ADVERB = re.compile(rf"\b(?:late|early) (?!(?:{'|'.join([*words.MONTHS, *words.SEASONS])}|[0-9]{{4}})\b)")
_ARGUMENT = {"alone": "yes", "exact": "yes"}

Parts = dict[str, str]
"""A match's groups, and flags: `ahead` if doubt means the future, `alone` if a time is due, `exact` in an argument."""
_Meaning = Callable[[Parts, date], Span | None]


@dataclass(frozen=True)
class _Rule:
    form: str
    meaning: _Meaning
    only_alone: bool

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\w){self.form.format_map(_PARTS)}(?!\w)")

    @cached_property
    def needs(self) -> set[str]:
        return set(re.findall(rf"\{{({'|'.join([*_NAMES, 'day'])})\}}", self.form)) or {"day"}


_RULES: list[_Rule] = []


def longest(text: str, today: date, context: Parts, *, at_start: bool = False) -> Span | None:
    """Find the longest phrase in folded text that names a time."""
    best = None
    for rule in _possible(text, context):
        for match in filter(None, [rule.pattern.match(text)]) if at_start else rule.pattern.finditer(text):
            if best is None or len(match[0]) > len(best.phrase):
                # 30 February, or 9999 years ago: not a time, so only words.
                with suppress(ValueError, OverflowError):
                    best = _span(rule, match, today, context) or best
    for match in filter(None, [_SHARE.match(text)]) if at_start else _SHARE.finditer(text):
        if match.start() and ADVERB.match(text, match.start("share")):
            continue
        with suppress(ValueError, OverflowError):
            if (share := _share(match, today, context)) and (best is None or len(share.phrase) > len(best.phrase)):
                best = share
    return best


def whole(text: str, today: date, *, ahead: bool) -> Span | None:
    """Read all of the folded text as a time. Raises `ValueError` or `OverflowError` for one that does not exist."""
    context = _ARGUMENT | ({"ahead": "yes"} if ahead else {})
    bare = _LEAD_IN.sub("", text)
    if span := _all_of(text, today, context) or _all_of(bare, today, context):
        return span
    if not (first := _WEEKDAY_FIRST.match(bare)) or not re.search("[0-9]", rest := bare[first.end() :]):
        return None
    # In "Friday 6 March", the weekday tells whether the last or the next one is meant.
    either = [_all_of(rest, today, way) for way in (context, _ARGUMENT, _ARGUMENT | {"ahead": "yes"})]
    days = [span for span in either if span and span.first == span.last]
    fitting = [span for span in days if span.first.weekday() == (words.WEEKDAYS | words.SHORT_WEEKDAYS)[first[1]]]
    if days and not fitting:
        raise ValueError(f"{days[0]} is a {days[0].first:%A}")
    return fitting[0] if fitting else None


def with_this(text: str) -> str:
    """Word the bare unit in "end of the month" or "konec měsíce" as "this month". Other text stays as it is."""
    unit = text.removeprefix("the ")
    return f"this {unit}" if unit in words.UNITS else text


def _all_of(text: str, today: date, context: Parts) -> Span | None:
    for rule in _possible(text, context):
        if (match := rule.pattern.fullmatch(text)) and (span := _span(rule, match, today, context)):
            return span
    share = _share(match, today, context) if (match := _SHARE.match(text)) else None
    return share if share and share.phrase == text else None


def _share(match: re.Match[str], today: date, context: Parts) -> Span | None:
    """Read a share of the time that follows the match: "early December", "v prvním pololetí 2025"."""
    rest = match.string[match.end() : match.end() + 40]
    # In a question, "the end of the year" is of whichever year is spoken of.
    time = with_this(rest) if "exact" in context else rest
    of = longest(time, today, context | {"alone": "yes"}, at_start=True)
    if not of or (of.last - of.first).days < 6 or rest.startswith(f"{of.phrase}'s"):
        return None
    span = _cut(of, *words.SHARES[match["share"]])
    if of.yearly and span.first > today:  # "late December", asked early in one
        return _share(match, of.first - timedelta(1), context)
    return replace(span, phrase=match[0] + (of.phrase if time == rest else rest), yearly=of.yearly)


def _cut(span: Span, nth: int, shares: int) -> Span:
    """Return one of a span's equal shares, in whole months if they divide so."""
    year, month, days = span.first.year, span.first.month, (span.last - span.first).days + 1
    length = round(days / 30.4)
    if length and not length % shares and span.first.day == 1:
        start = period("month", (nth - 1) * length // shares, date(year, month, 1)).first
        return months(start.year, start.month, length // shares)
    return Span(span.first + timedelta(days * (nth - 1) // shares), span.first + timedelta(days * nth // shares - 1))


def _span(rule: _Rule, match: re.Match[str], today: date, context: Parts) -> Span | None:
    span = rule.meaning({name: part for name, part in match.groupdict().items() if part} | context, today)
    return span and replace(span, phrase=match[0])


def _possible(text: str, context: Parts) -> Iterator[_Rule]:
    """Yield the rules whose words the text has. Most questions have none, and compiling all would slow a command."""
    found = re.findall("[a-z]+", text)
    phrases = {" ".join(found[at : at + length]) for at in range(len(found)) for length in (1, 2, 3)}
    phrases |= {word.removesuffix("s") for word in found} | {name for name in words.HOLIDAYS if name in text}
    has = {name for name, forms in _NAMES.items() if not phrases.isdisjoint(forms)}
    has |= {"day"} if re.search("[0-9]", text) else set()
    return (rule for rule in _RULES if rule.needs <= has and ("alone" in context or not rule.only_alone))


def _rule(*forms: str, alone: tuple[str, ...] = ()) -> Callable[[_Meaning], _Meaning]:
    """Register the forms of one kind of time. Those in `alone` would be other words in the middle of a question."""

    def register(meaning: _Meaning) -> _Meaning:
        _RULES.extend(_Rule(form, meaning, form in alone) for form in (*forms, *alone))
        return meaning

    return register


@_rule("{near}")
def _near_day(parts: Parts, today: date) -> Span:
    return period("day", words.DAYS_FROM_TODAY[parts["near"]], today)


@_rule(
    "{year}[-/](?P<month>[0-9][0-9])[-/](?P<day>[0-9][0-9])",
    r"{day}\. ?(?P<month>[01]?[0-9])\. ?{year}",
    r"(?<!\.){day}\. ?(?P<month>[01]?[0-9])\.(?! ?[0-9])",
    r"{month}\.? (?:the )?{day}(?:,? {year})?",
    r"{day}\.? (?:of )?{month}(?:,? {year})?",
    r"{day}\.? (?:of )?{month} {back}",
    r"{month} {day} {back}",
    r"{back} {day}\. {month}",
    alone=(r"{day}\. ?(?P<month>[01]?[0-9])",),
)
def _one_date(parts: Parts, today: date) -> Span:
    def in_year(year: int) -> Span:
        day = date(year, _month_number(parts), int(parts["day"]))
        return Span(day, day)

    return _in_some_year(in_year, parts, today)


@_rule(
    "(?:on|na|o) {holiday}",
    "(?:(?:on|na|o) )?{holiday},? (?:of |roku )?{year}",
    "(?:(?:on|na|o) )?{holiday} {back}",
    "{which} {holiday}",
    alone=("{holiday}",),
)
def _holiday(parts: Parts, today: date) -> Span | None:
    month, day = words.HOLIDAYS[parts["holiday"]]
    return _one_date(parts | {"month": str(month), "day": str(day)}, today)


@_rule(
    "(?:(?:at|on|over|during|o|na) )?{christmas},? (?:of |roku )?{year}",
    "(?:(?:at|on|over|during|o|na) )?{christmas} {back}",
    "{back} (?:at|o|na) {christmas}",
    "{which} {christmas}",
)
def _christmas(parts: Parts, today: date) -> Span:
    return _in_some_year(lambda year: Span(date(year, 12, 24), date(year, 12, 26)), parts, today)


@_rule(
    r"{month}\.? {day}{until}(?:,? {year})?",
    r"(?:od )?{day}\.?{until}\.? (?:of )?{month}(?:,? {year})?",
    r"(?:between|mezi|on) {day}\.? (?:and|a) {last}\.? (?:of )?{month}(?:,? {year})?",
    r"{day}\. a {last}\. {month}(?: {year})?",
)
def _days_of_a_month(parts: Parts, today: date) -> Span | None:
    start = _one_date(parts, today)
    if not start or int(parts["last"]) <= start.first.day:
        return None
    return replace(start, last=start.first.replace(day=int(parts["last"])))


@_rule(alone=(r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th|\.)",))
def _day_of_month(parts: Parts, today: date) -> Span | None:
    step = 1 if "ahead" in parts else -1
    for month in (period("month", step * away, today) for away in range(3)):
        day = month.first + timedelta(int(parts["day"]) - 1)
        if month.first <= day <= month.last and step * (day - today).days >= 0:
            return Span(day, day)
    return None


@_rule(
    f"(?!(?:{_NOT_ONLY_MONTHS})(?![a-z])){{month}}",
    "(?:{in})?{month},? (?:of |roku )?{year}",
    "{year}-(?P<month>[01][0-9])(?!-)",
    "{back},? (?:{in})?{month}",
    "(?:{in})?{month} (?:of )?{back}",
    "{which} {month}",
    "(?<=back (?:at|on) ){month}",
    "month of {month}(?!'s)(?!,? (?:of )?(?:[0-9]|last|this))",
    "(?!(?:from|of|over) (?:april|may|june|august|jan)(?![a-z])){in}{month}(?!'s)(?! [0-3]?[0-9](?![0-9]))",
    alone=("{month}",),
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
    alone=("{season}",),
)
def _one_season(parts: Parts, today: date) -> Span:
    return _in_some_year(lambda year: months(year, words.SEASONS[parts["season"]], 3), parts, today)


@_rule(
    "(?:in|during|of|from|year|(?:v )?roce|v letech|rok|roku|rokem|roky|lety) {year}(?![-.][0-9])",
    f"(?:{'|'.join(f'(?<={name} )' for name in words.OCCASIONS)}){{year}}(?![-.][0-9])",
    "{back}",
    alone=("{year}(?![-./][0-9])",),
)
def _one_year(parts: Parts, today: date) -> Span:
    return _in_some_year(lambda year: months(year, 1, 12), parts, today)


@_rule(
    "(?:in|during|from|years|v letech|v roce|z let) {year}(?: ?[-–] ?| (?:to|az) )(?P<end>(?:19|20)[0-9][0-9])(?!-)",
    alone=("{year} ?[-–] ?(?P<end>(?:19|20)[0-9][0-9])(?!-)",),
)
def _years(parts: Parts, today: date) -> Span | None:
    first, last = int(parts["year"]), int(parts["end"])
    return months(first, 1, 12 * (last - first + 1)) if first < last else None


@_rule(
    "{which} {weekday}",
    "(?:on|for|v|ve|na) {weekday}(?! (?:morning|afternoon|evening|night)s)",
    "(?P<which>posledni) {weekday}(?! v)",
    "{count} {weekday}s ago",
    alone=("{weekday}", r"{short}\.?", "{which} {short}"),
)
def _one_weekday(parts: Parts, today: date) -> Span:
    away, which = _weekday(parts) - today.weekday(), parts.get("which", "")
    step = -_count(parts) if "count" in parts else _step(parts)
    if "pristi" in which:
        # In Czech it is next week's, also when this week's is still to come.
        away += 7 * step
    elif step:
        side = 1 if step > 0 else -1
        away = side * (side * away % 7 or 7) + 7 * (step - side)
    elif "ahead" in parts:
        away %= 7
    elif not which:
        away = -(-away % 7)
    return period("day", away, today)


@_rule(
    "(?:{on})?{weekday},? (?:of |v )?{which} {week}",
    "{which} {week},? (?:{on})?{weekday}",
    "(?:{on})?{weekday},? {count} {week} ago",
    "{count} {week} ago,? (?:{on})?{weekday}",
    "(?:{on})?{weekday} pred (?:{count} )?{week}",
    "pred (?:{count} )?{week} (?:{on})?{weekday}",
    "(?:{on})?{weekday} (?P<hence>in|za) (?:{count} )?{week}",
    "(?P<hence>in|za) (?:{count} )?{week} (?:{on})?{weekday}",
)
def _weekday_of_a_week(parts: Parts, today: date) -> Span:
    if "hence" in parts:
        return period("day", (_weekday(parts) - today.weekday()) % 7 + 7 * _count(parts), today)
    step = _step(parts) if "which" in parts else -_count(parts)
    return period("day", _weekday(parts), period("week", step, today).first)


@_rule("{which} {unit}(?! of)", "{unit} (?P<which>before last|after next)(?! [a-z]+day)")
def _one_period(parts: Parts, today: date) -> Span | None:
    # "The next day" and "my last day" are not counted from today.
    unit = words.UNITS[parts["unit"]]
    return None if unit == "day" else period(unit, _step(parts), today)


@_rule("(?:over|at|on|during|for) the {unit}", "(?:o|na|pres) {unit}", alone=("{unit}",))
def _the_weekend(parts: Parts, today: date) -> Span | None:
    if words.UNITS[parts["unit"]] != "weekend":
        return None
    return period("weekend", 0 if today.weekday() >= 5 or "ahead" in parts else -1, today)


@_rule("{count} {unit} ago", "pred (?:{count} )?{unit}")
def _periods_ago(parts: Parts, today: date) -> Span:
    if parts.get("count") in words.A_FEW:
        unit = words.UNITS[parts["unit"]]
        return Span(period(unit, -_count(parts) - 2, today).first, period(unit, -2, today).last)
    return _periods_away(parts, -_count(parts), today)


@_rule("in {count} {unit}", "za (?:{count} )?{unit}", "{count} {unit} from (?:now|today)")
def _periods_hence(parts: Parts, today: date) -> Span | None:
    # In a question about the past, "in 3 days" is how long something took.
    return _periods_away(parts, _count(parts), today) if "ahead" in parts or "exact" in parts else None


@_rule(
    "{count} {week} from {weekday}",
    "{count} {week} from {near}",
    "od {weekday} za (?:{count} )?{week}",
    "ode? {near} za (?:{count} )?{week}",
)
def _weeks_from_a_day(parts: Parts, today: date) -> Span | None:
    if "ahead" not in parts and "exact" not in parts:
        return None
    away = words.DAYS_FROM_TODAY[parts["near"]] if "near" in parts else (_weekday(parts) - today.weekday()) % 7
    return period("day", away + 7 * _count(parts), today)


def _periods_away(parts: Parts, step: int, today: date) -> Span:
    """Go `step` units from today. In an argument "2 weeks ago" is one day, and in a question it is that week."""
    unit = words.UNITS[parts["unit"]]
    if "exact" in parts and unit != "weekend":
        return period("day", 0, same_day(unit, step, today))
    return period(unit, step, today)


@_rule(
    "(?:last|past|posledni(?:ch)?|uplynul[a-z]+) {count} {unit}",
    "(?:past|(?:in|over|during) the last|posledni(?:m|ho)?|uplynul[a-z]+) {unit}(?! of)",
)
def _until_today(parts: Parts, today: date) -> Span | None:
    if parts["unit"] in ("den", "dnech", "dny") and "count" not in parts:
        return None
    days = {"day": 1, "week": 7, "weekend": 7, "month": 30, "year": 365}[words.UNITS[parts["unit"]]]
    return Span(today - timedelta(days * _count(parts)), today)


def _in_some_year(in_year: Callable[[int], Span], parts: Parts, today: date) -> Span:
    if "year" in parts:
        return in_year(int(parts["year"]))
    if "back" in parts:
        return in_year(today.year - words.YEARS_BACK[parts["back"]])
    if parts.get("which", "").startswith("lonsk"):
        return in_year(today.year - 1)
    if parts.get("which", "").startswith("letosn"):
        return in_year(today.year)
    # Far enough either way for 29 February.
    spans = []
    for year in range(today.year - 8, today.year + 9):
        with suppress(ValueError):
            spans.append(in_year(year))
    if not spans:
        return in_year(today.year)
    if "count" in parts or _step(parts) < 0:
        ended = [span for span in spans if span.last < today][-1]
        return in_year(ended.first.year + 1 + (_step(parts) or -_count(parts)))
    if _step(parts) > 0:
        return min((span for span in spans if span.first > today), key=lambda span: span.first)
    if "ahead" in parts:
        return min((span for span in spans if span.last >= today), key=lambda span: span.first)
    begun = [span for span in spans if span.first <= today][-1]
    if "which" in parts:
        return begun if begun.last >= today else in_year(today.year)
    return Span(begun.first, begun.last, yearly=True)


def _month_number(parts: Parts) -> int:
    return words.MONTHS.get(parts["month"]) or int(parts["month"])


def _count(parts: Parts) -> int:
    count = parts.get("count", "one")
    return words.COUNTS.get(count) or int(count)


def _step(parts: Parts) -> int:
    """Return how many periods from the present one "last", "this" or "next" is."""
    which = parts.get("which", "this")
    if which.startswith(("predminul", "before")):
        return -2
    if which.startswith(("prespristi", "after")):
        return 2
    if which.startswith(("next", "pristi")) or which.endswith("coming"):
        return 1
    return 0 if which.startswith(("t", "letosn")) else -1


def _weekday(parts: Parts) -> int:
    return words.WEEKDAYS[parts["weekday"]] if "weekday" in parts else words.SHORT_WEEKDAYS[parts["short"]]
