"""The agenda with its tick boxes, one item's page, and the calendar feed's address."""

from itertools import groupby

from starlette.responses import Response
from starlette.routing import Route

from diary.agenda import feed, items, repeats, schedule, wording
from diary.agenda.item import Mark
from diary.server import site
from diary.web import prose
from diary.web.pages import action, page
from diary.web.rendering import TEMPLATES
from diary.web.request import PageRequest
from diary.words import long_date

CANCELLED = 30

TEMPLATES.filters.update(remarks=wording.remarks, repeat_in_words=repeats.in_words)


def routes() -> list[Route]:
    return [
        page("/agenda", view),
        page("/agenda/{id}", view_item),
        action("/agenda/add", add),
        action("/agenda/feed", make_feed, owner_only=True),
        action("/agenda/feed/revoke", revoke_feed, owner_only=True),
        action("/agenda/{id}/done", lambda request: _mark(request, "done")),
        action("/agenda/{id}/cancel", lambda request: _mark(request, "cancelled")),
        action("/agenda/{id}/move", move),
        action("/agenda/{id}/restrict", restrict, owner_only=True),
    ]


def view(request: PageRequest) -> Response:
    home, caller = request.home, request.caller
    seen = schedule.agenda(home, caller, "", None, None)
    return request.render(
        "agenda.html",
        seen=seen,
        days=[(day, list(found)) for day, found in groupby(seen.coming, lambda each: each.day)],
        cancelled=schedule.cancelled(home, caller)[:CANCELLED],
        scopes=prose.scopes_of(request),
        feed=feed.key(home, caller) if caller.privileged else None,
        now=home.now(),
    )


def view_item(request: PageRequest) -> Response:
    item = items.get(request.home, request.caller, request.number("id"))
    return request.render("agenda_item.html", item=item, days=schedule.days_of(item, request.home.now()))


def add(request: PageRequest) -> Response:
    scope, restricted = prose.audience_chosen(request)
    text, repeat = request.text("content"), request.text("repeat")
    item = items.add(request.home, request.caller, text, _when(request), repeat, scope=scope, restricted=restricted)
    day = item.next_day(request.today) or item.day
    words = f"Added for {day:%A} {long_date(day)}, for {item.audience.readers}."
    return request.redirect(request.back("/agenda"), words, saved_draft=request.text("draft"))


def move(request: PageRequest) -> Response:
    number, repeat = request.number("id"), request.text("repeat")
    item = items.edit(request.home, request.caller, number, _when(request), repeat, keep_time=False)
    kept = f" Its earlier days stay as reminder #{item.past.id}." if item.past else ""
    return request.redirect(f"/agenda/{item.id}", f"Saved.{kept}")


def restrict(request: PageRequest) -> Response:
    item = items.edit(request.home, request.caller, request.number("id"), restricted=request.text("to") != "off")
    return request.redirect(f"/agenda/{item.id}", f"It is now for {item.audience.readers}.")


def make_feed(request: PageRequest) -> Response:
    address = site.base_url(request.http) + feed.make(request.home, request.caller)
    return request.render("agenda_feed.html", address=address)


def revoke_feed(request: PageRequest) -> Response:
    feed.revoke(request.home, request.caller)
    return request.redirect("/agenda", "The calendar feed is off.")


def _mark(request: PageRequest, what: Mark) -> Response:
    number, day, undo = request.number("id"), request.text("on"), bool(request.text("undo"))
    change = items.mark(request.home, request.caller, number, what, day, undo=undo)
    again = f"/agenda/{number}/{'done' if what == 'done' else 'cancel'}?undo=yes&on={change.day or ''}"
    words = f"No longer {what}." if undo else f"{what.capitalize()}."
    return request.redirect(request.back("/agenda"), words, undo="" if undo else again)


def _when(request: PageRequest) -> str:
    return f"{request.text('on')} {request.text('time')}".strip()
