"""The documents from which a client learns how to log in, at each address where some client looks."""

from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from diary import addresses
from diary.server import site
from diary.server.oauth import AUTH_METHODS, GRANT_TYPES, public_route


def routes() -> list[Route]:
    return [
        public_route("/.well-known/oauth-protected-resource{path:path}", resource, "GET"),
        public_route("/.well-known/oauth-authorization-server{path:path}", authorization_server, "GET"),
        public_route("/.well-known/openid-configuration{path:path}", openid, "GET"),
        public_route("/oauth/jwks", signing_keys, "GET"),
    ]


def resource(request: Request) -> Response:
    """claude.ai wants `resource` to be the very URL that the owner typed, so each endpoint has its own document."""
    base, path = site.base_url(request), _described(request)
    return JSONResponse(
        {
            "resource": base + quote(path),
            "authorization_servers": [base],
            "scopes_supported": [site.OAUTH_SCOPE],
            "bearer_methods_supported": ["header"],
            "resource_name": "Recall",
        }
    )


def authorization_server(request: Request) -> Response:
    return JSONResponse(_metadata(request))


def openid(request: Request) -> Response:
    """Recall issues no ID tokens, but clients reject this form of the metadata without the fields about them."""
    required = {
        "jwks_uri": f"{site.base_url(request)}/oauth/jwks",
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256"],
    }
    return JSONResponse(_metadata(request) | required)


def signing_keys(request: Request) -> Response:
    site.require_oauth(request)
    return JSONResponse({"keys": []})


def _metadata(request: Request) -> dict[str, object]:
    _described(request)
    base = site.base_url(request)
    return {
        "issuer": base,
        "authorization_endpoint": f"{base}/oauth/authorize",
        "token_endpoint": f"{base}/oauth/token",
        "registration_endpoint": f"{base}/oauth/register",
        "revocation_endpoint": f"{base}/oauth/revoke",
        "scopes_supported": [site.OAUTH_SCOPE],
        "response_types_supported": ["code"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "authorization_response_iss_parameter_supported": True,
    }


def _described(request: Request) -> str:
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
