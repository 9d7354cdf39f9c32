"""What the forms that log health share: their routes, their dates, and the answer to one that worked."""

from datetime import date

from starlette.responses import Response
from starlette.routing import Route

from diary.dates.arguments import parse_day
from diary.errors import BadInput
from diary.health import drugs, medicine_wording
from diary.health.logbook import Logged
from diary.web import browser, delivery
from diary.web.delivery import Handler
from diary.web.pages import action
from diary.web.request import PageRequest

_EXAMPLES = {"combination": " painkiller", "other": " acute drug"}
CLASSES = {name: medicine_wording.label(name) + _EXAMPLES.get(name, "") for name in drugs.CLASSES}


def form_action(path: str, handler: Handler, fields: str) -> Route:
    """Make the owner's route for a form that comes back filled in if it is refused.

    `fields` names its macro in health/fields.html.
    """

    def answer(request: PageRequest) -> Response:
        try:
            return handler(request)
        except BadInput as error:
            if delivery.is_from_outbox(request.http):
                raise
            values = {"fields": fields, "problem": str(error), "path": browser.here(request.http), "classes": CLASSES}
            return request.render("health/refused.html", 400, typed=request.typed, **values)

    return action(path, answer, owner_only=True)


def day_in(request: PageRequest, name: str) -> date:
    """Read a field as a day. An empty one is today."""
    return parse_day(request.text(name) or "today", request.home.now())


def confirm(request: PageRequest, logged: Logged, words: str, path: str = "") -> Response:
    """Go back to the form's page, or to `path`, and say that the log was made, with a way to undo it."""
    path = path or request.back("/")
    if not logged.new:
        return request.redirect(path, "That was logged already.")
    return request.redirect(path, words, undo=f"/log/{logged.log.id}/remove")
