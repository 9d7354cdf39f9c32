"""Earlier versions of an entry. A caller sees those still open to them, numbered as if there were no others."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, insert, select, update

from diary.access.caller import Audience, Caller, visible
from diary.errors import NotFound
from diary.journal.entry import Entry, local_time
from diary.store.database import one_of
from diary.store.tables import entry_revisions


def keep(conn: Connection, entry: Entry) -> None:
    columns = {name: value for name, value in entry.columns().items() if name in entry_revisions.c}
    conn.execute(insert(entry_revisions), {"entry_id": entry.id, **columns})


def withdraw(conn: Connection, entry_ids: Iterable[int]) -> None:
    """Hiding an entry hides its past for good, so that it can be tidied and opened again."""
    conn.execute(update(entry_revisions).where(one_of(entry_revisions.c.entry_id, entry_ids)).values(restricted=True))


def versions(conn: Connection, caller: Caller, entry: Entry) -> list[Entry]:
    """Oldest first, ending with the entry as it is now. Revision 1 is the first."""
    rows = conn.execute(
        select(entry_revisions)
        .where(entry_revisions.c.entry_id == entry.id, visible(caller, entry_revisions, caller.reach()))
        .order_by(entry_revisions.c.id)
    )
    earlier = [
        replace(
            entry,
            at=local_time(row),
            content=row.content,
            tags=row.tags,
            audience=Audience(row.scope, row.restricted),
            saved_at=row.saved_at,
        )
        for row in rows
    ]
    return [*earlier, entry]


def pick(all_versions: list[Entry], revision: int) -> Entry:
    if not 1 <= revision <= len(all_versions):
        raise NotFound(f"Entry #{all_versions[-1].id} has no revision {revision}. Its history lists those it has.")
    return all_versions[revision - 1]
