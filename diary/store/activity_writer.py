"""Takes activity rows to the database in the background, and keeps the table within its bounds.

Best effort: no call waits for it or fails with it. Hooks import this, so it loads no library but SQLite.
"""

import threading
import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from diary.errors import StoreError
from diary.store import expiry, replacement, sqlite3

KEPT = timedelta(days=90)
# Each outcome has a bound of its own, so that no number of refusals pushes out a call that was answered.
ROWS = {"ok": 50_000, "refused": 1_000, "invalid": 1_000, "failed": 1_000}
WAITING = 2_000
PAUSE_SECONDS = 0.5


class Row(NamedTuple):
    at: datetime
    door: str
    client: str
    level: str | None
    scope: str | None
    session: str | None
    name: str
    action: str | None
    outcome: str
    read: str
    changed: str
    more: bool
    times: int = 1

    @property
    def fold(self) -> str | None:
        """The key that a refused call shares with its repeats in the same hour, which get no row of their own."""
        if self.outcome == "ok" or self.read or self.changed:
            return None
        alike = self.door, self.client, self.level, self.scope, self.name, self.action, self.outcome
        return "|".join([f"{self.at:%Y%m%d%H}", *(part or "" for part in alike)])


# The name is copied, because a grant's row goes when it is revoked.
_INSERT = f"""
INSERT INTO activity ({", ".join(Row._fields)}, fold, client_name)
VALUES ({", ".join(f":{name}" for name in Row._fields)}, :fold, coalesce(
    (SELECT name FROM api_keys WHERE 'key ' || id = :client),
    (SELECT name FROM oauth_grants g JOIN oauth_clients c ON c.id = g.client_id WHERE 'grant ' || g.id = :client)))
ON CONFLICT (fold) WHERE fold IS NOT NULL DO UPDATE SET times = times + excluded.times
"""
_TRIM = """
DELETE FROM activity WHERE outcome = :outcome
AND id <= (SELECT id FROM activity WHERE outcome = :outcome ORDER BY id DESC LIMIT 1 OFFSET :most)
"""

_lock, _writing = threading.Lock(), threading.Lock()
_waiting: dict[Path, dict[object, Row]] = {}
_worker: threading.Thread | None = None


def add(database: Path, row: Row) -> None:
    """Queue a row for the background thread."""
    global _worker
    key = row.fold or object()
    with _lock:
        rows = _waiting.setdefault(database, {})
        if first := rows.get(key):
            rows[key] = first._replace(times=first.times + row.times)
        elif len(rows) < WAITING:
            rows[key] = row
        if _worker is None:
            _worker = threading.Thread(target=_work, name="recall-activity", daemon=True)
            _worker.start()


def flush(wait: float) -> None:
    """Write the queued rows. They stay queued if the database is busy for `wait` seconds; other failures drop them."""
    if not _writing.acquire(timeout=wait + 0.2):
        return
    try:
        with _lock:
            taken = _waiting.copy()
            _waiting.clear()
        for database, rows in taken.items():
            try:
                _write(database, list(rows.values()), wait)
            except (sqlite3.Error, OSError, StoreError) as error:
                if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                    for row in rows.values():
                        add(database, row)
    finally:
        _writing.release()


def _work() -> None:
    global _worker
    while True:
        time.sleep(PAUSE_SECONDS)
        flush(wait=0.05)
        with _lock:
            if not _waiting:
                _worker = None
                return


def _write(database: Path, rows: list[Row], wait: float) -> None:
    if not database.stat().st_size:  # SQLite would delete the WAL beside it
        return
    # `rw` never creates the file.
    with closing(replacement.connect(database, "rw", timeout=wait)) as conn, conn:
        # Or a power cut could keep a later commit and not this one, which `wal` must take for damage.
        conn.execute("PRAGMA synchronous=FULL")
        conn.execute("BEGIN IMMEDIATE")
        if expiry.allowed(conn, rows[-1].at):
            conn.execute("DELETE FROM activity WHERE at < ?", (_instant(rows[-1].at - KEPT),))
        conn.executemany(_INSERT, (row._asdict() | {"at": _instant(row.at), "fold": row.fold} for row in rows))
        for outcome in {row.outcome for row in rows}:
            conn.execute(_TRIM, {"outcome": outcome, "most": ROWS[outcome]})


def _instant(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")
