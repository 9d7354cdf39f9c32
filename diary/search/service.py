"""Search for one process, with the threads that download the model and fill vectors in.

Nothing here fails or blocks because the model is missing. NumPy and onnxruntime load only when first needed.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from filelock import Timeout

from diary.access.caller import Caller
from diary.config import ConfigFile
from diary.errors import IndexLost, ModelError, RecallError
from diary.search import backlog, index, model_files
from diary.search.backlog import CORES
from diary.search.models import Loaded, Models
from diary.search.request import Among, Embeddings, Ranking, Request, Tally, Wanted
from diary.store.database import Database
from diary.words import counted

if TYPE_CHECKING:
    from diary.search.embedder import Embedder
    from diary.search.searcher import Answer, Searcher

log = logging.getLogger(__name__)
_T = TypeVar("_T")

POLL_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 600.0
# Backlogs in passages: one that is embedded at once and on all cores, and one that a search waits a moment for.
WRITE_BACKLOG = 8
SEARCH_BACKLOG = 200
SEARCH_WAIT_SECONDS = 3.0


class Search:
    def __init__(self, config_file: ConfigFile, db: Database, refill: Callable[[], object]) -> None:
        """Load nothing yet. `refill` rebuilds a lost keyword index, since only higher layers know the documents."""
        self._config_file = config_file
        self._db = db
        self._refill = refill
        self._models = Models(config_file, db)
        self._worker: threading.Thread | None = None
        self._wake = threading.Event()
        self._stop = threading.Event()

    @cached_property
    def searcher(self) -> Searcher:
        from diary.search.searcher import Searcher

        return Searcher(self._db)

    def embed_early(self, question: str) -> Embeddings:
        """Begin to embed a question, for `find`, so that the model runs while the request is put together."""
        models = self._models.loaded.all
        return self.searcher.embed(question, models) if models else {}

    def find(self, caller: Caller, request: Request, begun: Embeddings | None = None) -> Ranking:
        request.wordings()  # refuses bad ones before a model loads
        return self._mending(lambda: self._find(caller, request, begun or {}))

    def counts(self, caller: Caller, request: Request, words: Sequence[str]) -> list[int]:
        """Count the request's documents that have each word. Unlike a ranking, it has no limit."""
        return self._mending(lambda: self.searcher.counts(caller, request, words, self._models.loaded.all))

    def tally(self, caller: Caller, request: Request, wanted: Wanted, latest: int) -> Tally | None:
        """Count the entries that have what is wanted, exactly. None while the index is not whole and up to date."""
        return self.searcher.tally(caller, request, wanted, latest, self._models.loaded.all)

    def languages(self, caller: Caller, kinds: Mapping[str, Among]) -> list[str]:
        """Name the languages that much of what the caller may see is in, commonest first."""
        return self._mending(lambda: self.searcher.languages(caller, Request("", kinds), self._models.loaded.all))

    def _mending(self, read: Callable[[], _T]) -> _T:
        try:
            return read()
        except IndexLost:
            self._refill()
            return read()

    def _find(self, caller: Caller, request: Request, begun: Embeddings) -> Ranking:
        config, loaded = self._config_file.current(), self._models.loaded
        # The worker watches the model's files, which saves each question the look.
        if not (self._worker and loaded.writing and config is loaded.config):
            loaded = self._models.refresh()
        if loaded.writing and self._worker:
            self._await_vectors()
        answer = self.searcher.search(caller, request, loaded.all, config.model_min_similarity, begun)
        return Ranking(answer.hits, answer.verdict, self._reduced(loaded, answer), answer.with_words)

    def _reduced(self, loaded: Loaded, answer: Answer) -> str | None:
        """Say why a search was less than whole, if it was."""
        if not answer.whole:
            return "an incomplete index, which is being built again"
        if not loaded.current:
            self._wake.set()
            means = "the earlier model" if loaded.earlier else "keywords only"
            return f"{means}, because the search model {self._models.why_none()}"
        parts = zip(("keywords only", "the earlier model"), answer.by_model[::2], strict=False)
        waiting = " and ".join(f"{means} for {counted(count, 'item')}" for means, count in parts if count)
        return f"{waiting} still being indexed" if waiting else None

    def model(self) -> Embedder | None:
        """Load the model that the config names now, if its files are there and sound."""
        return self._models.refresh().current

    def any_model(self) -> bool:
        """Load the configured model, or else the earlier one, and say whether there is either."""
        return bool(self._models.refresh().writing)

    def has_model_files(self) -> bool:
        return model_files.locate(self._config_file) is not None

    def require_model(self, progress: model_files.Progress | None = None, wait: float = -1) -> Embedder:
        """Load the model, downloading it if need be, or raise why not. `wait` is for another process's download."""
        if not self.has_model_files():
            self._models.download(progress, wait)
        return self._models.require()

    def backlog(self) -> int:
        """Count the passages that wait for a vector."""
        return backlog.size(self._db, self.require_model().id)

    def later_backlog(self, up_to: int = -1) -> int:
        """Count the passages of the documents that can wait, in at most `up_to` documents."""
        return backlog.fresh(self._db, up_to, later=True)

    def build(self, threads: int = CORES, wait: float = -1, *, later: bool = False) -> Generator[int]:
        """Work the backlog off, yielding the passages done at each step. Raises `Timeout` if others still are."""
        self.require_model()
        yield from self._build(self._models.loaded, threads, wait, later=later)

    def build_meanwhile(self) -> Generator[int]:
        """Work the backlog off with whichever model is at hand. It downloads nothing, and hardly waits."""
        yield from self._build(self._models.refresh(), threads=CORES, wait=1)

    def _build(self, loaded: Loaded, threads: int = 1, wait: float = 0, *, later: bool = False) -> Generator[int]:
        if embedder := loaded.writing:
            with self._db.lock("later-vectors" if later else "vectors").acquire(timeout=wait):
                yield from backlog.work_off(self._db, embedder, threads, later=later, replace=bool(loaded.current))
            if loaded.current and not backlog.other_models(self._db, embedder.id):
                model_files.remove_originals(self._config_file)

    def after_write(self) -> None:
        """Have a write embedded, so that the next search in any process finds it by meaning. Never raises.

        A server leaves that to its worker, for which searches wait. Any other process embeds a short write now.
        """
        try:
            if not self._worker:
                self._embed_short_backlog()
        except IndexLost:
            pass  # the worker, or the next search, builds it again
        except Exception as error:
            log.warning("The entry is saved, but not yet searchable by meaning: %s", _cause(error))
        self._wake.set()

    def _embed_short_backlog(self) -> None:
        loaded = self._models.loaded
        if loaded.writing and 0 < backlog.fresh(self._db, WRITE_BACKLOG + 1) <= WRITE_BACKLOG:
            with suppress(Timeout), self._db.lock("vectors").acquire(timeout=0):
                backlog.work_off_one_step(self._db, loaded.writing)

    def start(self) -> None:
        self._worker = threading.Thread(target=self._work, name="recall-vectors", daemon=True)
        self._worker.start()
        threading.Thread(target=self._download, name="recall-download", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()
        # The model must not be running when the interpreter ends. A download may be dropped.
        if self._worker:
            self._worker.join(10 if self._models.in_use else 0.5)

    def _download(self) -> None:
        """Fetch the configured model whenever its files are missing, and try ever less often while that fails."""
        pause, retry, warned = min(1.0, POLL_SECONDS), POLL_SECONDS, False  # the first pause leaves the handshake alone
        while not self._stop.wait(pause):
            pause = POLL_SECONDS
            try:
                if not self.has_model_files():
                    self._models.download()
                    self._wake.set()
                retry, warned = POLL_SECONDS, False
            except ModelError as error:
                pause = retry = min(retry * 2, LONGEST_RETRY_SECONDS)
                if not warned:
                    log.warning("Search is reduced for now: %s.", error)
                warned = True
            except Exception:
                continue  # a config that cannot be read, which the worker reports

    def _work(self) -> None:
        pause, warned = 1.0, set[str]()  # the first pause leaves the handshake alone
        while True:
            self._wake.wait(pause)
            self._wake.clear()
            if self._stop.is_set():
                # A client may write and leave at once.
                with suppress(RecallError):
                    self._embed_short_backlog()
                return
            pause = POLL_SECONDS
            try:
                self._fill()
                warned.clear()
            except (Timeout, IndexLost):
                continue
            except Exception as error:
                if (cause := _cause(error)) not in warned:
                    log.warning("Indexing has paused: %s", cause)
                warned.add(cause)
                pause = 60.0

    def _fill(self) -> None:
        # A search may be waiting for this. Longer work keeps to one core, so that the server stays quick.
        with suppress(IndexLost):
            self._embed_short_backlog()
        with self._db.read() as conn:
            due = index.is_outdated(conn) or not index.is_ready(conn)
        if due:
            self._refill()
        loaded = self._models.refresh()
        if backlog.fresh(self._db, 1) or (loaded.current and backlog.other_models(self._db, loaded.current.id)):
            for _ in self._build(loaded):
                if self._stop.is_set() or self._models.refresh().writing is not loaded.writing:
                    self._wake.set()
                    return
        self.searcher.warm_up(self._models.refresh().all)
        if loaded.current and self.later_backlog(1):
            for _ in self._build(loaded, later=True):
                if self._stop.is_set() or self.model() is not loaded.current or backlog.fresh(self._db, 1):
                    self._wake.set()
                    return

    def _await_vectors(self) -> None:
        """Wait briefly for the vectors of what was written before the question, but not for later writes."""
        if not 0 < backlog.fresh(self._db, SEARCH_BACKLOG + 1) <= SEARCH_BACKLOG:
            return
        began, change = time.monotonic(), backlog.last_change(self._db)
        while backlog.waits_since(self._db, change):
            if (waited := time.monotonic() - began) > SEARCH_WAIT_SECONDS:
                return
            self._wake.set()
            # Ever less often, or many waiting searches would take the processor from the model.
            time.sleep(0.005 + waited / 10)


def _cause(error: Exception) -> str:
    """Word an error for the log. Only our own messages are sure to hold no diary text."""
    return str(error) if isinstance(error, RecallError) else type(error).__name__
