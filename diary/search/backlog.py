"""Gives vectors to the documents that lack them. Progress is saved in small steps, so it resumes anywhere."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from diary.errors import IndexLost
from diary.search import index
from diary.search.embedder import Embedder, signs
from diary.store import sqlite3
from diary.store.database import Database, driver

STEP = 64
# Shorter, so that the diary's own backlog soon has its turn.
LATER_STEP = 8

# Two ranges, because SQLite would not use its index for "not equal". Removed documents have a null model.
_WAITING = "FROM search_documents WHERE (model < :model OR (model > :model AND model < :later))"
_LATER = "FROM search_documents WHERE model = :later"
_PASSAGES = (
    "FROM search_passages p LEFT JOIN search_vectors v ON v.digest = p.digest AND v.model = :model "
    "WHERE p.id >= :first AND p.id < :first + :count"
)


def size(db: Database, model: str, up_to: int = -1) -> int:
    """How many passages the waiting documents have, counting no more than `up_to` documents."""
    sql = f"SELECT total(n) FROM (SELECT length(sizes) AS n {_WAITING} LIMIT :most)"
    return int(db.peek(sql, {"model": model, "later": index.LATER, "most": up_to}))


def last_change(db: Database) -> int:
    return int(db.peek("SELECT coalesce(max(seq), 0) FROM search_documents", {}))


def waits_since(db: Database, model: str, change: int) -> bool:
    """Whether a document that was waiting at that change still is."""
    sql = f"SELECT 1 {_WAITING} AND +seq <= :change LIMIT 1"
    return bool(db.peek(sql, {"model": model, "later": index.LATER, "change": change}))


def work_off(db: Database, embedder: Embedder, threads: int = 1, *, later: bool = False) -> Iterator[int]:
    """Newest first, yielding the number of passages done at each step. The caller holds that backlog's lock."""
    other_models: set[str] = set()
    with ThreadPoolExecutor(min(threads, os.cpu_count() or 1)) as pool:
        while True:
            with db.read() as conn:
                documents, texts = _next_step(driver(conn), embedder.id, later, LATER_STEP * threads if later else STEP)
            if not documents:
                break
            vectors = pool.map(embedder.packed, texts.values())
            rows = [(digest, embedder.id, *vector, digest) for digest, vector in zip(texts, vectors, strict=True)]
            with db.write() as conn:
                if not index.intact(conn):
                    raise IndexLost
                # An edit may have removed a passage while the model ran.
                driver(conn).executemany(
                    "INSERT OR IGNORE INTO search_vectors SELECT ?, ?, ?, ? "
                    "WHERE EXISTS (SELECT 1 FROM search_passages WHERE digest = ?)",
                    rows,
                )
                done = sum(_finish(driver(conn), embedder, number) for number in documents)
            other_models.update(documents.values())
            yield done
    if other_models - {index.NO_MODEL, index.LATER}:
        yield from _drop_other_models(db, embedder.id)


def _next_step(db: sqlite3.Connection, model: str, later: bool, step: int) -> tuple[dict[int, str], dict[bytes, str]]:
    """Waiting documents with the model they had, and those of their texts that have no vector yet."""
    documents: dict[int, str] = {}
    texts: dict[bytes, str] = {}
    newest = (
        f"SELECT id {_LATER} ORDER BY id DESC LIMIT 256"
        if later
        else f"SELECT id {_WAITING} ORDER BY +id DESC LIMIT 256"
    )
    for number, had, first, count in db.execute(
        f"SELECT id, model, first, length(sizes) FROM search_documents WHERE id IN ({newest}) ORDER BY id DESC",
        {"model": model, "later": index.LATER},
    ).fetchall():
        documents[number] = had
        texts.update(
            db.execute(
                f"SELECT p.digest, p.text {_PASSAGES} AND v.digest IS NULL LIMIT {step}",
                {"model": model, "first": first, "count": count},
            )
        )
        if len(texts) >= step:
            break
    return documents, texts


def _finish(db: sqlite3.Connection, embedder: Embedder, document: int) -> int:
    """Publish a document's vectors if it has them all, and return how many that is."""
    found = db.execute("SELECT first, length(sizes) FROM search_documents WHERE id = ?", (document,)).fetchone()
    if not found or not found[1]:
        return 0
    where = {"model": embedder.id, "first": found[0], "count": found[1]}
    vectors = [vector for (vector,) in db.execute(f"SELECT v.vector {_PASSAGES} ORDER BY p.id", where)]
    if None in vectors:
        return 0
    bits = signs(np.frombuffer(b"".join(vectors), np.int8).reshape(found[1], embedder.dimensions))
    db.execute(
        "UPDATE search_documents SET seq = ?, model = ?, signs = ? WHERE id = ?",
        (index.next_seq(db), embedder.id, bits.tobytes(), document),
    )
    return len(vectors)


def _drop_other_models(db: Database, model: str) -> Iterator[int]:
    dropped = 1
    while dropped:
        with db.write() as conn:
            stale = "SELECT rowid FROM search_vectors WHERE model != ? LIMIT 2000"
            dropped = driver(conn).execute(f"DELETE FROM search_vectors WHERE rowid IN ({stale})", (model,)).rowcount
        yield 0
