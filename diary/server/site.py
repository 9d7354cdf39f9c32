"""What routes ask of a request: its home, its public address, the endpoint that it names, and who sent it."""

from urllib.parse import quote, urlsplit

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request

from diary import addresses
from diary.access import activity, admission, gate, oauth
from diary.access.admission import Admission, NotAdmitted
from diary.access.caller import Caller
from diary.access.oauth import OAuthError
from diary.config import Config, Proxy
from diary.errors import RecallError
from diary.home import Home

OAUTH_SCOPE = "diary"
"""The OAuth scope that clients ask for. It has nothing to do with collaborators' scopes, and confers no level."""

MCP_PATHS = {"": gate.MCP, "/mcp": gate.MCP, "/sse": gate.SSE, "/message": gate.SSE}
NO_STORE = {"Cache-Control": "no-store"}
FIELD_BYTES = 16_384

SECRET_HEADER = "X-Recall-Secret"

_CLAUDE = ("https://claude.ai", "https://claude.com")
_PROXY_MARKS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip")
_OPEN = "This server has no auth, so it answers only its own machine. Start it without --no-auth."


def home_of(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


def config_of(request: Request) -> Config:
    """The config as the middleware read it for this request."""
    config: Config = request.state.config
    return config


def path_of(request: Request) -> str:
    """The request's path without the public address's prefix."""
    return str(request.scope["path"].removeprefix(request.scope["root_path"]))


def address_of(request: Request) -> str:
    """The client's address, which uvicorn takes from X-Forwarded-For when a proxy on this machine sends it."""
    return request.client.host if request.client else ""


async def form_of(request: Request, fields: int = 32, field_bytes: int = FIELD_BYTES) -> dict[str, str]:
    """Read a posted form. The default limits are small, since a stranger may post it."""
    async with request.form(max_files=0, max_fields=fields, max_part_size=field_bytes) as form:
        return {name: str(value) for name, value in form.items()}


def own_origin(request: Request) -> str | None:
    host = request.headers.get("host", "")
    return None if set(host) & set("@/?#") else addresses.origin(f"{request.scope['scheme']}://{host}")


def base_url(request: Request) -> str:
    if base := config_of(request).o_auth_base_url or own_origin(request):
        return base
    raise HTTPException(400, "The Host header is not a host name.")


def require_oauth(request: Request) -> None:
    if not config_of(request).o_auth_passphrase_hash:
        raise HTTPException(404, "OAuth is off. Use an API key, or have the owner run `recall oauth setup`.")


def proxy_at(config: Config, path: str) -> Proxy | None:
    return next((proxy for proxy in config.mcp_proxies if addresses.below(path, f"/{proxy.prefix}") is not None), None)


def endpoint_at(config: Config, path: str) -> str | None:
    proxy = proxy_at(config, path)
    return gate.gateway(proxy.prefix) if proxy else MCP_PATHS.get(path.removesuffix("/"))


def endpoint_named(request: Request, resource: str | None) -> str | None:
    """The endpoint that an OAuth `resource` means (RFC 8707). None if the client named none."""
    if not resource:
        return None
    parts, start = addresses.split(resource), addresses.origin(resource)
    path = addresses.below(start + parts.path, base_url(request)) if parts and start else None
    if path is not None and (endpoint := endpoint_at(config_of(request), path)):
        return endpoint
    remedy = f"Use {base_url(request)}/mcp."
    if not config_of(request).o_auth_base_url:
        remedy += " If that is not the public address, the owner should run `recall oauth setup --base-url URL`."
    raise OAuthError("invalid_target", f"The app asked for an address that is not served here. {remedy}")


async def caller_of(request: Request, endpoint: str = gate.API) -> Caller:
    """Identify the caller of a route outside MCP, by its credential and its secret header, or raise."""
    ceiling = (await admitted(request, endpoint)).ceiling
    # Starlette reads headers as Latin-1, and a secret is hashed as UTF-8.
    secret = request.headers.get(SECRET_HEADER, "").encode("latin-1").decode(errors="replace")
    caller = await to_thread.run_sync(home_of(request).gate.identify, secret or None, ceiling)
    activity.by(caller)
    return caller


async def admitted(request: Request, endpoint: str) -> Admission:
    """Check the request's credential, or raise. Every route that is not public begins with this or `caller_of`."""
    return await to_thread.run_sync(_admit, request, endpoint)


async def still_admitted(request: Request, endpoint: str, passed: Admission) -> bool:
    """Whether a stream may go on. It outlives the access token that opened it, which its client may refresh."""
    try:
        if passed.grant_id:
            return await to_thread.run_sync(oauth.stands, home_of(request).gate, passed.grant_id, endpoint)
        return await admitted(request, endpoint) == passed
    except (HTTPException, RecallError):
        return False


def _admit(request: Request, endpoint: str) -> Admission:
    gate = home_of(request).gate
    if not request.app.state.require_auth and admission.is_open(gate):
        if not _is_local(own_origin(request)):
            raise HTTPException(421, _OPEN)
        if any(name.startswith(_PROXY_MARKS) for name in request.headers):
            raise HTTPException(403, _OPEN)
        _check_origin(request)
        return admission.admit_anyone(gate, endpoint)
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else ""
    try:
        passed = admission.admit(gate, token, endpoint)
    except NotAdmitted as error:
        raise HTTPException(401, str(error), {"WWW-Authenticate": _challenge(request, bool(token))}) from None
    _check_origin(request, own_origin(request), addresses.origin(base_url(request)), *_CLAUDE)
    return passed


def _check_origin(request: Request, *trusted: str | None) -> None:
    for origin in request.headers.getlist("origin"):
        if origin not in trusted and not _is_local(addresses.origin(origin)):
            raise HTTPException(403, "A page from another site may not call this server.")


def _is_local(origin: str | None) -> bool:
    return addresses.is_loopback(urlsplit(origin or "").hostname)


def _challenge(request: Request, had_token: bool) -> str:
    config, path = config_of(request), path_of(request).rstrip("/")
    fields = {"error": "invalid_token"} if had_token else {}
    if config.o_auth_passphrase_hash and endpoint_at(config, path):
        # Inside the prefix, which reaches us even where the proxy has no rule for the host's own /.well-known/.
        resource = "/sse" if path == "/message" else quote(path)
        fields["resource_metadata"] = f"{base_url(request)}/.well-known/oauth-protected-resource{resource}"
        fields["scope"] = OAUTH_SCOPE
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in (fields or {"realm": "recall"}).items())
