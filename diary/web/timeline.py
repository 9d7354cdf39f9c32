"""The timeline: whole entries, from the latest back, or one month from its start. Also the gallery of their photos."""

from datetime import date
from functools import partial
from itertools import accumulate, groupby

from starlette.responses import Response
from starlette.routing import Route

from diary.access import activity
from diary.dates.rules import period
from diary.journal import attachments, timeline
from diary.journal.timeline import Place
from diary.web import figures, prose
from diary.web.calendar import month_asked
from diary.web.pages import page
from diary.web.request import PageRequest

ENTRIES = 60
# A page of the gallery ends with the entry that reaches this many.
PHOTOS = 60
MONTHS = 12


def routes() -> list[Route]:
    return [page("/timeline", view), page("/gallery", gallery)]


def view(request: PageRequest) -> Response:
    home, caller, scope = request.home, request.caller, request.text("scope") or None
    month = month_asked(request) if request.text("month").strip() else None
    first, last = (month, period("month", 0, month).last) if month else (date.min, date.max)
    start = Place.start_of(first) if month else Place.end_of(last)
    if resumed := request.text("from"):
        start = Place.parse(resumed)
    found = timeline.places(home, caller, scope, start, ENTRIES + 1, forward=bool(month))
    found = [place for place in found if first <= place.day <= last]
    entries = prose.pageful(timeline.load(home, caller, scope, found[:ENTRIES]))
    shown = prose.entries(request, entries, whole=True)
    return request.render(
        "timeline.html",
        month=month,
        days=[(day, list(items)) for day, items in groupby(shown, lambda item: item.entry.at.date())],
        more=str(Place.of(entries[-1])) if 0 < len(entries) < len(found) else None,
        resumed=bool(resumed),
        earlier=month and timeline.nearest(home, caller, scope, Place.start_of(first), forward=False),
        later=month and timeline.nearest(home, caller, scope, Place.end_of(last), forward=True),
        months=[] if month else timeline.months(home, caller, scope, request.today, MONTHS),
        scope=scope,
        scopes=prose.scopes_of(request),
    )


def gallery(request: PageRequest) -> Response:
    home, caller, scope = request.home, request.caller, request.text("scope") or None
    month, resumed = request.text("month").strip(), request.text("from")
    start = Place.end_of(period("month", 0, month_asked(request)).last if month else date.max)
    found = timeline.with_photos(home, caller, scope, Place.parse(resumed) if resumed else start, PHOTOS + 1)
    files = attachments.of_entries(home, caller, [place.id for place in found])
    each = [[(place.day, file) for file in files.get(place.id, ()) if file.kind == "image"] for place in found]
    taken = 1 + sum(total < PHOTOS for total in accumulate(map(len, each)))
    activity.read("entry", *(place.id for place in found[:taken]))
    photos = [photo for some in each[:taken] for photo in some]
    return request.render(
        "gallery.html",
        months=[(first, list(some)) for first, some in groupby(photos, lambda photo: photo[0].replace(day=1))],
        more=str(found[taken - 1]) if taken < len(found) else None,
        resumed=bool(resumed or month),
        thumbnail=partial(figures.thumbnail, size=attachments.SMALL),
        scope=scope,
        scopes=prose.scopes_of(request),
    )
