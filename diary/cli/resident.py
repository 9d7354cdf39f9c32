"""The resident's own process, which a window starts, and the commands that it runs for others."""

import io
import json
import logging
import os
import socket
from contextlib import ExitStack
from functools import partial
from typing import Any, NoReturn

import typer

from diary.background import begin_chores, share_one_heap
from diary.cli.app import load
from diary.cli.terminal import Borrowed, borrowed, on_stop, opened, running_command, say
from diary.config import ConfigFile, home_folder
from diary.errors import RecallError, StoreError, of_system
from diary.home import Home
from diary.resident import command, host, serving
from diary.resident.guest import Guest, LogForwarder, served

# How long calls in flight may take once the resident has given way, or has been told to stop.
DRAIN_SECONDS, STOP_SECONDS = 300.0, 5.0


def reside(descriptor: int, install: dict[str, Any], *, shared: bool) -> NoReturn:
    """Serve the window on `descriptor`, and if `shared`, every other guest of the home too."""
    share_one_heap()
    connection = socket.socket(fileno=descriptor)
    connection.set_inheritable(False)
    hello, lock = host.read_hello(connection)
    assert lock is not None
    first = Guest(connection, hello)
    logging.getLogger().addHandler(forwarder := LogForwarder())
    with ExitStack() as stack:
        starting = served.set(first)
        try:
            if hello["resumed"]:
                _require_diary()
            home = stack.enter_context(opened())
        except (RecallError, OSError) as error:
            first.tell("declined", _worded(error))
            first.part()
            os._exit(1)
        served.reset(starting)
        resident = host.Host(home, "resident", SERVICES, install)
        forwarder.windows = resident.windows
        patience = [DRAIN_SECONDS]

        def stop(_number: int, _frame: object) -> None:
            if resident.leaving or not shared:
                home.log_out()
                os._exit(0)
            resident.stopped, patience[0] = True, STOP_SECONDS

        on_stop(stop)
        begin_chores(home)
        if shared:
            resident.listen(lock, partial(resident.welcome, connection, first))
        else:
            resident.welcome(connection, first)
        resident.wait_for_guests(patience[0] if resident.leaving or resident.stopped else float("inf"))
        if not resident.is_at_home():
            # Closing would tidy up files that now belong to another diary.
            home.log_out()
            os._exit(0)
    os._exit(0)


def run_command(home: Home, guest: Guest) -> None:
    """Run `search` or `write` for a guest. One that is not told `ready` runs the command itself."""
    name, *arguments = guest.hello["arguments"]
    typed, *terminals = guest.hello["terminals"]
    if name not in command.NAMES:
        return
    try:
        context = load(name).make_context(name, arguments)
    except Exception:  # a mistake in the arguments, which the guest's own parser will name
        return
    given = context.params
    text = list(given.get("text") or [])
    reads = name == "write" and text in ([], ["-"])
    # An editor, the guest's files and a download with its settings are all the guest's own business.
    if given.get("edit") or given.get("attach") or (reads and typed):
        return
    if name == "search" and not home.search.has_model_files():
        return
    guest.tell("ready", reads)
    if not (line := guest.input.readline(100)).endswith(b"\n"):
        return
    size, has_data = json.loads(line)
    if len(piped := guest.input.read(min(size, command.LONGEST_DRAFT))) != size:
        return
    out, err = (_Output(guest, *each) for each in zip(("out", "err"), terminals, strict=True))
    borrowed.set(Borrowed(home, io.TextIOWrapper(io.BytesIO(piped)), out, err, has_data))
    running_command.set(name)
    code: object = 1
    try:
        with context:
            context.command.invoke(context)
        code = 0
    except typer.Exit as end:
        code = end.exit_code
    except SystemExit as end:
        code = end.code or 0
    except (RecallError, OSError) as error:
        say(f"recall: {_worded(error)}", err=True)
    except Exception as error:
        say(f"recall: The command failed inside ({type(error).__name__}). RECALL_RESIDENT=off shows where.", err=True)
    guest.last_word = "exit", code


SERVICES = {"window": serving.serve_window, "command": run_command}


class _Output(io.StringIO):
    def __init__(self, guest: Guest, stream: str, is_terminal: bool) -> None:
        super().__init__()
        self._guest, self._stream, self._is_terminal = guest, stream, is_terminal

    def write(self, text: str) -> int:
        self._guest.tell(self._stream, text)
        return len(text)

    def isatty(self) -> bool:
        return self._is_terminal


def _require_diary() -> None:
    """Refuse to begin an empty diary under a window that was using another. It would hide the loss."""
    config_file = ConfigFile(home_folder())
    if not (path := config_file.resolve(config_file.current().database_path)).exists():
        raise StoreError(f"{path} is gone. Put it back, or see `recall backup list` and `recall restore`.")


def _worded(error: RecallError | OSError) -> str:
    return str(error) if isinstance(error, RecallError) else of_system(error)
