"""Empties the trash for good."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, func, select, update

from diary.access import activity
from diary.access.caller import Caller
from diary.home import Home
from diary.journal import attachments as files
from diary.journal import bulk, cleared
from diary.memory import keeping
from diary.search import erasing
from diary.store.database import one_of
from diary.store.health_tables import health_logs
from diary.store.tables import entries
from diary.store.transfer_tables import attachments
from diary.store.turns import BATCH, TURN_SECONDS
from diary.transfer.backup import taking

_TRASHED = entries.c.trashed_at.is_not(None)
_REMOVED_NOTES = health_logs.c.removed_at.is_not(None) & func.coalesce(*health_logs.c["notes", "medication"]).is_not(
    None
)


@dataclass(frozen=True)
class Contents:
    entries: int
    attachments: int
    memories: int
    plans: int
    summaries: int
    health_notes: int


def contents(home: Home, caller: Caller) -> Contents:
    caller.require_privilege("empty the trash")
    with home.db.read() as conn:
        notes = cleared.count(conn, cleared.versions(conn))
        return Contents(
            conn.execute(select(func.count()).where(_TRASHED)).scalar_one(),
            conn.execute(select(func.count()).select_from(attachments.join(entries)).where(_TRASHED)).scalar_one(),
            keeping.count_forgotten(conn),
            notes["plan"],
            notes["summary"],
            conn.execute(select(func.count()).where(_REMOVED_NOTES)).scalar_one(),
        )


def empty(home: Home, caller: Caller) -> Contents:
    """The file is scrubbed even if the trash has nothing, which finishes a run that was interrupted."""
    caller.require_privilege("empty the trash")
    removed, attached = 0, 0
    # A snapshot that is under way must still find the attachments that it names.
    with home.db.lock(taking.LOCK):
        while True:
            with home.db.write() as conn:
                ids, hashes = _delete_some(conn)
            files.drop_released(home)
            if not ids:
                break
            activity.changed("entry", *ids)
            removed, attached = removed + len(ids), attached + len(hashes)
            time.sleep(TURN_SECONDS)
        with home.db.write() as conn:
            forgotten, notes = keeping.erase_forgotten(conn, home.clock()), cleared.erase(conn)
            # The rows stay, or a sync with another machine would bring the logs back.
            blanked = conn.execute(update(health_logs).where(_REMOVED_NOTES).values(notes=None, medication=None))
        erasing.scrub(home.db)
    return Contents(removed, attached, forgotten, notes["plan"], notes["summary"], blanked.rowcount)


def _delete_some(conn: Connection) -> tuple[list[int], list[str]]:
    """Returns their ids, and the hashes of their attachments."""
    ids = list(conn.scalars(select(entries.c.id).where(_TRASHED).limit(BATCH)))
    hashes = list(conn.scalars(select(attachments.c.sha256).where(one_of(attachments.c.entry_id, ids))))
    bulk.erase(conn, ids)
    files.release(conn, hashes)
    return ids, hashes
