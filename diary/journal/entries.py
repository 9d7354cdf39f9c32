"""Writing one entry, reading it, and changing it without losing what it said."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, insert

from diary import limits
from diary.access import scopes
from diary.access.caller import Audience, Caller, audience_of_new
from diary.dates import parse_moment
from diary.errors import BadInput, Refused
from diary.home import Home
from diary.journal import calendar, revisions
from diary.journal import tags as tagging
from diary.journal.aging import Ages
from diary.journal.entry import Entry, derive, load, save
from diary.store.tables import entries


@dataclass(frozen=True)
class Edit:
    entry: Entry
    changed: bool
    open_summary: bool = False
    """The entry has just been hidden from some who can still read its day's summary."""


def write(
    home: Home,
    caller: Caller,
    content: str,
    *,
    source: str,
    tags: str = "",
    date: str | None = None,
    scope: str | None = None,
    restricted: bool | None = None,
    conversation_id: str | None = None,
) -> Entry:
    audience = audience_of_new(caller, scope, restricted, private=True)
    limits.check_text(content)
    limits.check_label(conversation_id or "", "conversation id")
    now = home.now()
    at = parse_moment(date, now) if date else now
    entry = Entry(0, at, content, tagging.checked(tags), audience, now, conversation_id=conversation_id or None)
    entry = replace(entry, by_owner=caller.privileged)
    with home.db.write() as conn:
        scopes.require_known(conn, audience.scope)
        added = conn.execute(insert(entries), {**entry.columns(), "source": source})
        entry = replace(entry, id=added.lastrowid)
        derive(conn, [entry])
    home.search.after_write()
    return entry


def get(home: Home, caller: Caller, entry_id: int) -> Entry:
    with home.db.read() as conn:
        return load(conn, caller, entry_id)


def history(home: Home, caller: Caller, entry_id: int) -> list[Entry]:
    with home.db.read() as conn:
        return revisions.versions(conn, caller, load(conn, caller, entry_id))


def update(
    home: Home,
    caller: Caller,
    entry_id: int,
    *,
    content: str | None = None,
    tags: str | None = None,
    date: str | None = None,
    scope: str | None = None,
    restricted: bool | None = None,
) -> Edit:
    """A field that is None stays as it is. An empty `scope` moves the entry out of its scope."""
    caller.require_own(scope)
    if content is not None:
        limits.check_text(content)
    tags = None if tags is None else tagging.checked(tags)
    now = home.now()
    with home.db.write() as conn:
        # An entry in the trash can still be read, so it can still be hidden.
        old = _editable(conn, caller, entry_id, in_trash=bool(restricted) and (content, tags, date) == (None,) * 3)
        audience = old.audience
        if caller.privileged:
            scopes.require_known(conn, scope)
            # What leaves a scope was never meant for coding agents.
            by_default = audience.restricted or (scope == "" and audience.scope is not None)
            audience = Audience(
                audience.scope if scope is None else scope or None, by_default if restricted is None else restricted
            )
        at = parse_moment(date, now, old.at.time()) if date else old.at
        new = replace(old, content=content or old.content, tags=old.tags if tags is None else tags, at=at)
        edit = _replace(conn, home, caller, old, replace(new, audience=audience))
    home.search.after_write()
    return edit


def revert(home: Home, caller: Caller, entry_id: int, revision: int) -> Edit:
    """Bring back a revision's text, tags and date. Words once meant for other readers come back restricted."""
    with home.db.write() as conn:
        old = _editable(conn, caller, entry_id)
        wanted = revisions.pick(revisions.versions(conn, caller, old), revision)
        audience = replace(old.audience, restricted=old.audience.restricted or wanted.audience != old.audience)
        edit = _replace(conn, home, caller, old, replace(wanted, audience=audience, saved_at=old.saved_at))
    home.search.after_write()
    return edit


def pin(home: Home, caller: Caller, entry_id: int, pinned: bool, foundational: bool | None) -> Entry:
    """Foundational implies pinned. With `foundational` None, a pinned entry stays what it was."""
    caller.require_privilege("pin or unpin entries")
    ages = Ages.at_present(home)
    with home.db.write() as conn:
        entry = _editable(conn, caller, entry_id)
        if pinned or foundational:
            founding = entry.foundational if foundational is None else foundational
            entry = replace(entry, pinned_tier=ages.tier(entry.at, entry.pinned_tier), foundational=founding)
        else:
            entry = replace(entry, pinned_tier=None, foundational=False)
        save(conn, entry)
    return entry


def trash(home: Home, caller: Caller, entry_id: int) -> None:
    with home.db.write() as conn:
        save(conn, replace(_editable(conn, caller, entry_id), trashed_at=home.clock()))


def restore(home: Home, caller: Caller, entry_id: int) -> Entry:
    with home.db.write() as conn:
        entry = _editable(conn, caller, entry_id, in_trash=True)
        if entry.trashed_at is None:
            raise BadInput(f"Entry #{entry_id} is not in the trash. To bring back an earlier text, give its revision.")
        entry = replace(entry, trashed_at=None)
        save(conn, entry)
    return entry


def _editable(conn: Connection, caller: Caller, entry_id: int, *, in_trash: bool = False) -> Entry:
    entry = load(conn, caller, entry_id)
    if entry.locked_for(caller):
        raise Refused(f"Entry #{entry_id} is pinned, so only the owner can change it. Write a new entry instead.")
    if entry.trashed_at and not in_trash:
        raise BadInput(f"Entry #{entry_id} is in the trash. Restore it first.")
    return entry


def _replace(conn: Connection, home: Home, caller: Caller, old: Entry, new: Entry) -> Edit:
    if new.columns() == old.columns():
        return Edit(old, changed=False)
    revisions.keep(conn, old)
    new = replace(new, saved_at=home.clock(), by_owner=caller.privileged and old.by_owner)
    save(conn, new)
    hidden = new.audience != old.audience and not old.audience.restricted
    if hidden:
        revisions.withdraw(conn, [old.id])
    return Edit(new, True, hidden and calendar.has(conn, "summary", old.at.date(), old.audience))
