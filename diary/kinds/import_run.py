"""One import under way: its transactions, its report, and the record by which it can be undone."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, Literal

from sqlalchemy import Connection, func, insert, select, update

from diary.access.caller import Caller
from diary.home import Home
from diary.store.batches import BATCH, BATCH_PAUSE_SECONDS
from diary.store.tables import import_changes, imports, metadata
from integrations.formats.records import Column
from integrations.formats.source import Member

Outcome = Literal["added", "present", "updated"]
Undoer = Callable[[Connection, Home, Sequence[Any]], Counter[str]]
"""Takes changes of one kind, newest first, and counts them as removed or kept."""
Store = Callable[["Run", Sequence[Any]], None]

OUTCOMES: dict[Outcome, str] = {"added": "added", "present": "already present", "updated": "updated"}
# Indexing this much text holds other writers up for about a tenth of a second.
BATCH_CHARS = 50_000
PROBLEMS_KEPT = 10_000
WARNINGS_KEPT = 100
COLUMNS_KEPT = 1_000
SAMPLES_KEPT = 3
# These come with an entry, which the totals already count.
_PARTS = ("attachments", "mood days")


@dataclass
class Report:
    id: int | None = None
    """None if nothing changed."""
    formats: list[str] = field(default_factory=list)
    kinds: dict[str, Counter[Outcome]] = field(default_factory=lambda: defaultdict(Counter))
    skipped: int = 0
    problems: list[tuple[str, str]] = field(default_factory=list)
    """The place of each thing that was skipped, and the reason."""
    warnings: list[str] = field(default_factory=list)
    scopes: set[str] = field(default_factory=set)
    columns: list[Column] = field(default_factory=list)
    samples: list[tuple[datetime, str]] = field(default_factory=list)
    """The time and text of the first new entries."""

    def total(self, outcome: Outcome) -> int:
        return sum(counts[outcome] for kind, counts in self.kinds.items() if kind not in _PARTS)

    def count(self, kind: str, outcome: Outcome, number: int = 1) -> None:
        if number:
            self.kinds[kind][outcome] += number

    def skip(self, place: str, reason: object) -> None:
        self.skipped += 1
        if len(self.problems) < PROBLEMS_KEPT:
            self.problems.append((place, str(reason)))

    def describe(self, column: Column) -> None:
        if len(self.columns) < COLUMNS_KEPT:
            self.columns.append(column)

    def sample(self, entries: Iterable[tuple[datetime, str]]) -> None:
        self.samples += islice(entries, SAMPLES_KEPT - len(self.samples))

    def warn(self, text: str) -> None:
        if text not in self.warnings and len(self.warnings) < WARNINGS_KEPT:
            self.warnings.append(text)


class Run:
    def __init__(
        self, home: Home, caller: Caller, name: str, *, dry: bool, scope: str | None, restricted: bool | None
    ) -> None:
        """Begin an import. `scope` and `restricted` apply to entries that have none of their own."""
        self.home, self.caller, self.dry, self.scope, self.restricted = home, caller, dry, scope, restricted
        self.now = home.now().astimezone(home.home_zone())
        self.report = Report()
        self.seen: set[bytes] = set()
        """The fingerprints of this run's entries, which a dry run cannot look up in the database."""
        self.unscoped = False
        """Whether what an export has in a scope becomes the owner's own."""
        self._name = name
        self._changes: list[dict[str, Any]] = []
        self._waiting: dict[Store, list[Any]] = {}
        self._chars = 0
        with home.db.read() as conn:
            written = (table for table in metadata.tables.values() if {"id", "restricted"} <= {*table.c.keys()})
            self.last_ids = {table: conn.scalar(select(func.max(table.c.id))) or 0 for table in written}

    def queue(self, store: Store, item: object, chars: int = 0) -> None:
        """Gather what is read, to be stored a short transaction at a time."""
        self._waiting.setdefault(store, []).append(item)
        self._chars += chars
        if len(self._waiting[store]) >= BATCH or self._chars >= BATCH_CHARS:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._chars = self._waiting, {}, 0
        for store, items in waiting.items():
            store(self, items)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Begin a transaction of the import. A dry run rolls it back, so that its report is the real one."""
        self._changes = []
        with self.home.db.write() as conn:
            yield conn
            if self.dry:
                conn.rollback()
            elif self._changes:
                self._record(conn)
        time.sleep(BATCH_PAUSE_SECONDS)

    def changed(self, kind: str, changes: Iterable[object]) -> None:
        """Note what the undoer of this kind needs, as JSON values. Call it inside `write`."""
        self._changes += [{"kind": kind, "change": change} for change in changes]

    def _record(self, conn: Connection) -> None:
        if self.report.id is None:
            self.report.id = conn.execute(insert(imports).values(at=self.now, name=self._name, added=0)).lastrowid
        conn.execute(update(imports).where(imports.c.id == self.report.id).values(added=self.report.total("added")))
        conn.execute(insert(import_changes).values(import_id=self.report.id), self._changes)


@dataclass
class Reading:
    """One of Recall's own exports, as far as it has been read."""

    run: Run
    files: dict[str, Member]
    """Its attachments, by their hashes."""
    place: str = ""
    held: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    """Lines that wait for later ones, by type."""
