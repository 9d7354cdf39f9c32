"""The OAuth routes that programs call: discovery, registration, tokens and revocation.

They are not the SDK's, which need client secrets in the clear, drop `resource` at /token and keep their own clock.
"""

import base64
from collections.abc import Callable, Mapping
from functools import partial
from typing import Literal, get_args
from urllib.parse import quote, unquote

from anyio import to_thread
from pydantic import BaseModel, Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from diary import addresses
from diary.access import oauth
from diary.access.oauth import Client, OAuthError
from diary.access.rate_limit import RateLimit
from diary.server import site

AuthMethod = Literal["client_secret_post", "client_secret_basic", "none"]
AUTH_METHODS = get_args(AuthMethod)
GRANT_TYPES = ("authorization_code", "refresh_token")
# Every login gets a refresh token, but ChatGPT looks for the scope that says so.
SCOPES = (site.OAUTH_SCOPE, "offline_access")

REGISTRATIONS_EACH, REGISTRATIONS_TOGETHER = 20, 200


class Registration(BaseModel):
    """What we use of RFC 7591's metadata. The rest is ignored, as it says."""

    redirect_uris: list[str] = Field(fail_fast=True)
    client_name: str | None = None
    token_endpoint_auth_method: AuthMethod | None = None


def routes() -> list[Route]:
    limit = RateLimit(REGISTRATIONS_EACH, REGISTRATIONS_TOGETHER)
    handlers: dict[str, Callable[[Request], object]] = {
        "register": partial(register, limit),
        "token": token,
        "revoke": revoke,
    }
    return [
        # Discovery documents, at each address where some client looks.
        public_route("/.well-known/oauth-protected-resource{path:path}", resource, "GET"),
        public_route("/.well-known/oauth-authorization-server{path:path}", authorization_server, "GET"),
        public_route("/.well-known/openid-configuration{path:path}", partial(authorization_server, openid=True), "GET"),
        public_route("/oauth/jwks", signing_keys, "GET"),
        *(public_route(path, handler, "POST") for name, handler in handlers.items() for path in paths_of(name)),
    ]


def paths_of(name: str) -> tuple[str, str]:
    """An endpoint's two paths: the documented one, and the one that a client guesses when discovery fails."""
    return f"/oauth/{name}", f"/{name}"


def public_route(path: str, handler: Callable[[Request], object], method: str) -> Route:
    """A route that pages of any origin may call. No cookie is involved, so a page gains nothing by it."""
    cors = Middleware(CORSMiddleware, allow_origins=["*"], allow_methods=[method], allow_headers=["*"])
    return Route(path, handler, methods=[method, "OPTIONS"], middleware=[cors])


async def register(limit: RateLimit, request: Request) -> Response:
    site.require_oauth(request)
    gate = site.home_of(request).gate
    limit.take(site.address_of(request), gate.clock())
    try:
        asked = Registration.model_validate_json(await request.body())
    except ValidationError as error:
        problem = error.errors()[0]
        place = problem["loc"][0] if problem["loc"] else "body"
        raise OAuthError("invalid_client_metadata", f"{place}: {problem['msg']}.") from None
    method = asked.token_endpoint_auth_method or "none"
    client, secret = await to_thread.run_sync(
        partial(oauth.register, gate, asked.client_name or "", asked.redirect_uris, with_secret=method != "none")
    )
    record = {
        "client_id": client.id,
        "client_id_issued_at": int(gate.clock().timestamp()),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "scope": " ".join(SCOPES),
    }
    credentials = {"client_secret": secret, "client_secret_expires_at": 0} if secret else {}
    return JSONResponse(record | credentials, 201, site.NO_STORE)


async def token(request: Request) -> Response:
    site.require_oauth(request)
    tokens = await to_thread.run_sync(_exchange, request, await site.form_of(request))
    body = {
        "access_token": tokens.access,
        "token_type": "Bearer",
        "expires_in": int(oauth.ACCESS_LIFE.total_seconds()),
        "refresh_token": tokens.refresh,
        "scope": " ".join(SCOPES),
    }
    return JSONResponse(body, headers=site.NO_STORE)


async def revoke(request: Request) -> Response:
    site.require_oauth(request)
    form = await site.form_of(request)
    client = await to_thread.run_sync(_client, request, form)
    await to_thread.run_sync(oauth.surrender, site.home_of(request).gate, client, _required_field(form, "token"))
    return Response(headers=site.NO_STORE)


def resource(request: Request) -> Response:
    """Describe one endpoint (RFC 9728). claude.ai wants `resource` to be the very URL that the owner typed."""
    base, path = site.base_url(request), _described_path(request)
    return JSONResponse(
        {
            "resource": base + quote(path),
            "authorization_servers": [base],
            "scopes_supported": [site.OAUTH_SCOPE],
            "bearer_methods_supported": ["header"],
            "resource_name": "Recall",
        }
    )


def signing_keys(request: Request) -> Response:
    site.require_oauth(request)
    return JSONResponse({"keys": []})


def _exchange(request: Request, form: Mapping[str, str]) -> oauth.Tokens:
    if _required_field(form, "grant_type") not in GRANT_TYPES:
        raise OAuthError("unsupported_grant_type", f"grant_type must be {' or '.join(GRANT_TYPES)}.")
    gate, client = site.home_of(request).gate, _client(request, form)
    endpoint = site.endpoint_named(request, form.get("resource"))
    if form["grant_type"] == "refresh_token":
        return oauth.refresh(gate, client, _required_field(form, "refresh_token"), endpoint)
    code, verifier = _required_field(form, "code"), _required_field(form, "code_verifier")
    return oauth.redeem(gate, client, code, verifier, form.get("redirect_uri", ""), endpoint)


def _client(request: Request, form: Mapping[str, str]) -> Client:
    client_id, secret = form.get("client_id", ""), form.get("client_secret", "")
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            client_id, secret = map(unquote, base64.b64decode(encoded).decode().split(":", 1))
        except ValueError:
            raise OAuthError("invalid_client", "The Basic credentials cannot be read.") from None
    return oauth.authenticate(site.home_of(request).gate, client_id, secret)


def _required_field(form: Mapping[str, str], name: str) -> str:
    if not form.get(name):
        raise OAuthError("invalid_request", f"{name} is missing. Send it form-encoded.")
    return form[name]


def authorization_server(request: Request, *, openid: bool = False) -> Response:
    """Describe the login (RFC 8414), or with `openid` in the form of OpenID's discovery."""
    _described_path(request)
    base = site.base_url(request)
    metadata: dict[str, object] = {
        "issuer": base,
        "authorization_endpoint": f"{base}/oauth/authorize",
        "token_endpoint": f"{base}/oauth/token",
        "registration_endpoint": f"{base}/oauth/register",
        "revocation_endpoint": f"{base}/oauth/revoke",
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": True,
    }
    # Recall issues no ID tokens, but clients reject OpenID's form without the fields about them.
    of_id_tokens = {
        "jwks_uri": f"{base}/oauth/jwks",
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256"],
    }
    return JSONResponse(metadata | of_id_tokens if openid else metadata)


def _described_path(request: Request) -> str:
    """The endpoint's path that follows the document's name. At the root of the host it has our prefix before it."""
    site.require_oauth(request)
    asked: str = request.path_params["path"].rstrip("/")
    readings = [addresses.below(asked, request.scope["root_path"]), asked]
    # Under the prefix /mcp both are endpoints, and only where the client asked tells which it means.
    if not request.scope["raw_path"].startswith(b"/.well-known/"):
        readings.reverse()
    for path in readings:
        if path is not None and site.endpoint_at(site.config_of(request), path):
            return path
    raise HTTPException(404)
