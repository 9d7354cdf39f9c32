"""BM25 for passages and documents, over the lists of matches that FTS5 keeps.

FTS5's own `bm25()` counts hidden documents in, so the order of a caller's results would tell what those hold.
Here every statistic comes from what the caller may see. Scores are shares of what the question's words could give.
"""

import json
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diary.search import languages, terms
from diary.search.cache import Cache, Ints
from diary.search.embedder import Floats
from diary.store import sqlite3

K1 = 1.2
DOCUMENT_B = 0.75
PASSAGE_B = 0.3
NEAR_MATCH = 0.8
MOST_TYPOS = 4


@dataclass(frozen=True)
class Scores:
    passage: Floats
    document: Floats
    phrases: list[Ints]
    """For each of the question's phrases, the passages that have it."""
    compounds: Ints
    specific: NDArray[np.bool_]
    """The passages that have a name, number, phrase or tag from the question."""
    rarity: dict[terms.Term, float]


def score(
    db: sqlite3.Connection,
    cache: Cache,
    allowed: NDArray[np.bool_],
    live: NDArray[np.bool_],
    asked: terms.Terms,
    written: Collection[str],
) -> Scores:
    """Score the `allowed` documents and their `live` passages by keyword. `written` has the languages of those."""

    def matches(expression: str) -> Ints:
        ids = cache.postings(db, expression).astype(np.intp) if expression else np.empty(0, np.intp)
        return ids[live[ids]]

    per_passage, per_document = np.zeros(len(live), np.float32), np.zeros(len(allowed), np.float32)
    specific = np.zeros(len(live), np.bool_)
    passages, documents = int(np.count_nonzero(live)), int(np.count_nonzero(allowed))
    words = max(float((cache.words * allowed).sum(dtype=np.float64)), 1.0)
    by_size = ((K1 + 1) / (1 + K1 * _length(np.arange(256), PASSAGE_B, words / passages))).astype(np.float32)
    rarity: dict[terms.Term, float] = {}
    document_total, typos_left = 0.0, MOST_TYPOS

    for term in asked.words:
        exact, near = matches(term.exact), matches(term.inflected(written, asked.languages))
        if not len(exact) and not len(near) and typos_left and _may_be_a_typo(term):
            typos_left -= 1
            spellings = list(_spellings_in_use(db, term.word, matches))
            if spellings and not _is_meant(term, {*written, *asked.languages, languages.ENGLISH}):
                near = matches(terms.any_of(spellings))
        ids, weights = _merged(exact, near)
        rarity[term] = term.weight * _idf(len(ids), passages)
        per_passage[ids] += rarity[term] * weights * by_size.take(cache.size[ids])
        if term.specific:
            specific[ids] = True

        # A document's passages have consecutive ids, so its matches are one run.
        owners = cache.owner[ids]
        starts = np.flatnonzero(_starts_a_run(owners))
        owners, often = owners[starts], np.add.reduceat(weights, starts)
        length = _length(cache.words[owners], DOCUMENT_B, words / documents)
        worth = term.weight * _idf(len(owners), documents)
        per_document[owners] += worth * often / (often + K1 * length)
        document_total += worth

    if rarity:
        per_passage /= sum(rarity.values())
        per_document /= document_total
    phrases, compounds = [*map(matches, asked.phrases)], matches(" OR ".join(asked.compounds))
    specific[np.concatenate([*phrases, compounds])] = True
    return Scores(per_passage, per_document, phrases, compounds, specific, rarity)


def _idf(matching: int, among: int) -> float:
    """Weigh a word by its rarity. One that the diary lacks counts as its rarest, so that the other words say less."""
    matching = max(matching, 1)
    return math.log(1 + (among - matching + 0.5) / (matching + 0.5))


def _length(words: Floats | Ints, b: float, average: float) -> Floats:
    return words * (b / average) + (1 - b)


def _starts_a_run(values: Ints) -> NDArray[np.bool_]:
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def _merged(exact: Ints, near: Ints) -> tuple[Ints, Floats]:
    if not len(near):
        return exact, np.ones(len(exact), np.float32)
    # The lowest bit marks a near match, which then sorts after an exact one in the same passage.
    marked = np.sort(np.concatenate([exact * 2, near * 2 + 1]), kind="stable")
    marked = marked[_starts_a_run(marked >> 1)]
    return marked >> 1, np.where(marked & 1, np.float32(NEAR_MATCH), np.float32(1))


def _may_be_a_typo(term: terms.Term) -> bool:
    return 4 <= len(term.word) <= 30 and term.word.isalpha() and term.weight == 1


def _is_meant(term: terms.Term, spoken: Collection[str]) -> bool:
    """Whether it is a real word and so no typo, or "loan" would find "load". A long name may be spelt two ways."""
    return not (term.specific and len(term.word) >= 6) and languages.is_ordinary(term.typed, sorted(spoken))


def _spellings_in_use(db: sqlite3.Connection, word: str, matches: Callable[[str], Ints]) -> Iterator[str]:
    """Yield the words one typo away that the caller's own passages have, exactly as spelt.

    The vocabulary has hidden documents' words too, and FTS5 matches by stem.
    """
    rows = db.execute(
        "SELECT DISTINCT word FROM json_each(?) CROSS JOIN search_words ON word = value ORDER BY word",
        (json.dumps(list(terms.typos(word))),),
    )
    for (found,) in rows.fetchall():
        if found not in languages.STOP_WORDS:
            seen = db.execute(
                "SELECT 1 FROM json_each(?) CROSS JOIN search_terms ON search_terms.rowid = value "
                "WHERE instr(' ' || words || ' ', ?) LIMIT 1",
                (json.dumps(matches(terms.any_of([found]))[-100:].tolist()), f" {found} "),
            )
            if seen.fetchall():
                yield found
