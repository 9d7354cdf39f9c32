"""What the commands share: opening the diary, printing, progress bars, signals and the activity log."""

import gc
import json
import re
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from datetime import datetime, tzinfo
from functools import partial
from typing import Annotated, Any, TextIO

import typer

from diary import addresses, environment
from diary.access import activity
from diary.access.caller import OWNER
from diary.backup import daily, merge
from diary.home import Home
from diary.startup import open_home, opened_for_reading
from diary.words import minute

# A server's calls are recorded one by one, and reading the log is not worth a row in it.
_UNRECORDED = ("", "serve", "activity")
# A server sees to it in the background.
_WITHOUT_BACKUP = ("", "backup", "restore", "demo")
# On a machine whose diary is on a server, these work with that server or name it themselves.
_REMOTE_AWARE = (
    *("serve", "web", "fitbit", "weather", "health push", "health hourly"),
    *("memory list", "memory search", "memory show"),
)

running_command = ContextVar("command", default="")
"""Such as `backup list`, without any argument."""

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Since = Annotated[str | None, typer.Option(help="From this day.")]
Until = Annotated[str | None, typer.Option(help="Up to and including this day.")]
Tags = Annotated[list[str] | None, typer.Option("--tags", "--tag", "-t", help="Only entries with all of these tags.")]

HOST, PORT = addresses.HOST, addresses.PORT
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


@dataclass(frozen=True)
class Borrowed:
    """The resident's open home, and the streams of the process that it runs a command for."""

    home: Home
    stdin: TextIO
    stdout: TextIO
    stderr: TextIO
    stdin_has_data: bool


borrowed: ContextVar[Borrowed | None] = ContextVar("borrowed", default=None)


def streams() -> Any:
    """Return what has the command's `stdin`, `stdout` and `stderr`."""
    return borrowed.get() or sys


@contextmanager
def opened(*, or_read_only: bool = False) -> Iterator[Home]:
    """Open the diary for a command. With `or_read_only`, a full or read-only disk does not stop it."""
    with _opening(or_read_only) as home:
        if home.db.read_only:
            say("The diary's disk is full or read-only. It can be read, but nothing new can be saved.", err=True)
            yield home
            _warn_if_moved(home.config.remote.url if home.config.remote else None)
            return
        merge.try_merging(home)
        # Nobody may be reading what a script or a cron job prints.
        if notice := merge.notice(home, OWNER, seen=streams().stderr.isatty()):
            say(notice, err=True)
        with _bookkeeping(home):
            yield home


def say(text: str = "", *, bold: bool = False, dim: bool = False, err: bool = False) -> None:
    """Print a line. Control characters are replaced, so that a collaborator's text cannot drive the terminal."""
    plain = _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))
    typer.secho(plain.encode(errors="replace").decode(), _stream(err), bold=bold or None, dim=dim or None, err=err)


def say_json(value: object) -> None:
    # Python escapes half of a surrogate pair just as JSON does.
    text = json.dumps(value, ensure_ascii=False, indent=2, default=str).encode(errors="backslashreplace").decode()
    typer.echo(_CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text), _stream(err=False))


def report(as_json: bool, data: object, *lines: str) -> None:
    if as_json:
        say_json(data)
    elif lines:
        say("\n".join(lines))


def progress(title: str, total: int, steps: Iterable[int], seconds: float = float("inf")) -> int:
    """Run the steps, for `seconds` at most, with a bar if a person is watching. Returns their sum."""
    deadline, done = time.monotonic() + seconds, 0
    with progress_bar(title, total) as bar:
        for step in steps:
            bar.update(step)
            done += step
            if time.monotonic() > deadline:
                break
    return done


def progress_bar(title: str, total: int) -> Any:
    stderr = streams().stderr
    return typer.progressbar(length=total, label=title, file=stderr, hidden=not (total and stderr.isatty()))


def say_records(
    as_json: bool, records: Sequence[Any], headings: Sequence[str], rows: Iterable[Any], zone: tzinfo | None, none: str
) -> None:
    """Print dataclasses as JSON, or their `rows` as a table, or `none` if there are none."""
    if records and not as_json:
        say_table(headings, rows, zone)
    else:
        report(as_json, [stamped(asdict(record)) for record in records], none)


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]], zone: tzinfo | None) -> None:
    """Print rows in columns, with times in `zone`. None stands for a time that has not come, and reads `never`."""

    def cell(value: object) -> str:
        if isinstance(value, datetime):
            return minute(value.astimezone(zone))
        return "never" if value is None else str(value)

    lines = [[cell(value) for value in row] for row in (headings, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for index, line in enumerate(lines):
        say("  ".join(map(str.ljust, line, widths)).rstrip(), dim=index == 0)


def stamped(record: dict[str, object]) -> dict[str, object]:
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in record.items()
    }


def on_stop(handler: Callable[[int, object], None]) -> None:
    """Handle the signals that stop a process. uvicorn takes two over while it runs, and passes them on after."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        # One that is ignored, as under nohup, stays ignored.
        if (number := getattr(signal, name, None)) and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)


def log_out_and_end(number: int, _frame: object, home: Home | None = None) -> None:
    """Log out of outside services, then die of the signal. After an exception, stdio would wait for its input."""
    # Claude Code sends one signal after another just after its last call, which the log may not have yet.
    on_stop(lambda _number, _frame: None)
    activity.flush()
    on_stop(partial(log_out_and_end, home=home))
    signal.signal(number, signal.SIG_DFL)
    try:
        if home:
            home.log_out()
    finally:
        signal.raise_signal(number)


def _opening(or_read_only: bool) -> AbstractContextManager[Home]:
    if lent := borrowed.get():
        return nullcontext(lent.home)
    gc.freeze()
    gc.enable()
    as_usual = partial(open_home, progress=progress)
    return opened_for_reading(as_usual) if or_read_only else closing(as_usual())


def _stream(err: bool) -> TextIO | None:
    """Return a borrowed stream to print to. With None, Typer takes this process's own and mends its encoding."""
    lent = borrowed.get()
    return (lent.stderr if err else lent.stdout) if lent else None


@contextmanager
def _bookkeeping(home: Home) -> Iterator[None]:
    """Record the command in the activity log, warn if the diary has moved to a server, and start the daily backup."""
    command = running_command.get()
    name, _, action = command.partition(" ")
    session = environment.get("CLAUDE_CODE_SESSION_ID") or environment.get("CODEX_SESSION_ID")
    name = "" if name in _UNRECORDED else name
    try:
        with activity.recording(home.db.path, home.clock(), "command", name, action or None, session=session) as call:
            call.caller = OWNER
            try:
                yield
            except typer.Exit as end:
                raise SystemExit(end.exit_code) from None
        _warn_if_moved(home.db.moved_to())
    finally:
        if action == "hourly":
            # Whatever became of its steps, and in this process: a service manager would end one left behind.
            backed_up = daily.try_daily(home)
        elif name not in _WITHOUT_BACKUP:
            daily.start_if_due(home)
    if action == "hourly" and not backed_up:
        raise SystemExit(1)


def _warn_if_moved(server: str | None) -> None:
    # Or an old copy would pass for the diary, and a key that is revoked only here for one that is shut out.
    if server and (command := running_command.get()) and not command.startswith(_REMOTE_AWARE):
        say(f"Your diary is on {server}. This used only the copy on this machine: run it there.", err=True)
