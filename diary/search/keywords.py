"""BM25 for passages and documents, over the lists of matches that FTS5 keeps.

FTS5's own `bm25()` counts hidden documents in, so the order of a caller's results would tell what those hold.
Here every statistic comes from what the caller may see. Scores are shares of what the question's words could give.
"""

import json
import math
import sqlite3
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from diary.search import terms
from diary.search.embedder import Floats
from diary.search.mirror import Ints, Mirror

K1 = 1.2
DOCUMENT_B = 0.75
PASSAGE_B = 0.3
INFLECTED = 0.8
MOST_TYPOS = 4


@dataclass
class Scores:
    passage: Floats
    document: Floats
    phrases: Floats
    """For each passage, how many of the question's phrases it has."""
    compounds: Floats
    rarity: dict[terms.Term, float] = field(default_factory=dict)


def score(
    db: sqlite3.Connection, mirror: Mirror, allowed: NDArray[np.bool_], live: NDArray[np.bool_], asked: terms.Terms
) -> Scores:
    """`allowed` marks the documents to search, and `live` their passages."""

    def matches(expression: str) -> Ints:
        ids = mirror.postings(db, expression).astype(np.intp) if expression else np.empty(0, np.intp)
        return ids[live[ids]]

    per_passage, per_document = np.zeros(len(live), np.float32), np.zeros(len(allowed), np.float32)
    scores = Scores(per_passage, per_document, np.zeros_like(per_passage), np.zeros_like(per_passage))
    passages, documents = int(np.count_nonzero(live)), int(np.count_nonzero(allowed))
    words = max(float((mirror.words * allowed).sum()), 1.0)
    passage_total = document_total = 0.0
    typos_left = MOST_TYPOS

    for term in asked.words:
        exact, near = matches(term.exact), matches(term.inflected)
        if not len(exact) and not len(near) and typos_left and 4 <= len(term.word) <= 30 and term.word.isalpha():
            typos_left -= 1
            near = matches(terms.any_of(_spellings_in_use(db, term.word)))
        ids, weights = _merged(exact, near)
        scores.rarity[term] = rarity = _idf(len(ids), passages)
        if not len(ids):
            continue
        length = mirror.size[ids] * np.float32(PASSAGE_B * passages / words) + np.float32(1 - PASSAGE_B)
        per_passage[ids] += rarity * weights * (K1 + 1) / (1 + K1 * length)
        passage_total += rarity

        # A document's passages have consecutive ids, so its matches are one run.
        owners = mirror.owner[ids]
        starts = np.flatnonzero(np.diff(owners, prepend=0))
        owners, often = owners[starts], np.add.reduceat(weights, starts)
        length = mirror.words[owners] * np.float32(DOCUMENT_B * documents / words) + np.float32(1 - DOCUMENT_B)
        per_document[owners] += _idf(len(owners), documents) * often / (often + K1 * length)
        document_total += _idf(len(owners), documents)

    if passage_total:
        per_passage /= passage_total
        per_document /= document_total
    for expression in asked.phrases:
        scores.phrases[matches(expression)] += 1
    for expression in asked.compounds:
        scores.compounds[matches(expression)] = 1
    return scores


def _idf(matching: int, among: int) -> float:
    return math.log(1 + (among - matching + 0.5) / (matching + 0.5))


def _merged(exact: Ints, near: Ints) -> tuple[Ints, Floats]:
    if not len(near):
        return exact, np.ones(len(exact), np.float32)
    # The lowest bit marks a near match, which then sorts after an exact one in the same passage.
    marked = np.sort(np.concatenate([exact * 2, near * 2 + 1]), kind="stable")
    marked = marked[np.diff(marked >> 1, prepend=0) > 0]
    return marked >> 1, np.where(marked & 1, np.float32(INFLECTED), np.float32(1))


def _spellings_in_use(db: sqlite3.Connection, word: str) -> list[str]:
    rows = db.execute(
        "SELECT DISTINCT word FROM json_each(?) JOIN search_words ON word = value ORDER BY word",
        (json.dumps(list(terms.typos(word))),),
    )
    return [found for (found,) in rows]
