"""Has the resident run `recall search` or `write`, with this process as its terminal. It loads nothing heavy."""

import io
import json
import os
import sys
from contextlib import closing, suppress
from pathlib import Path

from diary import environment
from diary.agents import relay
from diary.resident import link
from diary.resident.link import Link, Unavailable

NAMES = ("search", "write")
# Room for a text that is well past its limit of 1 MB, which is then kept as a draft.
LONGEST_DRAFT = 16_000_000
READY_SECONDS = 1.0


def run(arguments: list[str]) -> None:
    """Run the command there, and exit. It returns if this process must run it, and then nothing has been done."""
    streams = sys.stdin, sys.stdout, sys.stderr
    if {"-h", "--help"} & set(arguments) or not all(each and each.encoding.lower() == "utf-8" for each in streams):
        return
    folder, terminals = relay.home_folder(), [each.isatty() for each in streams]
    if not link.pid(folder):
        return
    request = link.hello("command", arguments=arguments, terminals=terminals, variables=environment.to_hand_over())
    try:
        with suppress(Unavailable), closing(link.visit(folder, request, READY_SECONDS)) as resident:
            _converse(resident, folder, writes=arguments[0] == "write")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)


def stdin_has_data() -> bool:
    """Whether stdin has unread data. It never reads or waits: stdin may be that of a script's `while read` loop."""
    with suppress(ImportError, OSError):
        import fcntl
        import termios

        return not os.isatty(0) and any(fcntl.ioctl(0, termios.FIONREAD, bytes(4)))
    return False


def _converse(resident: Link, folder: Path, *, writes: bool) -> None:
    word, text = resident.hear(), b""
    if word[0] != "ready":
        return
    if word[1]:
        text = sys.stdin.buffer.read(LONGEST_DRAFT)
        # For this process, should it have to run the command after all. An empty pipe may call for an editor.
        sys.stdin = io.TextIOWrapper(io.BytesIO(text))
        if not text:
            return
    try:
        resident.socket.sendall(json.dumps([len(text), writes and stdin_has_data()]).encode() + b"\n" + text)
    except OSError:
        return
    try:
        while (word := resident.hear())[0] != "exit":
            pass
    except Unavailable:
        # A write prints its result only once it has committed.
        if resident.has_printed:
            sys.exit(0 if writes else "recall: The server stopped in the middle of its answer. Try again.")
        if not writes:
            return
        if text:
            _keep(folder, text)
        sys.exit("recall: The server stopped before it answered. The entry may or may not be saved: see `recall day`.")
    os._exit(word[1])


def _keep(folder: Path, text: bytes) -> None:
    import tempfile

    descriptor, name = tempfile.mkstemp(dir=folder, prefix="draft-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(text)
    print(f"Your text is kept in {name}", file=sys.stderr)
