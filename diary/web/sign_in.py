"""Signing in: by the form, or by a one-time link from `recall web`."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from diary.access import admission, web_sessions
from diary.errors import NotFound, Refused
from diary.server import site
from diary.server.login import Attempts
from diary.web import browser, devices, launch, rendering


def routes() -> list[Route]:
    handler = partial(sign_in, Attempts("sign-in"))
    return [
        Route(f"{browser.ROOT}/sign-in", handler, methods=["GET", "POST"]),
        Route(f"{browser.ROOT}/enter", enter),
        Route(f"{browser.ROOT}/proof", proof),
    ]


async def sign_in(attempts: Attempts, request: Request) -> Response:
    if request.method == "POST":
        return browser.protected(await to_thread.run_sync(_attempt, attempts, request, await site.form_of(request)))
    return browser.protected(await to_thread.run_sync(ask, request, _next(request.query_params)))


def enter(request: Request) -> Response:
    """Sign in by a one-time link. It has no rate limit: it cannot be guessed, and strangers must not block it."""
    if request.method == "HEAD":
        return browser.protected(Response())
    if "ask" in request.query_params:
        # A messenger that fetches the link for a preview presses no button, so it is not signed in.
        values = {"token": request.query_params.get("token", "")}
        return browser.protected(rendering.render(request, "enter.html", 200, values))
    try:
        gate, invitation = site.home_of(request).gate, request.query_params.get("token", "")
        token = web_sessions.accept(
            gate, invitation, own_account=launch.from_own_account(request), device=_device(request)
        )
    except Refused as error:
        return browser.protected(ask(request, "/", 403, str(error)))
    return browser.protected(_let_in(request, token, _next(request.query_params)))


def proof(request: Request) -> Response:
    """Answer `recall web`'s challenge, which tells this diary's server from whatever else may have the port."""
    challenge, port = request.query_params.get("challenge", ""), request.scope["server"][1]
    return browser.protected(PlainTextResponse(web_sessions.server_proof(site.home_of(request).gate, challenge, port)))


def ask(request: Request, then: str, status: int = 200, problem: str = "", unsaved: str = "") -> Response:
    gate = site.home_of(request).gate
    guest = browser.cookie(request, browser.GUEST)
    guest = guest if guest.isascii() and guest.isalnum() else secrets.token_hex(16)
    values = {
        "problem": problem,
        "unsaved": unsaved,
        "next": then,
        "form_token": browser.signature(guest, "form"),
        "link_only": not admission.has_auth(gate),
        "asks_secret": gate.guarded(gate.config()),
        "asks_code": web_sessions.seed(gate) is not None,
    }
    response = rendering.render(request, "sign_in.html", status, values)
    browser.set_cookie(request, response, browser.GUEST, guest, web_sessions.LIFE)
    return response


def _attempt(attempts: Attempts, request: Request, form: Mapping[str, str]) -> Response:
    gate, then = site.home_of(request).gate, _next(form)
    if not browser.is_genuine(request, form.get("csrf", ""), browser.GUEST):
        return ask(request, then, 403, "That form was out of date, or cookies are off. Try again.")
    passphrase, secret, code = (form.get(name, "") for name in ("passphrase", "secret", "code"))

    def attempt() -> Response:
        return _let_in(request, web_sessions.sign_in(gate, passphrase, secret, code, _device(request)), then)

    return attempts.make(request, attempt, partial(ask, request, then))


def _let_in(request: Request, token: str, then: str) -> Response:
    gate = site.home_of(request).gate
    if replaced := web_sessions.use(gate, browser.cookie(request, browser.SESSION)):
        with suppress(NotFound):
            web_sessions.end(gate, replaced, replaced.id)
    response = RedirectResponse(browser.url(request, then), 303)
    browser.set_cookie(request, response, browser.SESSION, token, web_sessions.LIFE)
    return response


def _device(request: Request) -> str | None:
    return devices.name(request.headers.get("user-agent", ""))


def _next(fields: Mapping[str, str]) -> str:
    return browser.own_path(fields.get("next", ""))
