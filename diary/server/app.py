"""The Starlette app. Routes are written as if at the root of a host: `Front` deals with any prefix."""

from collections.abc import Sequence

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from diary.access import admission
from diary.errors import RecallError
from diary.home import Home
from diary.server import discovery, failures, gateway, health_sync, login, memory, oauth, transports
from diary.server.front import Front
from diary.server.site import home_of


def build_app(home: Home, pages: Sequence[BaseRoute], *, require_auth: bool = False) -> Starlette:
    """The server's own routes, followed by those of the web UI in `pages`."""
    app = Starlette(
        routes=[
            Route("/health", health),
            *transports.routes(),
            *discovery.routes(),
            *oauth.routes(),
            *login.routes(),
            *health_sync.routes(),
            *memory.routes(),
            *pages,
        ],
        middleware=[Middleware(Front, home)],
        exception_handlers=dict.fromkeys((RecallError, HTTPException, ClientDisconnect), failures.reply),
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
    """Fails if the config or the database cannot be read."""
    admission.has_auth(home_of(request).gate)
    return JSONResponse({"status": "ok"})
