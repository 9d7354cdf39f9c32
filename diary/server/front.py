"""What every request meets first: the current config, the path prefix and the limit on its body."""

from urllib.parse import urlsplit

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diary import addresses
from diary.errors import ConfigError
from diary.home import Home
from diary.server import failures

BODY_BYTES = 4 * 1024 * 1024


class Front:
    def __init__(self, app: ASGIApp, home: Home) -> None:
        self._app = app
        self._home = home

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        try:
            config = request.state.config = self._home.config_file.current()
            _check_size(int(request.headers.get("content-length", 0)))
        except (ConfigError, HTTPException) as error:
            return await (await failures.reply(request, error))(scope, receive, send)
        # A path that a proxy has stripped gets its prefix back, so that routes meet one form only.
        prefix = urlsplit(config.o_auth_base_url or "").path
        rest = addresses.below(scope["path"], prefix)
        scope.update(root_path=prefix, path=prefix + (scope["path"] if rest is None else rest or "/"))
        return await self._app(scope, _limited(receive), send)


def _limited(receive: Receive) -> Receive:
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return counting


def _check_size(size: int) -> None:
    if size > BODY_BYTES:
        raise HTTPException(413, "The request is over the limit of 4 MiB. Send less at a time.")
