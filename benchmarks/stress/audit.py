"""Whether a database is sound and its index agrees with what is stored. It reads the tables, and repairs nothing."""

import hashlib
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from pathlib import Path

from diary.search import terms
from diary.store import sqlite3

# Stated again here, so that a mistake in the product's own list cannot hide itself.
_STORED = """
SELECT 'entry', id, content, tags, day, scope, restricted, trashed_at IS NOT NULL FROM entries
UNION ALL SELECT 'note', id, text, '', day, scope, restricted, 0 FROM day_notes
    WHERE replaced_at IS NULL AND kind IN ('plan', 'summary')
UNION ALL SELECT 'health', id, text, '', date(id + 1721424.5), NULL, 1, 0 FROM health_days WHERE text != ''
UNION ALL SELECT 'memory', id, text, tags, substr(created_at, 1, 10), scope, restricted, trashed_at IS NOT NULL
    FROM memories
UNION ALL SELECT 'transcript', id, text, '', day, NULL, restricted, 0 FROM transcript_messages
"""
_INDEXED = """
SELECT d.kind, ref, digest, first, length(sizes), day, s.kind, scope, restricted, trashed
FROM search_documents d LEFT JOIN search_partitions s ON s.id = partition_id WHERE partition_id != 0
"""
_ORPHANS = {
    "keyword rows without a passage": "search_terms WHERE rowid NOT IN (SELECT id FROM search_passages)",
    "vectors without a passage": "search_vectors WHERE digest NOT IN (SELECT digest FROM search_passages)",
}
_WITHOUT_VECTORS = """
SELECT count(DISTINCT d.id) FROM search_documents d
JOIN search_passages p ON p.id >= d.first AND p.id < d.first + length(d.sizes)
LEFT JOIN search_vectors v ON v.digest = p.digest AND v.model = d.model
WHERE (v.digest IS NULL OR d.bits IS NULL) AND (:all OR d.bits IS NOT NULL)
"""


def problems(database: Path, *, vectors: bool = False, index: bool = True) -> list[str]:
    """Empty if all is well. With `vectors`, no document may still wait for its own. It holds the write lock."""
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True, timeout=120)) as db:
            db.execute("BEGIN IMMEDIATE")
            return damage(db) or (_disagreements(db, vectors) if index else [])
    except sqlite3.Error as error:
        return [f"SQLite: {error}"]


def damage(db: sqlite3.Connection) -> list[str]:
    """By SQLite's own three checks, on any schema."""
    found = [f"integrity_check: {line}" for (line,) in db.execute("PRAGMA integrity_check(3)") if line != "ok"]
    found += [f"foreign_key_check: {row}" for row in db.execute("PRAGMA foreign_key_check").fetchmany(3)]
    for (table,) in db.execute("SELECT name FROM sqlite_master WHERE sql LIKE '%USING fts5%'").fetchall():
        try:
            db.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
        except sqlite3.DatabaseError as error:
            found.append(f"FTS5's check of {table}: {error}")
    return found


def revisions(db: sqlite3.Connection) -> list[tuple[int, str]]:
    """The entry and the whole text of each revision, oldest first. It reads any schema."""
    rows, whole = db.execute("SELECT * FROM entry_revisions ORDER BY id"), {}
    names = [name for name, *_ in rows.description]
    for row in (dict(zip(names, values, strict=True)) for values in rows):
        text = row["content"]
        if row.get("base_id"):
            _, base = whole[row["base_id"]]
            text = base[: row["head"]] + text + base[len(base) - row["tail"] :]
        whole[row["id"]] = row["entry_id"], text
    return list(whole.values())


@contextmanager
def as_left(database: Path) -> Iterator[Path]:
    """A copy of a database that nobody has open, with its log. Opening the file itself would do Recall's recovery."""
    with tempfile.TemporaryDirectory(prefix="recall-audit-") as folder:
        for suffix in ("", "-wal", "-journal"):
            if (path := database.with_name(database.name + suffix)).exists():
                shutil.copy(path, folder)
        yield Path(folder, database.name)


def _disagreements(db: sqlite3.Connection, vectors: bool) -> list[str]:
    found = Counter[str]()
    indexed = {(kind, ref): rest for kind, ref, *rest in db.execute(_INDEXED)}
    passages = {number: rest for number, *rest in db.execute("SELECT id, start, stop, text FROM search_passages")}
    keywords = dict(db.execute("SELECT rowid, words FROM search_terms"))
    for kind, ref, text, tags, day, *audience in db.execute(_STORED):
        if (kind, ref) not in indexed:
            found[f"missing documents ({kind})"] += 1
            continue
        digest, first, count, *placed = indexed.pop((kind, ref))
        named = [" ".join(tag.split()) for tag in tags.split(",") if tag.strip()]
        own = {number: passages.pop(number, None) for number in range(first, first + count)}
        if digest != hashlib.sha256("\0".join([text, *named]).encode()).digest()[:16]:
            found[f"stale documents ({kind})"] += 1
        elif placed != [date.fromisoformat(day).toordinal(), kind, *audience]:
            found[f"documents with the wrong day or readers ({kind})"] += 1
        elif not all(own.values()) or not _spell(text, list(own.values())):
            found[f"documents whose passages are not their text ({kind})"] += 1
        elif any(keywords.get(number) != " ".join(terms.words(passage[2])) for number, passage in own.items()):
            found[f"documents with missing or stale keywords ({kind})"] += 1
    found["documents of nothing stored"] = len(indexed)
    found["passages of no document"] = len(passages)
    for what, rows in _ORPHANS.items():
        (found[what],) = db.execute(f"SELECT count(*) FROM {rows}").fetchone()
    (found["documents that lack vectors"],) = db.execute(_WITHOUT_VECTORS, {"all": vectors}).fetchone()
    return [f"{what}: {count}" for what, count in found.items() if count]


def _spell(text: str, passages: list[list]) -> bool:
    """Whether each is the text at its place, and together they leave out nothing but white space."""
    reached = 0
    for start, stop, words in passages:
        if text[start:stop] != words or text[reached:start].strip():
            return False
        reached = max(reached, stop)
    return not text[reached:].strip()
