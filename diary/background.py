"""A server's background work. It is apart from `startup`, which every hook without a server loads."""

from threading import Thread

from diary.agenda import notifications
from diary.backup import daily, merge
from diary.home import Home
from diary.transcripts import watcher


def begin_chores(home: Home) -> None:
    """Start the threads that run until the server closes the diary."""
    home.search.start()
    watcher.start(home)
    loops = {"recall-backup": _keep_backing_up, "recall-merge": _keep_merging, "recall-reminders": _keep_reminding}
    for name, loop in loops.items():
        Thread(target=loop, args=[home], name=name, daemon=True).start()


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
