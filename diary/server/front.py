"""What every request meets first: the current config, the path prefix and the limit on its body."""

from urllib.parse import urlsplit

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diary import addresses
from diary.errors import ConfigError
from diary.home import Home
from diary.server import failures
from diary.server.recording import recorded

BODY_BYTES = 4 * 1024 * 1024
LINGER_SECONDS = 5


class Front:
    def __init__(self, app: ASGIApp, home: Home) -> None:
        self._app = app
        self._home = home

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        exchange = _Exchange(request, receive, send)
        try:
            config = request.state.config = self._home.config_file.current()
            _check_size(exchange.declared)
        except (ConfigError, HTTPException) as error:
            return await (await failures.reply(request, error))(scope, receive, exchange.send)
        # A path that a proxy has stripped gets its prefix back, so that routes meet one form only.
        prefix = urlsplit(config.o_auth_base_url or "").path
        rest = addresses.below(scope["path"], prefix)
        scope.update(root_path=prefix, path=prefix + (scope["path"] if rest is None else rest or "/"))
        return await recorded(self._app, self._home, scope, exchange.receive, exchange.send)


class _Exchange:
    """Counts the request's body, and sees to it that a reply which comes before the body's end arrives."""

    def __init__(self, request: Request, receive: Receive, send: Send) -> None:
        self._receive, self._send = receive, send
        self.declared = int(request.headers.get("content-length", 0))
        self._unread = bool(self.declared) or "transfer-encoding" in request.headers
        self._size = 0

    async def receive(self) -> Message:
        message = await self._next()
        _check_size(self._size)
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


def _check_size(size: int) -> None:
    if size > BODY_BYTES:
        raise HTTPException(413, "The request is over the limit of 4 MiB. Send less at a time.")
