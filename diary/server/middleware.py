"""What surrounds every request: the config, the path prefix, the body's limit, the activity log and error replies."""

import logging
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diary import addresses
from diary.access import activity
from diary.access.oauth import OAuthError
from diary.access.rate_limit import TooMany
from diary.errors import BadInput, ConfigError, NotFound, Refused, WrongSecret
from diary.health.sync import push
from diary.home import Home

log = logging.getLogger(__name__)

_METHODS = frozenset("GET HEAD POST PUT PATCH DELETE".split())

BODY_BYTES = 4 * 1024 * 1024
# Two days of a watch's pulse, which an Android phone sends at once and cannot split.
PUSH_BYTES = 32 * 1024 * 1024
LINGER_SECONDS = 5


async def reply(_request: Request, error: Exception) -> Response:
    """Turn an error that a route raises into `{"error": name, "error_description": words}`."""
    match error:
        case HTTPException():
            return _json(error.status_code, error.detail, dict(error.headers or {}))
        case OAuthError(code="invalid_client"):
            return _json(401, str(error), {"WWW-Authenticate": 'Basic realm="recall"'}, error.code)
        case OAuthError():
            return _json(400, str(error), name=error.code)
        case TooMany():
            return _json(429, str(error), {"Retry-After": str(error.seconds)})
        case Refused():
            if isinstance(error, WrongSecret):
                await anyio.sleep(error.delay)
            return _json(403, str(error))
        case NotFound():
            return _json(404, str(error))
        case BadInput() | ClientDisconnect():
            return _json(400, str(error))
    # What is left is about the owner's config or database, and names their files. The caller may be a stranger.
    log.error("%s", error)
    return _json(503, "Recall cannot answer now. Its log says why.")


async def recorded(app: ASGIApp, home: Home, scope: Scope, receive: Receive, send: Send) -> None:
    """Run the app, and put the request in the activity log if it named a caller or was turned away.

    Tool calls record themselves, and take their client from the request that carries them.
    """
    status = 500

    async def noting(message: Message) -> None:
        nonlocal status
        status = message.get("status", status)
        await send(message)

    method = scope["method"] if scope["method"] in _METHODS else None
    with activity.recording(home.db.path, home.clock(), "http", "", method) as call:
        try:
            await app(scope, receive, noting)
        finally:
            # The route's pattern, since the path is the caller's own text.
            route = scope.get("route")
            name = route.path if isinstance(route, Route) else "gateway"
            call.outcome = _outcome(status)
            if call.caller or call.outcome == "refused" or (call.client and route is None):
                call.name = name
                call.door = "api" if name.startswith("/api/") else "web" if name.startswith("/app") else "http"


@dataclass(frozen=True)
class RequestMiddleware:
    """Reads the config, limits the body, restores the path prefix and records the request."""

    app: ASGIApp
    home: Home

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request = Request(scope)
        exchange = _Exchange(request, receive, send)
        try:
            config = request.state.config = self.home.config_file.current()
            prefix = urlsplit(config.o_auth_base_url or "").path
            if scope["path"].removesuffix("/") in (push.PATH, prefix + push.PATH):
                # The address is typed on a phone, and its app may not follow a redirect.
                scope["path"] = push.PATH
                exchange.limit = PUSH_BYTES
            request.state.allow_body = exchange.allow
            # A page raises the limit for a form with files, once it knows who sends them.
            is_page = scope["path"].startswith(("/app/", f"{prefix}/app/"))
            if not (is_page and request.headers.get("content-type", "").startswith("multipart/form-data")):
                _check_size(exchange.declared, exchange.limit)
        except (ConfigError, HTTPException) as error:
            return await (await reply(request, error))(scope, receive, exchange.send)
        # A path that a proxy has stripped gets its prefix back, so that routes meet one form only.
        rest = addresses.below(scope["path"], prefix)
        scope.update(root_path=prefix, path=prefix + (scope["path"] if rest is None else rest or "/"))
        return await recorded(self.app, self.home, scope, exchange.receive, exchange.send)


class _Exchange:
    """Counts the request's body, and sees to it that a reply which comes before the body's end arrives."""

    def __init__(self, request: Request, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self.declared = int(request.headers.get("content-length", 0))
        self._unread = bool(self.declared) or "transfer-encoding" in request.headers
        self._size = 0
        self.limit = BODY_BYTES

    def allow(self, limit: int) -> None:
        self.limit = limit

    async def receive(self) -> Message:
        _check_size(self.declared, self.limit)
        message = await self._next()
        _check_size(self._size, self.limit)
        return message

    async def send(self, message: Message) -> None:
        if self._unread and message["type"] == "http.response.body" and not message.get("more_body"):
            # Closing on a sender resets the connection, and nginx then turns our 401 or 413 into a 502.
            await self._send({**message, "more_body": True})
            with anyio.move_on_after(LINGER_SECONDS):
                while self._unread:
                    await self._next()
            message = {"type": "http.response.body"}
        await self._send(message)

    async def _next(self) -> Message:
        message = await self._receive()
        self._size += len(message.get("body", b""))
        self._unread = message.get("more_body", False)
        return message


def _json(status: int, words: str, headers: dict[str, str] | None = None, name: str | None = None) -> Response:
    body = {"error": name or HTTPStatus(status).name.lower(), "error_description": words}
    return JSONResponse(body, status, {"Cache-Control": "no-store", **(headers or {})})


def _outcome(status: int) -> activity.Outcome:
    if status in (401, 403, 421, 429):
        return "refused"
    return "ok" if status < 400 else "invalid" if status < 500 else "failed"


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"The request is over the limit of {limit // 2**20} MiB. Send less at a time.")
