"""Answers a request from what its caller may see."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Executable, and_, or_, select

from diary.access.caller import Caller, visible
from diary.errors import IndexLost
from diary.search import counting, index, languages, ranking, terms
from diary.search.cache import Cache
from diary.search.embedder import Embedder
from diary.search.index import partitions
from diary.search.request import Hit, Request, Tally, Verdict, Wanted
from diary.store.database import Database, driver

# Of the passages whose language is plain, the share that makes it one of the diary's.
LEAST_SHARE = 0.03


class Searcher:
    def __init__(self, db: Database) -> None:
        self.depth = ranking.Depth()
        self._db = db
        self._cache = Cache(None, (), 0)
        # Taken before the transaction begins, so that the cache is never ahead of what a search reads.
        self._lock = threading.Lock()
        # The model reads the question while the keywords are scored.
        self._threads = ThreadPoolExecutor(2, "recall-question")

    def warm_up(self, models: Sequence[Embedder]) -> None:
        with self._lock, self._db.read() as conn:
            self._catch_up(conn, models)

    def search(
        self, caller: Caller, request: Request, models: Sequence[Embedder], min_similarity: float | None
    ) -> tuple[list[Hit], Verdict, list[int]]:
        """Return the hits, their verdict, and how many documents searched have no vectors, then each model's."""
        questions = []
        for wording in request.wordings():
            asked = _parse(wording, request)
            readings = [(model, self._threads.submit(model.question, wording)) for model in models if asked.words]
            questions.append(ranking.Question(asked, readings))
        with self._lock, self._db.read() as conn:
            cache = self._catch_up(conn, models)
            kinds = _open_partitions(conn, caller, request)
            allowed = _allowed(cache, kinds, request)
            if not allowed.any():
                return [], "unrelated", []
            ranker = ranking.Ranker(driver(conn), cache, allowed, request, min_similarity, self.depth)
            passages, verdict = ranker.rank(questions)
            owners = cache.owner[passages]
            their_kinds = map(kinds.__getitem__, cache.partition[owners].tolist())
            hits = list(map(Hit, their_kinds, cache.ref[owners].tolist(), passages.tolist()))
            return hits, verdict, np.bincount(cache.model[allowed]).tolist()

    def count(self, caller: Caller, request: Request, models: Sequence[Embedder]) -> int:
        """Count the documents searched that have every word of the question."""
        asked = _parse(request.question, request)
        with self._lock, self._db.read() as conn:
            cache = self._catch_up(conn, models)
            having = _allowed(cache, _open_partitions(conn, caller, request), request)
            for term in asked.words:
                has_word = np.zeros_like(having)
                has_word[cache.owner[cache.postings(driver(conn), term.exact)]] = True
                having &= has_word
            return int(np.count_nonzero(having)) if asked.words else 0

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
            cache = self._catch_up(conn, models)
            allowed = _allowed(cache, _open_partitions(conn, caller, request), request)
            counts = cache.languages(allowed[cache.owner])
        return [languages.name(code) for code, count in counts.items() if count >= LEAST_SHARE * sum(counts.values())]

    def _catch_up(self, conn: Connection, models: Sequence[Embedder]) -> Cache:
        if not index.passes_quick_check(conn):
            raise IndexLost
        identity = index.epoch(conn), tuple(model.id for model in models)
        if self._cache.identity != identity:
            self._cache = Cache(*identity, max((model.dimensions for model in models), default=0))
        self._cache.catch_up(driver(conn))
        return self._cache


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
