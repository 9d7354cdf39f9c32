"""Stores the coding memories of an export, and takes them out again."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from diary.home import Home
from diary.memory import keeping, portable, record
from diary.store.database import one_of
from diary.store.memory_tables import memories
from diary.transfer.imports.run import Run


def store(run: Run, incoming: Sequence[portable.Incoming]) -> None:
    """All of an export's at once, since they link to each other."""
    uids = {item.memory.uid for item in incoming}
    with run.home.db.read() as conn:
        new = uids - set(conn.scalars(select(memories.c.uid).where(one_of(memories.c.uid, uids))))
    run.report.count("memories", "added", len(new))
    run.report.count("memories", "present", len(incoming) - len(new))
    run.report.scopes.update(filter(None, (item.memory.audience.scope for item in incoming)))
    if new and not run.dry:
        added = portable.adopt(run.home, run.caller, incoming).added
        with run.write() as conn:
            run.changed("memory", ([one.id, one.saved_at.timestamp()] for one in record.in_order(conn, added)))


def undo(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    saved = dict(changes)
    found = record.in_order(conn, saved)
    removed = keeping.erase(conn, [one.id for one in found if one.saved_at.timestamp() == saved[one.id]], home.clock())
    return Counter(removed=removed, kept=len(found) - removed)
