"""An iCalendar file: its events as the plans of their days, and its journal items as entries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from integrations.formats.dates import day_of
from integrations.formats.diaries.reading import EMPTY, paragraphs
from integrations.formats.records import Format, Options, Plan, Record, Skipped, Writing, each_file
from integrations.formats.source import FormatError, Member, Source, shown

if TYPE_CHECKING:
    from icalendar import Component

LONGEST_DAYS = 366

_OPENING = re.compile(r"\s*BEGIN:VCALENDAR", re.IGNORECASE)

_Days = defaultdict[date, list[str]]


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    days: _Days = defaultdict(list)
    yield from each_file(found, partial(_file, days, options.zone))
    for day, events in sorted(days.items()):
        yield Plan(f"The plan for {day}", day, "\n".join(sorted(set(events))))


def _file(days: _Days, zone: ZoneInfo, member: Member) -> Iterator[Record]:
    """Adds the events to `days`, and yields the rest."""
    from icalendar import Calendar

    try:
        # As bytes, since the library would take a single line of text for a path.
        calendars = Calendar.from_ical(member.text().strip().encode(), multiple=True)
    except (ValueError, LookupError, TypeError, AttributeError, OSError) as error:
        raise FormatError(f"It is not a whole iCalendar file: {shown(str(error))}. Export it again.") from None
    if not calendars:
        raise FormatError("It is cut short. Export it again.")
    for item in (item for each in calendars for item in each.subcomponents if item.name != "VTIMEZONE"):
        place = member.place(shown(_words(item, "summary") or _words(item, "uid")))
        try:
            _check(item)
            start = _start(item, zone)
            if item.name == "VJOURNAL":
                yield Writing(place, start, paragraphs(_words(item, "summary"), _words(item, "description")))
            else:
                for day in _days(item, start):
                    days[day].append(_event(item, start))
        except FormatError as error:
            yield Skipped(place, str(error))


def _check(item: "Component") -> None:
    if item.name not in ("VEVENT", "VJOURNAL"):
        raise FormatError("It is neither an event nor a journal item.")
    if "rrule" in item or "rdate" in item:
        raise FormatError("It repeats, and a plan belongs to one day.")
    if _words(item, "status").upper() == "CANCELLED":
        raise FormatError("It was cancelled.")
    if not _words(item, "summary") and not _words(item, "description"):
        raise FormatError(EMPTY)


def _words(item: "Component", name: str) -> str:
    found = item.get(name, [])
    return paragraphs(*map(str, found if isinstance(found, list) else [found]))


def _start(item: "Component", zone: ZoneInfo) -> datetime | date:
    """The item's start in the zone that it names. UTC says nothing of where its owner was, so it becomes `zone`."""
    with suppress(ValueError, OverflowError):
        start = getattr(item.get("dtstart"), "dt", None)
        if isinstance(start, datetime) and start.tzname() == "UTC":
            return start.astimezone(zone)
        if isinstance(start, date):
            return start
    raise FormatError("It has no start that can be read.")


def _days(item: "Component", start: datetime | date) -> list[date]:
    """The days of an event: its first if it has a time, and otherwise each of them."""
    if isinstance(start, datetime):
        return [start.date()]
    try:
        length = (day_of(item.end) - start).days  # type: ignore[attr-defined]
    except (ValueError, OverflowError):
        raise FormatError("Its end cannot be read.") from None
    if length > LONGEST_DAYS:
        raise FormatError(f"It lasts over the limit of {LONGEST_DAYS} days.")
    return [start + timedelta(passed) for passed in range(max(length, 1))]


def _event(item: "Component", start: datetime | date) -> str:
    summary, description, place = (_words(item, name) for name in ("summary", "description", "location"))
    # Recall's own export, among others, repeats the description's beginning as the summary.
    lines = [description] if description.startswith(summary.rstrip("…")) else [summary, description]
    text = "\n".join(filter(None, [*lines, f"Place: {place}" if place else ""]))
    return f"{start:%H:%M} {text}" if isinstance(start, datetime) else text


FORMAT = Format.by_file("ical", "iCalendar", lambda member: _OPENING.match(member.head), _read)
