"""From a request to who sent it. Every route that is not public begins with `caller_of` or `admitted`."""

from urllib.parse import quote, urlsplit

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import Request

from diary import addresses
from diary.access import activity, admission, endpoints, grants
from diary.access.admission import Admission, NotAdmitted
from diary.access.caller import Caller
from diary.errors import RecallError
from diary.server import site

SECRET_HEADER = "X-Recall-Secret"

_CLAUDE = ("https://claude.ai", "https://claude.com")
_PROXY_MARKS = ("forwarded", "x-forwarded-", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip")
_OPEN = "This server has no auth, so it answers only its own machine. Start it without --no-auth."


async def caller_of(request: Request, endpoint: str = endpoints.API) -> Caller:
    """For a route outside MCP, where the secret comes in a header. What it raises, the app turns into the reply."""
    ceiling = (await admitted(request, endpoint)).ceiling
    # Starlette reads headers as Latin-1, and a secret is hashed as UTF-8.
    secret = request.headers.get(SECRET_HEADER, "").encode("latin-1").decode(errors="replace")
    caller = await to_thread.run_sync(site.home_of(request).gate.identify, secret or None, ceiling)
    activity.by(caller)
    return caller


async def admitted(request: Request, endpoint: str) -> Admission:
    return await to_thread.run_sync(_admit, request, endpoint)


async def still_admitted(request: Request, endpoint: str, passed: Admission) -> bool:
    """For a stream. It outlives the access token that opened it, since its client may go on with a refreshed one."""
    try:
        if passed.grant_id:
            return await to_thread.run_sync(grants.stands, site.home_of(request).gate, passed.grant_id, endpoint)
        return await admitted(request, endpoint) == passed
    except (HTTPException, RecallError):
        return False


def _admit(request: Request, endpoint: str) -> Admission:
    gate = site.home_of(request).gate
    if not request.app.state.require_auth and admission.is_open(gate):
        if not _is_local(site.own_origin(request)):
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
    _check_origin(request, site.own_origin(request), addresses.origin(site.base_url(request)), *_CLAUDE)
    return passed


def _check_origin(request: Request, *trusted: str | None) -> None:
    for origin in request.headers.getlist("origin"):
        if origin not in trusted and not _is_local(addresses.origin(origin)):
            raise HTTPException(403, "A page from another site may not call this server.")


def _is_local(origin: str | None) -> bool:
    return addresses.is_loopback(urlsplit(origin or "").hostname)


def _challenge(request: Request, had_token: bool) -> str:
    config, path = site.config_of(request), site.path_of(request).rstrip("/")
    fields = {"error": "invalid_token"} if had_token else {}
    if config.o_auth_passphrase_hash and site.endpoint_at(config, path):
        # Inside the prefix, which reaches us even where the proxy has no rule for the host's own /.well-known/.
        resource = "/sse" if path == "/message" else quote(path)
        fields["resource_metadata"] = f"{site.base_url(request)}/.well-known/oauth-protected-resource{resource}"
        fields["scope"] = site.OAUTH_SCOPE
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in (fields or {"realm": "recall"}).items())
