"""One entry: reading, editing, its history, and what else can be done to it. Also the trash."""

import re
from itertools import pairwise

from starlette.responses import Response
from starlette.routing import Route

from diary.access.caller import ALL_SCOPES
from diary.errors import BadInput
from diary.journal import entries, listing, timeline
from diary.journal.entry import Entry
from diary.web import changes, media, prose
from diary.web.pages import action, page
from diary.web.request import PageRequest

PAGE = 20


def routes() -> list[Route]:
    return [
        page("/entry/{id}", view),
        page("/entry/{id}/edit", edit),
        page("/entry/{id}/history", history),
        page("/trash", trash),
        action("/entry/{id}/edit", save),
        action("/entry/{id}/revert", revert),
        action("/entry/{id}/move", move),
        action("/entry/{id}/pin", pin, owner_only=True),
        action("/entry/{id}/restrict", restrict, owner_only=True),
        action("/entry/{id}/delete", delete),
        action("/entry/{id}/restore", restore),
    ]


def view(request: PageRequest) -> Response:
    (item,) = prose.entries(request, [_entry(request)], whole=True)
    entry = item.entry
    before, after = (None, None) if entry.trashed_at else timeline.neighbours(request.home, request.caller, entry)
    files = media.managed(request, entry)
    return request.render("entry.html", item=item, files=files, entry=entry, before=before, after=after)


def edit(request: PageRequest) -> Response:
    entry = _entry(request)
    if entry.trashed_at or not prose.editable(request, entry):
        return request.redirect(f"/entry/{entry.id}")
    return request.render("edit.html", entry=entry, when=_when(entry))


def save(request: PageRequest) -> Response:
    """Save the fields that differ from the version that the form showed, so that another's edit of the rest stays."""
    content, tags, when = request.text("content"), request.sent("tags"), request.text("when")
    versions = entries.history(request.home, request.caller, request.number("id"))
    old = next(
        (each for each in reversed(versions) if each.saved_at.isoformat() == request.text("version")), versions[-1]
    )
    present = versions[-1]
    # A form has neither the entry's own line ends nor its seconds and zone, and must not change them unasked.
    edited = content not in (_as_typed(old), _as_typed(present))
    new_tags, new_when = None if tags == old.tags else tags, None if when in ("", _when(old)) else when
    if edited and (old.content != present.content or request.text("version") not in ("", old.saved_at.isoformat())):
        fresh = {"tags": present.tags if new_tags is None else new_tags, "when": new_when or ""}
        path, version = f"/entry/{present.id}/edit", present.saved_at.isoformat()
        return request.conflict(path, "entry", present.content, version=version, **fresh)
    done = entries.update(
        request.home,
        request.caller,
        present.id,
        content=content if edited else None,
        tags=new_tags,
        date=new_when,
        revision=present.revision,
    )
    words = "Saved." if done.changed else "Nothing was changed."
    return request.redirect(f"/entry/{done.entry.id}", words, saved_draft=request.text("draft"))


def history(request: PageRequest) -> Response:
    versions, zone = entries.history(request.home, request.caller, request.number("id")), request.home.now().tzinfo
    offset = request.number("offset", 0)
    # The first version is compared with itself.
    pairs = list(pairwise([versions[0], *versions]))[::-1][offset : offset + PAGE]
    pairs = pairs[: len(prose.pageful([max(pair, key=lambda version: len(version.content)) for pair in pairs]))]
    listed = [
        (new, new.saved_at.astimezone(zone), changes.marked(old.content, new.content, f"change-{new.revision}"))
        for old, new in pairs
    ]
    current = versions[-1]
    return request.render(
        "history.html",
        entry=current,
        versions=listed,
        latest=current.revision,
        revertible=prose.editable(request, current) and not current.trashed_at,
        more=offset + len(pairs) if offset + len(pairs) < len(versions) else None,
    )


def trash(request: PageRequest) -> Response:
    offset, selection = request.number("offset", 0), listing.Selection(request.caller.reach(), trashed=True)
    found = listing.page(request.home, request.caller, selection, PAGE, offset)
    more = offset + PAGE if offset + PAGE < found.total else None
    return request.render("trash.html", entries=prose.entries(request, found.entries), more=more)


def revert(request: PageRequest) -> Response:
    old = _entry(request)
    entry = entries.revert(request.home, request.caller, old.id, request.number("revision")).entry
    words = "That version is back, and the one it replaced is in the history."
    if entry.audience != old.audience:
        words += " It had other readers, so the entry is now restricted."
    return request.redirect(f"/entry/{old.id}", words)


def move(request: PageRequest) -> Response:
    entry = entries.update(request.home, request.caller, request.number("id"), date=request.text("when")).entry
    scope = f"?scope={ALL_SCOPES}" if entry.audience.scope and request.caller.privileged else ""
    return request.redirect(f"/day/{entry.at.date()}{scope}", f"The entry is on {entry.at:%A}.")


def pin(request: PageRequest) -> Response:
    entry = entries.pin(request.home, request.caller, request.number("id"), _switch(request), None)
    return request.redirect(f"/entry/{entry.id}", "Pinned." if entry.pinned else "Unpinned.")


def restrict(request: PageRequest) -> Response:
    done = entries.update(request.home, request.caller, request.number("id"), restricted=_switch(request))
    words = f"This entry is now for {done.entry.audience.readers}."
    if done.open_summary:
        words += " Its day has a summary that others can still read."
    return request.redirect(f"/entry/{done.entry.id}", words)


def delete(request: PageRequest) -> Response:
    entry = _entry(request)
    entries.trash(request.home, request.caller, entry.id)
    return request.redirect(f"/day/{entry.at.date()}", "Moved to the trash.", undo=f"/entry/{entry.id}/restore")


def restore(request: PageRequest) -> Response:
    entry = entries.restore(request.home, request.caller, request.number("id"))
    return request.redirect(f"/entry/{entry.id}", "Restored.")


def _entry(request: PageRequest) -> Entry:
    return entries.get(request.home, request.caller, request.number("id"))


def _when(entry: Entry) -> str:
    return entry.at.replace(tzinfo=None).isoformat(timespec="minutes")


def _switch(request: PageRequest) -> bool:
    if request.text("to") not in ("on", "off"):
        raise BadInput("The field `to` must be on or off.")
    return request.text("to") == "on"


def _as_typed(entry: Entry) -> str:
    return re.sub("\r\n?", "\n", entry.content)
