"""The month calendar."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput, quoted
from diary.journal import listing
from diary.journal.entry import Entry
from diary.overview import day as overview
from diary.web import prose, shown
from diary.web.pages import page
from diary.web.visit import Visit

OPENING_CHARS = 90


@dataclass(frozen=True)
class Cell:
    day: date
    entries: int
    plan: str
    words: str
    """From the day's summary, or else its first entry."""
    migraine: bool
    period: bool


def routes() -> list[Route]:
    return [page("/calendar", view)]


def view(visit: Visit) -> Response:
    first, scope = _month(visit), visit.text("scope") or None
    last = first.replace(day=monthrange(first.year, first.month)[1])
    briefs = overview.briefs(visit.home, visit.caller, first, last, scope)
    firsts = listing.first_of_each_day(visit.home, visit.caller, listing.Selection(scope, first, last))
    return visit.render(
        "month.html",
        first=first,
        cells=[_cell(brief, firsts.get(brief.day)) for brief in briefs],
        previous=(first - timedelta(1)).isoformat()[:7] if first > date.min else None,
        next=(last + timedelta(1)).isoformat()[:7] if last < date.max else None,
        scope=scope,
        scopes=shown.scopes_of(visit),
    )


def _month(visit: Visit) -> date:
    if not (text := visit.text("month").strip()):
        return visit.today.replace(day=1)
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
        migraine=bool(brief.health and any(brief.day in attack.days for attack in brief.health.attacks)),
        period=bool(brief.health and any(log.kind == "period" for log in brief.health.logs)),
    )
