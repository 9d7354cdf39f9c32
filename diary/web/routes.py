"""Every page. Each area has a module that lists its routes, and may have a stylesheet in `static/`."""

from starlette.routing import BaseRoute, Route

from diary.web import (
    access,
    agenda,
    book,
    calendar,
    day,
    day_log,
    entry,
    health,
    health_sources,
    importing,
    installed,
    media,
    memory,
    memory_lists,
    migraine_care,
    pages,
    people,
    rendering,
    review,
    search,
    sign_in,
    timeline,
    upload,
)


def routes() -> list[BaseRoute]:
    # `memory` is last, since its `/memory/{id}` would match the paths of `memory_lists`.
    journal = (day, entry, media, timeline, calendar, agenda, review, search, people, book)
    body = (day_log, health, migraine_care, health_sources)
    areas = (sign_in, installed, upload, *journal, *body, memory_lists, access, importing, memory)
    return [
        *(route for area in areas for route in area.routes()),
        Route("/app/static/recall.{suffix}", rendering.asset),
        *pages.fallbacks(),
    ]
