"""Puts keywords, meaning and time together into one order.

Every signal has a fixed scale, so the weights hold for a diary of any size. Each step looks more closely at fewer
passages: all by their signs, a shortlist by their stored vectors, the best of those token by token.
"""

import sqlite3
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from diary import limits
from diary.search import keywords, terms
from diary.search.embedder import Floats
from diary.search.meaning import Meaning
from diary.search.mirror import Ints, Mirror
from diary.spans import Span

PASSAGE_WORDS = 0.6
DOCUMENT_WORDS = 1.0
COSINE = 1.0
TOKENS = 2.0
IN_SPAN = 0.6
COMPOUND = 0.3
PHRASE = 10.0

# People write about a day afterwards, and a month without a year may be any year's.
WEEK_AFTER = 0.6
OTHER_YEARS = 0.7


@dataclass(frozen=True)
class Depth:
    """How many passages each step keeps."""

    rough: int = 2000
    closer: int = 300
    tokens: int = 40


def rank(
    db: sqlite3.Connection,
    mirror: Mirror,
    allowed: NDArray[np.bool_],
    asked: terms.Terms,
    span: Span | None,
    meaning: Meaning | None,
    min_similarity: float,
    depth: Depth,
) -> Ints:
    """The best passage of each relevant document among the `allowed`, best first."""
    live = allowed[mirror.owner]
    words = keywords.score(db, mirror, allowed, live, asked)
    timely = _timeliness(mirror.day, span) if span else np.zeros(len(allowed), np.float32)
    if span and asked.about_nothing and not asked.phrases:
        return _in_order_of_days(mirror, np.flatnonzero(allowed & (timely == 1)))

    known = (DOCUMENT_WORDS * words.document + IN_SPAN * timely)[mirror.owner]
    known += PASSAGE_WORDS * words.passage + COMPOUND * words.compounds + PHRASE * words.phrases
    worded = (words.passage + words.compounds + words.phrases) > 0
    if meaning is None:
        passages = _shortlist(mirror, np.flatnonzero(worded), known[worded], depth.closer)
        return _best_of_each(mirror, passages, known[passages])

    # A passage that waits for its vector is taken to be as near as its words suggest.
    embedded = mirror.embedded[mirror.owner]
    passages = np.flatnonzero(live & (embedded | worded))
    cosines = np.where(embedded, meaning.rough_cosines(mirror), words.passage / 2)
    steps = (depth.rough, partial(meaning.closer_cosines, mirror)), (depth.closer, partial(meaning.cosines, db))
    for keep, look_closer in steps:
        passages = _shortlist(mirror, passages, known[passages] + COSINE * cosines[passages], keep)
        these = passages[embedded[passages]]
        cosines[these] = look_closer(these)

    passages = passages[worded[passages] | (cosines[passages] >= min_similarity)]
    scores = known[passages] + COSINE * cosines[passages]
    best = _highest(scores, depth.tokens)
    best = best[embedded[passages[best]]]
    by_token = meaning.token_scores(db, passages[best], words.rarity)
    if by_token is not None:
        scores[best] += TOKENS * (by_token - by_token.min())
    return _best_of_each(mirror, passages, scores)


def _shortlist(mirror: Mirror, passages: Ints, scores: Floats, keep: int) -> Ints:
    """The best passages, and the best of each leading document, so that one long document cannot crowd out the rest."""
    if len(passages) <= keep:
        return passages
    kept = _highest(scores, keep)
    if len(np.unique(mirror.owner[passages[kept]])) < limits.RESULTS:
        owners = mirror.owner[passages]
        best = np.full(len(mirror.shelf), -np.inf, np.float32)
        np.maximum.at(best, owners, scores)
        leaders = np.flatnonzero(scores == best[owners])
        leaders = leaders[np.diff(owners[leaders], prepend=0) != 0]
        kept = np.union1d(kept, leaders[_highest(scores[leaders], limits.RESULTS)])
    return passages[np.sort(kept)]


def _highest(scores: Floats, count: int) -> Ints:
    """Among equals the later wins, so that the choice is the same at every step and on every call."""
    if len(scores) <= count:
        return np.arange(len(scores))
    bar = np.partition(scores, -count)[-count]
    above = np.flatnonzero(scores > bar)
    return np.concatenate([above, np.flatnonzero(scores == bar)[len(above) - count :]])


def _best_of_each(mirror: Mirror, passages: Ints, scores: Floats) -> Ints:
    owners = mirror.owner[passages]
    order = np.lexsort((-owners, -mirror.day[owners], -scores))
    _, firsts = np.unique(owners[order], return_index=True)
    return passages[order[np.sort(firsts)]][: limits.RESULTS]


def _in_order_of_days(mirror: Mirror, documents: Ints) -> Ints:
    return mirror.first[documents[np.lexsort((-documents, -mirror.day[documents]))][: limits.RESULTS]]


def _timeliness(days: Ints, span: Span) -> Floats:
    """1 for a day in the span, less for one that may be meant, else 0."""
    by_day = np.zeros(int(days.max()) + 1, np.float32)
    length = (span.last - span.first).days + 1
    starts = [(span.first, 1.0)]
    if span.yearly:
        years = range(span.first.year - 100, span.first.year)
        starts = [*((span.first.replace(year), OTHER_YEARS) for year in years), *starts]
    for first, weight in starts:
        start = first.toordinal()
        by_day[start : start + length] = weight
        by_day[start + length : start + length + 7] = weight * WEEK_AFTER
    return by_day[days]
