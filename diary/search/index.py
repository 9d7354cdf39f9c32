"""The index's tables, and keeping them in step with documents, inside the transaction that changes those.

Everything here is derived, so it is outside the migrations: a change of layout or of how text is split raises
`FORMAT`, and the next start builds the index anew. Ship an empty migration with it, to stop older processes.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from uuid import uuid4

from sqlalchemy import Boolean, Connection, Integer, Text, column, table

from diary.access.caller import Audience
from diary.search import spellings, terms
from diary.store import database, sqlite3
from diary.store.database import Database, driver
from diary.store.integrity import is_index_fault

FORMAT = "3"
NO_MODEL = ""
LATER = "\U0010ffff"
"""In place of a model: the document waits in a backlog of its own. It sorts after every model's id."""
TERMS = "words, hidden, tokenize='porter ascii', columnsize=0"
"""The keyword table's columns and options."""

# An edit changes a document's passages where they are if it has this many, and this share of all passages. That
# voids what searches hold in memory, and reading a passage in again takes about a hundredth of analysing one.
_LONG, _SHARE = 8, 0.01

# A partition holds the documents of one kind and audience, so that the visibility rule is applied to a few rows.
# A document's `seq` rises with each change, and a removed one stays behind in partition 0, so others can catch up.
# Its passages have the ids from `first` on. For each, `sizes` has a byte with its number of words, `languages` two
# letters, and `bits` its vector at a bit a dimension. Without `languages`, its words are due to be analysed again.
# Vectors go by the hash of their text, so an edit costs only the passages that it changed.
# Spellings and their stems serve counts. Each of the two tables has a row 0, which shows that nobody has emptied it.
_TABLES = {
    "search_partitions": "(id INTEGER PRIMARY KEY, kind TEXT NOT NULL, scope TEXT, restricted, trashed)",
    "search_documents": "(id INTEGER PRIMARY KEY, kind TEXT NOT NULL, ref INTEGER NOT NULL, seq INTEGER NOT NULL, "
    "partition_id INTEGER NOT NULL, day INTEGER NOT NULL, digest BLOB, first INTEGER NOT NULL, sizes BLOB NOT NULL, "
    "model TEXT, bits BLOB, languages BLOB, UNIQUE (kind, ref))",
    "search_passages": "(id INTEGER PRIMARY KEY AUTOINCREMENT, start INTEGER, stop INTEGER, digest BLOB, text TEXT)",
    "search_vectors": "(digest BLOB NOT NULL, model TEXT NOT NULL, vector BLOB, tokens BLOB, UNIQUE (digest, model))",
    "search_words": "(word TEXT PRIMARY KEY) WITHOUT ROWID",
    "search_spellings": "(id INTEGER PRIMARY KEY, spelling TEXT NOT NULL UNIQUE)",
    "search_stems": "(stem TEXT, spelling_id INTEGER, PRIMARY KEY (stem, spelling_id)) WITHOUT ROWID",
    "search_terms": f"USING fts5({TERMS})",
}
_INDEXES = {"search_documents": ("seq", "model"), "search_passages": ("digest",)}

# No table is gone, or empty while the others refer to it, as someone else may have left it.
# Each part reads one row, so every write and search can afford to ask.
_TABLES_AGREE = """
SELECT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'search_passages' AND seq > 0) <= used
    AND used = EXISTS (SELECT 1 FROM search_partitions)
    AND live = EXISTS (SELECT 1 FROM search_passages)
    AND live = EXISTS (SELECT 1 FROM search_terms)
    AND embedded <= EXISTS (SELECT 1 FROM search_vectors)
    AND EXISTS (SELECT 1 FROM search_terms_data) AND EXISTS (SELECT 1 FROM search_terms_config)
    AND EXISTS (SELECT 1 FROM search_spellings) AND EXISTS (SELECT 1 FROM search_stems)
    AND EXISTS (SELECT 1 FROM search_terms_idx UNION ALL SELECT 1 FROM search_words UNION ALL SELECT 1)
FROM (SELECT
    EXISTS (SELECT 1 FROM search_documents) AS used,
    EXISTS (SELECT 1 FROM search_documents WHERE model >= '') AS live,
    EXISTS (SELECT 1 FROM search_documents WHERE model > '' AND model < char(1114111)) AS embedded)
"""
_ROWS_AGREE = """
SELECT passages = (SELECT count(*) FROM search_passages) AND passages = (SELECT count(*) FROM search_terms)
    AND NOT EXISTS (SELECT 1 FROM search_documents
        WHERE partition_id != 0 AND partition_id NOT IN (SELECT id FROM search_partitions))
    AND NOT EXISTS (
        SELECT 1 FROM search_documents d
        CROSS JOIN search_passages p ON p.id >= d.first AND p.id < d.first + length(d.sizes)
        WHERE d.bits IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM search_vectors v WHERE v.digest = p.digest AND v.model = d.model))
FROM (SELECT total(length(sizes)) AS passages FROM search_documents)
"""

_Spans = Sequence[tuple[int, int]]
_Analyser = Callable[[int, str, bool], tuple[int, bytes]]
_Stored = tuple[int, bytes, bytes]
"""A document's `first`, `sizes` and `languages`."""

partitions = table(
    "search_partitions",
    column("id", Integer),
    column("kind", Text),
    column("scope", Text),
    column("restricted", Boolean),
    column("trashed", Boolean),
)


@dataclass(frozen=True)
class Document:
    kind: str
    ref: int
    text: str
    day: date
    audience: Audience
    tags: Sequence[str] = ()
    trashed: bool = False
    can_wait: bool = False
    """Its vectors come after all others, and no write or search waits for them."""
    countable: bool = False
    """Its words are also kept exactly as they are spelt."""


def passes_quick_check(conn: Connection) -> bool:
    """Whether the index has the current format, and no table is gone or emptied. It reads a few rows."""
    return is_current_format(conn) and _holds(conn, _TABLES_AGREE)


def is_current_format(conn: Connection) -> bool:
    """Whether the index is marked with `FORMAT`, which means that every write so far has reached it."""
    return database.get(conn, "index_format") == FORMAT


def passes_full_check(conn: Connection) -> bool:
    """Whether it passes the quick check, and no single row is missing either. It reads the whole index."""
    return passes_quick_check(conn) and _holds(conn, _ROWS_AGREE)


def is_ready(conn: Connection) -> bool:
    """Whether it passes the quick check, and has been filled with the documents from before it was made."""
    return passes_quick_check(conn) and is_backfilled(conn)


def is_backfilled(source: Connection | Database) -> bool:
    return database.get(source, "index_filled") is not None


def mark_backfilled(conn: Connection) -> None:
    database.put(conn, "index_filled", "yes")
    database.put(conn, "index_outdated", None)


def is_outdated(source: Connection | Database) -> bool:
    """Whether a migration has left documents to be analysed again. They can be searched meanwhile."""
    return database.get(source, "index_outdated") is not None


def epoch(conn: Connection) -> str | None:
    """Return the id of this build of the index. A new one voids all that is held in memory about its passages."""
    return database.get(conn, "index_epoch")


def new_epoch(conn: Connection) -> None:
    database.put(conn, "index_epoch", uuid4().hex)


def reset(conn: Connection) -> None:
    """Drop the index's tables, and create them empty."""
    if not _holds(conn, _TABLES_AGREE):
        _drop_keywords(driver(conn))
    for name, columns in _TABLES.items():
        conn.exec_driver_sql(f"DROP TABLE IF EXISTS {name}")
        conn.exec_driver_sql(f"CREATE {'VIRTUAL TABLE' if columns.startswith('USING') else 'TABLE'} {name} {columns}")
        for indexed in _INDEXES.get(name, ()):
            conn.exec_driver_sql(f"CREATE INDEX {name}_by_{indexed} ON {name} ({indexed})")
    # A repair brings this counter along without its table, and it would speak of passages that are gone.
    conn.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = 'search_passages'")
    conn.exec_driver_sql("INSERT INTO search_spellings VALUES (0, '')")
    conn.exec_driver_sql("INSERT INTO search_stems VALUES ('', 0)")
    database.put(conn, "index_format", FORMAT)
    new_epoch(conn)
    database.put(conn, "index_filled", None)


def put(conn: Connection, documents: Iterable[Document]) -> None:
    """Add or update documents. One whose text and tags are as before keeps its passages and vectors."""
    if not _takes_changes(conn):
        return
    db = driver(conn)
    seq = next_seq(db)
    vocabulary: set[str] = set()
    tokens: dict[spellings.Spelling, str] = {}
    for document in documents:
        key = document.kind, document.ref
        partition, day = _partition(db, document), document.day.toordinal()
        digest = _digest("\0".join([document.text, *document.tags]))
        old = db.execute(
            "SELECT id, digest, partition_id, day, first, length(sizes), languages, model, bits, sizes "
            "FROM search_documents WHERE kind = ? AND ref = ?",
            key,
        ).fetchone()
        same_text = old and old[1] == digest
        if same_text and old[6]:
            if old[2:4] != (partition, day):
                db.execute(
                    "UPDATE search_documents SET seq = ?, partition_id = ?, day = ? WHERE kind = ? AND ref = ?",
                    (seq, partition, day, *key),
                )
            continue
        spans, analysed = terms.passages(document.text), partial(_analysed, db, document, vocabulary, tokens)
        is_long = old and old[6] and old[5] >= max(_LONG, _SHARE * _last_passage(db))
        if in_place := is_long and _is_vacant(db, old[4] + old[5], old[4] + len(spans)):
            added, same_text = _edit_passages(db, document.text, spans, analysed, old[4], old[9], old[6])
            new_epoch(conn)
        else:
            added = _add_passages(db, document.text, spans, analysed, spare=len(spans) // 4 if is_long else 0)
        vectors = old[7:9] if same_text else (LATER if document.can_wait else NO_MODEL, None)
        db.execute(
            "REPLACE INTO search_documents (id, kind, ref, seq, partition_id, day, digest, first, sizes, languages, "
            "model, bits) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (old[0] if old else None, *key, seq, partition, day, digest, *added, *vectors),
        )
        if old and not in_place:
            _drop_passages(db, *old[4:6])
    db.executemany("INSERT OR IGNORE INTO search_words VALUES (?)", [(word,) for word in sorted(vocabulary)])


def hand_over(conn: Connection, kind: str, ref: int, successor: int) -> None:
    """Remove a document, and leave its passages to a new one. Then `put` that, which costs only what differs."""
    if not _takes_changes(conn):
        return
    db = driver(conn)
    seq = next_seq(db)
    renamed = "UPDATE OR IGNORE search_documents SET ref = ?, seq = ? WHERE kind = ? AND ref = ?"
    if not db.execute(renamed, (successor, seq, kind, ref)).rowcount:
        remove(conn, kind, ref)
        return
    db.execute(
        "INSERT INTO search_documents (kind, ref, seq, partition_id, day, first, sizes, languages) "
        "SELECT kind, ?, seq, 0, day, first, x'', x'' FROM search_documents WHERE kind = ? AND ref = ?",
        (ref, kind, successor),
    )


def remove(conn: Connection, kind: str, ref: int) -> None:
    if not _takes_changes(conn):
        return
    db = driver(conn)
    for number, first, count in db.execute(
        "SELECT id, first, length(sizes) FROM search_documents WHERE kind = ? AND ref = ?", (kind, ref)
    ).fetchall():
        _drop_passages(db, first, count)
        db.execute(
            "UPDATE search_documents SET seq = ?, partition_id = 0, digest = NULL, sizes = x'', languages = x'', "
            "model = NULL, bits = NULL WHERE id = ?",
            (next_seq(db), number),
        )


def standing(db: sqlite3.Connection, kind: str, ref: int) -> tuple[Audience | None, bool] | None:
    """Look up a document's audience, which is None once it is removed, and whether it is trashed. None if unknown."""
    # A repair reads the damaged file as it is, and one from before schema 0016 has other names.
    old = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'search_shelves'").fetchall()
    source, key = ("search_shelves", "shelf") if old else ("search_partitions", "partition_id")
    row = db.execute(
        f"SELECT d.{key}, s.id, s.scope, s.restricted, s.trashed FROM search_documents d "
        f"LEFT JOIN {source} s ON s.id = d.{key} WHERE d.kind = ? AND d.ref = ?",
        (kind, ref),
    ).fetchone()
    if row and row[0] == 0:
        return None, False
    return (Audience(row[2], bool(row[3])), bool(row[4])) if row and row[1] else None


def extent(conn: Connection, passage: int) -> tuple[int, int]:
    """Return where a passage starts and stops in its document, or the top if an edit has just replaced it."""
    row = driver(conn).execute("SELECT start, stop FROM search_passages WHERE id = ?", (passage,)).fetchone()
    return (row[0], row[1]) if row else (0, 0)


def next_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) + 1 FROM search_documents").fetchone()[0])


def _holds(conn: Connection, question: str) -> bool:
    try:
        return bool(driver(conn).execute(question).fetchall()[0][0])
    except sqlite3.DatabaseError as error:
        if not is_index_fault(error):
            raise
        return False


def _takes_changes(conn: Connection) -> bool:
    """Whether to update the index. A lost one fails no write: it is marked so that only `reset` revives it."""
    if passes_quick_check(conn):
        return True
    database.put(conn, "index_format", None)
    return False


def _drop_keywords(db: sqlite3.Connection) -> None:
    """Drop a damaged FTS5 table. FTS5 must open it for that, so it first gets back the two tables that takes."""
    db.execute("CREATE TABLE IF NOT EXISTS search_terms_config (k PRIMARY KEY, v)")
    db.execute("CREATE TABLE IF NOT EXISTS search_terms_data (id INTEGER PRIMARY KEY, block BLOB)")
    db.execute("REPLACE INTO search_terms_config VALUES ('version', 4)")
    db.execute("REPLACE INTO search_terms_data VALUES (10, zeroblob(7))")
    for suffix in ("", "_config", "_data", "_idx", "_content"):
        db.execute(f"DROP TABLE IF EXISTS search_terms{suffix}")


def _partition(db: sqlite3.Connection, document: Document) -> int:
    key = document.kind, document.audience.scope, document.audience.restricted, document.trashed
    found = db.execute("SELECT id FROM search_partitions WHERE (kind, scope, restricted, trashed) IS (?, ?, ?, ?)", key)
    row = found.fetchone()
    return int(
        row[0] if row else db.execute("INSERT INTO search_partitions VALUES (NULL, ?, ?, ?, ?)", key).lastrowid or 0
    )


def _last_passage(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM search_passages").fetchone()[0])


def _is_vacant(db: sqlite3.Connection, start: int, stop: int) -> bool:
    return not db.execute("SELECT 1 FROM search_passages WHERE id >= ? AND id < ? LIMIT 1", (start, stop)).fetchall()


def _analysed(
    db: sqlite3.Connection,
    document: Document,
    vocabulary: set[str],
    tokens: dict[spellings.Spelling, str],
    number: int,
    text: str,
    is_first: bool,
) -> tuple[int, bytes]:
    """Store a passage's keywords. Returns its size and its language."""
    words = terms.words(text)
    tags = document.tags if is_first else ()
    guess, hidden = terms.analyse(text, tags)
    if document.countable:
        hidden += spellings.tokens(db, spellings.of(text, tags, guess), tokens)
    db.execute(
        "INSERT INTO search_terms (rowid, words, hidden) VALUES (?, ?, ?)", (number, " ".join(words), " ".join(hidden))
    )
    vocabulary.update(word for word in words if 3 <= len(word) <= 30 and word.isalpha())
    return min(len(words), 127), guess.language.encode()


def _add_passages(db: sqlite3.Connection, text: str, spans: _Spans, analysed: _Analyser, spare: int) -> _Stored:
    """Store a document's passages, and leave `spare` ids after them for it to grow into."""
    ids = [_add_passage(db, None, text, span) for span in spans]
    found = [analysed(number, text[slice(*span)], number == ids[0]) for number, span in zip(ids, spans, strict=True)]
    if spare:
        db.execute("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'search_passages'", (spare,))
    return _stored(ids[0], found)


def _edit_passages(
    db: sqlite3.Connection, text: str, spans: _Spans, analysed: _Analyser, first: int, sizes: bytes, languages: bytes
) -> tuple[_Stored, bool]:
    """Replace the passages that differ, under their ids. Also returns whether all have the texts that they had."""
    query = "SELECT id, digest, start, stop FROM search_passages WHERE id >= ? AND id < ?"
    old = {number: (digest, (*span,)) for number, digest, *span in db.execute(query, (first, first + len(sizes)))}
    digests = {number: _digest(text[slice(*span)]) for number, span in enumerate(spans, first)}
    differing = {number for number, (digest, _) in old.items() if digests.get(number) != digest}
    # The first also has the tags.
    gone = {number: old.pop(number)[0] for number in sorted({first, *differing} & old.keys())}
    db.executemany("DELETE FROM search_passages WHERE id = ?", zip(gone))
    db.executemany("DELETE FROM search_terms WHERE rowid = ?", zip(gone))
    found = []
    for place, span in enumerate(spans):
        if (number := first + place) not in old:
            found.append(analysed(_add_passage(db, number, text, span), text[slice(*span)], place == 0))
            continue
        if old[number][1] != span:
            db.execute("UPDATE search_passages SET start = ?, stop = ? WHERE id = ?", (*span, number))
        found.append((sizes[place], languages[2 * place : 2 * place + 2]))
    _drop_vectors(db, zip(gone.values()))
    return _stored(first, found), not differing and len(spans) == len(sizes)


def _add_passage(db: sqlite3.Connection, number: int | None, whole: str, span: tuple[int, int]) -> int:
    text = whole[slice(*span)]
    added = db.execute("INSERT INTO search_passages VALUES (?, ?, ?, ?, ?)", (number, *span, _digest(text), text))
    return added.lastrowid or 0


def _stored(first: int, found: Sequence[tuple[int, bytes]]) -> _Stored:
    sizes, languages = zip(*found, strict=True)
    return first, bytes(sizes), b"".join(languages)


def _drop_passages(db: sqlite3.Connection, first: int, count: int) -> None:
    span = first, first + count - 1
    digests = db.execute("SELECT digest FROM search_passages WHERE id BETWEEN ? AND ?", span).fetchall()
    db.execute("DELETE FROM search_passages WHERE id BETWEEN ? AND ?", span)
    db.execute("DELETE FROM search_terms WHERE rowid BETWEEN ? AND ?", span)
    _drop_vectors(db, digests)


def _drop_vectors(db: sqlite3.Connection, digests: Iterable[tuple[bytes]]) -> None:
    db.executemany(
        "DELETE FROM search_vectors WHERE digest = ? AND NOT EXISTS "
        "(SELECT 1 FROM search_passages WHERE digest = search_vectors.digest)",
        digests,
    )


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]
