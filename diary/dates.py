"""Dates as people and models type them."""

import re
from datetime import UTC, date, datetime, time, timedelta

from diary.errors import BadInput, quoted
from integrations.formats import date_forms

_FORMS = "Use 2026-03-05, 5. 3. 2026, March 5, 2026, today, yesterday or tomorrow; a time such as 14:07 may follow."
_RELATIVE = {"today": 0, "yesterday": -1, "tomorrow": 1}
_RELATIVE_WORD = re.compile("|".join(_RELATIVE))


def parse_day(text: str, now: datetime) -> date:
    """The local day that `text` names. `now` is the local time."""
    day, time_of_day = _parse(text, now.date())
    return day if time_of_day is None else _combine(day, time_of_day, now).date()


def parse_moment(text: str, now: datetime, default_time: time | None = None) -> datetime:
    """A moment in its writer's local time. A bare day takes `default_time`, else the present time today, or noon."""
    day, time_of_day = _parse(text, now.date())
    if time_of_day is None:
        time_of_day = default_time or (now.time() if day == now.date() else time(12))
    return _combine(day, time_of_day, now)


def parse_range(since: str | None, until: str | None, now: datetime) -> tuple[date | None, date | None]:
    first = parse_day(since, now) if since else None
    last = parse_day(until, now) if until else None
    if first and last and first > last:
        raise BadInput(f"The span ends ({last}) before it starts ({first}). Swap the two dates.")
    return first, last


def _combine(day: date, time_of_day: time, now: datetime) -> datetime:
    moment = datetime.combine(day, time_of_day, time_of_day.tzinfo or now.tzinfo)
    try:
        instant = moment.astimezone(UTC)
        # UTC is what machines write and says nothing of where the writer was; any other offset is theirs.
        return instant.astimezone(now.tzinfo) if time_of_day.utcoffset() == timedelta(0) else moment
    except OverflowError:
        raise BadInput(f"The date {day} is out of range. {_FORMS}") from None


def _parse(text: str, today: date) -> tuple[date, time | None]:
    absolute = _RELATIVE_WORD.sub(lambda word: str(today + timedelta(_RELATIVE[word[0]])), text[:200].lower())
    found = date_forms.parts(absolute)
    try:
        at = date_forms.time_of_day(found["time"]) if found else None
        # Alone, 5/3/26 could begin with the day, the month or the year.
        if not found or len(found["year"]) < 4 or (found["time"] and at is None):
            raise BadInput(f"Cannot read {quoted(text)} as a date. {_FORMS}")
        return _day(text, found), at
    except ValueError as error:
        raise BadInput(f"The date {quoted(text)} does not exist: {error}.") from None


def _day(text: str, found: dict[str, str]) -> date:
    year = int(found["year"])
    if "month" in found:
        return date(year, int(found["month"]), int(found["day"]))
    a, b = int(found["a"]), int(found["b"])
    if found["dot"]:
        return date(year, b, a)
    if a != b and max(a, b) <= 12:
        raise BadInput(f"The date {quoted(text)} is ambiguous. Write {date(year, b, a)} or {date(year, a, b)}.")
    return date(year, min(a, b), max(a, b))
