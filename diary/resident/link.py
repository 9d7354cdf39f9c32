"""How a window or a command finds the resident, or starts it. It loads nothing heavy.

Whoever holds the home's lock file is the resident, or is starting one, and writes its pid there once it listens.
A guest sends one JSON object. The resident's own lines are JSON arrays, such as `["served"]`, and MCP's are objects.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from diary import environment
from diary.agents import hook_socket

if sys.platform != "win32":
    import fcntl
    import resource

TYPE_CHECKING = False  # importing typing would add a tenth to a window's start
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

PROTOCOL = 1
LOCK = "resident.lock"
SWITCH = "RECALL_RESIDENT"
POSSIBLE = sys.platform != "win32" and hasattr(socket, "AF_UNIX")

# A resident that says nothing for this long is taken to be suspended.
READY_SECONDS = 5.0
START_SECONDS = 60.0
POLL_SECONDS = 0.02
# A resident that listens and refuses this many connections is out of reach, as from another network namespace.
REFUSALS = 10

_PACKAGE = Path(__file__).parent.parent
_NOT_INHERITED = ("RECALL_", "ROHLIK_", "CLAUDE", "CODEX_", "PWD", "OLDPWD")
_CREDENTIALS = ("SECRET", "TOKEN", "KEY", "PASS")
_OF_THE_NETWORK = ("HF_HUB_", "HF_ENDPOINT", "_PROXY", "SSL_CERT_", "_CA_BUNDLE")


class Unavailable(Exception):
    """No resident will serve this guest. The message says why."""


class Absent(Unavailable):
    """Nothing listens."""


class Leaving(Unavailable):
    """The resident is making way for another."""


class Link:
    """A guest's connection."""

    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.lines = connection.makefile("rb")
        self.has_printed = False

    def hear(self) -> list[Any]:
        """Return the resident's next word, after printing any output before it. Raises `Leaving` if it has gone."""
        while True:
            try:
                word = json.loads(self.lines.readline())
            except (OSError, ValueError):
                raise Leaving("The server ended.") from None
            if not isinstance(word, list):
                raise Unavailable("The running server is of a release that serves only hooks.")
            if not show(word):
                return word
            self.has_printed |= word[0] == "out"

    def greet(self, request: Json, lock: int) -> Link:
        """Say what is wanted. The open lock file proves that this process may write in the home itself."""
        try:
            socket.send_fds(self.socket, [b" "], [lock])
            hook_socket.send(self.socket, request)
        except OSError:
            raise Leaving("The server ended.") from None
        verdict, *why = self.hear()
        if verdict != "served":
            raise (Leaving if verdict == "leaving" else Unavailable)(*why)
        return self

    def close(self) -> None:
        self.lines.close()
        self.socket.close()


def is_wanted() -> bool:
    return POSSIBLE and os.environ.get(SWITCH, "").lower() not in ("off", "0")


def show(word: list[Any]) -> bool:
    """Print the word if it is output, and say whether it was."""
    if stream := {"out": sys.stdout, "err": sys.stderr}.get(word[0]):
        stream.write(word[1])
        stream.flush()
    return bool(stream)


def hello(wish: str, **details: object) -> Json:
    return {"protocol": PROTOCOL, "wish": wish, "install": install(), "setting": setting(), **details}


def install() -> Json:
    """Describe the code on disk. An upgrade or an edit may leave the version as it was, but not the files' times."""
    times, folders = [], [str(_PACKAGE), str(_PACKAGE.with_name("integrations"))]
    while folders:
        with suppress(OSError):
            for entry in os.scandir(folders.pop()):
                if entry.name.endswith(".py"):
                    times.append(entry.stat().st_mtime_ns)
                elif entry.name != "__pycache__" and entry.is_dir():
                    folders.append(entry.path)
    place = f"{sys.prefix} {_PACKAGE}"
    return {"place": place, "version": _version(), "changed": max(times, default=0), "sum": sum(times)}


def is_newer(one: Json, other: Json) -> bool:
    """Whether the install `one` outranks `other`. In one place, only the later look, `one`, is of what is there."""
    if one["place"] == other["place"]:
        return one != other
    return (one["version"], one["changed"]) > (other["version"], other["changed"])


def setting() -> Json:
    """Describe what a process inherits and cannot change for one guest. A `fixed` part would change its answers."""
    fixed = [os.environ.get(name) for name in ("HOME", "LD_PRELOAD", "FAKETIME")]
    network = {name: value for name, value in os.environ.items() if any(p in name.upper() for p in _OF_THE_NETWORK)}
    return {"fixed": [*fixed, resource.getrlimit(resource.RLIMIT_FSIZE)[0]], "network": network}


def visit(folder: Path, request: Json, patience: float = READY_SECONDS) -> Link:
    """Ask the resident that is up, if it is the same user's. Nothing is sent to any other."""
    with ExitStack() as on_failure:
        try:
            connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            connection.settimeout(patience)
            connection.connect(hook_socket.address(folder))
            if not hook_socket.is_own_user(connection):
                raise Unavailable("Another user holds the socket.")
            if connection.recv(1) != hook_socket.READY:
                raise ConnectionResetError
            connection.settimeout(None)
            lock = open_lock(folder)
        except ConnectionResetError:
            raise Leaving("The server ended.") from None
        except (ConnectionRefusedError, FileNotFoundError):
            raise Absent("No server answers.") from None
        except OSError as error:
            raise Unavailable(f"The server cannot be reached: {error}.") from None
        on_failure.callback((made := Link(connection)).close)
        try:
            made.greet(request, lock)
        finally:
            os.close(lock)
        on_failure.pop_all()
        return made


def attach(folder: Path, request: Json, *, or_private: bool = False) -> Link:
    """Reach the resident, and start it if there is none. With `or_private`, one for this guest alone will do."""
    deadline, refusals = time.monotonic() + START_SECONDS, 0
    try:
        while refusals < REFUSALS and time.monotonic() < deadline:
            try:
                return visit(folder, request)
            except Leaving:
                pass
            except Absent:
                if (lock := take_lock(folder)) is not None:
                    return _start(folder, request, lock, shared=True)
                refusals += bool(pid(folder))
            except Unavailable:
                break
            time.sleep(POLL_SECONDS)
        if or_private:
            return _start(folder, request, open_lock(folder), shared=False)
    except OSError as error:
        raise Unavailable(f"Cannot use {folder}: {error.strerror}.") from None
    raise Unavailable("The running server does not serve this window.")


def status(folder: Path) -> Json | None:
    """Return the resident's `pid`, its `role`, and its number of `windows`. None if there is none."""
    if POSSIBLE:
        with suppress(Unavailable), ExitStack() as stack:
            stack.callback((link := visit(folder, hello("status"))).close)
            return dict(link.hear()[1])
    return None


def dismiss(folder: Path) -> None:
    """End the resident if it has no guest and is no HTTP server, and wait until it has let go of the diary."""
    if POSSIBLE:
        with suppress(Unavailable, OSError), ExitStack() as stack:
            stack.callback((link := visit(folder, hello("dismissal"))).close)
            link.socket.settimeout(START_SECONDS)
            link.lines.read()


def open_lock(folder: Path) -> int:
    return os.open(folder / LOCK, os.O_RDWR | os.O_CREAT, 0o600)


def take_lock(folder: Path) -> int | None:
    """Return the locked file, or None if another process holds it. The system frees it when its holder dies."""
    lock = open_lock(folder)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.ftruncate(lock, 0)
    except OSError as error:
        os.close(lock)
        if isinstance(error, BlockingIOError):
            return None
        raise
    return lock


def pid(folder: Path) -> int | None:
    """Return the pid in the lock file. A resident that was killed has left its own there."""
    with suppress(OSError, ValueError):
        return int((folder / LOCK).read_bytes())
    return None


def living_pid(folder: Path) -> int | None:
    """Return the pid of the process that holds the socket, whether or not it answers."""
    if POSSIBLE and (found := pid(folder)):
        with suppress(OSError):
            if (lock := take_lock(folder)) is None:
                return found
            os.close(lock)
    return None


def _start(folder: Path, request: Json, lock: int, *, shared: bool) -> Link:
    """Start a resident with this guest as its first, who so hears why a start fails. It takes over `lock`."""
    import subprocess

    ours, theirs = socket.socketpair()
    link, role = Link(ours), "shared" if shared else "private"
    try:
        with theirs:
            subprocess.run(
                [sys.executable, "-P", "-m", "diary", "--resident", str(theirs.fileno()), role],
                env=_inherited() | {"RECALL_HOME": str(folder)},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        return link.greet(request, lock)
    except BaseException:
        link.close()
        raise
    finally:
        os.close(lock)


def _inherited() -> dict[str, str]:
    """The resident outlives its first window and serves others, so it gets none of that window's credentials."""
    secret = os.environ.get(environment.SECRET, "").strip()
    return {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(_NOT_INHERITED) or any(part in name.upper() for part in _CREDENTIALS))
        and not (secret and value.strip() == secret)
    }


def _version() -> list[int]:
    """Read the release's numbers from the name of its metadata folder, since `importlib.metadata` is slow to load."""
    for place in sys.path:
        with suppress(OSError):
            for name in os.listdir(place):  # noqa: PTH208 (glob is slow)
                if name.startswith("recall_diary-") and name.endswith(".dist-info"):
                    return [int(part) for part in name.split("-")[1].split(".") if part.isdecimal()]
    return []
