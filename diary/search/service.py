"""Search for one process: the model's comings and goings, and the thread that fills vectors in.

Nothing here fails or blocks because the model is missing. NumPy and onnxruntime load only when first needed.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from filelock import Timeout

from diary import limits
from diary.access.caller import Caller
from diary.config import ConfigFile
from diary.config.keys import Config
from diary.errors import IndexLost, ModelError, RecallError
from diary.search import index, model_files
from diary.search.request import Ranking, Request
from diary.store.database import Database
from diary.words import counted, one_line

if TYPE_CHECKING:
    from diary.search.embedder import Embedder
    from diary.search.searcher import Searcher

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 600.0
# Backlogs in passages: one that a write embeds before it answers, and one that a search waits a moment for.
WRITE_BACKLOG = 8
SEARCH_BACKLOG = 200
SEARCH_WAIT_SECONDS = 3.0


class Search:
    def __init__(self, config_file: ConfigFile, db: Database) -> None:
        self._config_file = config_file
        self._db = db
        self.refill: Callable[[], object] = lambda: None
        """Builds the keyword index again if any of it is missing. Only the layers above know the documents."""
        self._loading = threading.Lock()
        self._config: Config | None = None
        self._spec: model_files.ModelSpec | None = None
        self._embedder: Embedder | None = None
        self._trouble = ""
        self._worker: threading.Thread | None = None
        self._wake = threading.Event()
        self._stop = threading.Event()

    @cached_property
    def searcher(self) -> Searcher:
        from diary.search.searcher import Searcher

        return Searcher(self._db)

    def find(self, caller: Caller, request: Request) -> Ranking:
        limits.check_query(request.question)
        try:
            return self._find(caller, request)
        except IndexLost:
            self.refill()
            return self._find(caller, request)

    def count(self, caller: Caller, request: Request) -> int:
        """How many documents have every word of the question. Unlike a ranking, it has no limit."""
        return self.searcher.count(caller, request, self._embedder)

    def _find(self, caller: Caller, request: Request) -> Ranking:
        config = self._config_file.current()
        # The worker watches the model's files, which saves each question the look.
        embedder = self._embedder if self._worker and self._embedder and config is self._config else self.model()
        if embedder and self._worker:
            self._await_vectors(embedder)
        hits, verdict, waiting = self.searcher.search(caller, request, embedder, config.model_min_similarity)
        if not index.filled(self._db):
            return Ranking(hits, verdict, "an incomplete index, which is being built again")
        if embedder is None:
            self._wake.set()
            state = "cannot be loaded (`recall reindex` says why)" if self._spec else "has not been downloaded yet"
            return Ranking(hits, verdict, f"keywords only, because the search model {state}")
        reduced = f"keywords only for {counted(waiting, 'item')} still being indexed" if waiting else None
        return Ranking(hits, verdict, reduced)

    def model(self) -> Embedder | None:
        """The model that the config names now, loaded if its files are there and sound."""
        with self._loading:
            config, spec = self._config_file.current(), model_files.locate(self._config_file)
            if spec != self._spec:
                self._spec, self._embedder = spec, self._load(spec) if spec else None
            self._config = config
            return self._embedder

    def has_model_files(self) -> bool:
        return model_files.locate(self._config_file) is not None

    def require_model(self) -> Embedder:
        """Download it if need be, or say why there is none."""
        if not self.has_model_files():
            model_files.download(self._config_file)
        if embedder := self.model():
            return embedder
        raise ModelError(self._trouble)

    def backlog(self) -> int:
        """The passages that wait for a vector."""
        from diary.search import backlog

        return backlog.size(self._db, self.require_model().id)

    def later_backlog(self, up_to: int = -1) -> int:
        """The passages of the documents that can wait, counting no more than `up_to` documents."""
        sql = "SELECT total(n) FROM (SELECT length(sizes) AS n FROM search_documents WHERE model = :later LIMIT :most)"
        return int(self._db.peek(sql, {"later": index.LATER, "most": up_to}))

    def build(self, threads: int = 4, wait: float = -1, *, later: bool = False) -> Generator[int]:
        """Work the backlog off, yielding the passages done at each step. Raises `Timeout` if others still are."""
        from diary.search import backlog

        embedder = self.require_model()
        with self._db.lock("later-vectors" if later else "vectors").acquire(timeout=wait):
            yield from backlog.work_off(self._db, embedder, threads, later=later)

    def after_write(self) -> None:
        """Embed a short write at once, so that the next search in any process finds it by meaning. Never raises."""
        try:
            if self._embedder and 0 < self._waiting(self._embedder, WRITE_BACKLOG) <= WRITE_BACKLOG:
                with suppress(Timeout):
                    for _ in self.build(threads=1, wait=0):
                        return
        except IndexLost:
            pass  # the worker, or the next search, builds it again
        except Exception as error:
            log.warning("The entry is saved, but not yet searchable by meaning: %s", _cause(error))
        self._wake.set()

    def start(self) -> None:
        self._worker = threading.Thread(target=self._work, name="recall-vectors", daemon=True)
        self._worker.start()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        # The model must not be running when the interpreter ends. A download may be dropped.
        if self._worker:
            self._worker.join(10 if self._spec or self._loading.locked() else 0.5)

    def _work(self) -> None:
        pause, retry = 1.0, POLL_SECONDS  # the first pause leaves the handshake alone
        next_download, warned = 0.0, set[object]()
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            if self._stop.is_set():
                return
            pause = POLL_SECONDS
            try:
                if self.has_model_files():
                    warned.discard(ModelError)
                elif time.monotonic() >= next_download:
                    retry = min(retry * 2, LONGEST_RETRY_SECONDS)
                    next_download = time.monotonic() + retry
                    model_files.download(self._config_file)
                self._fill()
                warned &= {ModelError}
            except (Timeout, IndexLost):
                continue
            except ModelError as error:
                # By its kind, since the hub's words may differ at every try.
                if ModelError not in warned:
                    log.warning("Search is by keyword only for now: %s.", error)
                warned.add(ModelError)
            except Exception as error:
                if (cause := _cause(error)) not in warned:
                    log.warning("Indexing has paused: %s", cause)
                warned.add(cause)
                pause = 60.0

    def _fill(self) -> None:
        with self._db.read() as conn:
            complete = index.complete(conn)
        if not complete:
            self.refill()
        embedder = self.model()
        if embedder and self._waiting(embedder, 1):
            for _ in self.build(threads=1, wait=0):
                if self._stop.is_set() or self.model() is not embedder:
                    return
        self.searcher.warm_up(embedder)
        if embedder and self.later_backlog(1):
            for _ in self.build(threads=1, wait=0, later=True):
                if self._stop.is_set() or self.model() is not embedder or self._waiting(embedder, 1):
                    self._wake.set()
                    return

    def _await_vectors(self, embedder: Embedder) -> None:
        """Only for what was written before the question: while others keep writing, the backlog is never empty."""
        from diary.search import backlog

        if not 0 < self._waiting(embedder, SEARCH_BACKLOG) <= SEARCH_BACKLOG:
            return
        began, change = time.monotonic(), backlog.last_change(self._db)
        while backlog.waits_since(self._db, embedder.id, change):
            if (waited := time.monotonic() - began) > SEARCH_WAIT_SECONDS:
                return
            self._wake.set()
            # Ever less often, or many waiting searches would take the processor from the model.
            time.sleep(0.005 + waited / 10)

    def _waiting(self, embedder: Embedder, beyond: int) -> int:
        from diary.search import backlog

        return backlog.size(self._db, embedder.id, up_to=beyond + 1)

    def _load(self, spec: model_files.ModelSpec) -> Embedder | None:
        from diary.search.embedder import Embedder

        try:
            return Embedder(spec)
        except Exception as error:  # onnxruntime's errors share no base class
            self._trouble = (
                f"The model in {model_files.folder(self._config_file)} cannot be loaded ({one_line(str(error), 200)}). "
                "Replace its files, or delete the folder to have it downloaded again"
            )
            log.warning("Search is by keyword only. %s.", self._trouble)
            return None


def _cause(error: Exception) -> str:
    """Only our own messages are sure to hold no diary text."""
    return str(error) if isinstance(error, RecallError) else type(error).__name__
