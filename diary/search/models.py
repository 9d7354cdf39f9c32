"""The models that one process has loaded: the configured one, and the one that the diary is changing over from."""

from __future__ import annotations

import logging
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from diary.config import Config, ConfigFile
from diary.errors import ModelError
from diary.search import backlog, model_files
from diary.search.model_files import ModelSpec
from diary.store.database import Database
from diary.words import one_line

if TYPE_CHECKING:
    from diary.search.embedder import Embedder

log = logging.getLogger(__name__)


class Loaded(NamedTuple):
    config: Config | None = None
    """As it was when they were loaded."""
    current: Embedder | None = None
    earlier: Embedder | None = None
    """It serves the documents that still have its vectors, and stands in while there is no current one."""

    @property
    def all(self) -> list[Embedder]:
        return [embedder for embedder in (self.current, self.earlier) if embedder]

    @property
    def writing(self) -> Embedder | None:
        """The model that embeds new text."""
        return self.current or self.earlier


class Models:
    def __init__(self, config_file: ConfigFile, db: Database) -> None:
        self._config_file = config_file
        self._db = db
        self._loading = threading.Lock()
        self._spec: ModelSpec | None = None
        self._earlier_spec: ModelSpec | None = None
        self._trouble = ""
        self._percent: int | None = None
        self.loaded = Loaded()

    @property
    def in_use(self) -> bool:
        return bool(self.loaded.all) or self._loading.locked()

    def refresh(self) -> Loaded:
        """Load the models that the config and the index call for now, if their files are there and sound."""
        with self._loading:
            config, spec = self._config_file.current(), model_files.locate(self._config_file)
            _, current, earlier = before = self.loaded
            if spec != self._spec:
                self._spec, current = spec, self._load(spec) if spec else None
            if (wanted := self._choose_earlier(current)) != self._earlier_spec:
                self._earlier_spec, earlier = wanted, _quietly(wanted, before.all) if wanted else None
            self.loaded = Loaded(config, current, earlier)
            return self.loaded

    def require(self) -> Embedder:
        if embedder := self.refresh().current:
            return embedder
        raise ModelError(self._trouble)

    def download(self, progress: model_files.Progress | None = None, wait: float = -1) -> None:
        def note(done: int, total: int) -> None:
            self._percent = 100 * done // total
            if progress:
                progress(done, total)

        try:
            model_files.download(self._config_file, note, wait)
        finally:
            self._percent = None

    def why_none(self) -> str:
        """Say why the configured model is not loaded, in words that any caller may read."""
        if self._spec:
            return "cannot be loaded (`recall reindex` says why)"
        return "has not been downloaded yet" if self._percent is None else f"is being downloaded ({self._percent}%)"

    def _choose_earlier(self, current: Embedder | None) -> ModelSpec | None:
        if not (others := list(model_files.others(self._config_file))):
            return None
        in_index = backlog.other_models(self._db, current.id if current else "")
        for spec in others if in_index or not current else ():
            with suppress(ValueError, OSError):
                if model_files.identity(spec) in in_index or not in_index:
                    return spec
        return None

    def _load(self, spec: ModelSpec) -> Embedder | None:
        from diary.search.embedder import Embedder

        try:
            return Embedder(spec)
        except Exception as error:  # onnxruntime's errors share no base class
            self._trouble = (
                f"The model in {spec.folder} cannot be loaded ({one_line(str(error), 200)}). "
                "Replace its files, or delete the folder to have it downloaded again"
            )
            log.warning("Search is reduced. %s.", self._trouble)
            return None


def _quietly(spec: ModelSpec, at_hand: list[Embedder]) -> Embedder | None:
    """Load or reuse the earlier model. Nobody asked for it, so a failure is not reported."""
    from diary.search.embedder import Embedder

    with suppress(Exception):
        return next((each for each in at_hand if each.id == model_files.identity(spec)), None) or Embedder(spec)
    return None
