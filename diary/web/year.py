"""The year in pixels."""

from datetime import date, timedelta
from itertools import groupby

from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput, quoted
from diary.health import logs, trends
from diary.overview import year
from diary.web import shown
from diary.web.charts import pixels
from diary.web.pages import page
from diary.web.visit import Visit

BY_HEALTH = {"mood": pixels.mood, "sleep": pixels.sleep, "migraine": pixels.migraine}
LAST_YEAR = 9998


def routes() -> list[Route]:
    return [page("/year", show)]


def show(visit: Visit) -> Response:
    """Without a year, the twelve months up to this one, so that January does not open on an empty page."""
    today, by = visit.today, visit.text("by") or "entries"
    scope = (visit.text("scope") or None) if by == "entries" else None
    chosen = visit.number("year") if visit.text("year") else None
    if chosen is not None and not 1 <= chosen <= LAST_YEAR:
        raise BadInput(f"The year must be from 1 to {LAST_YEAR}.")
    after = date(chosen + 1, 1, 1) if chosen else (today.replace(day=1) + timedelta(31)).replace(day=1)
    days = logs.days_from(after.replace(year=after.year - 1), after - timedelta(1))
    if by == "entries":
        colouring = pixels.entries(year.entries_by_day(visit.home, visit.caller, days, scope))
    elif by in BY_HEALTH:
        colouring = BY_HEALTH[by](trends.between(visit.home, visit.caller, days[0], days[-1]))
    else:
        raise BadInput(f"The year cannot be coloured by {quoted(by)}. Choose one on the Year page.")
    return visit.render(
        "year.html",
        by=by,
        ways=["entries", *(BY_HEALTH if visit.caller.privileged else ())],
        chosen=chosen,
        scope=scope,
        scopes=shown.scopes_of(visit) if by == "entries" else {},
        earlier=days[0].year - (days[0].month == 1),
        later=chosen + 1 if chosen and chosen < LAST_YEAR else None,
        months=[list(month) for _, month in groupby(days, lambda day: day.month)],
        colouring=colouring,
    )
