"""The review queue: what agents have inferred, which waits for the visitor's word."""

from starlette.responses import Response
from starlette.routing import Route

from diary.memory import finding
from diary.memory.record import CANDIDATE
from diary.memory.transcripts import review
from diary.web.memory import one, shelf
from diary.web.memory.shelf import PAGE
from diary.web.pages import action, page
from diary.web.visit import Visit


def routes() -> list[Route]:
    return [
        page("/memory/review", queue),
        action("/memory/review/{id}/promote", promote),
        action("/memory/review/{id}/reject", reject),
    ]


def queue(visit: Visit) -> Response:
    here, offset = shelf.chosen(visit), visit.number("offset", 0)
    selection = finding.Selection(here.workspace, status=CANDIDATE, scope=here.scope)
    candidates = finding.listed(visit.home, visit.caller, selection, PAGE, offset)
    harvested = review.Queue([], 0)
    if here.has_past_work:
        harvested = review.queue(visit.home, visit.caller, here.workspace, limit=PAGE, offset=offset)
    more = offset + PAGE if offset + PAGE < max(candidates.total, harvested.total) else None
    return shelf.render(visit, "review", here, candidates=candidates, harvested=harvested, more=more)


def promote(visit: Visit) -> Response:
    settled = review.promote(visit.home, visit.caller, visit.number("id"), visit.text("content"))
    words = {"added": "It is now memory {}.", "rejected": "It repeats memory {}, which was rejected and stays so."}
    told = one.told(words.get(settled.outcome, "Memory {} says the same.").format(settled.memory.id), settled)
    return visit.redirect(visit.back("/memory/review"), told, saved_draft=visit.text("draft"))


def reject(visit: Visit) -> Response:
    item = review.reject(visit.home, visit.caller, visit.number("id"))
    return visit.redirect(visit.back("/memory/review"), f"The {item.kind} is rejected.")
