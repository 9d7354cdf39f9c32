"""Gives the file's free pages back to the disk, in steps so short that other processes hardly wait."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from time import sleep

from diary.store.database import BUSY_SECONDS, Database, explained

INCREMENTAL = 2
LEAST_BYTES, LEAST_SHARE = 1_000_000, 0.1
STEP_PAGES = 256
# SQLite has no queue for writers: one that waits tries again within 100 ms, and must find the lock free.
PAUSE_SECONDS = 0.12
# A file from before `auto_vacuum` was set has to be rewritten once, which writers wait for from start to end.
REWRITE_BYTES = 10_000_000


@dataclass(frozen=True)
class Space:
    size: int
    free: int
    stepwise: bool

    @property
    def worth_it(self) -> bool:
        return self.free >= max(LEAST_BYTES, LEAST_SHARE * self.size)

    @property
    def needs_full(self) -> bool:
        return self.worth_it and not self.stepwise and self.size - self.free > REWRITE_BYTES


def space(db: Database) -> Space:
    with db.read() as conn:
        page, pages, free, mode = (
            conn.exec_driver_sql(f"PRAGMA {name}").scalar_one()
            for name in ("page_size", "page_count", "freelist_count", "auto_vacuum")
        )
    return Space(page * pages, page * free, mode == INCREMENTAL)


def compact(db: Database, *, full: bool = False) -> int:
    """Returns the bytes given back. With `full` the file is rewritten, whatever its size."""
    before = space(db)
    if not full and (not before.worth_it or before.needs_full):
        return 0
    uri = f"{db.path.absolute().as_uri()}?mode=rw"
    with explained(db.path), closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as raw:
        raw.executescript("PRAGMA secure_delete=ON; PRAGMA synchronous=FULL")
        if full or not before.stepwise:
            raw.executescript("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")
        # Counted beforehand, so that a process that keeps deleting cannot keep this one going.
        for _ in range(0, raw.execute("PRAGMA freelist_count").fetchone()[0], STEP_PAGES):
            # As a script, because `execute` would stop after the first page.
            raw.executescript(f"PRAGMA incremental_vacuum({STEP_PAGES})")
            sleep(PAUSE_SECONDS)
        # The file shrinks at a checkpoint. This kind waits for nobody, and holds nobody up.
        raw.execute("PRAGMA wal_checkpoint(PASSIVE)")
    return max(before.size - space(db).size, 0)
