"""Every page. Each area has a module with its `routes()`, and may have a stylesheet in `static/`."""

from starlette.routing import BaseRoute

from diary.web import access, assets, day, entry, health, memory, month, pages, search, sign_in, year

AREAS = (assets, sign_in, day, entry, month, year, search, health, memory, access)


def routes() -> list[BaseRoute]:
    return [*(route for area in AREAS for route in area.routes()), *pages.fallbacks()]
