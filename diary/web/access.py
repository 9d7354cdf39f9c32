"""Who can get in, revoking them, and seeing the diary as they do."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import groupby

from starlette.responses import Response
from starlette.routing import Route

from diary import records
from diary.access import keys, oauth, scopes, web_sessions
from diary.access.activity import RANGE
from diary.access.caller import CODING, Caller, Level
from diary.access.gate import label
from diary.errors import BadInput
from diary.journal.listing import Selection
from diary.overview import activity
from diary.overview import context as overview
from diary.overview.activity import Event
from diary.web import prose
from diary.web.pages import action, page
from diary.web.request import PageRequest
from diary.words import counted


def routes() -> list[Route]:
    return [
        page("/access", view, owner_only=True),
        action("/access/key/{id}/revoke", revoke_key, owner_only=True),
        action("/access/grant/{id}/revoke", revoke_grant, owner_only=True),
        action("/access/browser/{id}/revoke", end_session, owner_only=True),
        action("/access/scope/remove", remove_scope, owner_only=True),
        action("/view-as", view_as, owner_only=True),
        action("/view-as/stop", stop_viewing, while_viewing=True),
        page("/context", context),
    ]


def view(visit: PageRequest) -> Response:
    gate = visit.home.gate
    return visit.render(
        "access.html",
        guarded=gate.guarded(gate.config()),
        asks_code=web_sessions.seed(gate) is not None,
        scopes=prose.scopes_of(visit),
        last_use=activity.last_by_scope(visit.home, visit.caller),
        keys=sorted(keys.listed(gate, visit.caller), key=lambda key: key.revoked),
        grants=[(grant, label(grant.audience)) for grant in oauth.listed(gate, visit.caller)],
        sessions=web_sessions.listed(gate, visit.caller),
        now=visit.home.now(),
    )


def revoke_key(visit: PageRequest) -> Response:
    key = keys.revoke(visit.home.gate, visit.caller, visit.number("id"))
    return visit.redirect("/access", f"Key {key.id} is revoked.")


def revoke_grant(visit: PageRequest) -> Response:
    oauth.revoke(visit.home.gate, visit.caller, visit.number("id"))
    return visit.redirect("/access", "That app is disconnected.")


def end_session(visit: PageRequest) -> Response:
    web_sessions.end(visit.home.gate, visit.session, visit.number("id"))
    return visit.redirect("/access", "That browser is signed out.")


def remove_scope(visit: PageRequest) -> Response:
    scopes.remove(visit.home.gate, visit.caller, visit.text("scope"))
    return visit.redirect("/access", "The scope's secret and keys no longer work. Its entries are kept.")


def view_as(visit: PageRequest) -> Response:
    scope = visit.text("scope")
    if not scope and visit.text("level") != Level.CODING.value:
        raise BadInput("Choose coding agents or a scope.")
    web_sessions.view_as(visit.home.gate, visit.session, Caller(Level.SCOPED, scope) if scope else CODING)
    return visit.redirect("/")


def stop_viewing(visit: PageRequest) -> Response:
    web_sessions.view_as(visit.home.gate, visit.session, None)
    return visit.redirect("/access")


def context(visit: PageRequest) -> Response:
    """Word for word what a client of this level is told when a conversation starts."""
    topic = visit.text("topic")
    reply = overview.as_text(overview.gather(visit.home, visit.caller, topic, Selection(), None))
    return visit.render("context.html", topic=topic, reply=reply)


# The log of which client read or changed what.
EVENTS = 100

_PLACES = {name: path for kind in records.KINDS for name, path in kind.pages.items()}


@dataclass(frozen=True)
class Line:
    at: datetime
    event: Event
    what: str
    changed: list[tuple[str, str | None]]
    read: list[tuple[str, str | None]]


def log_routes() -> list[Route]:
    return [page("/access/log", view_log, owner_only=True)]


def view_log(visit: PageRequest) -> Response:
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
