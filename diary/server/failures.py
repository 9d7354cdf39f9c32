"""Turns an error that a route raises into its reply: `{"error": name, "error_description": words}`."""

import logging
from http import HTTPStatus

import anyio
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from diary.access.clients import OAuthError
from diary.access.rate_limit import TooMany
from diary.errors import BadInput, NotFound, Refused, WrongSecret

log = logging.getLogger(__name__)


async def reply(_request: Request, error: Exception) -> Response:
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


def _json(status: int, words: str, headers: dict[str, str] | None = None, name: str | None = None) -> Response:
    body = {"error": name or HTTPStatus(status).name.lower(), "error_description": words}
    return JSONResponse(body, status, {"Cache-Control": "no-store", **(headers or {})})
