"""Keeps a crowded server's threads on one core.

Only one thread runs Python at a time, and each step of SQLite's offers the turn to all that wait. Across cores that
wakes them a thousand times a call, mostly in vain, which doubles its cost.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Calls in flight, from which the threads share a core, and down to which they go on doing so.
CROWDED, CALM = 8, 2

_lock = threading.Lock()
_calls = 0
_cores: set[int] | None = None
"""While the server is crowded, those that it had before."""


@contextmanager
def counted() -> Iterator[None]:
    """Count a call as in flight."""
    _count(1)
    try:
        yield
    finally:
        _count(-1)


def _count(change: int) -> None:
    global _calls, _cores
    if not hasattr(os, "sched_setaffinity"):
        return
    with _lock:
        _calls += change
        if _calls >= CROWDED and not _cores:
            _cores = os.sched_getaffinity(0)
            # By the pid, so that the servers of several homes spread out.
            core = sorted(_cores)[os.getpid() % len(_cores)]
            # The threads with this name run the model, or a chore.
            _move([each for each in threading.enumerate() if not each.name.startswith("recall-")], {core})
        elif _calls <= CALM and _cores:
            _move(threading.enumerate(), _cores)
            _cores = None


def _move(threads: list[threading.Thread], cores: set[int]) -> None:
    for thread in threads:
        # One may have just ended, or not yet begun.
        with suppress(OSError):
            if thread.native_id:
                os.sched_setaffinity(thread.native_id, cores)
