"""For commands that copy the diary, on a machine that is wired to a server."""

from diary.cli.terminal import say
from diary.home import Home


def warn_if_elsewhere(home: Home) -> None:
    if server := home.db.moved_to():
        say(f"Your diary is on {server}. This copies only what is on this machine: run it there too.", err=True)
