"""The owner's changes to many entries at once. Each works in short transactions, so servers keep answering."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import select, update

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import listing, revisions
from diary.journal.entry import Entry, derive
from diary.store.database import one_of
from diary.store.tables import entries

BATCH = 250
# SQLite has no queue for writers: they get the lock only if they find it free.
TURN_SECONDS = 0.02


def to_restrict(home: Home, caller: Caller, selection: listing.Selection, restricted: bool) -> list[int]:
    """The ids that `restrict` would change. Hiding covers the trash too, where entries can still be read."""
    caller.require_privilege("restrict entries")
    listing.check_scope(home, caller, selection.scope)
    chosen = listing.condition(home, caller, selection)
    if restricted:
        chosen |= listing.condition(home, caller, replace(selection, trashed=True))
    with home.db.read() as conn:
        return list(conn.scalars(select(entries.c.id).where(chosen, entries.c.restricted != restricted)))


def restrict(home: Home, caller: Caller, ids: Sequence[int], restricted: bool) -> Iterator[int]:
    caller.require_privilege("restrict entries")
    for start in range(0, len(ids), BATCH):
        chosen = one_of(entries.c.id, ids[start : start + BATCH])
        with home.db.write() as conn:
            rows = conn.execute(update(entries).where(chosen).values(restricted=restricted).returning(entries))
            changed = [Entry.from_row(row) for row in rows]
            derive(conn, changed)
            if restricted:
                revisions.withdraw(conn, (entry.id for entry in changed))
        yield len(changed)
        time.sleep(TURN_SECONDS)
