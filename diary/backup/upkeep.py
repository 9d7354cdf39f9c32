"""Upkeep that needs no model: old activity and rejected items go, and the file gives back the space.

Session bookkeeping and rejected review items go after 30 days, the evidence for rejected memories after 90, and
reported outcomes after 180.
"""

import logging
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from time import sleep

from sqlalchemy import ColumnElement, Table, and_, delete, func, select

from diary.access.caller import OWNER, Caller
from diary.agent_context import sessions
from diary.errors import RecallError
from diary.home import Home
from diary.memory import learning, supersession
from diary.memory.record import REJECTED, STATED
from diary.store import activity_writer, database, expiry
from diary.store.batches import in_batches
from diary.store.database import Database, driver, explained, one_of
from diary.store.tables import activity, agent_sessions, memories, memory_events, transcript_items
from diary.store.tombstones import bury
from diary.words import counted

log = logging.getLogger(__name__)

OUTCOMES_KEPT, EVIDENCE_KEPT, ITEMS_KEPT = timedelta(days=180), timedelta(days=90), timedelta(days=30)
BATCH = 1_000
_LAST_DAY = "upkeep_day"

INCREMENTAL = 2  # of `PRAGMA auto_vacuum`
LEAST_BYTES, LEAST_SHARE = 1_000_000, 0.1
STEP_PAGES = 256
# SQLite has no queue for writers: one that waits tries again within 100 ms, and must find the lock free.
PAUSE_SECONDS = 0.12
# A file from before `auto_vacuum` was set has to be rewritten once, which writers wait for from start to end.
REWRITE_BYTES = 10_000_000


@dataclass(frozen=True)
class Expired:
    name: str
    what: str
    table: Table
    rows: ColumnElement[bool]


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


@dataclass(frozen=True)
class Report:
    dry_run: bool
    removed: list[tuple[Expired, int]]
    freed: int
    """In bytes. A dry run counts what is free already."""
    space: Space
    put_off: bool
    """The clock has leapt ahead, so nothing was removed."""

    def as_json(self) -> dict[str, object]:
        return {
            "dry_run": self.dry_run,
            "removed": {kind.name: count for kind, count in self.removed},
            "put_off": self.put_off,
            "freed_bytes": self.freed,
            "size_bytes": self.space.size,
            "free_bytes": self.space.free,
            "needs_full": self.space.needs_full,
        }

    def lines(self) -> list[str]:
        remove, free = ("Would remove", "Would give") if self.dry_run else ("Removed", "Gave")
        lines = [f"{remove} {counted(count, 'row')}: {kind.what}." for kind, count in self.removed if count]
        if self.put_off:
            lines.append("The clock has leapt far ahead, so nothing is removed by its age for now. Check the date.")
        lines = lines or ["Nothing is past its time."]
        if self.freed:
            lines.append(f"{free} {self.freed / 1e6:.1f} MB back to the disk.")
        lines.append(f"The database has {self.space.size / 1e6:.1f} MB, of which {self.space.free / 1e6:.1f} are free.")
        if self.space.needs_full:
            lines.append("New writing reuses that. `recall memory upkeep --full` gives it back, while writers wait.")
        return lines


def run(home: Home, caller: Caller, *, dry_run: bool = False, full: bool = False) -> Report:
    caller.require_privilege("run the upkeep")
    if not dry_run:
        home.db.require_local()
        # A restore, an import or an upgrade can leave a rule off with no successor in force.
        with home.db.write() as conn:
            supersession.release_all(conn, home.clock())
    now, tally = home.clock(), _count if dry_run else _remove
    with home.db.read() if dry_run else home.db.write() as conn:
        put_off = not expiry.allowed(driver(conn), now, record=not dry_run)
    removed = [(kind, 0 if put_off else tally(home, kind)) for kind in _expired(now)]
    if not dry_run:
        return Report(False, removed, compact(home.db, full=full), space(home.db), put_off)
    found = space(home.db)
    freed = found.free if full or (found.worth_it and not found.needs_full) else 0
    return Report(True, removed, freed, found, put_off)


def is_due(home: Home) -> bool:
    return home.db.path.exists() and not home.db.moved_to() and database.get(home.db, _LAST_DAY) != _today(home)


def try_daily(home: Home) -> None:
    """Run the upkeep if it is due, and log a failure. Call it after the day's backup, which keeps what goes here."""
    try:
        if is_due(home):
            run(home, OWNER)
            with home.db.write() as conn:
                database.put(conn, _LAST_DAY, _today(home))
    except RecallError as error:
        log.warning("The daily upkeep failed: %s", error)


def space(db: Database) -> Space:
    with db.read() as conn:
        page, pages, free, mode = (
            conn.exec_driver_sql(f"PRAGMA {name}").scalar_one()
            for name in ("page_size", "page_count", "freelist_count", "auto_vacuum")
        )
    return Space(page * pages, page * free, mode == INCREMENTAL)


def compact(db: Database, *, full: bool = False) -> int:
    """Give free pages back to the disk, and return their bytes. `full` rewrites the file, whatever its size."""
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


def _today(home: Home) -> str:
    return home.clock().astimezone(UTC).date().isoformat()


def _expired(now: datetime) -> list[Expired]:
    event, verdicts = memory_events.c, memory_events.alias()
    # A rejected memory itself stays, since it is what keeps the rule from being learned again.
    long_rejected = (
        select(verdicts.c.memory_id)
        .join(memories, memories.c.id == verdicts.c.memory_id)
        .where(memories.c.status == REJECTED, verdicts.c.kind == REJECTED)
        .group_by(verdicts.c.memory_id)
        .having(func.max(verdicts.c.at) < now - EVIDENCE_KEPT)
    )
    return [
        Expired("activity", "the activity log", activity, activity.c.at < now - activity_writer.KEPT),
        Expired(
            "sessions",
            "what idle agent sessions were shown",
            agent_sessions,
            agent_sessions.c.seen_at < now - sessions.KEPT_FOR,
        ),
        Expired(
            "outcomes",
            "reported outcomes",
            memory_events,
            and_(event.kind.in_(learning.OUTCOMES), event.at < now - OUTCOMES_KEPT),
        ),
        Expired(
            "evidence",
            "the evidence for rejected memories",
            memory_events,
            and_(event.kind == STATED, event.memory_id.in_(long_rejected)),
        ),
        # Their messages stay, and are not harvested again.
        Expired(
            "items",
            "rejected items of the review queue",
            transcript_items,
            and_(transcript_items.c.status == REJECTED, transcript_items.c.reviewed_at < now - ITEMS_KEPT),
        ),
    ]


def _count(home: Home, kind: Expired) -> int:
    with home.db.read() as conn:
        return conn.scalar(select(func.count()).select_from(kind.table).where(kind.rows)) or 0


def _remove(home: Home, kind: Expired) -> int:
    """Delete the expired rows in batches. The search for them takes no lock, so each batch is checked again."""
    with home.db.read() as conn:
        ids = conn.scalars(select(kind.table.c.id).where(kind.rows)).all()
    removed = 0
    for batch in in_batches(ids, BATCH, PAUSE_SECONDS):
        with home.db.write() as conn:
            still = conn.scalars(select(kind.table.c.id).where(one_of(kind.table.c.id, batch), kind.rows)).all()
            if kind.table is transcript_items:
                bury(conn, transcript_items, still)
            removed += conn.execute(delete(kind.table).where(one_of(kind.table.c.id, still))).rowcount
    return removed
