"""Puts requests in the activity log: those that named a caller, and those that were turned away.

Tool calls record themselves, and take their client from the request that carries them.
"""

from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diary.access import activity
from diary.home import Home

_METHODS = frozenset("GET HEAD POST PUT PATCH DELETE".split())


async def recorded(app: ASGIApp, home: Home, scope: Scope, receive: Receive, send: Send) -> None:
    status = 500

    async def noting(message: Message) -> None:
        nonlocal status
        status = message.get("status", status)
        await send(message)

    method = scope["method"] if scope["method"] in _METHODS else None
    with activity.recording(home.db.path, home.clock(), "http", "", method) as visit:
        try:
            await app(scope, receive, noting)
        finally:
            # The route's pattern, since the path is the caller's own text.
            route = scope.get("route")
            name = route.path if isinstance(route, Route) else "gateway"
            visit.outcome = _outcome(status)
            if visit.caller or visit.outcome == "refused" or (visit.client and route is None):
                visit.name = name
                visit.door = "api" if name.startswith("/api/") else "web" if name.startswith("/app") else "http"


def _outcome(status: int) -> activity.Outcome:
    if status in (401, 403, 421, 429):
        return "refused"
    return "ok" if status < 400 else "invalid" if status < 500 else "failed"
