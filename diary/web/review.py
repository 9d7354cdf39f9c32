"""A year in review."""

from collections import defaultdict
from datetime import date

from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput
from diary.journal.listing import Selection
from diary.overview import review as reviews
from diary.web import prose
from diary.web.calendar import LAST_YEAR
from diary.web.pages import page
from diary.web.request import PageRequest

HIGHLIGHTS = 30
OPENING_CHARS = 220
# Of a month without a summary of its own.
DAY_SUMMARIES = 3


def routes() -> list[Route]:
    return [page("/review", view)]


def view(request: PageRequest) -> Response:
    """Show a year month by month. In January the default is the year that has just ended."""
    year = request.number("year", request.today.year - (request.today.month == 1))
    if not 1 <= year <= LAST_YEAR:
        raise BadInput(f"The year must be from 1 to {LAST_YEAR}.")
    scope = request.text("scope") or None
    review = reviews.of(
        request.home, request.caller, Selection(scope, date(year, 1, 1), date(year, 12, 31)), HIGHLIGHTS
    )
    summaries = defaultdict(list)
    moments: dict[str, list[tuple[date, str, str]]] = defaultdict(list)
    for note in review.summaries:
        if note.kind != "summary":
            summaries[note.period].append(prose.html(note.content))
        elif len(some := moments[note.period[:7]]) < DAY_SUMMARIES:
            some.append((note.day, f"/day/{note.day}", prose.opening(note.content, OPENING_CHARS)))
    for entry in review.highlights:
        day, words = entry.at.date(), prose.opening(prose.undated(entry), OPENING_CHARS)
        moments[day.isoformat()[:7]].append((day, f"/entry/{entry.id}", words))
    periods = {period.name: period for period in review.periods}
    months = {day.isoformat()[:7]: day for day in (date(year, month, 1) for month in range(1, 13))}
    return request.render(
        "review.html",
        year=year,
        later=year + 1 if year < min(request.today.year, LAST_YEAR) else None,
        scope=scope,
        scopes=prose.scopes_of(request),
        review=review,
        months=months,
        periods=periods,
        busiest=max((period.entries for period in review.periods), default=0),
        summaries=summaries,
        moments={name: sorted(some) for name, some in moments.items()},
    )
