"""Every page. Each area has a module that lists its routes, and may have a stylesheet in `static/`."""

from starlette.routing import BaseRoute, Route

from diary.web import (
    access,
    calendar,
    day,
    entry,
    health,
    health_sources,
    media,
    memory,
    memory_lists,
    pages,
    rendering,
    search,
    sign_in,
)


def routes() -> list[BaseRoute]:
    # `memory` is last, since its `/memory/{id}` would match the paths of `memory_lists`.
    areas = (sign_in, day, entry, media, calendar, search, health, health_sources, memory_lists, access, memory)
    return [
        *(route for area in areas for route in area.routes()),
        *day.health_routes(),
        Route("/app/static/recall.{suffix}", rendering.asset),
        *pages.fallbacks(),
    ]
