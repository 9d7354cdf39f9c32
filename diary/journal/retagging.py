"""Renaming a tag on every entry, or merging it into another."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, bindparam, select, update

from diary.access.caller import Caller, takes_back
from diary.errors import BadInput, NotFound, Refused, did_you_mean, quoted
from diary.home import Home
from diary.journal import listing, revisions
from diary.journal.entry import Entry, checked, derive, keys, split
from diary.store.tables import entries, entry_tags
from diary.words import counted


@dataclass(frozen=True)
class Retagged:
    old: str
    new: str
    changed: int
    merged: int
    """Of those changed, how many had both tags."""
    shared: int
    """Of those changed, how many somebody besides the caller and the owner reads."""
    pinned: int
    """Left as they were, since only the owner can change them."""

    def text(self) -> str:
        said = [f"Tag {quoted(self.old)} is now {quoted(self.new)} on {counted(self.changed, 'entry')}."]
        if self.merged:
            said.append(f"Of those, {self.merged:,} had both.")
        if self.changed:
            said.append("Each keeps its readers, and has the earlier tags in its history.")
        if self.shared:
            said.append(f"Others can read {counted(self.shared, 'entry')}, and see the new tag there.")
        if self.pinned:
            said.append(f"It stays on {counted(self.pinned, 'pinned entry')}, which only the owner can change.")
        return " ".join(said)


def retag(home: Home, caller: Caller, old: str, new: str) -> Retagged:
    """Put the tag `new` in the place of `old` on every entry that the caller may edit, in one transaction."""
    old, new, now = _one_tag(old), _one_tag(new), home.clock()
    tagged = listing.condition(home, caller, listing.Selection(caller.reach(), tags=old))
    with home.db.write() as conn:
        found = [*map(Entry.from_row, conn.execute(select(entries).where(tagged)))]
        if not found:
            raise _unknown(conn, home, caller, old, new)
        editable = [entry for entry in found if not entry.locked_for(caller)]
        if not editable:
            raise Refused("Nothing was changed: the entries with that tag are pinned, so only the owner can.")
        before = [entry for entry in editable if split(_renamed(entry.tags, old, new)) != split(entry.tags)]
        after = [
            replace(
                entry, tags=_renamed(entry.tags, old, new), saved_at=now, by_owner=caller.privileged and entry.by_owner
            )
            for entry in before
        ]
        if after:
            revisions.keep(conn, *before)
            rows = [{"entry": entry.id, **entry.columns()} for entry in after]
            conn.execute(update(entries).where(entries.c.id == bindparam("entry")), rows)
            derive(conn, after)
            if takes_back(caller, "", "", keys(old) - keys(new)):
                revisions.withdraw(conn, (entry.id for entry in after), for_good=False)
    home.search.after_write()
    return Retagged(
        old,
        new,
        changed=len(after),
        merged=sum(keys(new) <= keys(entry.tags) - keys(old) for entry in before),
        shared=sum(caller.privileged and not entry.audience.restricted for entry in after),
        pinned=len(found) - len(editable),
    )


def _one_tag(text: str) -> str:
    tags = split(checked(text))
    if len(tags) != 1:
        raise BadInput(f"Nothing was changed: {quoted(text)} is not one tag. Give one tag, and its new name.")
    return tags[0]


def _renamed(tags: str, old: str, new: str) -> str:
    either = keys(old) | keys(new)
    return ", ".join(dict.fromkeys(new if keys(tag) <= either else tag for tag in split(tags)))


def _unknown(conn: Connection, home: Home, caller: Caller, old: str, new: str) -> NotFound:
    seen = listing.condition(home, caller, listing.Selection(caller.reach()))
    known = set(conn.scalars(select(entry_tags.c.tag).join(entries).where(seen).distinct()))
    hint = f" {quoted(new)} is in use, so it may have been renamed already." if keys(new) <= known else ""
    return NotFound(
        f"Nothing was changed: no entry has the tag {quoted(old)}.{hint or did_you_mean(old, sorted(known))}"
    )
