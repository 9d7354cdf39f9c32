"""The owner's changes to many entries at once. Each works in short transactions, so servers keep answering."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import insert, select, update

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import listing, revisions, tags
from diary.journal.entry import Entry, derive
from diary.store.database import one_of
from diary.store.tables import entries

BATCH = 250
# SQLite has no queue for writers: they get the lock only if they find it free.
TURN_SECONDS = 0.02


def add_new(home: Home, caller: Caller, batch: Sequence[Entry], source: str) -> int:
    """Add those that the diary does not have, and return how many. An imported entry stays known after an edit."""
    caller.require_privilege("import entries")
    by_key: dict[bytes, Entry] = {}
    for entry in batch:
        by_key.setdefault(_fingerprint(entry), entry)
    with home.db.write() as conn:
        known = set(conn.scalars(select(entries.c.import_key).where(entries.c.import_key.in_(by_key))))
        same_time = entries.c.at.in_({entry.at for entry in batch}) & entries.c.import_key.is_(None)
        written = {_identity(Entry.from_row(row)) for row in conn.execute(select(entries).where(same_time))}
        new = {key: entry for key, entry in by_key.items() if key not in known and _identity(entry) not in written}
        if new:
            rows = [{**entry.columns(), "source": source, "import_key": key} for key, entry in new.items()]
            added = conn.execute(insert(entries).returning(entries.c.import_key, entries.c.id), rows)
            ids = {key: number for key, number in added}
            derive(conn, [replace(entry, id=ids[key]) for key, entry in new.items()])
    time.sleep(TURN_SECONDS)
    return len(new)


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


def _identity(entry: Entry) -> tuple[str, ...]:
    """By the time on the writer's clock, which is the same whatever zone the file is imported in."""
    return entry.at.replace(tzinfo=None).isoformat(), entry.audience.scope or "", entry.content


def _fingerprint(entry: Entry) -> bytes:
    return hashlib.sha256("\0".join([*_identity(entry), *sorted(tags.keys(entry.tags))]).encode()).digest()[:16]
