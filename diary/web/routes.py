"""Every page. Each area has a module that lists its routes, and may have a stylesheet in `static/`."""

from starlette.routing import BaseRoute

from diary.web import (
    access,
    calendar,
    day,
    entry,
    health,
    media,
    memory,
    memory_lists,
    pages,
    rendering,
    search,
    sign_in,
)


def routes() -> list[BaseRoute]:
    areas = (sign_in, day, entry, media, calendar, search, health, memory_lists, access)
    return [
        *(route for area in areas for route in area.routes()),
        *rendering.asset_routes(),
        *day.health_routes(),
        *calendar.year_routes(),
        *access.log_routes(),
        *memory_lists.map_routes(),
        *memory_lists.session_routes(),
        *memory.review_routes(),
        # These have `/memory/{id}`, which would match the paths above.
        *memory.routes(),
        *pages.fallbacks(),
    ]
