"""A server's background work. It is apart from `startup`, which every hook without a server loads."""

import platform
from contextlib import closing, suppress
from threading import Thread

from diary.access import activity
from diary.agenda import notifications
from diary.backup import daily, merge
from diary.home import Home
from diary.store import contention, sqlite3
from diary.transcripts import watcher

_M_ARENA_MAX = -8
SETTLE_SECONDS = 0.2


def share_one_heap() -> None:
    """Make all threads use one glibc heap. Each would keep its own at its peak, and a busy server would grow."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def begin_chores(home: Home) -> None:
    """Start the threads that run until the server closes the diary."""
    home.search.start()
    watcher.start(home)
    loops = {"recall-backup": _keep_backing_up, "recall-merge": _keep_merging, "recall-reminders": _keep_reminding}
    for name, loop in loops.items():
        Thread(target=loop, args=[home], name=name, daemon=True).start()


def settle(home: Home) -> None:
    """Leave things as a server that ends would: logged out, and with all that was written in the database's file."""
    activity.flush()
    with suppress(sqlite3.Error), closing(home.db.connect()) as conn:
        contention.truncate_wal(conn, SETTLE_SECONDS)
    home.log_out()


def _keep_backing_up(home: Home) -> None:
    pause = daily.FIRST_PAUSE_SECONDS
    while not home.closing.wait(pause):
        daily.try_daily(home)
        pause = daily.RETRY_SECONDS


def _keep_merging(home: Home) -> None:
    pause = merge.POLL_SECONDS
    while not home.closing.wait(pause):
        pause = merge.POLL_SECONDS if merge.try_merging(home) else merge.RETRY_SECONDS


def _keep_reminding(home: Home) -> None:
    pause = notifications.FIRST_PAUSE_SECONDS
    while not home.closing.wait(pause):
        pause = notifications.POLL_SECONDS if notifications.try_sending(home) else notifications.RETRY_SECONDS
