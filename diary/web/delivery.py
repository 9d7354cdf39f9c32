"""Forms that may come late or more than once, as those from a browser's outbox do."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from diary.access import receipts
from diary.clock import zone_named
from diary.errors import BadInput, quoted
from diary.web.request import PageRequest

log = logging.getLogger(__name__)

Handler = Callable[[PageRequest], Response]

# What browsers say that hide their zone.
_NO_ZONE = "UTC", "Etc/UTC", "Atlantic/Reykjavik"


def is_from_outbox(http: Request) -> bool:
    return "x-recall-outbox" in http.headers


def was_received(request: PageRequest, receipt: str) -> bool:
    return receipts.exists(request.home.db, request.caller, receipt)


def once(handler: Handler, request: PageRequest) -> Response:
    """Run a form's handler, unless a form with the same `receipt` has been acted on."""
    if not (receipt := request.typed.get("receipt")):
        return handler(request)
    response = None if was_received(request, receipt) else _first_try(handler, request, receipt)
    response = response or request.redirect(request.back("/"), "Saved.", saved_draft=request.text("draft"))
    if not (is_from_outbox(request.http) and response.status_code == 303):
        return response
    answer = JSONResponse({"saved": receipt, "location": response.headers["location"]})
    for cookie in response.headers.getlist("set-cookie"):
        answer.headers.append("set-cookie", cookie)
    return answer


def not_saved(status: int, words: str) -> Response:
    """Tell an outbox why an item was not saved, and whether it may help to send it again as it is."""
    return JSONResponse({"later" if status >= 500 else "refused": words}, status)


def as_written(handler: Handler) -> Handler:
    """Make a handler act at the time and in the zone in which its form was filled in, if the form names them."""

    def answer(request: PageRequest) -> Response:
        if not (written := moment_in(request, "written")):
            return handler(request)
        if (zone := request.typed.get("written_zone", "")) not in _NO_ZONE:
            with suppress(BadInput):
                written = written.astimezone(zone_named(zone))
        return handler(replace(request, written=written))

    return answer


def moment_in(request: PageRequest, name: str) -> datetime | None:
    """Read an instant that a script has put in the form. One from a clock that runs ahead is taken as now."""
    if not (text := request.typed.get(name)):
        return None
    now = request.home.now()
    with suppress(ValueError):
        if (moment := datetime.fromisoformat(text)).tzinfo and moment >= datetime.fromtimestamp(0, UTC):
            return min(moment, now).astimezone(now.tzinfo)
    raise BadInput(f"{name} must be a time such as 2026-03-05T14:07:00Z, and {quoted(text)} is not one.")


def _first_try(handler: Handler, request: PageRequest, receipt: str) -> Response | None:
    """Return the handler's answer, or None if the form has been acted on though the handler gave none."""
    try:
        with receipts.expecting(request.caller, receipt):
            response = handler(request)
            if response.status_code == 303:
                receipts.issue_afterwards(request.home.db)
            return response
    except receipts.AlreadyIssued:
        return None
    except Exception:
        if not was_received(request, receipt):
            raise
        log.exception("A form was saved, but what follows its saving failed.")
        return None
