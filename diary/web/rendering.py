"""Templates, and the filters that all of them share."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from diary.access.caller import Caller
from diary.web import assets, browser
from diary.words import counted, one_line


def long_date(day: date) -> str:
    return f"{day.day} {day:%B} {day.year}"


def short_date(day: date) -> str:
    return f"{day.day} {day:%b}"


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


TEMPLATES = Environment(
    loader=PackageLoader("diary.web"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
TEMPLATES.filters.update(long_date=long_date, short_date=short_date, ago=ago, who=who)
TEMPLATES.filters.update(counted=counted, one_line=one_line)


def render(request: Request, template: str, status: int, values: Mapping[str, object]) -> HTMLResponse:
    shared = {"url": partial(browser.url, request), "asset": assets.path, "visit": None, "notice": None}
    shared["demo"] = getattr(request.app.state, "demo", False)
    return HTMLResponse(TEMPLATES.get_template(template).render({**shared, **values}), status)
