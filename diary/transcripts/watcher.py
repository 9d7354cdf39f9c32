"""Scans the transcripts for news, on demand or for as long as a server runs. One server watches at a time."""

import atexit
import logging
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from filelock import Timeout
from sqlalchemy import select

from diary.errors import RecallError
from diary.home import Home
from diary.store.batches import Progress
from diary.store.tables import transcript_files
from diary.transcripts import consent, files, review
from diary.transcripts.indexer import Pass

log = logging.getLogger(__name__)

POLL_SECONDS = 3.0
RESCAN_SECONDS = 300.0
TROUBLE_SECONDS = 60.0


def scan(home: Home, progress: Progress = lambda _title, _size, steps: sum(steps), wait: float = -1) -> Counter[str]:
    """Read what is new, and count the files, messages, review items, broken lines and unreadable sessions.

    Raises `Timeout` if another process is still at it after `wait` seconds.
    """
    counts = Counter[str]()
    if not _is_enabled(home):
        return counts
    with home.db.lock(consent.LOCK).acquire(timeout=wait):
        with home.db.read() as conn:
            stamps = {path: stamp for path, stamp in conn.execute(select(*transcript_files.c["path", "stamp"]))}
        found = (file for folder in consent.folders(home.db) for file in files.under(folder))
        if changed := [file for file in found if stamps.get(file.key) != file.stamp]:
            reading = Pass(home, changed)
            progress("Reading transcripts", sum(file.size for file in changed), reading.run())
            counts = reading.counts
        counts["items"] = sum(review.harvest(home, session) for session in review.due(home))
    return counts


def start(home: Home) -> None:
    """Start the watcher's thread. Until the owner opts in, it only looks at one setting."""
    stop = home.closing
    thread = threading.Thread(target=_work, args=(home, stop), name="recall-transcripts", daemon=True)
    thread.start()

    @atexit.register
    def finish() -> None:
        # The file watcher is native code, which must not be running when the interpreter ends.
        stop.set()
        thread.join(2)


def _is_enabled(home: Home) -> bool:
    return bool(consent.folders(home.db)) and not home.config.remote and home.config.offers("memory")


def _work(home: Home, stop: threading.Event) -> None:
    pause = 1.0  # leaves the handshake alone
    while not stop.wait(pause):
        pause = POLL_SECONDS
        try:
            if (folders := consent.folders(home.db)) and not home.config.remote:
                with suppress(Timeout), home.db.lock("transcript-watch").acquire(timeout=0):
                    _watch(home, folders, stop)
        except Exception as error:
            # Only our own messages are sure to hold no private text.
            cause = error if isinstance(error, RecallError) else type(error).__name__
            log.warning("Reading transcripts has paused: %s", cause)
            pause = TROUBLE_SECONDS


def _watch(home: Home, folders: list[Path], stop: threading.Event) -> None:
    def until_stopped(_title: str, _size: int, steps: Iterable[int]) -> None:
        for _ in steps:
            if stop.is_set():
                raise SystemExit

    due = 0.0
    for changed in _changes(folders, stop):
        if consent.folders(home.db) != folders or not _is_enabled(home):
            return
        if changed or time.monotonic() >= due or review.due(home):
            due = 0.0
            with suppress(Timeout):
                scan(home, until_stopped, wait=0)
                due = time.monotonic() + RESCAN_SECONDS


def _changes(folders: list[Path], stop: threading.Event) -> Iterator[bool]:
    """Yield, every few seconds at least, whether a transcript may have changed."""
    import watchfiles

    yield True
    # A folder may not exist yet, or the system may have no watches left.
    with suppress(OSError, RuntimeError):
        timeout = round(POLL_SECONDS * 1000)
        options = {"watch_filter": None, "stop_event": stop, "step": 250, "rust_timeout": timeout}
        for count, changes in enumerate(watchfiles.watch(*folders, yield_on_timeout=True, **options)):  # type: ignore[arg-type]
            # The first look covers what was written before the watch began.
            yield bool(changes) or not count
    while not stop.wait(POLL_SECONDS):
        yield True
