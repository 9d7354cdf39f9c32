"""One request from a signed-in browser: who it is, what it asks, and the ways to answer."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from diary.access import web_sessions
from diary.access.caller import Caller
from diary.access.web_sessions import Session
from diary.backup import merge
from diary.errors import BadInput, quoted
from diary.home import Home
from diary.journal.uploads import Upload
from diary.server import site
from diary.web import browser, rendering

# Each shows to those who may open its page.
SECTIONS = {
    "/": "Today",
    "/timeline": "Timeline",
    "/calendar": "Calendar",
    "/search": "Search",
    "/health": "Health",
    "/gallery": "Photos",
    "/year": "Year",
    "/people": "People",
    "/memory": "Memory",
    "/access": "Access",
}


@dataclass(frozen=True)
class PageRequest:
    http: Request
    session: Session
    _form: Mapping[str, str]
    files: Sequence[Upload] = ()
    written: datetime | None = None
    """When a form that has waited in the browser was filled in. To its handler, that is now."""

    @property
    def home(self) -> Home:
        home = site.home_of(self.http)
        return home.as_of(self.written) if self.written else home

    @property
    def caller(self) -> Caller:
        """Return the caller to pass to features. Under view-as, it is the one viewed."""
        return self.session.caller

    @property
    def can_write(self) -> bool:
        return self.session.viewing is None

    @cached_property
    def today(self) -> date:
        return self.home.now().date()

    @property
    def here(self) -> str:
        """Return the path of this page, or for a form that of the page it was sent from."""
        return self.back("/") if self.http.method == "POST" else browser.here(self.http)

    @property
    def typed(self) -> Mapping[str, str]:
        """Return the form's fields, to fill it in again."""
        return self._form

    @property
    def form_token(self) -> str:
        return browser.form_token(self.http)

    @property
    def showing(self) -> str:
        """Make a random id for a form, so that the same words in a fresh form are not taken for a repeat."""
        return secrets.token_hex(8)

    @property
    def draft_key(self) -> str:
        return web_sessions.draft_key(self.home.gate, self.caller)

    @property
    def sections(self) -> dict[str, str]:
        routes = [route for route in self.http.app.routes if hasattr(route, "owner_only")]
        allowed = {route.path for route in routes if self.caller.privileged or not route.owner_only}
        return {path: name for path, name in SECTIONS.items() if browser.ROOT + path in allowed}

    def sent(self, name: str) -> str | None:
        """Return a field's value from the path, the form or the query, in that order."""
        for source in (self.http.path_params, self._form, self.http.query_params):
            if name in source:
                return str(source[name])
        return None

    def text(self, name: str, default: str = "") -> str:
        return default if (found := self.sent(name)) is None else found

    def number(self, name: str, default: int | None = None) -> int:
        """Read a field as a whole number from zero up, small enough for SQLite."""
        text = self.text(name).strip()
        if not text and default is not None:
            return default
        if not (text.isascii() and text.isdigit() and len(text) <= 15):
            raise BadInput(f"{name} must be a whole number, and {quoted(text)} is not one that fits.")
        return int(text)

    def url(self, path: str, **query: object) -> str:
        return browser.url(self.http, path, **query)

    def render(self, template: str, /, status: int = 200, **values: object) -> Response:
        notice = browser.notice_left(self.http)
        if not notice and (merged := merge.notice(self.home, self.caller)):
            notice = browser.Notice(merged)
        response = rendering.render(self.http, template, status, {"request": self, "notice": notice} | values)
        if notice:
            browser.set_cookie(self.http, response, browser.NOTICE, "", timedelta())
        return response

    def conflict(self, path: str, what: str, present: str, **fresh: str) -> Response:
        """Show a stale form's text beside the `present` one, in a form that posts to `path` with the `fresh` fields."""
        kept = {name: value for name, value in self._form.items() if name not in ("csrf", "back", "showing", "content")}
        return self.render("conflict.html", 409, path=path, what=what, present=present, fields=kept | fresh)

    def redirect(self, path: str, words: str = "", *, undo: str = "", saved_draft: str = "") -> Response:
        """Redirect to `path` below /app, where `words` are shown once."""
        response = RedirectResponse(self.url(path), 303)
        if words:
            browser.leave_notice(self.http, response, browser.Notice(words, undo, saved_draft))
        return response

    def back(self, otherwise: str) -> str:
        """Return the page that the form was on."""
        return browser.own_path(self.text("back"), otherwise)
