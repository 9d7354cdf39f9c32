"""Answers a request from what its caller may see."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Executable, and_, or_, select

from diary import limits
from diary.access.caller import Caller, visible
from diary.errors import IndexLost
from diary.search import counting, index, languages, ranking, terms
from diary.search.cache import Cache
from diary.search.embedder import Embedder
from diary.search.index import partitions
from diary.search.request import Embeddings, Hit, Request, Tally, Verdict, Wanted
from diary.search.searched import Searched
from diary.store import sqlite3
from diary.store.database import Database, driver

# Of the passages whose language is plain, the share that makes it one of the diary's.
LEAST_SHARE = 0.03
REMEMBERED_SEARCHES = 4


class Answer(NamedTuple):
    hits: list[Hit]
    verdict: Verdict
    with_words: int
    by_model: list[int]
    """How many documents searched have no vectors, then how many have each model's."""
    whole: bool
    """Whether the index has every document."""


class Searcher:
    def __init__(self, db: Database) -> None:
        self.depth = ranking.Depth()
        self._db = db
        self._cache = Cache(None, (), 0)
        self._searches: dict[object, Searched] = {}
        # Taken before the transaction begins, so that the cache is never ahead of what a search reads.
        self._lock = threading.Lock()
        # The model reads the question while the keywords are looked up.
        self._threads = ThreadPoolExecutor(2, "recall-question")
        # For the search that has the lock, which must not queue behind the questions of those that wait for it.
        self._beside = ThreadPoolExecutor(1, "recall-keywords")

    def warm_up(self, models: Sequence[Embedder]) -> None:
        """Read the index's changes ahead of the next search. If one is running, it has done so."""
        if not self._lock.locked():
            with self._lock, self._db.read() as conn:
                self._catch_up(conn, models)

    def embed(self, text: str, models: Sequence[Embedder]) -> Embeddings:
        """Begin to embed a question, in another thread."""
        return {(model, text): self._threads.submit(model.question, text) for model in models}

    def search(
        self,
        caller: Caller,
        request: Request,
        models: Sequence[Embedder],
        min_similarity: float | None,
        begun: Embeddings,
    ) -> Answer:
        questions = []
        for wording in request.wordings():
            asked = _parse(wording, request)
            readings = [
                (model, begun.get((model, wording)) or self._threads.submit(model.question, wording))
                for model in (models if asked.words else ())
            ]
            questions.append(ranking.Question(asked, readings))
        with self._lock, self._db.read() as conn:
            cache, whole = self._catch_up(conn, models), index.is_backfilled(conn)
            kinds = _open_partitions(conn, caller, request)
            searched = self._searched(kinds, request)
            if not searched.count:
                return Answer([], "unrelated", 0, [], whole)
            ranker = ranking.Ranker(driver(conn), cache, searched, request, min_similarity, self.depth, self._beside)
            passages, verdict = ranker.rank(questions)
            owners = cache.owner[passages]
            their_kinds = map(kinds.__getitem__, cache.partition[owners].tolist())
            hits = list(map(Hit, their_kinds, cache.ref[owners].tolist(), passages.tolist()))
            capped = len(hits) == limits.RESULTS
            with_words = _with_words(driver(conn), cache, searched, questions[0].asked) if capped else 0
            return Answer(hits, verdict, with_words, searched.by_model, whole)

    def counts(self, caller: Caller, request: Request, words: Sequence[str], models: Sequence[Embedder]) -> list[int]:
        asked = [_parse(word, request) for word in words]
        with self._lock, self._db.read() as conn:
            cache = self._catch_up(conn, models)
            searched = self._searched(_open_partitions(conn, caller, request), request)
            return [_with_words(driver(conn), cache, searched, each) for each in asked]

    def tally(
        self, caller: Caller, request: Request, wanted: Wanted, latest: int, models: Sequence[Embedder]
    ) -> Tally | None:
        with self._lock, self._db.read() as conn:
            if not index.is_ready(conn) or index.is_outdated(conn):
                return None
            cache = self._catch_up(conn, models)
            return counting.count(driver(conn), cache, _open_partitions(conn, caller, request), request, wanted, latest)

    def languages(self, caller: Caller, request: Request, models: Sequence[Embedder]) -> list[str]:
        with self._lock, self._db.read() as conn:
            self._catch_up(conn, models)
            counts = self._searched(_open_partitions(conn, caller, request), request).languages
        return [languages.name(code) for code, count in counts.items() if count >= LEAST_SHARE * sum(counts.values())]

    def _catch_up(self, conn: Connection, models: Sequence[Embedder]) -> Cache:
        if not index.passes_quick_check(conn):
            raise IndexLost
        identity = index.epoch(conn), tuple(model.id for model in models)
        if self._cache.identity != identity:
            self._searches.clear()
            self._cache = Cache(*identity, max((model.dimensions for model in models), default=0))
        self._cache.catch_up(driver(conn))
        return self._cache

    def _searched(self, kinds: dict[int, str], request: Request) -> Searched:
        """Select the request's documents from these partitions. Most requests select the same as one before."""
        if any(among.refs is not None for among in request.kinds.values()):
            return Searched(self._cache, _allowed(self._cache, kinds, request))
        key = self._cache.seq, frozenset(kinds), request.since, request.until
        searched = self._searches.pop(key, None) or Searched(self._cache, _allowed(self._cache, kinds, request))
        if len(self._searches) == REMEMBERED_SEARCHES:
            del self._searches[next(iter(self._searches))]
        self._searches[key] = searched
        return searched


def _with_words(db: sqlite3.Connection, cache: Cache, searched: Searched, asked: terms.Terms) -> int:
    """Count the searched documents that have every word."""
    having = searched.documents
    # The rarest words first, which seldom leave any document to look for the commonest in.
    for ids in sorted((cache.postings(db, term.exact) for term in asked.words), key=len):
        has_word = np.zeros_like(having)
        has_word[cache.owner.take(ids)] = True
        if not (having := having & has_word).any():
            break
    return int(np.count_nonzero(having)) if asked.words else 0


def _parse(wording: str, request: Request) -> terms.Terms:
    return terms.parse(wording, request.span.phrase if request.span else "", by_day=request.order != "best")


def _open_partitions(conn: Connection, caller: Caller, request: Request) -> dict[int, str]:
    scopes = tuple((kind, among.scope) for kind, among in request.kinds.items())
    return {partition: kind for partition, kind in conn.execute(_partitions_query(caller, scopes, request.trashed))}


@lru_cache(maxsize=64)  # building a statement takes longer than running it
def _partitions_query(caller: Caller, scopes: tuple[tuple[str, str | None], ...], trashed: bool) -> Executable:
    wanted = (and_(partitions.c.kind == kind, visible(caller, partitions, scope)) for kind, scope in scopes)
    return select(partitions.c.id, partitions.c.kind).where(or_(*wanted), partitions.c.trashed == trashed)


def _allowed(cache: Cache, kinds: dict[int, str], request: Request) -> NDArray[np.bool_]:
    allowed = np.zeros(len(cache.partition), np.bool_)
    for partition, kind in kinds.items():
        here = cache.partition == partition
        if (refs := request.kinds[kind].refs) is not None:
            here &= np.isin(cache.ref, list(refs))
        allowed |= here
    if request.since:
        allowed &= cache.day >= request.since.toordinal()
    if request.until:
        allowed &= cache.day <= request.until.toordinal()
    return allowed
