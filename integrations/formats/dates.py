"""The dates, times and zones of a file that an app or a spreadsheet wrote."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Self
from zoneinfo import ZoneInfo

from integrations.formats.records import Options
from integrations.formats.source import FormatError, Question, shown

_MONTHS = "january february march april may june july august september october november december".split()
MONTH_NUMBERS = {name: n for n, month in enumerate(_MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

# Czech in both the cases that dates use, and German, without their accents.
_OTHER_MONTHS = (
    "leden unor brezen duben kveten cerven cervenec srpen zari rijen listopad prosinec",
    "ledna unora brezna dubna kvetna cervna cervence srpna zari rijna listopadu prosince",
    "januar februar marz april mai juni juli august september oktober november dezember",
    "janner feber maerz apr mai jun jul aug sep okt nov dez",
)
ALL_MONTHS = MONTH_NUMBERS | {name: n for names in _OTHER_MONTHS for n, name in enumerate(names.split(), 1)}
ANY_WEEKDAY = (
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
    r"|pondeli|utery|stred[au]|ctvrtek|patek|sobot[au]|nedel[ei]|po|ut|st|ct|pa|so|ne"
    r"|montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonnabend|sonntag|mo|di|mi|do|fr|sa)"
)

_WEEKDAY = rf"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|{ANY_WEEKDAY})\.?,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FORMS = [
    re.compile(rf"{_WEEKDAY}{form}(?:(?:t|,? (?:at |- )?)(?P<time>\d.*))?", re.ASCII)
    for form in (
        rf"(?P<a>\d\d?)(?:(?P<dot>\. ?)|[-/])(?P<b>\d\d?)(?(dot)\. ?|[-/]){_YEAR}\.?",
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

_FIXED_ZONE = re.compile(r"(?:GMT|UTC)?([+-])(\d\d?):?(\d\d)?")
# As in POSIX: 69 is 1969, and 68 is 2068.
_CENTURY_TURN = 69
_SHORT_DATES_TRIED = 1000


def date_parts(text: str) -> dict[str, str] | None:
    """Split a date into `year`, `time` and either `month` and `day`, or `a`, `b` and `dot` if their order is open."""
    plain = _plain(text)
    for form in _FORMS:
        if match := form.fullmatch(plain):
            found = match.groupdict("")
            if "month" in found:
                found["month"] = str(ALL_MONTHS.get(found["month"], found["month"]))
            return found if found.get("month", "1").isdigit() else None
    return None


def time_of_day(text: str) -> time | None:
    """Parse a time, or return None if the text does not look like one. Raises `ValueError` if it does not exist."""
    match = _TIME.fullmatch(_plain(text))
    if not match or not (match["minute"] or match["half"]):
        return None
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "p" else 0)
    offset = match["offset"] or ("Z" if match["utc"] else "")
    return time.fromisoformat(f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{offset}")


def folded(text: str) -> str:
    """The text in lower case and without accents. Each character keeps its index."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFKD", character)[0].lower()[0] for character in text)


@dataclass(frozen=True)
class Dates:
    """The dates of one file, which all have one order of day and month."""

    day_first: bool = True

    @classmethod
    def settled(cls, written: Iterable[tuple[str, str]], options: Options) -> Self:
        """Find the order from all of a file's (place, date) pairs. Dates with dots put the day first if they can."""
        if options.day_first is not None and not options.several:
            return cls(options.day_first)
        proofs: set[bool] = set()
        doubt, short = None, list[tuple[str, str, dict[str, str]]]()
        for place, text in written:
            if (parts := date_parts(text)) and "a" in parts:
                a, b = int(parts["a"]), int(parts["b"])
                if 0 < min(a, b) <= 12 < max(a, b) <= 31:
                    proofs.add(a > b)
                elif a != b and max(a, b) <= 12 and not parts["dot"]:
                    doubt = doubt or (place, text)
                if len(parts["year"]) == 2 and len(short) < _SHORT_DATES_TRIED:
                    short.append((place, text, parts))
        if options.day_first is not None:
            return cls(proofs.pop() if len(proofs) == 1 else options.day_first)
        if _start_with_years([parts for *_, parts in short]):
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
        """Parse a date, or a date and time. A time keeps the offset that it was written with, if any."""
        parts = date_parts(text)
        if re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", text.strip()):
            raise FormatError(
                f"{shown(text)} is a spreadsheet's day number. Format the column as dates, and save it again."
            )
        if parts is None:
            raise FormatError(
                f"Cannot read {shown(text)} as a date. Write it as 2026-03-05." if text.strip() else "It has no date."
            )
        if "a" in parts:
            parts["day"], parts["month"] = (parts["a"], parts["b"]) if self.day_first else (parts["b"], parts["a"])
        year = int(parts["year"])
        if len(parts["year"]) == 2:
            year += 1900 if year >= _CENTURY_TURN else 2000
        try:
            day = date(year, int(parts["month"]), int(parts["day"]))
        except ValueError:
            order = f", with the {'day' if self.day_first else 'month'} first" if "a" in parts else ""
            raise FormatError(f"The date {shown(text)} does not exist{order}.") from None
        return datetime.combine(day, clock(parts["time"])) if parts["time"] else day

    def day(self, text: str) -> date:
        """The day as written, whatever time or offset follows it."""
        return day_of(self.moment(text))


def instant(text: str, zone: tzinfo) -> datetime | None:
    """Read a Unix time in seconds or milliseconds, or return None if the text is none."""
    if not re.fullmatch(r"[0-9]{9,10}(?:\.[0-9]+)?|[0-9]{12,13}", text):
        return None
    return datetime.fromtimestamp(float(text) / (1000 if len(text.partition(".")[0]) > 10 else 1), zone)


def year_in(text: str) -> str:
    """The one year that a title or a file's name has, if any."""
    years = set(re.findall(r"(?<!\d)(?:1[89]|20)\d\d(?!\d)", text))
    return years.pop() if len(years) == 1 else ""


def month_in(text: str) -> int:
    """The one month that a title names, as `March` or `2025-03` does, or 0."""
    plain = folded(text[:200])
    months = {ALL_MONTHS[word] for word in re.findall(r"[a-z]+", plain) if word in ALL_MONTHS}
    for numbered in re.finditer(r"(?<![\d./-])(?:\d{4}[-/_ ](\d\d)|(\d\d?)[-/.]\d{4})(?![-/._]?\d)", plain):
        months.add(int(numbered[1] or numbered[2]))
    return months.pop() if len(months) == 1 and 0 < max(months) <= 12 else 0


def is_date(text: str) -> bool:
    """Whether the text looks like a date, even one that does not exist."""
    return date_parts(text) is not None


def clock(text: str) -> time:
    with suppress(ValueError):
        if (at := time_of_day(text)) is not None:
            return at
    raise FormatError(f"Cannot read {shown(text)} as a time. Write it as 14:07 or 2:07 PM.")


def day_of(moment: datetime | date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


@lru_cache(256)
def zone_named(name: str) -> tzinfo | None:
    """The zone with this IANA name or offset, such as GMT+2, or None."""
    with suppress(ValueError, KeyError, OSError):
        if fixed := _FIXED_ZONE.fullmatch(name):
            offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
            return timezone(-offset if fixed[1] == "-" else offset)
        return ZoneInfo(name)
    return None


def _plain(text: str) -> str:
    return " ".join(folded(unicodedata.normalize("NFKC", text[:200])).split()).lstrip("'")


def _start_with_years(dates: Sequence[dict[str, str]]) -> bool:
    """Whether dates such as 24-01-15 seem to begin with the year: a diary has more different days than years."""
    fit = all(len(each["a"]) == 2 and int(each["b"]) <= 12 and 0 < int(each["year"]) <= 31 for each in dates)
    return fit and len({each["a"] for each in dates}) < len({each["year"] for each in dates})
