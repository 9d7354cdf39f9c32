"""One entry: reading, editing, its history, and what else can be done to it. Also the trash."""

import re
from difflib import SequenceMatcher

from markupsafe import Markup, escape
from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput
from diary.journal import entries, listing
from diary.journal.entry import Entry
from diary.web import prose
from diary.web.pages import action, page
from diary.web.request import PageRequest

PAGE = 20
# Comparing takes time by the square of the length, so longer versions are shown unmarked.
COMPARED_WORDS = 2_000


def routes() -> list[Route]:
    return [
        page("/entry/{id}", view),
        page("/entry/{id}/edit", edit),
        page("/entry/{id}/history", history),
        page("/trash", trash),
        action("/entry/{id}/edit", save),
        action("/entry/{id}/revert", revert),
        action("/entry/{id}/pin", pin, owner_only=True),
        action("/entry/{id}/restrict", restrict, owner_only=True),
        action("/entry/{id}/delete", delete),
        action("/entry/{id}/restore", restore),
    ]


def view(visit: PageRequest) -> Response:
    (item,) = prose.entries(visit, [_entry(visit)], whole=True)
    return visit.render("entry.html", item=item, entry=item.entry)


def edit(visit: PageRequest) -> Response:
    entry = _entry(visit)
    if entry.trashed_at or not prose.editable(visit, entry):
        return visit.redirect(f"/entry/{entry.id}")
    return visit.render("edit.html", entry=entry, when=_when(entry))


def save(visit: PageRequest) -> Response:
    """Only the fields that differ from the version that the form showed, so that another's edit of the rest stays."""
    content, tags, when = visit.text("content"), visit.sent("tags"), visit.text("when")
    versions = entries.history(visit.home, visit.caller, visit.number("id"))
    old = next(
        (each for each in reversed(versions) if each.saved_at.isoformat() == visit.text("version")), versions[-1]
    )
    present = versions[-1]
    # A form has neither the entry's own line ends nor its seconds and zone, and must not change them unasked.
    edited = content not in (_as_typed(old), _as_typed(present))
    new_tags, new_when = None if tags == old.tags else tags, None if when in ("", _when(old)) else when
    if edited and (old.content != present.content or visit.text("version") not in ("", old.saved_at.isoformat())):
        fresh = {"tags": present.tags if new_tags is None else new_tags, "when": new_when or ""}
        path, version = f"/entry/{present.id}/edit", present.saved_at.isoformat()
        return visit.conflict(path, "entry", present.content, version=version, **fresh)
    done = entries.update(
        visit.home,
        visit.caller,
        present.id,
        content=content if edited else None,
        tags=new_tags,
        date=new_when,
        revision=present.revision,
    )
    words = "Saved." if done.changed else "Nothing was changed."
    return visit.redirect(f"/entry/{done.entry.id}", words, saved_draft=visit.text("draft"))


def history(visit: PageRequest) -> Response:
    versions, zone = entries.history(visit.home, visit.caller, visit.number("id")), visit.home.now().tzinfo
    numbers = range(len(versions), 0, -1)[(offset := visit.number("offset", 0)) : offset + PAGE]
    listed = [
        (version.revision, version, version.saved_at.astimezone(zone), _changes(versions[max(n - 2, 0)], version))
        for n in numbers
        for version in [versions[n - 1]]
    ]
    current = versions[-1]
    return visit.render(
        "history.html",
        entry=current,
        versions=listed,
        latest=current.revision,
        revertible=prose.editable(visit, current) and not current.trashed_at,
        more=offset + PAGE if offset + PAGE < len(versions) else None,
    )


def trash(visit: PageRequest) -> Response:
    offset, selection = visit.number("offset", 0), listing.Selection(visit.caller.reach(), trashed=True)
    found = listing.page(visit.home, visit.caller, selection, PAGE, offset)
    more = offset + PAGE if offset + PAGE < found.total else None
    return visit.render("trash.html", entries=prose.entries(visit, found.entries), more=more)


def revert(visit: PageRequest) -> Response:
    old = _entry(visit)
    entry = entries.revert(visit.home, visit.caller, old.id, visit.number("revision")).entry
    words = "That version is back, and the one it replaced is in the history."
    if entry.audience != old.audience:
        words += " It had other readers, so the entry is now restricted."
    return visit.redirect(f"/entry/{old.id}", words)


def pin(visit: PageRequest) -> Response:
    entry = entries.pin(visit.home, visit.caller, visit.number("id"), _switch(visit), None)
    return visit.redirect(f"/entry/{entry.id}", "Pinned." if entry.pinned else "Unpinned.")


def restrict(visit: PageRequest) -> Response:
    done = entries.update(visit.home, visit.caller, visit.number("id"), restricted=_switch(visit))
    words = f"This entry is now for {done.entry.audience.readers}."
    words += " Its day has a summary that others can still read." * done.open_summary
    return visit.redirect(f"/entry/{done.entry.id}", words)


def delete(visit: PageRequest) -> Response:
    entry = _entry(visit)
    entries.trash(visit.home, visit.caller, entry.id)
    return visit.redirect(f"/day/{entry.at.date()}", "Moved to the trash.", undo=f"/entry/{entry.id}/restore")


def restore(visit: PageRequest) -> Response:
    entry = entries.restore(visit.home, visit.caller, visit.number("id"))
    return visit.redirect(f"/entry/{entry.id}", "Restored.")


def _entry(visit: PageRequest) -> Entry:
    return entries.get(visit.home, visit.caller, visit.number("id"))


def _when(entry: Entry) -> str:
    return entry.at.replace(tzinfo=None).isoformat(timespec="minutes")


def _switch(visit: PageRequest) -> bool:
    if visit.text("to") not in ("on", "off"):
        raise BadInput("The field `to` must be on or off.")
    return visit.text("to") == "on"


def _changes(before: Entry, after: Entry) -> Markup:
    """The later text, with what came and what went marked."""
    old, new = (re.findall(r"(?:\w+|\S)\s*|\s+", version.content) for version in (before, after))
    if max(len(old), len(new)) > COMPARED_WORDS:
        return escape(after.content)
    parts = []
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    for kind, old_start, old_end, start, end in matcher.get_opcodes():
        went, came = "".join(old[old_start:old_end]), "".join(new[start:end])
        if kind in ("delete", "replace"):
            parts.append(Markup("<del>{}</del>").format(went))
        if came:
            parts.append(escape(came) if kind == "equal" else Markup("<ins>{}</ins>").format(came))
    return Markup("").join(parts)


def _as_typed(entry: Entry) -> str:
    return re.sub("\r\n?", "\n", entry.content)
