"""Gives vectors to the documents that lack them. Progress is saved in small steps, so it resumes anywhere."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from diary.errors import IndexLost
from diary.search import index
from diary.store import sqlite3
from diary.store.database import Database, driver

if TYPE_CHECKING:
    from diary.search.embedder import Embedder

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
STEP = 64
# Shorter, so that a new write soon has its turn.
SHORT_STEP = 8

# Ranges, because SQLite would not use its index for "not equal". Removed documents have a null model.
_WAITING = "FROM search_documents WHERE (model < :model OR (model > :model AND model < :later))"
_PASSAGES = (
    "FROM search_passages p LEFT JOIN search_vectors v ON v.digest = p.digest AND v.model = :model "
    "WHERE p.id >= :first AND p.id < :first + :count"
)


class _Step(NamedTuple):
    documents: list[int]
    vectors: dict[bytes, Future[tuple[bytes, bytes]]]
    """By their texts' digests."""


_NO_STEP = _Step([], {})


def size(db: Database, model: str) -> int:
    """Count the passages that wait for that model, including those that have another's vectors."""
    return int(db.peek(f"SELECT total(length(sizes)) {_WAITING}", {"model": model, "later": index.LATER}))


def fresh(db: Database, up_to: int, *, later: bool = False) -> int:
    """Count the passages with no vector at all, in at most `up_to` documents. With `later`, of those that can wait."""
    sql = "SELECT total(n) FROM (SELECT length(sizes) AS n FROM search_documents WHERE model = :model LIMIT :most)"
    return int(db.peek(sql, {"model": index.LATER if later else index.NO_MODEL, "most": up_to}))


def other_models(db: Database, model: str) -> list[str]:
    """List the other models whose vectors some documents still have."""
    found, last = [], index.NO_MODEL
    sql = "SELECT min(model) FROM search_documents WHERE model > :last AND model < :later"
    while last := db.peek(sql, {"last": last, "later": index.LATER}):
        found.append(last)
    return [other for other in found if other != model]


def last_change(db: Database) -> int:
    return int(db.peek("SELECT coalesce(max(seq), 0) FROM search_documents", {}))


def waits_since(db: Database, change: int) -> bool:
    """Whether a document that had no vectors at that change still has none."""
    sql = "SELECT 1 FROM search_documents WHERE model = :model AND +seq <= :change LIMIT 1"
    return bool(db.peek(sql, {"model": index.NO_MODEL, "change": change}))


def work_off(
    db: Database, embedder: Embedder, threads: int = 1, *, later: bool = False, replace: bool = True
) -> Iterator[int]:
    """Embed the backlog, newest first, yielding the passages done at each step. Hold that backlog's lock.

    Documents without vectors come before those whose vectors from another model it is to `replace`.
    """
    replaced, running = False, _NO_STEP
    pool = ThreadPoolExecutor(min(threads, CORES), "recall-passage")
    try:
        while True:
            had, size = index.NO_MODEL, STEP
            if later:
                had, size = index.LATER, SHORT_STEP * threads
            elif replace and not fresh(db, 1) and (others := other_models(db, embedder.id)):
                had, size, replaced = others[0], SHORT_STEP * threads, True
            step = _begin(db, embedder, pool, had, size, running)
            if not (step.documents or running.documents):
                break
            # Several threads go on with one step while the one before is saved. A single one is a server's, where a
            # new write should not have two steps to wait for.
            ended, running = (running, step) if threads > 1 else (step, _NO_STEP)
            if ended.documents:
                yield _save(db, embedder, ended)
    finally:
        pool.shutdown(cancel_futures=True)
    if replaced:
        yield from _drop_other_models(db, embedder.id)


def work_off_one_step(db: Database, embedder: Embedder) -> None:
    """Embed the newest documents that have no vectors, on all cores. Hold that backlog's lock."""
    with ThreadPoolExecutor(CORES, "recall-passage") as pool:
        _save(db, embedder, _begin(db, embedder, pool, index.NO_MODEL, STEP, _NO_STEP))


def _begin(db: Database, embedder: Embedder, pool: ThreadPoolExecutor, had: str, size: int, running: _Step) -> _Step:
    """Start to embed the newest documents that have `had` for a model, but for what the `running` step has."""
    documents: list[int] = []
    texts: dict[bytes, str] = {}
    with db.read() as conn:
        waiting = driver(conn).execute(
            "SELECT id, first, length(sizes) FROM search_documents "
            "WHERE model = ? AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT 256",
            (had, json.dumps(running.documents)),
        )
        for number, first, count in waiting.fetchall():
            documents.append(number)
            missing = driver(conn).execute(
                f"SELECT p.digest, p.text {_PASSAGES} AND v.digest IS NULL LIMIT {size}",
                {"model": embedder.id, "first": first, "count": count},
            )
            texts.update((digest, text) for digest, text in missing if digest not in running.vectors)
            if len(texts) >= size:
                break
    return _Step(documents, {digest: pool.submit(embedder.packed, text) for digest, text in texts.items()})


def _save(db: Database, embedder: Embedder, step: _Step) -> int:
    """Wait for a step's vectors and store them. Returns the passages of the documents that are now done."""
    rows = [(digest, embedder.id, *vector.result(), digest) for digest, vector in step.vectors.items()]
    with db.write(urgent=True) as conn:
        if not index.passes_quick_check(conn):
            raise IndexLost
        # An edit may have removed a passage while the model ran.
        driver(conn).executemany(
            "INSERT OR IGNORE INTO search_vectors SELECT ?, ?, ?, ? "
            "WHERE EXISTS (SELECT 1 FROM search_passages WHERE digest = ?)",
            rows,
        )
        return sum(_finish(driver(conn), embedder, number) for number in step.documents)


def _finish(db: sqlite3.Connection, embedder: Embedder, document: int) -> int:
    """Publish a document's vectors if it has them all, and return how many that is."""
    found = db.execute("SELECT first, length(sizes) FROM search_documents WHERE id = ?", (document,)).fetchone()
    if not found or not found[1]:
        return 0
    where = {"model": embedder.id, "first": found[0], "count": found[1]}
    vectors = [vector for (vector,) in db.execute(f"SELECT v.vector {_PASSAGES} ORDER BY p.id", where)]
    if None in vectors:
        return 0
    db.execute(
        "UPDATE search_documents SET seq = ?, model = ?, bits = ? WHERE id = ?",
        (index.next_seq(db), embedder.id, embedder.bits(vectors), document),
    )
    return len(vectors)


def _drop_other_models(db: Database, model: str) -> Iterator[int]:
    dropped = 1
    while dropped:
        with db.write() as conn:
            stale = "SELECT rowid FROM search_vectors WHERE model != ? LIMIT 2000"
            dropped = driver(conn).execute(f"DELETE FROM search_vectors WHERE rowid IN ({stale})", (model,)).rowcount
        yield 0
