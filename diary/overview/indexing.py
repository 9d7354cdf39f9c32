"""Fills the keyword index from every feature's documents: after an upgrade, after damage, or when asked."""

import logging
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sqlalchemy import false, func, select

from diary.home import Home
from diary.search import index
from diary.store.batches import BATCH, BATCH_PAUSE_SECONDS

if TYPE_CHECKING:
    from diary.kinds.kind import Kind

log = logging.getLogger(__name__)


def needed(home: Home) -> bool:
    with home.db.read() as conn:
        return not index.is_ready(conn)


def has_gaps(home: Home) -> bool:
    """Whether any document is missing from the index. It reads the whole index."""
    with home.db.read() as conn:
        return not (index.is_backfilled(conn) and index.passes_full_check(conn))


def refill(home: Home) -> None:
    """Rebuild an index that was found lost or outdated while running. Of several processes, the first does it."""
    with home.db.lock("keywords"):
        if gaps := has_gaps(home):
            log.warning("The search index is incomplete, and is being built again. No entry depends on it.")
        if gaps or index.is_outdated(home.db):
            sum(_fill(home, from_scratch=False))


def total(home: Home) -> int:
    with home.db.read() as conn:
        counts = (select(func.count()).select_from(kind.table).where(kind.searchable) for kind in _kinds())
        return sum(conn.execute(count).scalar_one() for count in counts)


def fill(home: Home, *, from_scratch: bool = False) -> Iterator[int]:
    """Index every document, yielding each batch's count. Those already indexed cost little, so a run resumes."""
    with home.db.lock("keywords"):
        yield from _fill(home, from_scratch)


def _fill(home: Home, from_scratch: bool) -> Iterator[int]:
    with home.db.read() as conn:
        from_scratch = from_scratch or not index.passes_full_check(conn)
    if from_scratch:
        with home.db.write() as conn:
            index.reset(conn)
    for kind in _kinds():
        ids, after = kind.table.c.id, 0
        while True:
            with home.db.write() as conn:
                batch = select(kind.table).where(kind.searchable, ids > after).order_by(ids).limit(BATCH)
                rows = conn.execute(batch).all()
                kind.put(conn, rows)
            yield len(rows)
            if len(rows) < BATCH:
                break
            after = rows[-1].id
            time.sleep(BATCH_PAUSE_SECONDS)
    with home.db.write() as conn:
        index.mark_backfilled(conn)


def _kinds() -> list["Kind"]:
    # Every start asks whether the index is whole, and only filling it needs the features.
    from diary import records

    return [kind for kind in records.KINDS if kind.searchable is not false()]
