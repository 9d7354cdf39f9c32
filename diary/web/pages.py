"""Makes routes of functions from a `PageRequest` to a response. Only sign-in and static files bypass this."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from diary.access import activity, web_sessions
from diary.errors import BadInput, NotFound, RecallError, Refused
from diary.server import site
from diary.web import browser, delivery, forms, rendering, sign_in
from diary.web.delivery import Handler
from diary.web.request import PageRequest

log = logging.getLogger(__name__)


class PageRoute(Route):
    """Runs a handler in a thread, for a signed-in browser only. A `RecallError` becomes a page that says it."""

    def __init__(
        self,
        path: str,
        handler: Handler,
        method: str,
        owner_only: bool,
        while_viewing: bool,
        allowance: forms.Allowance = forms.ATTACHMENTS,
    ) -> None:
        super().__init__(browser.ROOT + path, self._respond, methods=[method])
        self.handler, self.owner_only, self.while_viewing = handler, owner_only, while_viewing
        self._repeats, self._allowance = browser.RepeatedForms(), allowance

    async def _respond(self, http: Request) -> Response:
        if http.method != "POST":
            return browser.protected(await to_thread.run_sync(self._answer, http, forms.Posted()))
        large = forms.is_multipart(http) and await to_thread.run_sync(_may_post, http, self.owner_only)
        async with forms.posted(http, large=large, allowance=self._allowance) as posted:
            return browser.protected(await to_thread.run_sync(self._answer, http, posted))

    def _answer(self, http: Request, posted: forms.Posted) -> Response:
        form = posted.fields
        # Whatever goes wrong, what was typed comes back. What another site posted does not.
        unsaved = form.get("content", "") if browser.from_own_device(http) else ""
        request = None
        try:
            session = web_sessions.use(site.home_of(http).gate, browser.cookie(http, browser.SESSION))
            if session is None:
                return _to_sign_in(http, form, unsaved)
            # As the holder, so that the log does not put view-as down to the one viewed.
            activity.by(session.holder, f"key {session.key_id}" if session.key_id else "browser")
            request = PageRequest(http, session, form, posted.files)
            if posted.refusal:
                raise BadInput(posted.refusal)
            self._check(request, form.get("csrf", ""))
            act = partial(delivery.once, self.handler, request)
            return self._repeats.once(form | {"files": posted.signature}, act) if "showing" in form else act()
        except (BadInput, NotFound, Refused) as error:
            status = 404 if isinstance(error, NotFound) else 403 if isinstance(error, Refused) else 400
            words = str(error)
        except Exception as error:
            if not (unsaved or isinstance(error, RecallError)):
                raise
            # It names the owner's files, and whoever is signed in may be someone else.
            if isinstance(error, RecallError):
                log.error("%s", error)
            else:
                log.exception("A form could not be saved.")
            told = request and request.session.holder.privileged and isinstance(error, RecallError)
            request, status, words = None, 503, str(error) if told else "Recall cannot answer now. Its log says why."
        if delivery.is_from_outbox(http):
            return delivery.not_saved(status, words)
        values = {"request": request, "status": status, "words": words, "unsaved": unsaved}
        return rendering.render(http, "problem.html", status, values)

    def _check(self, request: PageRequest, token: str) -> None:
        if request.http.method == "POST" and not browser.is_genuine(request.http, token):
            raise Refused("That form is from an earlier sign-in or another site. Go back, reload it, and try again.")
        if not (request.can_write or self.while_viewing):
            raise Refused("Nothing can be changed while you view the diary as someone else.")
        if self.owner_only:
            request.caller.require_privilege("open this page")


def page(path: str, handler: Handler, *, owner_only: bool = False) -> Route:
    """A GET route, whose handler must change nothing. `path` is below /app."""
    return PageRoute(path, handler, "GET", owner_only, while_viewing=True)


def action(
    path: str,
    handler: Handler,
    *,
    owner_only: bool = False,
    while_viewing: bool = False,
    allowance: forms.Allowance = forms.ATTACHMENTS,
) -> Route:
    """A POST route, for a form made with the `form` macro."""
    return PageRoute(path, handler, "POST", owner_only, while_viewing, allowance)


def fallbacks() -> list[Route]:
    return [
        action("/sign-out", _sign_out, while_viewing=True),
        page("", lambda request: request.redirect("/")),
        page("/{rest:path}", _nothing),
    ]


def _may_post(http: Request, owner_only: bool) -> bool:
    with suppress(RecallError):
        session = web_sessions.use(site.home_of(http).gate, browser.cookie(http, browser.SESSION))
        return session is not None and (session.caller.privileged or not owner_only)
    return False


def _sign_out(request: PageRequest) -> Response:
    web_sessions.end(request.home.gate, request.session, request.session.id)
    response = request.redirect("/sign-in")
    browser.set_cookie(request.http, response, browser.SESSION, "", timedelta())
    return response


def _nothing(_request: PageRequest) -> Response:
    raise NotFound("There is no page at this address.")


def _to_sign_in(request: Request, form: Mapping[str, str], unsaved: str) -> Response:
    if request.method == "POST":
        problem = "You were signed out, so that was not saved. Sign in, and try again."
        return sign_in.ask(request, browser.own_path(form.get("back", "")), 403, problem, unsaved)
    wanted = browser.here(request)
    return RedirectResponse(browser.url(request, "/sign-in", next=None if wanted == "/" else wanted), 303)
