"""The pages of agent memory."""

from starlette.routing import Route


def routes() -> list[Route]:
    return []
