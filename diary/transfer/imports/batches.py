"""Gathers what is read, and stores it a short transaction at a time."""

from collections.abc import Callable, Sequence
from typing import Any

from diary.store.turns import BATCH
from diary.transfer.imports.run import Run

BATCH_CHARS = 500_000

Store = Callable[[Run, Sequence[Any]], None]


class Batches:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._waiting: dict[Store, list[Any]] = {}
        self._chars = 0

    def add(self, store: Store, item: object, chars: int = 0) -> None:
        self._waiting.setdefault(store, []).append(item)
        self._chars += chars
        if len(self._waiting[store]) >= BATCH or self._chars >= BATCH_CHARS:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._chars = self._waiting, {}, 0
        for store, items in waiting.items():
            store(self._run, items)
