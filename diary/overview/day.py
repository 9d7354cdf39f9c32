"""One day in full, a run of days in brief, the same date in earlier years, and a year's entries by day."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from sqlalchemy import func, select

from diary.access.caller import ALL_SCOPES, Caller
from diary.agenda import schedule
from diary.agenda.item import Occurrence
from diary.dates.arguments import parse_span, parse_until
from diary.errors import BadInput
from diary.health import days as health_days
from diary.health import wording as health_wording
from diary.health.migraine import forecast
from diary.health.sync import status
from diary.home import Home
from diary.journal import calendar, listing
from diary.journal.calendar import Note
from diary.store.tables import entries
from diary.transcripts import history
from diary.transcripts.history import Project

MOST_DAYS = 366
MOST_PROJECTS = 10
# A day's entries are counted only this far, so that a year takes the same time however much was written.
MOST_COUNTED = 4
SOON = timedelta(3)


@dataclass(frozen=True)
class Health:
    day: health_days.HealthDay
    risk: forecast.Risk | None
    """For a coming day that no issued forecast has reached."""
    notices: list[str]

    def text(self, room: int = health_wording.LINES_CHARS) -> str:
        """Word the day's figures, its migraine risk and any trouble with a sync."""
        risk = f"Migraine risk: {self.risk.text}" if self.risk else ""
        return "\n".join(filter(None, [health_wording.day_block(self.day, room), risk, *self.notices]))


@dataclass(frozen=True)
class Day:
    day: date
    notes: list[Note]
    page: listing.Page
    health: Health | None = None
    projects: Sequence[Project] = ()
    """Those that coding agents worked on."""
    agenda: Sequence[Occurrence] = ()
    overdue: Sequence[Occurrence] = ()
    """From earlier days. Only today has any."""

    def worked_on(self) -> str:
        named = [project.brief() for project in self.projects[:MOST_PROJECTS]]
        more = [f"{len(self.projects) - len(named)} more"] if len(self.projects) > len(named) else []
        return f"Worked on: {', '.join(named + more)}." if named else ""


@dataclass(frozen=True)
class Brief:
    day: date
    notes: list[Note]
    entries: int
    health: health_days.HealthDay | None
    agenda: Sequence[Occurrence] = ()

    @property
    def migraine(self) -> bool:
        return bool(self.health and any(self.day in attack.days for attack in self.health.attacks))

    @property
    def period(self) -> bool:
        """Whether one started."""
        return bool(self.health and any(log.kind == "period" for log in self.health.logs))


def named(home: Home, caller: Caller, text: str, until: str | None, scope: str | None) -> tuple[date, date]:
    """Return the first and last day that a reader asks for.

    "Friday" may be the last or the next. It is the next if that has a plan or a reminder, and is soon or the last
    has no entry.
    """
    now = home.now()
    span, coming = (parse_span(text or "today", now, ahead=ahead) for ahead in (False, True))
    if coming != span:
        listing.check_scope(home, caller, scope)
        planned = any(note.kind == "plan" for note in calendar.between(home, caller, coming.first, coming.last, scope))
        due = schedule.between(home, caller, coming.first, coming.last, scope)
        # A series is on both days, so it says nothing of which is meant.
        planned = planned or any(each.item and not each.item.repeat for each in due)
        written = listing.count_by_day(home, caller, listing.Selection(scope, span.first, span.last))
        if planned and (coming.first - now.date() <= SOON or not written):
            span = coming
    return span.first, parse_until(until, span.first, now) if until else span.last


def view(home: Home, caller: Caller, day: date, scope: str | None, limit: int, offset: int = 0) -> Day:
    page = listing.page(home, caller, listing.Selection(scope, day, day), limit, offset, newest_first=False)
    notes = _notes(home, caller, day, day, scope)
    if offset:
        return Day(day, notes, page)
    overdue = schedule.overdue(home, caller, scope) if day == home.now().date() else []
    found = Day(day, notes, page, agenda=schedule.between(home, caller, day, day, scope), overdue=overdue)
    if not _with_health(caller, scope):
        return found
    return replace(found, health=_health(home, caller, day, notes), projects=history.projects(home, caller, day))


def on_this_day(home: Home, caller: Caller, day: date, scope: str | None, limit: int, offset: int = 0) -> Day:
    page = listing.on_this_day(home, caller, day, scope, limit, offset)
    return Day(day, calendar.summaries(home, caller, listing.anniversaries(day), scope)[::-1], page)


def briefs(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Brief]:
    """List every day from `first`, up to `last` or `MOST_DAYS` of them."""
    if last < first:
        raise BadInput(f"until ({last}) is before date ({first}). Swap them.")
    listing.check_scope(home, caller, scope)
    days = [first + timedelta(n) for n in range(min((last - first).days + 1, MOST_DAYS))]
    counts = listing.count_by_day(home, caller, listing.Selection(scope, first, days[-1]))
    notes = defaultdict(list)
    for note in _notes(home, caller, first, days[-1], scope):
        notes[note.day].append(note)
    health = {found.day: found for found in health_days.on(home, caller, days)} if _with_health(caller, scope) else {}
    due = defaultdict(list)
    for each in schedule.between(home, caller, first, days[-1], scope):
        due[each.day].append(each)
    return [Brief(day, notes[day], counts.get(day, 0), health.get(day), due[day]) for day in days]


def _notes(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Note]:
    """Read the days' notes. A forecast for today or later is made anew, as it is at every other door."""
    notes, today = calendar.between(home, caller, first, last, scope), home.now().date()
    if caller.privileged and any(note.kind == forecast.NOTE_KIND and note.day >= today for note in notes):
        return forecast.brought_up_to_date(notes, forecast.outlook(home, caller, today))
    return notes


def _with_health(caller: Caller, scope: str | None) -> bool:
    return caller.privileged and (not scope or scope == ALL_SCOPES)


def _health(home: Home, caller: Caller, day: date, notes: list[Note]) -> Health:
    (found,) = health_days.on(home, caller, [day])
    today, risk = home.now().date(), None
    ahead = (day - today).days
    if 0 <= ahead <= forecast.DAYS_AHEAD and not any(note.kind == forecast.NOTE_KIND for note in notes):
        outlook = forecast.outlook(home, caller, today)
        # Somebody who keeps no migraine log did not ask for their risk.
        risk = outlook.by_day[day] if outlook.days_known else None
    return Health(found, risk, status.notices(home, caller))


def entries_by_day(home: Home, caller: Caller, days: Sequence[date], scope: str | None) -> dict[date, int]:
    """Count each day's entries, up to `MOST_COUNTED`. A day with none that the caller sees is left out."""
    listing.check_scope(home, caller, scope)
    wanted = func.json_each(json.dumps([day.isoformat() for day in days])).table_valued("value")
    seen = listing.condition(home, caller, listing.Selection(scope)), entries.c.day == wanted.c.value
    first_few = select(entries.c.id).where(*seen).limit(MOST_COUNTED).correlate(wanted).subquery()
    query = select(wanted.c.value, select(func.count()).select_from(first_few).scalar_subquery())
    with home.db.read() as conn:
        return {date.fromisoformat(day): number for day, number in conn.execute(query) if number}
