"""One day in full, a run of days in brief, and the same date in earlier years."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from diary.access.caller import Caller
from diary.errors import BadInput
from diary.home import Home
from diary.journal import calendar, listing
from diary.journal.calendar import Note

MOST_DAYS = 366


@dataclass(frozen=True)
class Day:
    day: date
    notes: list[Note]
    page: listing.Page


@dataclass(frozen=True)
class Brief:
    day: date
    notes: list[Note]
    entries: int


def view(home: Home, caller: Caller, day: date, scope: str | None, limit: int, offset: int = 0) -> Day:
    page = listing.page(home, caller, listing.Selection(scope, day, day), limit, offset, newest_first=False)
    return Day(day, calendar.between(home, caller, day, day, scope), page)


def on_this_day(home: Home, caller: Caller, day: date, scope: str | None, limit: int, offset: int = 0) -> Day:
    page = listing.on_this_day(home, caller, day, scope, limit, offset)
    return Day(day, calendar.summaries(home, caller, listing.anniversaries(day), scope)[::-1], page)


def briefs(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Brief]:
    """Every day from `first`, up to `last` or `MOST_DAYS` of them."""
    if last < first:
        raise BadInput(f"until ({last}) is before date ({first}). Swap them.")
    listing.check_scope(home, caller, scope)
    days = [first + timedelta(n) for n in range(min((last - first).days + 1, MOST_DAYS))]
    counts = listing.count_by_day(home, caller, listing.Selection(scope, first, days[-1]))
    notes = defaultdict(list)
    for note in calendar.between(home, caller, first, days[-1], scope):
        notes[note.day].append(note)
    return [Brief(day, notes[day], counts.get(day, 0)) for day in days]
