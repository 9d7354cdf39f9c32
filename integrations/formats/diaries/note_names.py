"""The day that a daily note's path names, by the app's setting or by the usual patterns."""

import re
from dataclasses import dataclass

from integrations.formats.dates import is_date
from integrations.formats.diaries.reading import whole_path
from integrations.formats.source import Member

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_YEAR = r"(?P<year>(?:1[89]|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_GAP = r"(?:[-_ ]|[.,] ?)"
_IN_NAME = [
    re.compile(rf"(?<!\d){form}(?!\d)", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}{_GAP}(?P<month>\d\d?|{_MONTH}){_GAP}{_DAY}",
        rf"{_YEAR}年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        rf"{_YEAR}(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)",
        rf"(?P<either>\d\d?{_GAP}\d\d?{_GAP}){_YEAR}",
        rf"{_DAY}{_GAP}?(?P<month>{_MONTH}){_GAP}?{_YEAR}",
        rf"(?<![a-z])(?P<month>{_MONTH}){_GAP}{_DAY}{_GAP}{_YEAR}",
    )
]
_IN_FOLDERS = [
    re.compile(rf"(?:^|/){form}(?=(?:[-_ ][^/\d]*)?$)", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}[-/](?:\d{{4}}-)?(?P<month>\d\d?|{_MONTH})(?:[-_ ][^/\d]+)?/{_DAY}",
        rf"{_YEAR}/(?:[^/]+/)?(?P<month>{_MONTH}){_GAP}{_DAY}",
    )
]
_WEEKDAY = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?", re.IGNORECASE)
_TOKEN = re.compile(r"\[([^\[\]]*)\]|'([^']*)'|[Dd]o|([A-Za-z])\3*|.")
_WORD, _NUMBER = r"[^/\d]{1,20}", r"\d{1,3}"
_COMMON = {"MMMM": ("name", _WORD), "MMM": ("name", _WORD), "MM": ("month", r"\d\d"), "M": ("month", r"\d\d?")}
_FIELDS = {"YYYY": ("year", r"\d{4}"), "YY": ("short", r"\d\d"), "DD": ("day", r"\d\d"), "D": ("day", r"\d\d?")}
# What each token stands for, if it matters, and what it matches.
MOMENT = (
    _COMMON
    | _FIELDS
    | dict.fromkeys(("dddd", "ddd", "dd"), ("", _WORD))
    | dict.fromkeys(("d", "e", "E", "Q", "w", "ww", "W", "WW", "DDD", "DDDD"), ("", _NUMBER))
    | dict.fromkeys(("gggg", "GGGG"), ("", r"\d{4}"))
)
JODA = (
    _COMMON
    | {token.lower(): field for token, field in _FIELDS.items()}
    | {"YYYY": _FIELDS["YYYY"]}
    | dict.fromkeys(("E", "EE", "EEE", "EEEE"), ("", _WORD))
)
_VARIABLE_TOKENS = 8


@dataclass(frozen=True)
class Name:
    day: str
    """For `Dates`, which settles the order of day and month where the name leaves it open."""
    title: str = ""
    """The name, if it says more than the day."""


def pattern(setting: str, tokens: dict[str, tuple[str, str]]) -> re.Pattern[str] | None:
    """Matches the end of a path without its extension. Where a field repeats, the last one counts."""
    parts, seen, variable = list[str](), set[str](), 0
    for token in reversed(list(_TOKEN.finditer(setting[:200]))):
        ordinal = token[0] in ("Do", "do")
        field, shape = ("day", r"\d\d?") if ordinal else tokens.get(token[0], ("", ""))
        if not shape:
            parts.append(re.escape(token[1] or token[2] or token[0]))
            continue
        variable += shape in (_WORD, _NUMBER) or shape.endswith("?")
        parts.append((f"(?P<{field}>{shape})" if field and field not in seen else shape) + r"[a-z.]{0,2}" * ordinal)
        seen.add(field)
    whole = "day" in seen and seen & {"month", "name"} and seen & {"year", "short"}
    # Each token of varying length multiplies the ways in which a match can fail.
    return re.compile(f"(?:^|/){''.join(reversed(parts))}$") if whole and variable <= _VARIABLE_TOKENS else None


def name_of(member: Member, setting: re.Pattern[str] | None = None) -> Name | None:
    stem = member.path.stem[:300]
    if setting and (match := setting.search(str(member.path.with_suffix("")))) and (day := _day(match)):
        return Name(day)
    for form in _IN_NAME:
        if (match := form.search(stem)) and (day := _day(match)):
            rest = stem[: match.start()] + " " + stem[match.end() :]
            # Two dates name a span.
            return None if form.search(rest) else Name(day, _title(stem, rest))
    path = "/".join((*whole_path(member)[-3:-1], stem))
    for form in _IN_FOLDERS:
        if (match := form.search(path)) and (day := _day(match)):
            return Name(day, _title(stem, path[match.end() :]))
    return None


def _day(match: re.Match[str]) -> str | None:
    parts = match.groupdict()
    if "either" in parts:
        first, second = re.findall(r"\d+", parts["either"])
        return ("." if "." in parts["either"] else "-").join((first, second, parts["year"]))
    month, year = parts.get("month") or parts["name"], parts.get("year") or parts["short"]
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    return day if is_date(day := f"{year}-{month}-{parts['day']}") else None


def _title(stem: str, rest: str) -> str:
    rest = rest.strip(" -_,.()")
    return stem if rest and not _WEEKDAY.fullmatch(rest) else ""
