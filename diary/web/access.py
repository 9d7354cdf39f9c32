"""The pages on access: who can get in, revoking them, seeing the diary as they do, and the activity log."""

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
from diary.backup.offsite import copies
from diary.errors import BadInput
from diary.journal.listing import Selection
from diary.overview import activity
from diary.overview import context as overview
from diary.overview.activity import Event
from diary.web import prose
from diary.web.pages import action, page
from diary.web.request import PageRequest
from diary.words import counted

EVENTS = 100

_PLACES = {name: path for kind in records.KINDS for name, path in kind.pages.items()}


def routes() -> list[Route]:
    return [
        page("/access", view, owner_only=True),
        page("/access/log", view_log, owner_only=True),
        action("/access/key/{id}/revoke", revoke_key, owner_only=True),
        action("/access/grant/{id}/revoke", revoke_grant, owner_only=True),
        action("/access/browser/{id}/revoke", end_session, owner_only=True),
        action("/access/scope/remove", remove_scope, owner_only=True),
        action("/view-as", view_as, owner_only=True),
        action("/view-as/stop", stop_viewing, while_viewing=True),
        page("/context", context),
    ]


def view(request: PageRequest) -> Response:
    gate = request.home.gate
    return request.render(
        "access.html",
        guarded=gate.guarded(gate.config()),
        asks_code=web_sessions.seed(gate) is not None,
        scopes=prose.scopes_of(request),
        last_use=activity.last_by_scope(request.home, request.caller),
        keys=sorted(keys.listed(gate, request.caller), key=lambda key: key.revoked),
        grants=[(grant, label(grant.audience)) for grant in oauth.listed(gate, request.caller)],
        sessions=web_sessions.listed(gate, request.caller),
        backup=copies.status(request.home, request.caller),
        now=request.home.now(),
    )


def revoke_key(request: PageRequest) -> Response:
    key = keys.revoke(request.home.gate, request.caller, request.number("id"))
    return request.redirect("/access", f"Key {key.id} is revoked.")


def revoke_grant(request: PageRequest) -> Response:
    oauth.revoke(request.home.gate, request.caller, request.number("id"))
    return request.redirect("/access", "That app is disconnected.")


def end_session(request: PageRequest) -> Response:
    web_sessions.end(request.home.gate, request.session, request.number("id"))
    return request.redirect("/access", "That browser is signed out.")


def remove_scope(request: PageRequest) -> Response:
    scopes.remove(request.home.gate, request.caller, request.text("scope"))
    return request.redirect("/access", "The scope's secret and keys no longer work. Its entries are kept.")


def view_as(request: PageRequest) -> Response:
    scope = request.text("scope")
    if not scope and request.text("level") != Level.CODING.value:
        raise BadInput("Choose coding agents or a scope.")
    web_sessions.view_as(request.home.gate, request.session, Caller(Level.SCOPED, scope) if scope else CODING)
    return request.redirect("/")


def stop_viewing(request: PageRequest) -> Response:
    web_sessions.view_as(request.home.gate, request.session, None)
    return request.redirect("/access")


def context(request: PageRequest) -> Response:
    """Show, word for word, what a client of this level is told when a conversation starts."""
    topic = request.text("topic")
    reply = overview.as_text(request.home, request.caller, topic, Selection(), None)
    return request.render("context.html", topic=topic, reply=reply)


@dataclass(frozen=True)
class Line:
    at: datetime
    event: Event
    what: str
    changed: list[tuple[str, str | None]]
    read: list[tuple[str, str | None]]


def view_log(request: PageRequest) -> Response:
    asked = {name: request.text(name) for name in ("client", "show", "item")}
    wanted = activity.Filter(
        client=asked["client"] or None,
        item=asked["item"] or None,
        outcome="refused" if asked["show"] == "refused" else None,
        changes_only=asked["show"] == "changes",
    )
    events = activity.timeline(request.home, request.caller, wanted, EVENTS, request.number("before", 0) or None)
    zone = request.home.now().tzinfo
    lines = [line_of(list(run), zone) for _, run in groupby(events, _run_of)]
    return request.render(
        "access_log.html",
        asked=asked,
        clients=activity.clients(request.home, request.caller),
        days=[(day, list(its_lines)) for day, its_lines in groupby(lines, lambda line: line.at.date())],
        before=events[-1].id if len(events) == EVENTS else None,
    )


def line_of(run: list[Event], zone: tzinfo | None) -> Line:
    event = run[0]
    what = counted(len(run), "page") if len(run) > 1 else event.what
    read = dict.fromkeys(item for each in run for item in each.read)
    return Line(event.at.astimezone(zone), event, what, [*map(_place, event.changed)], [*map(_place, read)])


def _run_of(event: Event) -> object:
    """The key that groups events into lines: pages looked at one after another make one line."""
    browsing = event.door == "web" and event.action == "GET" and event.outcome == "ok"
    return (event.client, event.level, event.scope, event.at.date(), event.at.hour) if browsing else event.id


def _place(item: str) -> tuple[str, str | None]:
    """An item's name, and the path of its page if it has one."""
    kind, _, ref = item.partition(":")
    return f"{kind} {ref}", _PLACES[kind].format(ref) if kind in _PLACES and RANGE not in ref else None
