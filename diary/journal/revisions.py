"""Earlier versions of an entry. A caller sees and counts only those that are or were open to them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from diary.access.caller import Audience, Caller, visible
from diary.errors import NotFound
from diary.journal.entry import Entry, local_time
from diary.store.database import one_of
from diary.store.splices import ENTRY_TEXT, Texts
from diary.store.tables import attachments, entries, entry_revisions


def keep(conn: Connection, *replaced: Entry, reopen: bool = False) -> None:
    texts = Texts(conn, ENTRY_TEXT)
    rows = [
        {name: value for name, value in entry.columns().items() if name in entry_revisions.c}
        | {"entry_id": entry.id, "reopen": reopen}
        | texts.stored(entry.content, partial(_latest, conn, entry.id))
        for entry in replaced
    ]
    conn.execute(insert(entry_revisions), rows)


def withdraw(conn: Connection, entry_ids: Iterable[int], *, for_good: bool = True) -> None:
    """Restrict all earlier revisions of these entries to the owner.

    `for_good` is for hiding an entry: it stays restricted when it leaves the trash, and bringing back one of these
    revisions restricts it again. Its removed files are hidden too, or its next readers could put them back.
    """
    ids, past = list(entry_ids), entry_revisions.c
    seen = select(func.count()).where(
        past.entry_id == entries.c.id, ~past.restricted, past.scope.is_not_distinct_from(entries.c.scope)
    )
    withdrawn = entries.c.withdrawn_revisions + seen.scalar_subquery()
    conn.execute(update(entries).where(one_of(entries.c.id, ids)).values(withdrawn_revisions=withdrawn, reopen=False))
    reopen = False if for_good else past.reopen | ~past.restricted
    conn.execute(update(entry_revisions).where(one_of(past.entry_id, ids)).values(restricted=True, reopen=reopen))
    if for_good:
        removed = one_of(attachments.c.entry_id, ids), attachments.c.removed_at.is_not(None)
        conn.execute(update(attachments).where(*removed).values(withdrawn=True))


def numbered(conn: Connection, caller: Caller, entry: Entry) -> Entry:
    """The entry with the number of its present revision."""
    earlier = conn.execute(select(func.count()).where(_open_to(caller, entry))).scalar_one()
    if not caller.privileged:
        earlier += conn.execute(select(entries.c.withdrawn_revisions).where(entries.c.id == entry.id)).scalar_one()
    return replace(entry, revision=earlier + 1)


def versions(conn: Connection, caller: Caller, entry: Entry, most: int | None = None) -> list[Entry]:
    """The entry's versions, oldest first and ending with the current one. `most` limits the earlier ones.

    Each has the audience that it was for, even if it has since been replaced and so is the owner's alone.
    """
    entry = numbered(conn, caller, entry)
    latest = select(entry_revisions).where(_open_to(caller, entry)).order_by(entry_revisions.c.id.desc()).limit(most)
    rows, texts = conn.execute(latest).all(), Texts(conn, ENTRY_TEXT)
    earlier = [
        replace(
            entry,
            at=local_time(row),
            content=texts.of(row),
            tags=row.tags,
            audience=Audience(row.scope, row.restricted and not row.reopen),
            saved_at=row.saved_at,
            revision=entry.revision + back,
        )
        for back, row in enumerate(reversed(rows), -len(rows))
    ]
    return [*earlier, entry]


def pick(all_versions: list[Entry], revision: int) -> Entry:
    for version in all_versions:
        if version.revision == revision:
            return version
    raise NotFound(f"Entry #{all_versions[-1].id} has no revision {revision}. Its history lists those it has.")


def _latest(conn: Connection, entry_id: int) -> int | None:
    own = select(entry_revisions.c.id).where(entry_revisions.c.entry_id == entry_id)
    latest: int | None = conn.scalar(own.order_by(entry_revisions.c.id.desc()).limit(1))
    return latest


def _open_to(caller: Caller, entry: Entry) -> ColumnElement[bool]:
    return (entry_revisions.c.entry_id == entry.id) & visible(caller, entry_revisions, caller.reach())
