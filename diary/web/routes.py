"""Every page. Each area has a module with its `routes()`, and may have a stylesheet in `static/`."""

from starlette.routing import BaseRoute

from diary.web import (
    access,
    access_log,
    assets,
    day,
    entry,
    health,
    media,
    memory,
    month,
    pages,
    search,
    sign_in,
    wellbeing,
    year,
)

AREAS = (assets, sign_in, day, wellbeing, entry, media, month, year, search, health, memory, access, access_log)


def routes() -> list[BaseRoute]:
    return [*(route for area in AREAS for route in area.routes()), *pages.fallbacks()]
