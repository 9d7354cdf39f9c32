"""Who can get in, revoking them, and seeing the diary as they do."""

from starlette.responses import Response
from starlette.routing import Route

from diary.access import endpoints, grants, keys, scopes, second_factor, web_sessions
from diary.access.caller import CODING, Caller, Level
from diary.errors import BadInput
from diary.journal.listing import Selection
from diary.overview import activity
from diary.overview import context as overview
from diary.web import shown
from diary.web.pages import action, page
from diary.web.visit import Visit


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


def view(visit: Visit) -> Response:
    gate = visit.home.gate
    return visit.render(
        "access.html",
        guarded=gate.guarded(gate.config()),
        asks_code=second_factor.seed(gate) is not None,
        scopes=shown.scopes_of(visit),
        last_use=activity.last_by_scope(visit.home, visit.caller),
        keys=sorted(keys.listed(gate, visit.caller), key=lambda key: key.revoked),
        grants=[(grant, endpoints.label(grant.audience)) for grant in grants.listed(gate, visit.caller)],
        sessions=web_sessions.listed(gate, visit.caller),
        now=visit.home.now(),
    )


def revoke_key(visit: Visit) -> Response:
    key = keys.revoke(visit.home.gate, visit.caller, visit.number("id"))
    return visit.redirect("/access", f"Key {key.id} is revoked.")


def revoke_grant(visit: Visit) -> Response:
    grants.revoke(visit.home.gate, visit.caller, visit.number("id"))
    return visit.redirect("/access", "That app is disconnected.")


def end_session(visit: Visit) -> Response:
    web_sessions.end(visit.home.gate, visit.session, visit.number("id"))
    return visit.redirect("/access", "That browser is signed out.")


def remove_scope(visit: Visit) -> Response:
    scopes.remove(visit.home.gate, visit.caller, visit.text("scope"))
    return visit.redirect("/access", "The scope's secret and keys no longer work. Its entries are kept.")


def view_as(visit: Visit) -> Response:
    scope = visit.text("scope")
    if not scope and visit.text("level") != Level.CODING.value:
        raise BadInput("Choose coding agents or a scope.")
    web_sessions.view_as(visit.home.gate, visit.session, Caller(Level.SCOPED, scope) if scope else CODING)
    return visit.redirect("/")


def stop_viewing(visit: Visit) -> Response:
    web_sessions.view_as(visit.home.gate, visit.session, None)
    return visit.redirect("/access")


def context(visit: Visit) -> Response:
    """Word for word what a client of this level is told when a conversation starts."""
    topic = visit.text("topic")
    reply = overview.as_text(overview.gather(visit.home, visit.caller, topic, Selection(), None))
    return visit.render("context.html", topic=topic, reply=reply)
