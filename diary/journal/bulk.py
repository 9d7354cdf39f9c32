"""The owner's changes to many entries at once. Each works in short transactions, so servers keep answering."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection, select, update

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import listing, revisions
from diary.journal.entry import Entry, derive
from diary.store.database import one_of
from diary.store.tables import entries
from diary.store.turns import in_turns


def to_restrict(home: Home, caller: Caller, selection: listing.Selection, restricted: bool) -> list[int]:
    """The ids that `restrict` would change. Hiding covers the trash too, whose entries may come back open."""
    caller.require_privilege("restrict entries")
    listing.check_scope(home, caller, selection.scope)
    chosen = listing.condition(home, caller, selection)
    if restricted:
        chosen |= listing.condition(home, caller, replace(selection, trashed=True))
    differs = (entries.c.restricted != restricted) | entries.c.reopen
    with home.db.read() as conn:
        return list(conn.scalars(select(entries.c.id).where(chosen, differs)))


def restrict(home: Home, caller: Caller, ids: Sequence[int], restricted: bool) -> Iterator[int]:
    caller.require_privilege("restrict entries")
    for batch in in_turns(ids):
        with home.db.write() as conn:
            changed = set_restricted(conn, batch, restricted)
        yield changed


def set_restricted(conn: Connection, ids: Sequence[int], restricted: bool) -> int:
    change = update(entries).where(one_of(entries.c.id, ids)).values(restricted=restricted)
    if restricted:
        # As if this made a revision, so that one read before it is stale after any edit made while it is hidden.
        change = change.values(withdrawn_revisions=entries.c.withdrawn_revisions + 1)
    changed = [Entry.from_row(row) for row in conn.execute(change.returning(entries))]
    derive(conn, changed)
    if restricted:
        revisions.withdraw(conn, ids)
    return len(changed)
