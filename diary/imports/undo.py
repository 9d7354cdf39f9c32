"""Lists imports, and takes one back. What has been changed since it came in stays."""

import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, select

from diary import records
from diary.access.caller import Caller
from diary.errors import NotFound
from diary.health.migraine import forecast
from diary.home import Home
from diary.journal import attachments
from diary.search import erasing
from diary.store.batches import BATCH, BATCH_PAUSE_SECONDS
from diary.store.database import one_of
from diary.store.tables import import_changes, imports


@dataclass(frozen=True)
class Import:
    id: int
    at: datetime
    name: str
    added: int


def listed(home: Home, caller: Caller) -> list[Import]:
    """List the imports that can be undone, newest first."""
    caller.require_privilege("list imports")
    with home.db.read() as conn:
        return [Import(**row) for row in conn.execute(select(imports).order_by(imports.c.id.desc())).mappings()]


def find(home: Home, caller: Caller, which: str) -> Import:
    for one in listed(home, caller):
        if which in ("last", str(one.id)):
            return one
    raise NotFound("There is no such import. `recall import --list` shows those that can be undone.")


def undo(home: Home, caller: Caller, one: Import) -> Counter[str]:
    """Take an import back, and count what was removed and kept. If it is cut short, running it again finishes it."""
    caller.require_privilege("undo an import")
    done = Counter[str]()
    with home.db.lock("import"):
        for name, undoer in (each for kind in records.KINDS for each in kind.undoers().items()):
            ours = (import_changes.c.import_id == one.id) & (import_changes.c.kind == name)
            query = select(import_changes).where(ours).order_by(import_changes.c.id.desc()).limit(BATCH)
            while True:
                with home.db.write() as conn:
                    changes = {row.id: row.change for row in conn.execute(query)}
                    if not changes:
                        break
                    done += undoer(conn, home, list(changes.values()))
                    conn.execute(delete(import_changes).where(one_of(import_changes.c.id, changes)))
                time.sleep(BATCH_PAUSE_SECONDS)
        attachments.drop_released(home)
        with home.db.write() as conn:
            conn.execute(delete(imports).where(imports.c.id == one.id))
    forecast.keep_current(home, caller)
    if done["removed"]:
        erasing.scrub(home.db)
    return done
