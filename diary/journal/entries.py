"""Writing one entry, reading it, and changing it without losing what it said."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, timedelta
from typing import Literal

from sqlalchemy import Connection, insert, select

from diary import limits
from diary.access import receipts, scopes
from diary.access.caller import (
    Caller,
    audience_in_trash,
    audience_of_edit,
    audience_of_new,
    audience_of_revert,
    audience_out_of_trash,
    takes_back,
)
from diary.dates.arguments import is_night_under_way, parse_correction, parse_moment, parse_window
from diary.errors import BadInput, NotFound, Refused, quoted
from diary.home import Home
from diary.journal import calendar, listing, revisions, uploads
from diary.journal.entry import Ages, Entry, checked, derive, keys, load, save
from diary.journal.uploads import Upload
from diary.store.tables import entries
from diary.words import minute, one_line

_SAME_IN_A_RETRY = "by_owner", "scope", "restricted", "trashed_at", "conversation_id", "tags", "content"
# "This morning" reads as 8:00, and takes in 4:00 to noon.
_AROUND = timedelta(hours=4)
_CHOICES = 10

FileChange = Literal["added", "removed"]


@dataclass(frozen=True)
class Edit:
    entry: Entry
    before: Entry
    open_summary: bool = False
    """The entry has just been hidden from some who can still read its day's summary."""

    @property
    def changed(self) -> bool:
        return self.entry.revision != self.before.revision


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
    once: bool = False,
    files: Sequence[Upload] = (),
) -> Entry:
    """Save a new entry, which needs no text if it has `files`.

    With `once`, for clients that retry, the same write within minutes returns the first.
    """
    audience = audience_of_new(caller, scope, restricted, private=True)
    limits.check_label(conversation_id or "", "conversation id")
    now = home.now()
    at = parse_moment(date, now) if date else now
    entry = Entry(0, at, content, checked(tags), audience, now, conversation_id=conversation_id or None)
    entry = replace(entry, by_owner=caller.privileged)
    if not files:
        limits.check_text(content)
    with uploads.kept(home, files) as kept, home.db.write() as conn:
        entry = replace(entry, content=uploads.described(content, kept))
        limits.check_size(entry.content)
        scopes.require_known(conn, audience.scope)
        if once and (first := _earlier_write(conn, entry, source)):
            return replace(first, saved_at=first.saved_at.astimezone(now.tzinfo))
        receipts.issue(conn)
        added = conn.execute(insert(entries), {**entry.columns(), "source": source})
        entry = replace(entry, id=added.lastrowid)
        uploads.add(conn, entry.id, kept)
        derive(conn, [entry])
    home.search.after_write()
    return entry


def get(home: Home, caller: Caller, entry_id: int) -> Entry:
    with home.db.read() as conn:
        return revisions.numbered(conn, caller, load(conn, caller, entry_id))


def written_at(home: Home, caller: Caller, when: str, having: str = "") -> int:
    """Return the id of the one entry of a day, or from around a time, that has the text `having`.

    Only entries for the readers of the caller's new writing count, so that no edit reaches others unawares.
    """
    first, last = parse_window(when, when, home.now())
    if not (first and last):
        raise BadInput("Nothing was changed. Give an entry's id, or when it was written.")
    if first == last:
        first, last = first - _AROUND, last + _AROUND
    if is_night_under_way(when, home.now()):
        first -= timedelta(1)
    days = listing.condition(home, caller, listing.Selection(None, first.date(), last.date()))
    with home.db.read() as conn:
        rows = conn.execute(select(entries).where(days, entries.c.restricted == caller.privileged).order_by("at"))
        timely = [entry for entry in map(Entry.from_row, rows) if minute(first) <= minute(entry.at) <= minute(last)]
    # One entry alone is taken as it is: the edit itself tells a retry from a text that is not there.
    found = timely if len(timely) == 1 else [entry for entry in timely if having in entry.content]
    if not found:
        which = ("private " if caller.privileged else "") + ("entry with that text" if having else "entry")
        raise NotFound(f"Nothing was changed: there is no {which} from {quoted(when)}. Give an entry's id.")
    if found[1:]:
        choices = [f"#{entry.id} ({minute(entry.at)}) {one_line(entry.content, 80)}" for entry in found[:_CHOICES]]
        ask = f"Nothing was changed: {len(found):,} entries are from {quoted(when)}. Give the id of one."
        raise BadInput("\n".join([ask, *choices]))
    return found[0].id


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
    revision: int | None = None,
    may_clear: bool = True,
) -> Edit:
    """Change the fields that are not None, unless the entry has changed since `revision` was read.

    An empty `scope` moves the entry out of its scope. Without `may_clear`, empty `tags` must be the only change.
    """
    caller.require_own(scope)
    if content is not None:
        limits.check_text(content)
    tags = None if tags is None else checked(tags)
    now, changes = home.now(), sum(value is not None for value in (content, tags, date or None))
    zones = home.home_zone(), now.tzinfo or UTC
    with home.db.write() as conn:
        # An entry in the trash can still be hidden: from whoever deleted it, and for when it comes back.
        old = editable(conn, caller, entry_id, in_trash=bool(restricted) and not changes)
        clears_tags = tags == "" and bool(old.tags) and not may_clear
        audience = audience_of_edit(caller, old.audience, scope, restricted, changes, clears_tags=clears_tags)
        scopes.require_known(conn, scope)
        at = parse_correction(date, old.at, now, zones) if date else old.at
        tags = old.tags if tags is None else tags
        new = replace(old, content=content or old.content, tags=tags, at=at, audience=audience)
        if revision and revision != old.revision and new.columns() != old.columns():
            raise BadInput(
                f"Nothing was changed: entry #{entry_id} is at revision {old.revision}, and you read {revision}. "
                "Get it again, and make your change to what it says now."
            )
        edit = revise(conn, home, caller, old, new)
        if old.trashed_at:
            revisions.withdraw(conn, [old.id])
    home.search.after_write()
    return edit


def append(home: Home, caller: Caller, entry_id: int, text: str, *, once: bool = True) -> Edit:
    """Add a paragraph at the end."""
    limits.check_text(text)
    return _rewrite(home, caller, entry_id, lambda content: f"{content}\n\n{text}", once)


def substitute(home: Home, caller: Caller, entry_id: int, find: str, text: str, *, once: bool = True) -> Edit:
    """Put `text` in the place of `find`, which the entry must have exactly once."""
    limits.check_size(text)

    def change(content: str) -> str:
        times = content.count(find) if find else 0
        # `count` misses a second place that overlaps the first.
        if times == 1 and content.find(find) != content.rfind(find):
            times = 2
        if times != 1:
            advice = "Give more of the text around it" if times else "Copy it exactly from the entry"
            raise BadInput(f"Nothing was changed: entry #{entry_id} has the text to find {times} times. {advice}.")
        return content.replace(find, text)

    return _rewrite(home, caller, entry_id, change, once)


def revert(home: Home, caller: Caller, entry_id: int, revision: int) -> Edit:
    """Bring back a revision's text, tags and date."""
    with home.db.write() as conn:
        old = editable(conn, caller, entry_id)
        wanted = revisions.pick(revisions.versions(conn, caller, old), revision)
        audience = audience_of_revert(old.audience, same_readers=wanted.audience == old.audience)
        edit = revise(conn, home, caller, old, replace(wanted, audience=audience, saved_at=old.saved_at))
    home.search.after_write()
    return edit


def pin(home: Home, caller: Caller, entry_id: int, pinned: bool, foundational: bool | None) -> Entry:
    """Pin or unpin an entry. `foundational` implies pinned, and None leaves that flag as it is."""
    caller.require_privilege("pin or unpin entries")
    ages = Ages.at_present(home)
    with home.db.write() as conn:
        entry = editable(conn, caller, entry_id)
        if pinned or foundational:
            founding = entry.foundational if foundational is None else foundational
            entry = replace(entry, pinned_tier=ages.tier(entry.at, entry.pinned_tier), foundational=founding)
        else:
            entry = replace(entry, pinned_tier=None, foundational=False)
        save(conn, entry)
    return entry


def trash(home: Home, caller: Caller, entry_id: int) -> None:
    """Move an entry to the trash."""
    with home.db.write() as conn:
        entry = editable(conn, caller, entry_id, in_trash=True)
        audience = audience_in_trash(conn, caller, entries, entry_id, entry.audience)
        save(conn, replace(entry, audience=audience, trashed_at=entry.trashed_at or home.clock()))


def restore(home: Home, caller: Caller, entry_id: int) -> Entry:
    """Take an entry out of the trash, for the readers that it had."""
    with home.db.write() as conn:
        entry = editable(conn, caller, entry_id, in_trash=True)
        if entry.trashed_at is None:
            raise BadInput(f"Entry #{entry_id} is not in the trash. To bring back an earlier text, give its revision.")
        entry = replace(entry, audience=audience_out_of_trash(conn, entries, entry_id, entry.audience), trashed_at=None)
        save(conn, entry)
    return entry


def _earlier_write(conn: Connection, entry: Entry, source: str) -> Entry | None:
    """The entry that the same write made minutes ago, if it is still as it was written."""
    same = select(entries).where(
        entries.c.at.between(entry.at - limits.RETRY_WINDOW, entry.at),
        entries.c.saved_at.between(entry.saved_at - limits.RETRY_WINDOW, entry.saved_at),
        entries.c.source == source,
        *(entries.c[name] == entry.columns()[name] for name in _SAME_IN_A_RETRY),
    )
    # With no date, or one such as "2 hours ago", the entry's time has moved on with the clock.
    tries = map(Entry.from_row, conn.execute(same).all())
    return next((old for old in tries if entry.at - old.at in (timedelta(0), entry.saved_at - old.saved_at)), None)


def _rewrite(home: Home, caller: Caller, entry_id: int, change: Callable[[str], str], once: bool) -> Edit:
    """Change the text. With `once`, not if the same change made its last revision minutes ago."""
    with home.db.write() as conn:
        old = editable(conn, caller, entry_id)
        *earlier, _ = revisions.versions(conn, caller, old, most=1)
        if once and earlier and abs(home.clock() - old.saved_at) < limits.RETRY_WINDOW:
            with suppress(BadInput):
                if change(earlier[0].content) == old.content:
                    return Edit(old, earlier[0])
        content = change(old.content)
        limits.check_text(content, "entry with this change")
        edit = revise(conn, home, caller, old, replace(old, content=content))
    home.search.after_write()
    return edit


def editable(conn: Connection, caller: Caller, entry_id: int, *, in_trash: bool = False) -> Entry:
    """Load an entry that the caller may change."""
    entry = load(conn, caller, entry_id)
    if entry.locked_for(caller):
        raise Refused(f"Entry #{entry_id} is pinned, so only the owner can change it. Write a new entry instead.")
    if entry.trashed_at and not in_trash:
        raise BadInput(f"Entry #{entry_id} is in the trash. Restore it first.")
    return revisions.numbered(conn, caller, entry)


def revise(
    conn: Connection, home: Home, caller: Caller, old: Entry, new: Entry, files: FileChange | None = None
) -> Edit:
    """Save a new version, and keep the old one.

    A change of its `files` is a version too. So undoing an import leaves the entry alone, and a restore does not show
    its readers a photo that the owner has taken back.
    """
    if new.columns() == old.columns() and not files:
        return Edit(old, old)
    revisions.keep(conn, old)
    new = replace(new, saved_at=home.clock(), by_owner=caller.privileged and old.by_owner, revision=old.revision + 1)
    save(conn, new)
    hidden = new.audience != old.audience and not old.audience.restricted
    lost = takes_back(caller, old.content, new.content, keys(old.tags) - keys(new.tags))
    if hidden or lost or (files == "removed" and caller.privileged):
        revisions.withdraw(conn, [old.id], for_good=hidden)
    if new.audience.scope != old.audience.scope:
        conn.execute(entries.update().where(entries.c.id == new.id).values(withdrawn_revisions=0))
    return Edit(new, old, hidden and bool(calendar.current(conn, "summary", old.at.date(), old.audience)))
