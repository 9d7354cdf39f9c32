"""A server's background work. It is apart from `startup`, which every hook without a server loads."""

from diary.home import Home
from diary.memory.transcripts import watcher
from diary.transfer import merging
from diary.transfer.backup import daily


def begin_chores(home: Home) -> None:
    """What a server does in the background for as long as it runs."""
    home.search.start()
    watcher.start(home)
    daily.keep_daily(home)
    merging.keep_merging(home)
