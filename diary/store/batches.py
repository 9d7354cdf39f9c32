"""Bulk work takes turns with other writers: a short transaction, then a pause."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TypeVar

from diary.errors import StoreError
from diary.store.database import BUSY_SECONDS, Database, explained

BATCH = 250
# SQLite has no queue for writers: they get the lock only if they find it free.
BATCH_PAUSE_SECONDS = 0.02

Progress = Callable[[str, int, Iterable[int]], object]
"""Runs long work: takes its title, its size, and the steps it is done in."""

_T = TypeVar("_T")


def in_batches(items: Sequence[_T], size: int = BATCH, pause: float = BATCH_PAUSE_SECONDS) -> Iterator[Sequence[_T]]:
    """A transaction's worth at a time."""
    for start in range(0, len(items), size):
        if start:
            time.sleep(pause)
        yield items[start : start + size]


# The file's free space: given back to the disk in short steps, or cleared of what was deleted.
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
    with explained(db.path), closing(db.connect()) as raw:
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


def scrub(db: Database) -> None:
    """Leave nothing that was deleted in the file or its log. Writers wait meanwhile."""
    with explained(db.path), closing(db.connect()) as raw:
        # secure_delete misses the copies that moving rows leaves inside pages, and all that the original left.
        raw.execute("VACUUM")
        # A checkpoint does not wait for another process's checkpoint, only for readers and writers.
        deadline = monotonic() + BUSY_SECONDS
        while raw.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if monotonic() > deadline:
                raise StoreError(
                    "It is deleted, but a program that is reading the database keeps old pages in its files. "
                    "Close that program, then run `recall trash empty`."
                )
            sleep(0.05)
