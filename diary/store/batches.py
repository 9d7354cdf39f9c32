"""Splits bulk work into short transactions, with a pause between them for other writers."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

BATCH = 250
# SQLite has no queue for writers: they get the lock only if they find it free.
BATCH_PAUSE_SECONDS = 0.02

Progress = Callable[[str, int, Iterable[int]], object]
"""Runs long work: takes its title, its size, and the steps it is done in."""

_T = TypeVar("_T")


def in_batches(items: Sequence[_T], size: int = BATCH, pause: float = BATCH_PAUSE_SECONDS) -> Iterator[Sequence[_T]]:
    """Yield the items a transaction's worth at a time, and pause between batches."""
    for start in range(0, len(items), size):
        if start:
            time.sleep(pause)
        yield items[start : start + size]
