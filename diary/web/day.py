"""Today, and any day."""

from starlette.routing import Route

from diary.web.pages import page


def routes() -> list[Route]:
    return [page("/", lambda visit: visit.render("base.html"))]
