"""Whether the index's tables are there and fit each other. Someone may have emptied or dropped any of them."""

from diary.store import sqlite3
from diary.store.integrity import is_index_fault

# What no write of ours can bring about. Each part reads one row, so every write and search can afford to ask.
_WHOLE = """
SELECT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'search_passages' AND seq > 0) <= used
    AND used = EXISTS (SELECT 1 FROM search_shelves)
    AND live = EXISTS (SELECT 1 FROM search_passages)
    AND live = EXISTS (SELECT 1 FROM search_terms)
    AND embedded <= EXISTS (SELECT 1 FROM search_vectors)
    AND EXISTS (SELECT 1 FROM search_terms_data) AND EXISTS (SELECT 1 FROM search_terms_config)
    AND EXISTS (SELECT 1 FROM search_terms_idx UNION ALL SELECT 1 FROM search_words UNION ALL SELECT 1)
FROM (SELECT
    EXISTS (SELECT 1 FROM search_documents) AS used,
    EXISTS (SELECT 1 FROM search_documents WHERE model >= '') AS live,
    EXISTS (SELECT 1 FROM search_documents WHERE model > '' AND model < char(1114111)) AS embedded)
"""
_TALLIES = """
SELECT passages = (SELECT count(*) FROM search_passages) AND passages = (SELECT count(*) FROM search_terms)
    AND NOT EXISTS (SELECT 1 FROM search_documents WHERE shelf != 0 AND shelf NOT IN (SELECT id FROM search_shelves))
    AND NOT EXISTS (
        SELECT 1 FROM search_documents d
        CROSS JOIN search_passages p ON p.id >= d.first AND p.id < d.first + length(d.sizes)
        WHERE d.signs IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM search_vectors v WHERE v.digest = p.digest AND v.model = d.model))
FROM (SELECT total(length(sizes)) AS passages FROM search_documents)
"""


def whole(db: sqlite3.Connection) -> bool:
    """No table is gone, or empty while the others refer to it."""
    return _holds(db, _WHOLE)


def tallies(db: sqlite3.Connection) -> bool:
    """No single row is gone either. It reads the whole index."""
    return whole(db) and _holds(db, _TALLIES)


def _holds(db: sqlite3.Connection, question: str) -> bool:
    try:
        return bool(db.execute(question).fetchall()[0][0])
    except sqlite3.DatabaseError as error:
        if not is_index_fault(error):
            raise
        return False
