"""Repeats, as RRULEs over local days. A time of day is no part of a rule, so a clock change cannot move it."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import islice, takewhile

from dateutil.rrule import rrulestr

from diary.errors import BadInput, quoted
from diary.words import fold

# Between these every fourth year is a leap year, so the calendar repeats after 28.
FIRST_DAY, LAST_DAY = date(1901, 1, 1), date(2099, 12, 31)
LONGEST = 200
MOST_TIMES = 10_000
UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}

Parts = dict[str, str]

_FORMS = "Use daily, weekly, monthly, yearly or an RRULE such as FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH."
_IN_WORDS = {
    words: frequency
    for frequency, spellings in {
        "DAILY": "every day/denne/kazdy den/kazdodenne",
        "WEEKLY": "every week/tydne/kazdy tyden",
        "MONTHLY": "every month/mesicne/kazdy mesic",
        "YEARLY": "every year/annually/rocne/kazdy rok/kazdorocne",
    }.items()
    for words in spellings.split("/")
}
_WEEKDAYS = {name[:2].upper(): name for name in "Mon Tue Wed Thu Fri Sat Sun".split()}
_WEEKDAY = f"(?:{'|'.join(_WEEKDAYS)})"
_RANGES = {"BYMONTH": 12, "BYMONTHDAY": 31, "BYYEARDAY": 366, "BYWEEKNO": 53, "BYSETPOS": 366}
_VALUES = {
    "FREQ": "|".join(UNITS),
    "INTERVAL": "[1-9][0-9]{0,2}",
    "COUNT": "[1-9][0-9]*",
    "UNTIL": "[0-9]{8}(?:T[0-9]{6}Z?)?",
    "WKST": _WEEKDAY,
    "BYDAY": rf"(?:(?:[+-]?[1-9][0-9]?)?{_WEEKDAY}(?:,(?!$)|$))+",
    **dict.fromkeys(_RANGES, r"(?:[+-]?[0-9]{1,3}(?:,(?!$)|$))+"),
    "BYMONTH": r"(?:[0-9]{1,2}(?:,(?!$)|$))+",
    "BYHOUR": "[01]?[0-9]|2[0-3]",
    "BYMINUTE": "[0-5]?[0-9]",
    "BYSECOND": "00?",
}
_ONLY_WITH = {
    "BYMONTHDAY": ("DAILY", "MONTHLY", "YEARLY"),
    "BYSETPOS": ("MONTHLY", "YEARLY"),
    "BYYEARDAY": ("YEARLY",),
    "BYWEEKNO": ("YEARLY",),
}


def read(text: str, start: date, clock: time | None, zone: tzinfo | None) -> tuple[str, date, time | None]:
    """Check a repeat that starts on `start`, and return the rule to store, its first day and its time.

    The rule has no time of day and no COUNT, and its UNTIL is a local day.
    """
    parts = _checked(text)
    hour, minute, _ = (parts.pop(name, None) for name in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    if hour:
        clock = time(int(hour), int(minute or (clock.minute if clock else 0)))
    count, until = int(parts.pop("COUNT", 0)), parts.pop("UNTIL", None)
    if count > MOST_TIMES:
        raise BadInput(f"COUNT is over the limit of {MOST_TIMES:,}. Leave it out to repeat without an end.")
    first = _first(parts, start, text)
    if first != start:
        # The first day will no longer tell which day of the month was meant.
        parts = explicit(joined(parts), start)
    last = _last_day(until, clock, zone) if until else None
    if last and last < first:
        raise BadInput(f"The repeat ends on {last}, before its first day, {first}. Give a later UNTIL, or none.")
    if count:
        last = max(islice(days(joined(parts), first, first, last or LAST_DAY), count))
    return joined(parts | ({"UNTIL": f"{min(last, LAST_DAY):%Y%m%d}"} if last else {})), first, clock


def days(rule: str, start: date, first: date, last: date) -> Iterator[date]:
    """Yield the days from `first` to `last` of a series that begins on `start`."""
    parts = explicit(rule, start)
    last = min(last, end(rule) or LAST_DAY)
    if first > last or start > last:
        return
    if first > start and (step := {"DAILY": 1, "WEEKLY": 7}.get(parts["FREQ"])):
        # Whole periods are skipped, so that an old series costs no more than a new one.
        start = first - timedelta((first - start).days % (step * int(parts.get("INTERVAL", 1))))
    yield from (day for day in takewhile(last.__ge__, _expand(parts, start)) if day >= first)


def explicit(rule: str, start: date) -> Parts:
    """Return the rule's parts without UNTIL, such that a month that lacks the day of `start` takes its last."""
    parts = split(rule)
    parts.pop("UNTIL", None)
    if parts.keys() & {"BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"} or start.day <= 28:
        return parts
    if parts["FREQ"] == "YEARLY" and (start.month, start.day) == (2, 29) and parts.get("BYMONTH", "2") == "2":
        return parts | {"BYMONTH": "2", "BYMONTHDAY": "-1"}
    if parts["FREQ"] != "MONTHLY":
        return parts
    if start.day == 31:
        return parts | {"BYMONTHDAY": "-1"}
    return parts | {"BYMONTHDAY": ",".join(map(str, range(28, start.day + 1))), "BYSETPOS": "-1"}


def in_words(rule: str) -> str:
    """Word a rule, such as "every 2 weeks until 2026-06-30". Parts that choose days stay as they are written."""
    parts, last = split(rule), end(rule)
    frequency, interval = parts.pop("FREQ"), parts.pop("INTERVAL", "1")
    parts.pop("UNTIL", None)
    words = frequency.lower() if interval == "1" else f"every {interval} {UNITS[frequency]}s"
    if re.fullmatch("[A-Z,]+", parts.get("BYDAY", "")) and "BYSETPOS" not in parts:
        words += f" on {', '.join(_WEEKDAYS[each] for each in parts.pop('BYDAY').split(','))}"
    return " ".join(filter(None, [words, joined(parts), f"until {last}" if last else ""]))


def end(rule: str) -> date | None:
    return date.fromisoformat(until) if (until := split(rule).get("UNTIL")) else None


def split(rule: str) -> Parts:
    return {name: value for name, _, value in (part.partition("=") for part in rule.split(";") if part)}


def joined(parts: Parts) -> str:
    return ";".join(f"{name}={parts[name]}" for name in _VALUES if name in parts)


def _checked(text: str) -> Parts:
    if len(text) > LONGEST:
        raise BadInput(f"The repeat is over the limit of {LONGEST} characters. {_FORMS}")
    rule = _IN_WORDS.get(" ".join(fold(text).split())) or "".join(text.upper().split()).removeprefix("RRULE:")
    parts = split(rule if "=" in rule else f"FREQ={rule}")
    several = any("," in parts.get(name, "") for name in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    if several or parts.get("FREQ") in ("HOURLY", "MINUTELY", "SECONDLY"):
        raise BadInput("A repeat can come once a day at most. Add a daily item for each time of day.")
    unreadable = f"Cannot read {quoted(text)} as a repeat"
    if parts.get("FREQ") not in UNITS or rule.count("=") > len(parts):
        raise BadInput(f"{unreadable}. {_FORMS}")
    for name, value in parts.items():
        if (
            not re.fullmatch(_VALUES.get(name, "(?!)"), value)
            or (name in _RANGES and not all(0 < abs(int(each)) <= _RANGES[name] for each in value.split(",")))
            or parts["FREQ"] not in _ONLY_WITH.get(name, UNITS)
        ):
            raise BadInput(f"{unreadable}: {quoted(f'{name}={value}')} does not fit. {_FORMS}")
    most = {"MONTHLY": 5, "YEARLY": 5 if "BYMONTH" in parts else 52}.get(parts["FREQ"], 0)
    if any(int(place) > most for place in re.findall("[0-9]+", parts.get("BYDAY", ""))):
        raise BadInput(f"{unreadable}: the number in BYDAY does not fit FREQ={parts['FREQ']}. {_FORMS}")
    return parts


def _first(parts: Parts, start: date, text: str) -> date:
    """Find a rule's first day. dateutil looks for it until the year 9999, so it is asked in a like year near that."""
    late = start.replace(year=9944 + (start.year - 1944) % 28)
    found = next(_expand(explicit(joined(parts), start), late), None)
    if found is None or found - late > LAST_DAY - start:
        raise BadInput(f"The repeat {quoted(text)} never falls on a day that exists. Check its months and days.")
    return start + (found - late)


def _expand(parts: Parts, start: date) -> Iterator[date]:
    return (moment.date() for moment in rrulestr(joined(parts), dtstart=datetime.combine(start, time.min)))


def _last_day(until: str, clock: time | None, zone: tzinfo | None) -> date:
    try:
        moment = datetime.fromisoformat(until)
        if "T" not in until or clock is None:
            return moment.date()
        local = moment.astimezone(zone) if moment.tzinfo is UTC else moment
        return local.date() - timedelta(local.time() < clock)
    except (ValueError, OverflowError):
        raise BadInput(f"UNTIL={until} is no date that exists. Write it as UNTIL=20261231.") from None
