"""Dates as people and models type them."""

import re
from datetime import UTC, date, datetime, time, timedelta

from diary.errors import BadInput, quoted

MONTHS = "january february march april may june july august september october november december".split()
MONTH_NUMBERS = {name: n for n, month in enumerate(MONTHS, 1) for name in (month, month[:3])} | {"sept": 9}
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()

_FORMS = "Use 2026-03-05, 5. 3. 2026, March 5, 2026, today, yesterday or tomorrow; a time such as 14:07 may follow."
_RELATIVE = {"today": 0, "yesterday": -1, "tomorrow": 1}
_WEEKDAY = re.compile(rf"^(?:{'|'.join(WEEKDAYS + [name[:3] for name in WEEKDAYS])}),? ")
_DAY_FORMS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
        r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
        r"(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?(?P<y>\d{4})",
        r"(?P<m>[a-z]+)\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
        r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[ -](?P<m>[a-z]+)[.,]?[ -](?P<y>\d{4})",
    )
]
_EITHER_WAY = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})", re.ASCII)
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?|(?= ?[ap]m))"
    r" ?(?P<half>[ap]m)? ?(?P<offset>z|utc|[+-]\d\d(?::?\d\d)?)?$",
    re.ASCII,
)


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
    plain = _WEEKDAY.sub("", " ".join(text[:200].lower().split()))
    try:
        clock = _TIME.search(plain)
        day = _day(plain[: clock.start()] if clock else plain, today)
        if day is None:
            raise BadInput(f"Cannot read {quoted(text)} as a date. {_FORMS}")
        return day, _time(clock) if clock else None
    except ValueError as error:
        raise BadInput(f"The date {quoted(text)} does not exist: {error}.") from None


def _day(text: str, today: date) -> date | None:
    if text in _RELATIVE:
        return today + timedelta(_RELATIVE[text])
    if match := _EITHER_WAY.fullmatch(text):
        first, second, year = map(int, match.groups())
        if first != second and max(first, second) <= 12:
            raise BadInput(
                f"The date {quoted(text)} is ambiguous. "
                f"Write {date(year, second, first)} or {date(year, first, second)}."
            )
        return date(year, min(first, second), max(first, second))
    for form in _DAY_FORMS:
        if match := form.fullmatch(text):
            month = int(match["m"]) if match["m"].isdigit() else MONTH_NUMBERS.get(match["m"])
            return None if month is None else date(int(match["y"]), month, int(match["d"]))
    return None


def _time(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    offset = "Z" if match["offset"] in ("z", "utc") else match["offset"] or ""
    return time.fromisoformat(f"{hour:02}{match['rest'] or ':00'}{offset}")
