"""What the commands share: opening the diary, printing, and progress bars."""

import gc
import json
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.bookkeeping import kept
from diary.home import Home
from diary.startup import open_home
from diary.transfer import merging

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Since = Annotated[str | None, typer.Option(help="From this day.")]
Until = Annotated[str | None, typer.Option(help="Up to and including this day.")]
Tags = Annotated[list[str] | None, typer.Option("--tags", "--tag", "-t", help="Only entries with all of these tags.")]

HOST, PORT = "127.0.0.1", 3000
Http = Annotated[bool, typer.Option("--http", help="Serve HTTP instead of stdio.")]
Host = Annotated[str | None, typer.Option("--host", help=f"The address to listen on. Default: {HOST}.")]
Port = Annotated[int | None, typer.Option("--port", min=0, max=65535, help=f"Default: {PORT}. 0 picks a free one.")]
RequireAuth = Annotated[
    bool, typer.Option("--require-auth", help="Refuse to start without a key or OAuth, instead of making a key.")
]
NoAuth = Annotated[
    bool, typer.Option("--no-auth", help="Let any program or user of this machine in without a key. Loopback only.")
]

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@contextmanager
def opened() -> Iterator[Home]:
    gc.freeze()
    gc.enable()
    home = open_home(progress=progress)
    try:
        merging.try_merging(home)
        # Nobody may be reading what a script or a cron job prints.
        if notice := merging.notice(home, OWNER, seen=sys.stderr.isatty()):
            say(notice, err=True)
        with kept(home):
            yield home
    finally:
        home.close()


def say(text: str = "", *, bold: bool = False, dim: bool = False, err: bool = False) -> None:
    """Control characters are replaced, so that what a collaborator wrote cannot drive the owner's terminal."""
    plain = _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
    typer.secho(plain.encode(errors="replace").decode(), bold=bold or None, dim=dim or None, err=err)


def say_json(value: object) -> None:
    # Python escapes half of a surrogate pair just as JSON does.
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str).encode(errors="backslashreplace").decode()
    typer.echo(_CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def report(as_json: bool, data: object, *lines: str) -> None:
    if as_json:
        say_json(data)
    elif lines:
        say("\n".join(lines))


def progress(title: str, total: int, steps: Iterable[int], seconds: float = float("inf")) -> int:
    """Run the steps, for `seconds` at most, with a bar if a person is watching. Returns their sum."""
    deadline, done = time.monotonic() + seconds, 0
    with typer.progressbar(
        length=total, label=title, file=sys.stderr, hidden=not (total and sys.stderr.isatty())
    ) as bar:
        for step in steps:
            bar.update(step)
            done += step
            if time.monotonic() > deadline:
                break
    return done
