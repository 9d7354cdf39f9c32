"""Dates and times as apps and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Self

from integrations.formats.errors import FormatError, Question, shown
from integrations.formats.records import Options

_MONTHS = "january february march april may june july august september october november december".split()
_MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(rf"{_WEEKDAY}{form}(?:(?:t|,? (?:at |- )?)(?P<time>\d.*))?", re.ASCII)
    for form in (
        rf"(?P<a>\d\d?)(?P<mark>[-/]|\. ?)(?P<b>\d\d?)(?P=mark){_YEAR}\.?",
        r"(?P<year>\d{4})(?:[-/]|\. ?)(?P<month>\d\d?|[a-z]+)(?:[-/]|\. ?)(?P<day>\d\d?)\.?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<month>[a-z]+)\.?[ -](?P<day>\d\d?)(?:st|nd|rd|th)?,?[ -]{_YEAR}",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ /-]?(?P<month>[a-z]+)[.,]?[ /-]?{_YEAR}",
    )
]
_TIME = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?)? ?(?P<utc>z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
# As in POSIX: 69 is 1969, and 68 is 2068.
_CENTURY_TURN = 69
_SHORT_DATES_TRIED = 1000


@dataclass(frozen=True)
class Dates:
    """The dates of one file, which all have one order of day and month."""

    day_first: bool = True

    @classmethod
    def settled(cls, written: Iterable[tuple[str, str]], options: Options) -> Self:
        """From every date of the file, each after its place. Dates with dots put the day first, unless they cannot."""
        if options.day_first is not None and not options.several:
            return cls(options.day_first)
        proofs: set[bool] = set()
        doubt, short = None, list[tuple[str, str, re.Match[str]]]()
        for place, text in written:
            if match := _FORMS[0].fullmatch(_plain(text)):
                a, b = int(match["a"]), int(match["b"])
                if 0 < min(a, b) <= 12 < max(a, b) <= 31:
                    proofs.add(a > b)
                elif a != b and max(a, b) <= 12 and "." not in match["mark"]:
                    doubt = doubt or (place, text)
                if len(match["year"]) == 2 and len(short) < _SHORT_DATES_TRIED:
                    short.append((place, text, match))
        if options.day_first is not None:
            return cls(proofs.pop() if len(proofs) == 1 else options.day_first)
        if _start_with_years([match for *_, match in short]):
            raise Question(
                f"{short[0][0]}: the date {shown(short[0][1].strip())} is ambiguous: it could begin with the year. "
                "If so, write the years with four digits. If not, add --day-first or --month-first."
            )
        if doubt and len(proofs) != 1:
            raise Question(
                f"{doubt[0]}: the date {shown(doubt[1].strip())} is ambiguous: the day and the month could be in "
                "either order. Add --day-first or --month-first."
            )
        return cls(True in proofs or not proofs)

    def moment(self, text: str) -> datetime | date:
        """A date alone stays a date, and a time keeps the offset that it was written with, if any."""
        match = _match(text)
        if re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", text.strip()):
            raise FormatError(
                f"{shown(text)} is a spreadsheet's day number. Format the column as dates, and save it again."
            )
        if match is None:
            raise FormatError(
                f"Cannot read {shown(text)} as a date. Write it as 2026-03-05." if text.strip() else "It has no date."
            )
        parts = match.groupdict()
        if "a" in parts:
            parts["day"], parts["month"] = (match["a"], match["b"]) if self.day_first else (match["b"], match["a"])
        year = int(match["year"])
        if len(match["year"]) == 2:
            year += 1900 if year >= _CENTURY_TURN else 2000
        try:
            day = date(year, _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"]), int(parts["day"]))
        except ValueError:
            order = f", with the {'day' if self.day_first else 'month'} first" if "a" in parts else ""
            raise FormatError(f"The date {shown(text)} does not exist{order}.") from None
        return datetime.combine(day, clock(match["time"])) if match["time"] else day

    def day(self, text: str) -> date:
        """The day as written, whatever time or offset follows it."""
        moment = self.moment(text)
        return moment.date() if isinstance(moment, datetime) else moment


def is_date(text: str) -> bool:
    """Whether it has the shape of one."""
    return _match(text) is not None


def clock(text: str) -> time:
    match = _TIME.fullmatch(_plain(text))
    if match and (match["minute"] or match["half"]):
        hour = int(match["hour"])
        if match["half"] and hour <= 12:
            hour = hour % 12 + (12 if match["half"] == "p" else 0)
        offset = match["offset"] or ("Z" if match["utc"] else "")
        try:
            return time.fromisoformat(f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{offset}")
        except ValueError:
            pass
    raise FormatError(f"Cannot read {shown(text)} as a time. Write it as 14:07 or 2:07 PM.")


def _start_with_years(dates: Sequence[re.Match[str]]) -> bool:
    """Whether dates such as 24-01-15 look so: a diary has more different days than years."""
    fit = all(len(each["a"]) == 2 and int(each["b"]) <= 12 and 0 < int(each["year"]) <= 31 for each in dates)
    return fit and len({each["a"] for each in dates}) < len({each["year"] for each in dates})


def _match(text: str) -> re.Match[str] | None:
    plain = _plain(text)
    for form in _FORMS:
        if match := form.fullmatch(plain):
            month = match.groupdict().get("month", "1")
            return match if month.isdigit() or month in _MONTH_NUMBERS else None
    return None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text[:200]).lower().split()).lstrip("'")
