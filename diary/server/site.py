"""Where a request is: the open home, the public address, and which endpoint a path or URL names."""

from starlette.exceptions import HTTPException
from starlette.requests import Request

from diary import addresses
from diary.access import endpoints
from diary.access.clients import OAuthError
from diary.config.keys import Config, Proxy
from diary.home import Home

OAUTH_SCOPE = "diary"
"""The one OAuth scope. It has nothing to do with collaborators' scopes, and confers no level."""

MCP_PATHS = {"": endpoints.MCP, "/mcp": endpoints.MCP, "/sse": endpoints.SSE, "/message": endpoints.SSE}
NO_STORE = {"Cache-Control": "no-store"}
FIELD_BYTES = 16_384


def home_of(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


def config_of(request: Request) -> Config:
    """As `Front` read it for this request."""
    config: Config = request.state.config
    return config


def path_of(request: Request) -> str:
    """Without the prefix."""
    return str(request.scope["path"].removeprefix(request.scope["root_path"]))


def address_of(request: Request) -> str:
    """The client's address, which uvicorn takes from X-Forwarded-For when a proxy on this machine sends it."""
    return request.client.host if request.client else ""


async def form_of(request: Request) -> dict[str, str]:
    """For a form that a stranger may post, so it must be small."""
    async with request.form(max_files=0, max_fields=32, max_part_size=FIELD_BYTES) as form:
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
    return endpoints.gateway(proxy.prefix) if proxy else MCP_PATHS.get(path.removesuffix("/"))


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
