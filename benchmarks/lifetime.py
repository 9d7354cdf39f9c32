"""Builds a large diary for the speed benchmark, and the same entries as the original would store them."""

import json
import random
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from common import Scratch

from diary.store import sqlite3

YEARS = 30
SCOPE_ENTRIES = ["Pruned the old pear tree.", "The pear harvest is in.", "Sold six crates of pears."]


def entries(diaries: list[Any], count: int) -> Iterator[dict[str, Any]]:
    """Four lines of about 30 words. A line has three that may follow it, so passages repeat far more than entries."""
    chance = random.Random(count)
    lines = [""]
    for word in " ".join(entry["text"] for diary in diaries for entry in diary["entries"]).split():
        lines += [""] if len(lines[-1]) > 165 else []
        lines[-1] = f"{lines[-1]} {word}".strip()
    followers = [random.Random(number).sample(range(len(lines) - 1), 3) for number in range(len(lines))]
    step = timedelta(days=365 * YEARS) / count
    start = datetime.now() - step * count
    for number in range(count):
        chain = [chance.randrange(len(lines) - 1)]
        while len(chain) < 4:
            chain.append(chance.choice(followers[chain[-1]]))
        yield {"date": (start + step * number).isoformat(), "content": "\n".join(lines[n] for n in chain)}
    for content in SCOPE_ENTRIES:
        yield {"date": start.isoformat(), "content": content, "scope": "orchard"}


def build(home: Scratch, diaries: list[Any], count: int) -> dict[str, float]:
    """Returns what building cost. A home that was built before is used again."""
    record = home.folder / "built.json"
    if not record.exists():
        file = home.folder / "entries.jsonl"
        file.write_text("".join(json.dumps(line) + "\n" for line in entries(diaries, count)))
        # Without a model at first, so that the two stages are timed apart.
        config = (home.folder / "config.json").read_text()
        (home.folder / "config.json").write_text("{}")
        costs = {"import": _seconds(lambda: home.run("import", str(file), HF_HUB_OFFLINE="1"))}
        (home.folder / "config.json").write_text(config)
        costs["reindex"] = _seconds(lambda: home.run("reindex"))
        with closing(sqlite3.connect(home.folder / "recall.db", isolation_level=None)) as db:
            (costs["embedded"],) = db.execute("SELECT count(*) FROM search_vectors").fetchone()
            (costs["passages"],) = db.execute("SELECT count(*) FROM search_passages").fetchone()
            _unshare_vectors(db)
            _as_original(db, home)
        costs["bytes"] = (home.folder / "recall.db").stat().st_size
        record.write_text(json.dumps(costs))
    return json.loads(record.read_text())


def _seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _unshare_vectors(db: sqlite3.Connection) -> None:
    """Recall stores a repeated passage's vectors once. Real passages do not repeat, so give each its own copy."""
    db.executescript("""
        BEGIN;
        CREATE TEMP TABLE shared AS SELECT * FROM search_vectors;
        CREATE INDEX temp.shared_by_digest ON shared (digest);
        CREATE TEMP TABLE renamed AS SELECT id, digest, randomblob(16) AS own FROM search_passages;
        DELETE FROM search_vectors;
        INSERT INTO search_vectors SELECT own, model, vector, tokens FROM renamed CROSS JOIN shared USING (digest);
        UPDATE search_passages SET digest = own FROM renamed WHERE renamed.id = search_passages.id;
        COMMIT;
    """)


def _as_original(db: sqlite3.Connection, home: Scratch) -> None:
    rows = db.execute("""
        SELECT e.id, e.at, e.content, e.tags, v.vector FROM entries e
        JOIN search_documents d ON d.kind = 'entry' AND d.ref = e.id
        JOIN search_passages p ON p.id = d.first JOIN search_vectors v ON v.digest = p.digest
    """)
    with closing(sqlite3.connect(home.folder / "original.db")) as original, original:
        original.execute("CREATE TABLE entries (id INTEGER PRIMARY KEY, created_at, content, tags, embedding)")
        for *fields, stored in rows:
            vector = np.frombuffer(stored, np.int8).astype(np.float32)
            original.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", (*fields, vector / np.linalg.norm(vector)))
