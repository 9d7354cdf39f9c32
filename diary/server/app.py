"""Builds the Starlette app and runs it on a socket. Routes ignore any path prefix, which the middleware handles."""

import logging
import os
import re
import socket
import traceback
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from diary import addresses
from diary.access import admission, keys
from diary.access.caller import OWNER
from diary.background import begin_chores
from diary.errors import BadInput, RecallError, quoted
from diary.home import Home
from diary.server import api, gateway, login, middleware, oauth, transports
from diary.server.site import home_of

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 5
# Longer than clients and proxies keep an idle connection. A request sent just as the server closes one is lost.
IDLE_SECONDS = 130
# Room in an address for the longest query, in any script.
HEAD_BYTES = 2**18

_SET_UP = "Run `recall key create NAME` or `recall oauth setup` first."


def build_app(home: Home, pages: Sequence[BaseRoute], *, require_auth: bool = False) -> Starlette:
    """The server's own routes, followed by those of the web UI in `pages`."""
    app = Starlette(
        routes=[
            Route("/health", health),
            *transports.routes(),
            *oauth.routes(),
            *login.routes(),
            *api.sync_routes(),
            *api.memory_routes(),
            api.feed_route(),
            *pages,
        ],
        middleware=[Middleware(middleware.RequestMiddleware, home)],
        exception_handlers=dict.fromkeys((RecallError, HTTPException, ClientDisconnect), middleware.reply),
        lifespan=gateway.lifespan,
    )
    # claude.ai does not follow a redirect.
    app.router.redirect_slashes = False
    # The gateway's prefixes follow the config, so it takes whatever no route has.
    app.router.default = gateway.forward
    app.state.home = home
    app.state.require_auth = require_auth
    return app


def health(request: Request) -> Response:
    """Answer that the server is up. It fails if the config or the database cannot be read."""
    admission.has_auth(home_of(request).gate)
    return JSONResponse({"status": "ok"})


class RedactingFormatter(logging.Formatter):
    """Logs only an exception's kind and place, and the SDK's messages without their values.

    Libraries put the request into what they log, secrets and all.
    """

    def formatMessage(self, record: logging.LogRecord) -> str:
        if record.args and record.name.partition(".")[0] == "mcp":
            record.message = re.sub("%[rsd]", "...", str(record.msg))
        return super().formatMessage(record)

    def formatException(self, ei: Any) -> str:
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + getattr(kind, "__name__", "")


def redact_logs() -> None:
    for handler in logging.getLogger().handlers:
        handler.setFormatter(RedactingFormatter("recall: %(message)s"))


def serve(
    home: Home,
    pages: Sequence[BaseRoute],
    host: str,
    port: int,
    meanwhile: AbstractContextManager[object],
    *,
    require_auth: bool,
    no_auth: bool,
) -> None:
    """Serve until a signal comes. `meanwhile` is entered only once the port is had."""
    if no_auth and require_auth:
        raise BadInput("--no-auth and --require-auth contradict each other. Give one.")
    if no_auth and not addresses.is_loopback(host):
        raise BadInput(f"With --no-auth, listening on {quoted(host)} would open the diary to the network. Drop one.")
    if require_auth and not admission.has_auth(home.gate):
        raise BadInput(f"--require-auth is set, and no auth is configured. {_SET_UP}")
    is_open = no_auth and admission.is_open(home.gate)
    redact_logs()
    log.setLevel(logging.INFO)
    # The port comes first, so that a start that fails does not use up the first key.
    with listen(host, port) as listener, meanwhile:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/mcp"
        if is_open:
            log.warning(
                "Warning: no auth, so any program or user on this machine can connect. Put no proxy in front of it."
            )
        elif no_auth:
            log.warning("--no-auth has no effect: you made a key or a passphrase, so every client needs one.")
        else:
            _offer_key(home, url)
        log.info("Serving MCP at %s", url)
        begin_chores(home)
        # A server that starts closed stays closed, even if its database is swapped for one that never had auth.
        server_of(build_app(home, pages, require_auth=not is_open)).run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        # A name that IDNA cannot encode is a TypeError.
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise BadInput(f"Cannot listen on {quoted(host)}, port {port}: {cause}. Change --host or --port.") from None
    # asyncio sets this only on sockets that it made. Without it, each reply waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_of(app: ASGIApp) -> uvicorn.Server:
    # No access log: a URL can hold a login's state, or a key that someone pasted into it.
    config = uvicorn.Config(
        app,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        http="h11",  # the parser with a limit
        h11_max_incomplete_event_size=HEAD_BYTES,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def _offer_key(home: Home, url: str) -> None:
    """Makes and shows the first key, or else says so if no client can get in."""
    if not _logs_to_journal() and (token := admission.make_first_key(home.gate)):
        log.info(
            "Clients need an API key. This one is shown only now:\n\n    %s\n\n"
            "They send it as `Authorization: Bearer KEY`. For Claude Code:\n\n"
            '    claude mcp add --transport http --scope user recall %s --header "Authorization: Bearer KEY"\n\n'
            "`recall key create NAME` makes another.",
            token,
            url,
        )
    elif not home.config.o_auth_passphrase_hash and all(
        key.revoked or key.level == keys.FEED for key in keys.listed(home.gate, OWNER)
    ):
        log.warning("No client can connect, since there is no key that works. %s It needs no restart.", _SET_UP)


def _logs_to_journal() -> bool:
    """Whether stderr is systemd's journal, which keeps a key and shows it to other accounts.

    A terminal may have inherited the variable, so systemd has it name the stream's device and inode.
    """
    stderr = os.fstat(2)
    return os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}"
