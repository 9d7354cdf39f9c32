"""The month calendar, and the year in pixels."""

import re
from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from starlette.responses import Response
from starlette.routing import Route

from diary.agenda import wording
from diary.agenda.item import Occurrence
from diary.errors import BadInput, quoted
from diary.health import logs, trends
from diary.journal import calendar, listing
from diary.journal.entry import Entry
from diary.overview import day as overview
from diary.views import charts
from diary.web import prose
from diary.web.day import editable
from diary.web.pages import page
from diary.web.request import PageRequest
from diary.words import one_line

OPENING_CHARS = 90

BY_HEALTH = {"mood": charts.mood, "sleep": charts.sleep, "migraine": charts.migraine}
LAST_YEAR = 9998


@dataclass(frozen=True)
class Cell:
    day: date
    entries: int
    plan: str
    words: str
    """From the day's summary, or else its first entry."""
    migraine: bool
    period: bool
    due: str
    """What is on its agenda."""


def routes() -> list[Route]:
    return [page("/calendar", view_month), page("/year", view_year)]


def view_month(request: PageRequest) -> Response:
    first, scope = month_asked(request), request.text("scope") or None
    last = first.replace(day=monthrange(first.year, first.month)[1])
    briefs = overview.briefs(request.home, request.caller, first, last, scope)
    firsts = listing.first_of_each_day(request.home, request.caller, listing.Selection(scope, first, last))
    return request.render(
        "month.html",
        first=first,
        notes=_summaries(request, "month summary", first, last, scope),
        has_history=calendar.has_history(request.home, request.caller, first, "month summary"),
        cells=[_cell(brief, firsts.get(brief.day)) for brief in briefs],
        previous=(first - timedelta(1)).isoformat()[:7] if first > date.min else None,
        next=(last + timedelta(1)).isoformat()[:7] if last < date.max else None,
        scope=scope,
        scopes=prose.scopes_of(request),
    )


def view_year(request: PageRequest) -> Response:
    """Show a year in pixels. The default is the last twelve months, so that January's page is not empty."""
    today, by = request.today, request.text("by") or "entries"
    scope = (request.text("scope") or None) if by == "entries" else None
    chosen = request.number("year") if request.text("year") else None
    if chosen is not None and not 1 <= chosen <= LAST_YEAR:
        raise BadInput(f"The year must be from 1 to {LAST_YEAR}.")
    after = date(chosen + 1, 1, 1) if chosen else (today.replace(day=1) + timedelta(31)).replace(day=1)
    days = logs.days_from(after.replace(year=after.year - 1), after - timedelta(1))
    if by == "entries":
        colouring = charts.entries(overview.entries_by_day(request.home, request.caller, days, scope))
    elif by in BY_HEALTH:
        colouring = BY_HEALTH[by](trends.between(request.home, request.caller, days[0], days[-1]))
    else:
        raise BadInput(f"The year cannot be coloured by {quoted(by)}. Choose one on the Year page.")
    return request.render(
        "year.html",
        by=by,
        ways=["entries", *(BY_HEALTH if request.caller.privileged else ())],
        chosen=chosen,
        notes=_summaries(request, "year summary", days[0], days[-1], scope),
        has_history=calendar.has_history(request.home, request.caller, days[0], "year summary"),
        scope=scope,
        scopes=prose.scopes_of(request) if by == "entries" else {},
        earlier=days[0].year - 1 if days[0].month == 1 else days[0].year,
        later=chosen + 1 if chosen and chosen < LAST_YEAR else None,
        months=[list(month) for _, month in groupby(days, lambda day: day.month)],
        colouring=colouring,
    )


def month_asked(request: PageRequest) -> date:
    """Read the first day of the field `month`, which is the present one by default."""
    if not (text := request.text("month").strip()):
        return request.today.replace(day=1)
    if not (found := re.fullmatch(r"(?!0000)([0-9]{4})-(0?[1-9]|1[0-2])", text)):
        raise BadInput(f"Cannot read {quoted(text)} as a month. Write it as 2026-03.")
    return date(int(found[1]), int(found[2]), 1)


def _cell(brief: overview.Brief, first: Entry | None) -> Cell:
    notes = {note.kind: note.content for note in reversed(brief.notes)}
    return Cell(
        brief.day,
        brief.entries,
        prose.opening(notes.get("plan", ""), OPENING_CHARS),
        prose.opening(notes.get("summary") or (prose.undated(first) if first else ""), OPENING_CHARS),
        migraine=brief.migraine,
        period=brief.period,
        due=one_line("; ".join(wording.notice(each, brief.day) for each in _notable_first(brief)), OPENING_CHARS),
    )


def _notable_first(brief: overview.Brief) -> list[Occurrence]:
    """Order a day's agenda so that what repeats is the first to be cut."""
    return sorted(brief.agenda, key=lambda each: bool(each.item and each.item.repeat))


def _summaries(request: PageRequest, kind: str, first: date, last: date, scope: str | None) -> Sequence[object]:
    found = calendar.long_summaries(request.home, request.caller, first, last, scope)
    return editable([note for note in found if note.kind == kind])
