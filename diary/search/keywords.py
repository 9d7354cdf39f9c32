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
from diary.search.searched import Searched
from diary.store import sqlite3

K1 = 1.2
DOCUMENT_B = 0.75
PASSAGE_B = 0.3
NEAR_MATCH = 0.8
MOST_TYPOS = 4


Ids = NDArray[np.int32]


@dataclass(frozen=True)
class Matches:
    """The searched passages that have something of a question."""

    words: dict[terms.Term, tuple[Ids, Ids]]
    """For each word, those that have it, and those that have only another form or spelling of it."""
    rarity: dict[terms.Term, float]
    phrases: list[Ids]
    """For each phrase, those that have it."""
    compounds: Ids

    def have_every_word(self, passages: Ints) -> NDArray[np.bool_]:
        """Mark which of these have some form of each word that counts in full."""
        having = np.ones(len(passages), np.bool_)
        for term, lists in self.words.items():
            if term.weight == 1:
                having &= np.isin(passages, np.concatenate(lists))
        return having

    def lacks_a_name(self) -> bool:
        """Whether the question has names or numbers, and no passage has any of them."""
        named = [lists for term, lists in self.words.items() if term.specific]
        return bool(named) and not any(len(ids) for lists in named for ids in lists)


@dataclass(frozen=True)
class Scores:
    passage: Floats
    document: Floats
    specific: NDArray[np.bool_]
    """The passages that have a name, number, phrase or tag from the question."""


def find(db: sqlite3.Connection, cache: Cache, searched: Searched, asked: terms.Terms) -> Matches:
    """Look the question's terms up."""

    def matches(expression: str) -> Ids:
        ids = cache.postings(db, expression) if expression else np.empty(0, np.int32)
        are_live = searched.live.take(ids)
        return ids if are_live.all() else ids[are_live]

    words, rarity, typos_left = {}, {}, MOST_TYPOS
    for term in asked.words:
        forms = term.inflected(searched.languages, asked.languages)
        exact, near = matches(term.exact), matches(forms and f"({forms}) NOT {term.exact}")
        if not len(exact) and not len(near) and typos_left and _may_be_a_typo(term):
            typos_left -= 1
            spellings = list(_spellings_in_use(db, term.word, matches))
            if spellings and not _is_meant(term, {*searched.languages, *asked.languages, languages.ENGLISH}):
                near = matches(terms.any_of(spellings))
        words[term] = exact, near
        rarity[term] = term.weight * _idf(len(exact) + len(near), len(searched.passages))
    return Matches(words, rarity, [*map(matches, asked.phrases)], matches(" OR ".join(asked.compounds)))


def score(cache: Cache, searched: Searched, found: Matches) -> Scores:
    """Score the searched documents and their passages by what they have of the question."""
    per_passage, per_document = np.zeros(len(cache.owner), np.float32), np.zeros(len(cache.words), np.float32)
    specific = np.zeros(len(per_passage), np.bool_)
    words, document_total = max(searched.words, 1.0), 0.0
    lengths = _length(np.arange(256), PASSAGE_B, words / len(searched.passages))
    by_size = ((K1 + 1) / (1 + K1 * lengths)).astype(np.float32)
    saturation = K1 * _length(cache.words, DOCUMENT_B, words / searched.count)

    for term, (exact, near) in found.words.items():
        often = np.zeros_like(per_document)
        for some, weight in ((exact, np.float32(1)), (near, np.float32(NEAR_MATCH))):
            if len(ids := some.astype(np.intp)):
                np.add.at(per_passage, ids, (found.rarity[term] * weight * by_size).take(cache.size.take(ids)))
                np.add.at(often, cache.owner.take(ids), weight)
                if term.specific:
                    specific[ids] = True
        worth = term.weight * _idf(int(np.count_nonzero(often > 0)), searched.count)
        per_document += worth * often / (often + saturation)
        document_total += worth

    if found.words:
        per_passage /= sum(found.rarity.values())
        per_document /= document_total
    specific[np.concatenate([*found.phrases, found.compounds])] = True
    return Scores(per_passage, per_document, specific)


def _idf(matching: int, among: int) -> float:
    """Weigh a word by its rarity. One that the diary lacks counts as its rarest, so that the other words say less."""
    matching = max(matching, 1)
    return math.log(1 + (among - matching + 0.5) / (matching + 0.5))


def _length(words: Floats | Ints, b: float, average: float) -> Floats:
    return words * (b / average) + (1 - b)


def _may_be_a_typo(term: terms.Term) -> bool:
    return 4 <= len(term.word) <= 30 and term.word.isalpha() and term.weight == 1


def _is_meant(term: terms.Term, spoken: Collection[str]) -> bool:
    """Whether it is a real word and so no typo, or "loan" would find "load". A long name may be spelt two ways."""
    return not (term.specific and len(term.word) >= 6) and languages.is_ordinary(term.typed, sorted(spoken))


def _spellings_in_use(db: sqlite3.Connection, word: str, matches: Callable[[str], Ids]) -> Iterator[str]:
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
