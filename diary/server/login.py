"""The login page, where the owner lets a client in. The request travels in the form, and is not stored."""

import logging
import re
import secrets
from collections.abc import Callable, Mapping
from functools import partial
from urllib.parse import urlencode, urlsplit

from anyio import to_thread
from jinja2 import Environment, PackageLoader
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from diary import addresses
from diary.access import gate, oauth
from diary.access.oauth import AuthorizationRequest, OAuthError
from diary.access.rate_limit import RateLimit, TooMany
from diary.errors import Refused
from diary.server import client_documents, site
from diary.server.oauth import REGISTRATIONS_EACH, REGISTRATIONS_TOGETHER, paths_of

log = logging.getLogger(__name__)

FAILURES_EACH, FAILURES_TOGETHER = 10, 100

_CARRIED = (
    "response_type",
    "client_id",
    "redirect_uri",
    "state",
    "code_challenge",
    "code_challenge_method",
    "resource",
)
_TEMPLATES = Environment(loader=PackageLoader("diary.server"), autoescape=True, trim_blocks=True, lstrip_blocks=True)


class Attempts:
    """Limits the failed tries at a form that asks for a passphrase. Each such form counts its own."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._limit = RateLimit(FAILURES_EACH, FAILURES_TOGETHER)

    def make(self, request: Request, attempt: Callable[[], Response], ask: Callable[[int, str], Response]) -> Response:
        """Run `attempt`. If it is refused, or there have been too many, `ask` shows the form again and says why."""
        address, now = site.address_of(request), site.home_of(request).clock()
        try:
            self._limit.take(address, now)
            response = attempt()
        except TooMany as error:
            response = ask(429, str(error))
            response.headers["Retry-After"] = str(error.seconds)
        except Refused as error:
            log.warning("A %s from %r failed.", self._name, address)
            response = ask(403, str(error))
        else:
            self._limit.refund(address, now)
        return response


def routes() -> list[Route]:
    handler = partial(authorize, Attempts("login"), RateLimit(REGISTRATIONS_EACH, REGISTRATIONS_TOGETHER))
    return [Route(path, handler, methods=["GET", "POST"]) for path in paths_of("authorize")]


async def authorize(attempts: Attempts, fetches: RateLimit, request: Request) -> Response:
    site.require_oauth(request)
    form = await site.form_of(request) if request.method == "POST" else None
    asked = {name: value for name, value in {**request.query_params, **(form or {})}.items() if name in _CARRIED}
    try:
        if client_documents.is_address(client_id := asked.get("client_id", "")):
            await _learn_client(fetches, request, client_id)
        authorization = await to_thread.run_sync(_authorization_request, request, asked)
    except OAuthError as error:
        # Not sent back to the client: anyone can register one, and would have a redirect from this host to anywhere.
        return _page(400, problem=str(error), code=error.code)
    except TooMany as error:
        response = _page(429, problem=str(error), code="temporarily_unavailable")
        response.headers["Retry-After"] = str(error.seconds)
        return response
    return await to_thread.run_sync(_answer, attempts, request, authorization, asked, form)


async def _learn_client(fetches: RateLimit, request: Request, url: str) -> None:
    """Register a client from its metadata document. Only this page fetches, so tokens never wait for its host."""
    gate = site.home_of(request).gate
    client_documents.checked(url)
    if not await to_thread.run_sync(oauth.is_fresh, gate, url):
        fetches.take(site.address_of(request), gate.clock())
        document = await client_documents.fetch(url)
        await to_thread.run_sync(oauth.save, gate, url, document.client_name or "", document.redirect_uris)


def _answer(
    attempts: Attempts,
    request: Request,
    authorization: AuthorizationRequest,
    asked: Mapping[str, str],
    form: Mapping[str, str] | None,
) -> Response:
    if form is None:
        return _ask(request, authorization, asked)
    if "cancel" in form:
        return _send_back(request, authorization, asked, error="access_denied")

    def log_in() -> Response:
        gate = site.home_of(request).gate
        code = oauth.log_in(gate, authorization, form.get("passphrase", ""), form.get("secret", "").strip())
        return _send_back(request, authorization, asked, code=code)

    return attempts.make(request, log_in, partial(_ask, request, authorization, asked))


def _authorization_request(request: Request, asked: Mapping[str, str]) -> AuthorizationRequest:
    client = oauth.find(site.home_of(request).gate, asked.get("client_id", ""))
    redirect_uri = client.redirect(asked.get("redirect_uri"))
    if asked.get("response_type") != "code":
        raise OAuthError("unsupported_response_type", "The app must ask with response_type=code.")
    challenge = asked.get("code_challenge", "")
    if asked.get("code_challenge_method") != "S256" or not re.fullmatch(r"[A-Za-z0-9_-]{43}", challenge):
        raise OAuthError("invalid_request", "The app must protect the login with a PKCE challenge of method S256.")
    return AuthorizationRequest(
        client, redirect_uri, challenge, site.endpoint_named(request, asked.get("resource")) or gate.RECALL
    )


def _send_back(
    request: Request, authorization: AuthorizationRequest, asked: Mapping[str, str], **outcome: str
) -> Response:
    state = {"state": asked["state"]} if "state" in asked else {}
    query = urlencode(outcome | state | {"iss": site.base_url(request)})
    # 303, since after a 307 the browser would post the passphrase to the client.
    url = f"{authorization.redirect_uri}{'&' if '?' in authorization.redirect_uri else '?'}{query}"
    return RedirectResponse(url, 303, site.NO_STORE)


def _ask(
    request: Request,
    authorization: AuthorizationRequest,
    asked: Mapping[str, str],
    status: int = 200,
    problem: str = "",
) -> Response:
    destination = urlsplit(authorization.redirect_uri)
    on_web = destination.scheme == "https" and not addresses.is_loopback(destination.hostname)
    return _page(
        status,
        problem=problem,
        authorization=authorization,
        publisher=urlsplit(authorization.client.id).hostname,
        site=site.base_url(request).partition("://")[2],
        behind_gateway=gate.is_gateway(authorization.audience) and gate.label(authorization.audience),
        needs_guardian=gate.is_owner_only(site.home_of(request).gate, authorization.audience),
        destination=destination.netloc if on_web else "An app on this device",
        action=request.scope["path"],
        carried=asked,
    )


def _page(status: int, **values: object) -> Response:
    nonce = secrets.token_urlsafe(16)
    # No form-action: browsers apply it to the redirect to the client too.
    policy = f"default-src 'none'; style-src 'nonce-{nonce}'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    headers = {
        "Content-Security-Policy": policy,
        "X-Frame-Options": "DENY",
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
    }
    return HTMLResponse(_TEMPLATES.get_template("login.html").render(values, nonce=nonce), status, headers)
