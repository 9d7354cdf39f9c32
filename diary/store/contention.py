"""Gives writers a fair chance at the lock, and keeps the WAL short, which SQLite does not do for a busy file."""

import time
from _thread import LockType
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from diary.store import sqlite3

WAL_BYTES = 16 * 2**20
WAL_STEP_BYTES = 8 * 2**20
TRUNCATE_SECONDS = 3.0
ROUND_SECONDS = 0.03


@contextmanager
def turn(line: LockType, seconds: float) -> Iterator[float]:
    """Wait for this process's earlier writers, at most `seconds`. Yields how much of that time is left.

    Threads that poll SQLite's lock would take the interpreter from the one that holds it.
    """
    deadline = time.monotonic() + seconds
    is_first = line.acquire(timeout=seconds)
    try:
        yield max(deadline - time.monotonic(), 0)
    finally:
        if is_first:
            line.release()


def begin(conn: sqlite3.Connection, seconds: float, give_way: Callable[[], object] = tuple) -> None:
    """Begin a write transaction, waiting for the lock in short rounds, each after `give_way`.

    In one long wait SQLite looks ever less often, so that whoever came last is the likeliest to get it.
    """
    deadline = time.monotonic() + seconds
    with _busy_timeout(conn, min(seconds, ROUND_SECONDS)):
        while True:
            give_way()
            try:
                conn.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() >= deadline:
                    raise


def wal_size(database: Path) -> int:
    try:
        return Path(f"{database}-wal").stat().st_size
    except OSError:
        return 0


def wal_overgrew(before: int, after: int) -> bool:
    """Whether a write took an oversized WAL past another step. So a long export seldom holds writers up."""
    return after > WAL_BYTES and (after - 1) // WAL_STEP_BYTES > (before - 1) // WAL_STEP_BYTES


def truncate_wal(conn: sqlite3.Connection, seconds: float) -> bool:
    """Checkpoint and truncate the WAL. Writers wait for the present readers. False if one outlasts `seconds`.

    SQLite starts the WAL anew only at a moment when nobody reads it, which overlapping readers never leave.
    """
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with _busy_timeout(conn, left):
            if not conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return True
        # It does not wait for another process's checkpoint.
        time.sleep(0.005)
    return False


@contextmanager
def _busy_timeout(conn: sqlite3.Connection, seconds: float) -> Iterator[None]:
    (usual,) = conn.execute("PRAGMA busy_timeout").fetchone()
    conn.execute(f"PRAGMA busy_timeout={round(seconds * 1000)}")
    try:
        yield
    finally:
        conn.execute(f"PRAGMA busy_timeout={usual}")
