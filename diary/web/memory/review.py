"""The review queue: what agents have inferred, which waits for the visitor's word."""

from starlette.responses import Response
from starlette.routing import Route

from diary.memory import finding
from diary.memory.record import CANDIDATE
from diary.web.memory import shelf
from diary.web.memory.shelf import PAGE
from diary.web.pages import page
from diary.web.visit import Visit


def routes() -> list[Route]:
    return [page("/memory/review", queue)]


def queue(visit: Visit) -> Response:
    here, offset = shelf.chosen(visit), visit.number("offset", 0)
    selection = finding.Selection(here.workspace, status=CANDIDATE, scope=here.scope)
    candidates = finding.listed(visit.home, visit.caller, selection, PAGE, offset)
    more = offset + PAGE if offset + PAGE < candidates.total else None
    return shelf.render(visit, "review", here, candidates=candidates, more=more)
