"""An iCalendar file: its events and to-dos as items of the agenda, and its journal items as entries."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any

from integrations.formats.dates import day_of, zone_named
from integrations.formats.diaries.reading import EMPTY, paragraphs
from integrations.formats.diaries.rich_text import without_html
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
# A shorter UID, such as a row's number, may be another calendar's too.
_UNIQUE_CHARS = 16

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
        keys = Counter(map(_key, items))
        for item in items:
            key = _key(item) if keys[_key(item)] == 1 else ""
            place = member.place(shown(_words(item, "summary") or _words(item, "uid")))
            yield from attempt(place, _item, place, item, moved[_words(item, "uid")], zone, home, key)


def _key(item: "Component") -> str:
    uid, days = _words(item, "uid"), (str(each.to_ical()) for each in _all(item, "recurrence-id"))
    return " ".join([uid, *days]) if len(uid) >= _UNIQUE_CHARS else ""


def _item(
    place: str, item: "Component", moved: Sequence["Component"], zone: tzinfo, home: tzinfo, key: str
) -> Iterator[Record]:
    """Read one item. `moved` are those that replace a day of its series, and `zone` is that of the calendar."""
    if item.name not in ("VEVENT", "VTODO", "VJOURNAL"):
        raise FormatError("It is no event, to-do or journal item.")
    if _words(item, "status").upper() == "CANCELLED":
        if "recurrence-id" in item:
            return
        raise FormatError("It was cancelled.")
    if not any(_words(item, name) for name in ("summary", "description", "location", "comment")):
        raise FormatError(EMPTY)
    start, own = _start(item, zone), _OWN_UID.fullmatch(_words(item, "uid"))
    if isinstance(start, datetime) and not start.tzinfo and (name := _parameter(item, "dtstart", "tzid")):
        yield Remark(f"The time zone {shown(name)} is unknown, so its times are taken as home time.")
    private = _words(item, "class").upper() in ("PRIVATE", "CONFIDENTIAL")
    if item.name == "VJOURNAL":
        text = paragraphs(*(_words(item, name) for name in ("summary", "description", "comment", "location")))
        yield Writing(place, start, text, _categories(item), private=private)
    elif own and own["birthday"]:
        raise FormatError("It is a birthday from a card. The export that `recall export FOLDER` writes has the cards.")
    elif own and own["plan"]:
        yield Plan(place, day_of(start), _text(item))
    else:
        event = Appointment(place, start, _text(item), private=private, uid=own["item"] if own else "")
        if item.name == "VTODO" and "rrule" not in item:
            event = replace(event, done="completed" in item or _words(item, "status").upper() == "COMPLETED")
        yield from _events(replace(event, key=key), item, [] if "recurrence-id" in item else moved, home)


def _events(event: Appointment, item: "Component", moved: Sequence["Component"], home: tzinfo) -> Iterator[Record]:
    start, rules = event.start, [] if "recurrence-id" in item else _all(item, "rrule")
    rule = ";".join(each.to_ical().decode() for each in rules)
    more = _moments(item, "rdate", start)
    gone = [*_moments(item, "exdate", start), *(at for each in moved for at in _moments(each, "recurrence-id", start))]
    end = start if event.uid or item.name == "VTODO" else _end(item, start)
    if 1 < (days := (end - start).days) <= LONGEST_DAYS and not (rule or more or isinstance(start, datetime)):
        rule = f"FREQ=DAILY;COUNT={days}"
    elif lasting := _lasting(start, end, home, repeats=bool(rule or more)):
        event = replace(event, text=f"{event.text}\n{lasting}")
    if _parameter(item, "recurrence-id", "range"):
        yield Remark(f"{event.place}: its change holds for later days too, but only its own day was changed.")
    excepted = set(map(day_of, gone))
    if rule or day_of(start) not in excepted:
        yield replace(event, rule=rule, excepted=excepted)
    yield from (replace(event, start=at, key="") for at in more if at != start and day_of(at) not in excepted)


def _all(item: "Component", name: str) -> list[Any]:
    found = item.get(name, [])
    return found if isinstance(found, list) else [found]


def _words(item: "Component", name: str) -> str:
    return paragraphs(*map(str, _all(item, name)))


def _parameter(item: "Component", name: str, parameter: str) -> str:
    return str(getattr(item.get(name), "params", {}).get(parameter, ""))


def _start(item: "Component", zone: tzinfo) -> _Moment:
    """The item's start in the zone that it names. UTC says nothing of where its owner was, so it becomes `zone`."""
    # A journal item and a to-do need no start.
    others = {"VJOURNAL": ("dtstart", "created", "dtstamp"), "VTODO": ("due", "dtstart", "completed")}
    names = others.get(item.name or "", ("dtstart",))
    with suppress(*_BROKEN):
        start = next((_all(item, name)[0].dt for name in names if name in item), None)
        if isinstance(start, datetime) and _words(item, "x-microsoft-cdo-alldayevent").upper() == "TRUE":
            return (start + timedelta(hours=12)).date()
        if isinstance(start, datetime) and start.tzname() == "UTC":
            return start.astimezone(zone)
        if isinstance(start, date):
            return start
    raise FormatError("It is a to-do with no day." if item.name == "VTODO" else "It has no start that can be read.")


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


def _end(item: "Component", start: _Moment) -> Any:
    """An event's end, as a day or a time like its start. An end that cannot be read costs the event nothing else."""
    with suppress(FormatError, *_BROKEN):
        lasting = (start + each.dt for each in _all(item, "duration"))
        return next(iter(_moments(item, "dtend", start)), None) or next(lasting, start)
    return start


def _lasting(start: Any, end: Any, home: tzinfo, *, repeats: bool) -> str:
    """Say when an event ends, or how long it lasts if the end differs from one time to the next."""
    length = end - start
    if not isinstance(start, datetime):
        return "" if length.days < 2 else f"Lasts {length.days} days" if repeats else f"Until {end - timedelta(1)}"
    if length <= timedelta(0):
        return ""
    if repeats and (length.days or str(start.tzinfo or home) != str(home)):
        parts = {"d": length.days, "h": length.seconds // 3600, "min": length.seconds // 60 % 60}
        return "Lasts " + " ".join(f"{number} {unit}" for unit, number in parts.items() if number)
    with suppress(OverflowError):
        end = end.astimezone(home) if end.tzinfo else end
    return f"Until {end:%Y-%m-%d %H:%M}" if length.days else f"Until {end:%H:%M}"


def _text(item: "Component") -> str:
    summary, description = _words(item, "summary"), without_html(_words(item, "description"))
    people = (each for name in ("organizer", "attendee") for each in _all(item, name))
    names = (getattr(each, "params", {}).get("cn") or re.sub("(?i)^mailto:", "", str(each)) for each in people)
    facts = {
        "Place": _words(item, "location"),
        "With": ", ".join(dict.fromkeys(map(str, names))),
        "Link": _words(item, "url"),
        "Categories": ", ".join(_categories(item)),
    }
    # Recall's own export, among others, repeats the description's beginning as the summary.
    lines = [description] if description.startswith(summary.rstrip("…")) else [summary, description]
    labelled = (f"{label}: {words}" for label, words in facts.items() if words)
    return "\n".join(filter(None, [*lines, _words(item, "comment"), *labelled]))


def _categories(item: "Component") -> list[str]:
    return [str(tag) for line in _all(item, "categories") for tag in getattr(line, "cats", ())]


FORMAT = Format.by_file("ical", "iCalendar", lambda member: _OPENING.match(member.head), _read)
