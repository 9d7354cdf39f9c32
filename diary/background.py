"""A server's background work. It is apart from `startup`, which every hook without a server loads."""

from diary.backup import daily, merge
from diary.home import Home
from diary.transcripts import watcher


def begin_chores(home: Home) -> None:
    """What a server does in the background for as long as it runs."""
    home.search.start()
    watcher.start(home)
    daily.keep_daily(home)
    merge.keep_merging(home)
