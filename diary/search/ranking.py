"""Puts keywords, meaning and time together into one order.

Every signal has a fixed scale, so the weights hold for a diary of any size. Each step looks more closely at fewer
passages: all by their signs, a shortlist by their stored vectors, the best of those token by token.
"""

from concurrent.futures import Future
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from diary import limits
from diary.dates import Span
from diary.search import keywords, relevance, terms
from diary.search.embedder import Embedder, Embedding, Floats
from diary.search.meaning import Meaning
from diary.search.mirror import Ints, Mirror
from diary.search.request import Request, Verdict
from diary.store import sqlite3

PASSAGE_WORDS = 0.5
DOCUMENT_WORDS = 0.7
COSINE = 1.5
TOKENS = 2.5
IN_SPAN = 0.8
COMPOUND = 0.3
PHRASE = 10.0

# People write about a day afterwards, and a month without a year may be any year's.
WEEK_AFTER = 0.6
OTHER_YEARS = 0.7
# By about this much, unrelated texts are nearer token by token than as a whole.
TOKEN_MARGIN = 0.08


@dataclass(frozen=True)
class Depth:
    """How many passages each step keeps."""

    rough: int = 800
    closer: int = 64
    tokens: int = 30

    def among(self, passages: int) -> "Depth":
        """The more passages there are, the more of them lie within an estimate's error of the best."""
        return Depth(max(self.rough, passages // 50), max(self.closer, passages // 350), self.tokens)


@dataclass(frozen=True)
class Model:
    embedder: Embedder
    question: Future[Embedding]
    min_similarity: float


def rank(
    db: sqlite3.Connection,
    mirror: Mirror,
    allowed: NDArray[np.bool_],
    request: Request,
    asked: terms.Terms,
    model: Model | None,
    depth: Depth,
) -> tuple[Ints, Verdict]:
    """The best passage of each document worth showing among the `allowed`, best first."""
    timely = _timeliness(mirror.day, request.span) if request.span else np.zeros(len(allowed), np.float32)
    if request.span and asked.about_nothing and not asked.phrases:
        return _in_order_of_days(mirror, np.flatnonzero(allowed & (timely == 1))), "relevant"

    live = allowed[mirror.owner]
    words = keywords.score(db, mirror, allowed, live, asked, model.embedder.knows if model else lambda _: False)
    scores = (DOCUMENT_WORDS * words.document + IN_SPAN * timely)[mirror.owner] + PASSAGE_WORDS * words.passage
    scores[words.compounds] += COMPOUND
    for having in words.phrases:
        scores[having] += PHRASE

    if model:
        passages, scores, nearness = _with_meaning(db, mirror, live, words, scores, model, depth)
    else:
        passages = np.flatnonzero(live & (scores > 0))
        passages = _shortlist(mirror, passages, scores[passages], depth.rough)
        scores, nearness = scores[passages], np.full(len(passages), np.nan)

    foreign = mirror.foreign[passages] & bool(model and model.embedder.english_only)
    bar, among = model.min_similarity if model else 0, int(np.count_nonzero(live))
    margin = relevance.margins(nearness, words.passage[passages], words.specific[passages], foreign, bar, among)
    chosen, verdict = relevance.choose(scores, margin, timely[mirror.owner[passages]] == 1, choosy=request.choosy)
    return _best_of_each(mirror, passages[chosen], scores[chosen]), verdict


def _with_meaning(
    db: sqlite3.Connection,
    mirror: Mirror,
    live: NDArray[np.bool_],
    words: keywords.Scores,
    so_far: Floats,
    model: Model,
    depth: Depth,
) -> tuple[Ints, Floats, Floats]:
    """The shortlist, its final scores, and how near each passage is to the question."""
    meaning = Meaning(model.embedder, model.question.result(), words.rarity)
    cosines = meaning.rough_cosines(mirror)
    embedded = mirror.embedded[mirror.owner]
    # A passage that waits for its vector is taken to be as near as its words suggest.
    waiting = np.flatnonzero(live & ~embedded)
    cosines[waiting] = words.passage[waiting] / 2

    passages = np.flatnonzero(live)
    depth = depth.among(len(passages))
    passages = _shortlist(mirror, passages, (so_far + COSINE * cosines)[live], depth.rough)
    these = passages[embedded[passages]]
    cosines[these] = meaning.closer_cosines(mirror, these)
    these = these[_highest(so_far[these] + COSINE * cosines[these], depth.closer)]
    cosines[these] = meaning.cosines(db, these)

    nearness = cosines[passages] + words.passage[passages] / 6
    scores = so_far[passages] + COSINE * cosines[passages]
    best = _highest(scores, depth.tokens)
    best, unread = best[embedded[passages[best]]], best[~embedded[passages[best]]]
    if len(best):
        by_token = meaning.token_scores(db, passages[best])
        scores[best] += TOKENS * (by_token - by_token.min())
        # Or a passage with the very words would sink under mere look-alikes until its vector is built.
        scores[unread] += TOKENS * np.ptp(by_token) * np.minimum(words.passage[passages[unread]], 1)
        # One sentence among others on other things hardly moves its passage's vector, but its tokens stand out.
        nearness[best] = np.maximum(nearness[best], by_token - TOKEN_MARGIN)
    return passages, scores, np.where(embedded[passages], nearness, np.nan)


def _shortlist(mirror: Mirror, passages: Ints, scores: Floats, keep: int) -> Ints:
    """The best passages, and the best of each leading document, so that one long document cannot crowd out the rest."""
    if len(passages) <= keep:
        return passages
    kept = _highest(scores, keep)
    if len(set(mirror.owner[passages[kept]].tolist())) < limits.RESULTS:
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
        starts = [
            *((span.first.replace(year, day=1) + timedelta(span.first.day - 1), OTHER_YEARS) for year in years),
            *starts,
        ]
    for first, weight in starts:
        start = first.toordinal()
        by_day[start : start + length] = weight
        by_day[start + length : start + length + 7] = weight * WEEK_AFTER
    return by_day[days]
