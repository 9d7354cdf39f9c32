"""The pages of agent memory."""

from starlette.routing import Route

from diary.web.memory import lists, maps, one, review, sessions


def routes() -> list[Route]:
    # The last has `/memory/{id}`, which would match the others' paths.
    return [route for part in (lists, review, maps, sessions, one) for route in part.routes()]
