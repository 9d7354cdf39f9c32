"""An iCalendar file: its events as items of the agenda, and its journal items as entries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any

from integrations.formats.dates import day_of, zone_named
from integrations.formats.diaries.reading import EMPTY, paragraphs
from integrations.formats.records import (
    Appointment,
    Format,
    Options,
    Plan,
    Record,
    Remark,
    Writing,
    attempt,
    each_file,
)
from integrations.formats.source import FormatError, Member, Source, shown

if TYPE_CHECKING:
    from icalendar import Component

LONGEST_DAYS = 366

_OPENING = re.compile(r"\s*BEGIN:VCALENDAR", re.IGNORECASE)
_OWN_UID = re.compile(r"(?:(?P<plan>\d{4}-\d\d-\d\d-\w+)|(?P<birthday>birthday-.+)|(?P<item>[\w-]{1,80}))@recall")
# A space may end a line of text that is folded, but no line of these.
_PADDED = re.compile(r"^((?:BEGIN|END|DT[A-Z]+|EXDATE|RDATE|RRULE)[:;]\S+) +$(?!\n )", re.MULTILINE)
_BROKEN = (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError)

_Moment = datetime | date


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    return each_file(found, partial(_file, options.zone))


def _file(home: tzinfo, member: Member) -> Iterator[Record]:
    from icalendar import Calendar

    try:
        # As bytes, since the library would take a single line of text for a path.
        calendars = Calendar.from_ical(_PADDED.sub(r"\1", member.text()).strip().encode(), multiple=True)
    except _BROKEN as error:
        raise FormatError(f"It is not a whole iCalendar file: {shown(str(error))}. Export it again.") from None
    if not calendars:
        raise FormatError("It is cut short. Export it again.")
    for calendar in calendars:
        zone = zone_named(_words(calendar, "x-wr-timezone")) or home
        items = [item for item in calendar.subcomponents if item.name != "VTIMEZONE"]
        series = {_words(item, "uid"): item for item in items if "recurrence-id" not in item}
        moved = defaultdict[str, list["Component"]](list)
        for item in (item for item in items if "recurrence-id" in item):
            moved[_words(item, "uid")].append(item)
            if "summary" not in item and (whole := series.get(_words(item, "uid"))):
                item["summary"] = _words(whole, "summary")
        for item in items:
            place = member.place(shown(_words(item, "summary") or _words(item, "uid")))
            yield from attempt(place, _item, place, item, moved[_words(item, "uid")], zone)


def _item(place: str, item: "Component", moved: Sequence["Component"], zone: tzinfo) -> Iterator[Record]:
    """Read one item. `moved` are those that replace a day of its series, and `zone` is that of the calendar."""
    if item.name not in ("VEVENT", "VJOURNAL"):
        raise FormatError("It is neither an event nor a journal item.")
    if _words(item, "status").upper() == "CANCELLED":
        if "recurrence-id" in item:
            return
        raise FormatError("It was cancelled.")
    if not _words(item, "summary") and not _words(item, "description"):
        raise FormatError(EMPTY)
    start, own = _start(item, zone), _OWN_UID.fullmatch(_words(item, "uid"))
    if isinstance(start, datetime) and not start.tzinfo and (name := _parameter(item, "dtstart", "tzid")):
        yield Remark(f"The time zone {shown(name)} is unknown, so its times are taken as home time.")
    private = _words(item, "class").upper() in ("PRIVATE", "CONFIDENTIAL")
    if item.name == "VJOURNAL":
        tags = [str(tag) for line in _all(item, "categories") for tag in getattr(line, "cats", ())]
        text = paragraphs(_words(item, "summary"), _words(item, "description"), _words(item, "comment"))
        yield Writing(place, start, text, tags, private=private)
    elif own and own["birthday"]:
        raise FormatError("It is a birthday from a card. The export that `recall export FOLDER` writes has the cards.")
    elif own and own["plan"]:
        yield Plan(place, day_of(start), _text(item))
    else:
        event = Appointment(place, start, _text(item), private=private, uid=own["item"] if own else "")
        yield from _events(event, item, [] if "recurrence-id" in item else moved)


def _events(event: Appointment, item: "Component", moved: Sequence["Component"]) -> Iterator[Record]:
    start, rules = event.start, [] if "recurrence-id" in item else _all(item, "rrule")
    rule = ";".join(each.to_ical().decode() for each in rules)
    more = _moments(item, "rdate", start)
    gone = [*_moments(item, "exdate", start), *(at for each in moved for at in _moments(each, "recurrence-id", start))]
    days = _length(item, start)
    if days > 1 and not (rule or more or isinstance(start, datetime)):
        rule = f"FREQ=DAILY;COUNT={days}"
    elif days > 1:
        event = replace(event, text=f"{event.text}\nLasts {days} days")
    if _parameter(item, "recurrence-id", "range"):
        yield Remark(f"{event.place}: its change holds for later days too, but only its own day was changed.")
    excepted = set(map(day_of, gone))
    if rule or day_of(start) not in excepted:
        yield replace(event, rule=rule, excepted=excepted)
    yield from (replace(event, start=at) for at in more if at != start and day_of(at) not in excepted)


def _all(item: "Component", name: str) -> list[Any]:
    found = item.get(name, [])
    return found if isinstance(found, list) else [found]


def _words(item: "Component", name: str) -> str:
    return paragraphs(*map(str, _all(item, name)))


def _parameter(item: "Component", name: str, parameter: str) -> str:
    return str(getattr(item.get(name), "params", {}).get(parameter, ""))


def _start(item: "Component", zone: tzinfo) -> _Moment:
    """The item's start in the zone that it names. UTC says nothing of where its owner was, so it becomes `zone`."""
    # A journal item needs no start.
    names = ("dtstart", "created", "dtstamp") if item.name == "VJOURNAL" else ("dtstart",)
    with suppress(*_BROKEN):
        start = next((_all(item, name)[0].dt for name in names if name in item), None)
        if isinstance(start, datetime) and _words(item, "x-microsoft-cdo-alldayevent").upper() == "TRUE":
            return (start + timedelta(hours=12)).date()
        if isinstance(start, datetime) and start.tzname() == "UTC":
            return start.astimezone(zone)
        if isinstance(start, date):
            return start
    raise FormatError("It has no start that can be read.")


def _moments(item: "Component", name: str, start: _Moment) -> list[_Moment]:
    """The dates that a property lists, in the zone of `start`."""
    try:
        found = [each.dt for line in _all(item, name) for each in getattr(line, "dts", [line])]
        return [_beside(start, at[0] if isinstance(at, tuple) else at) for at in found]
    except _BROKEN:
        raise FormatError(f"Its {name.upper()} cannot be read.") from None


def _beside(start: _Moment, other: _Moment) -> _Moment:
    """Express `other` as `start` is: as a day, or as a time in its zone."""
    if not isinstance(other, datetime):
        return datetime.combine(other, start.timetz()) if isinstance(start, datetime) else other
    if not isinstance(start, datetime):
        # Some calendars write a whole day as its local midnight in UTC.
        return (other + timedelta(hours=12 if other.tzname() == "UTC" else 0)).date()
    return other.astimezone(start.tzinfo) if start.tzinfo and other.tzinfo else other.replace(tzinfo=start.tzinfo)


def _length(item: "Component", start: _Moment) -> int:
    """How many days an event covers. One that only runs past midnight has one."""
    try:
        lasting = (start + each.dt for each in _all(item, "duration"))
        end: Any = next(iter(_moments(item, "dtend", start)), None) or next(lasting, start)
        days = (day_of(end) - day_of(start)).days
        days += isinstance(end, datetime) and end >= start + timedelta(1) and end.time() > time.min
    except _BROKEN:
        raise FormatError("Its end cannot be read.") from None
    if days > LONGEST_DAYS:
        raise FormatError(f"It lasts over the limit of {LONGEST_DAYS} days.")
    return days


def _text(item: "Component") -> str:
    summary, description, place = (_words(item, name) for name in ("summary", "description", "location"))
    # Recall's own export, among others, repeats the description's beginning as the summary.
    lines = [description] if description.startswith(summary.rstrip("…")) else [summary, description]
    return "\n".join(filter(None, [*lines, _words(item, "comment"), f"Place: {place}" if place else ""]))


FORMAT = Format.by_file("ical", "iCalendar", lambda member: _OPENING.match(member.head), _read)
