"""The JSON routes of the coding memory."""

from starlette.routing import BaseRoute


def routes() -> list[BaseRoute]:
    return []
