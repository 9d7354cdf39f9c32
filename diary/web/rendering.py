"""Renders templates with their shared filters, and serves the stylesheet, script and icon."""

import hashlib
from collections.abc import Mapping
from datetime import datetime
from functools import cache, partial
from importlib.resources import files

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from diary import limits
from diary.access.caller import Caller
from diary.views.templating import environment
from diary.web import browser, figures
from diary.words import counted, long_date

# Static files need no sign-in: they hold nothing of the diary, and the sign-in page uses them.
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

TEMPLATES = environment("diary.web")


def asset(request: Request) -> Response:
    if (suffix := request.path_params["suffix"]) not in _TYPES:
        raise HTTPException(404, "There is no such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
    return Response(_joined(suffix), headers=headers, media_type=_TYPES[suffix])


@cache
def path(suffix: str) -> str:
    """A static file's path. It changes with the content, so that a browser may keep the file for good."""
    return f"/static/recall.{suffix}?v={hashlib.sha256(_joined(suffix)).hexdigest()[:12]}"


@cache
def _joined(suffix: str) -> bytes:
    """All the files of one type in `static/`, with `base` first."""
    found = [file for file in (files("diary.web") / "static").iterdir() if file.name.endswith(f".{suffix}")]
    found.sort(key=lambda file: (not file.name.startswith("base."), file.name))
    return b"\n".join(file.read_bytes() for file in found)


def ago(moment: datetime | None, now: datetime) -> str:
    if moment is None:
        return "never"
    minutes = int((now - moment).total_seconds()) // 60
    if minutes >= 14 * 24 * 60:
        return long_date(moment.astimezone(now.tzinfo))
    for unit, length in (("day", 24 * 60), ("hour", 60), ("minute", 1)):
        if minutes >= length:
            return f"{counted(minutes // length, unit)} ago"
    return "just now"


def who(caller: Caller) -> str:
    if caller.scope:
        return f"scope {caller.scope}"
    return "the owner" if caller.privileged else "coding agents"


TEMPLATES.filters.update(ago=ago, who=who)
TEMPLATES.filters["attachment"] = figures.html
TEMPLATES.globals["limits"] = limits


def render(request: Request, template: str, status: int, values: Mapping[str, object]) -> HTMLResponse:
    shared = {"url": partial(browser.url, request), "asset": path, "request": None, "notice": None}
    shared["demo"] = getattr(request.app.state, "demo", False)
    return HTMLResponse(TEMPLATES.get_template(template).render({**shared, **values}), status)
