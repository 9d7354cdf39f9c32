"""Agent sessions, and for the owner the timeline of their calls."""

from starlette.responses import Response
from starlette.routing import Route

from diary.memory.context import session_log
from diary.memory.transcripts import finding, history
from diary.overview import activity
from diary.web import access_log
from diary.web.memory import shelf
from diary.web.memory.shelf import PAGE
from diary.web.pages import page
from diary.web.visit import Visit

FEW = 6


def routes() -> list[Route]:
    return [
        page("/memory/sessions", listed),
        page("/memory/sessions/{id}", view),
        page("/memory/past/{id}", turn),
        page("/memory/activity", timeline, owner_only=True),
    ]


def listed(visit: Visit) -> Response:
    """A few of each kind, or with `only` a whole page of one."""
    here, offset, only = shelf.chosen(visit), visit.number("offset", 0), visit.text("only")
    most, asked = PAGE if only else FEW, (visit.home, visit.caller, here.workspace)
    hooked = session_log.recent(*asked, most + 1, offset, here.scope) if only != "past" else []
    past = history.sessions(*asked, most + 1, offset) if here.has_past_work and only != "hooks" else []
    return shelf.render(visit, "sessions", here, hooked=hooked, past=past, only=only, most=most, offset=offset)


def turn(visit: Visit) -> Response:
    return shelf.render(visit, "turn", turn=finding.get(visit.home, visit.caller, visit.number("id")))


def view(visit: Visit) -> Response:
    return shelf.render(visit, "session", account=session_log.account(visit.home, visit.caller, visit.number("id")))


def timeline(visit: Visit) -> Response:
    here, asked = shelf.chosen(visit), {name: visit.text(name) for name in ("session", "show")}
    wanted = activity.Filter(session=asked["session"] or None, changes_only=asked["show"] == "changes", of_agents=True)
    events = activity.timeline(visit.home, visit.caller, wanted, access_log.EVENTS, visit.number("before", 0) or None)
    zone = visit.home.now().tzinfo
    runs: dict[tuple[object, ...], list[access_log.Line]] = {}
    for line in (access_log.line_of([event], zone) for event in events):
        runs.setdefault((line.at.date(), line.event.session), []).append(line)
    before = events[-1].id if len(events) == access_log.EVENTS else None
    return shelf.render(visit, "activity", here, asked=asked, runs=runs, before=before)
