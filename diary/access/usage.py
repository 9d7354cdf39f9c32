"""When a key or a grant was last used. Best effort: a request never waits for it, or fails with it."""

import threading
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Row, Table, update

from diary.errors import RecallError
from diary.store.database import Database

PRECISION = timedelta(minutes=1)

_writing: set[tuple[Database, Table, int]] = set()


def note(db: Database, table: Table, row: Row[*tuple[Any, ...]], now: datetime) -> None:
    job = (db, table, row.id)
    if job in _writing or (row.last_used and now - row.last_used < PRECISION):
        return

    def write() -> None:
        try:
            with suppress(RecallError), db.write() as conn:
                conn.execute(update(table).where(table.c.id == row.id).values(last_used=now))
        finally:
            _writing.discard(job)

    _writing.add(job)
    threading.Thread(target=write, name="last-use", daemon=True).start()
