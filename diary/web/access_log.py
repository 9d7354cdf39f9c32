"""The log of which client read or changed what."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby

from starlette.responses import Response
from starlette.routing import Route

from diary import records
from diary.access.activity import RANGE
from diary.overview import activity
from diary.overview.activity import Event
from diary.web.pages import page
from diary.web.visit import Visit
from diary.words import counted

EVENTS = 100

_PLACES = {name: path for kind in records.KINDS for name, path in kind.pages.items()}


@dataclass(frozen=True)
class Line:
    at: datetime
    event: Event
    what: str
    changed: list[tuple[str, str | None]]
    read: list[tuple[str, str | None]]


def routes() -> list[Route]:
    return [page("/access/log", view, owner_only=True)]


def view(visit: Visit) -> Response:
    asked = {name: visit.text(name) for name in ("client", "show", "item")}
    wanted = activity.Filter(
        client=asked["client"] or None,
        item=asked["item"] or None,
        outcome="refused" if asked["show"] == "refused" else None,
        changes_only=asked["show"] == "changes",
    )
    events = activity.timeline(visit.home, visit.caller, wanted, EVENTS, visit.number("before", 0) or None)
    zone = visit.home.now().tzinfo
    lines = [line_of(list(run), zone) for _, run in groupby(events, _run_of)]
    return visit.render(
        "access_log.html",
        asked=asked,
        clients=activity.clients(visit.home, visit.caller),
        days=[(day, list(its_lines)) for day, its_lines in groupby(lines, lambda line: line.at.date())],
        before=events[-1].id if len(events) == EVENTS else None,
    )


def _run_of(event: Event) -> object:
    """Pages looked at one after another make one line."""
    browsing = event.door == "web" and event.action == "GET" and event.outcome == "ok"
    return (event.client, event.level, event.scope, event.at.date(), event.at.hour) if browsing else event.id


def line_of(run: list[Event], zone: tzinfo | None) -> Line:
    event = run[0]
    what = counted(len(run), "page") if len(run) > 1 else " ".join(filter(None, [event.name, event.action]))
    read = dict.fromkeys(item for each in run for item in each.read)
    return Line(event.at.astimezone(zone), event, what, [*map(_place, event.changed)], [*map(_place, read)])


def _place(item: str) -> tuple[str, str | None]:
    """Its name, and the path of its page if it has one."""
    kind, _, ref = item.partition(":")
    return f"{kind} {ref}", _PLACES[kind].format(ref) if kind in _PLACES and RANGE not in ref else None
