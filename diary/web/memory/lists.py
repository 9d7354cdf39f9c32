"""Memories by workspace, searched or newest first, and how well they serve."""

from dataclasses import replace

from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput
from diary.memory import drafts, finding
from diary.memory.record import TYPES
from diary.memory.transcripts import finding as past_work
from diary.memory.upkeep import quality
from diary.web import highlight
from diary.web.memory import shelf
from diary.web.memory.shelf import PAGE
from diary.web.pages import page
from diary.web.visit import Visit

TURNS = 5
STATUSES = {
    "": "Current",
    "active": "Active",
    "candidate": "Candidates",
    "superseded": "Superseded",
    "rejected": "Rejected",
    finding.FORGOTTEN: "Forgotten",
}


def routes() -> list[Route]:
    return [page("/memory", memories), page("/memory/quality", assessment)]


def memories(visit: Visit) -> Response:
    here, offset = shelf.chosen(visit), visit.number("offset", 0)
    asked = {name: visit.text(name).strip() for name in ("q", "type", "tags", "status")}
    selection = finding.Selection(here.workspace, asked["type"], asked["tags"], asked["status"], scope=here.scope)
    found, turns, problem = finding.Found([], 0), [], ""
    try:
        if asked["q"]:
            found = finding.search(visit.home, visit.caller, asked["q"], selection, PAGE, offset)
        else:
            found = finding.listed(visit.home, visit.caller, selection, PAGE, offset)
        if asked["q"] and here.has_past_work and not (offset or asked["type"] or asked["tags"] or asked["status"]):
            turns = past_work.search(visit.home, visit.caller, asked["q"], TURNS, only=here.asked or None).turns
    except BadInput as error:
        problem = str(error)
    more = offset + PAGE if offset + PAGE < found.total else None
    past = [(turn.match, highlight.excerpt(turn.match.text, turn.passage, asked["q"])) for turn in turns]
    values = {"types": TYPES, "statuses": STATUSES, "past": past}
    status = 400 if problem else 200
    return shelf.render(visit, "list", here, status, asked=asked, found=found, problem=problem, more=more, **values)


def assessment(visit: Visit) -> Response:
    """Of one workspace, by default the fullest."""
    here = shelf.chosen(visit)
    here = replace(here, asked=here.asked or next(iter(here.counts), drafts.GLOBAL))
    return shelf.render(
        visit, "quality", here, found=quality.assess(visit.home, visit.caller, here.workspace, here.scope)
    )
