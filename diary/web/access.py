"""Who can get in, and view-as."""

from starlette.routing import Route


def routes() -> list[Route]:
    return []
