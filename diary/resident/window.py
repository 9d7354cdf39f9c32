"""`recall serve` as a relay between its client and the resident. It loads nothing heavy.

It reads messages only to know which calls are in flight, and what to replay to the next resident.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from diary import environment
from diary.agents import hooks, relay
from diary.resident import link
from diary.resident.link import Link, Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from diary.resident.link import Json

    Flight = dict[object, tuple[str, bytes, bool]]

LOST = (
    "Recall's server stopped before it answered, and starts again by itself. The call may or may not have been "
    "carried out: look before you repeat a change."
)
# A window keeps a resident up for hooks and reminders. The pause doubles while residents die with no call between.
REVIVAL_SECONDS = 1.0

_REPLAY = "recall-replayed-handshake"
_INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n'


def serve(arguments: list[str]) -> None:
    """Relay until the client has gone, and exit. It returns, with stdin unread, if this process must serve."""
    try:
        if os.isatty(0) or not (asked := _options(arguments)):
            return
        folder = relay.home_folder()
        if relay.remote_of(folder):
            return
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        window = _Window(folder, asked)
    except (Unavailable, OSError):
        return
    window.run()


def options(*, coding: bool, owner: bool, folder: str) -> Json:
    """Settle what a window's server needs to know, with the folder that the client works in."""
    # With no project open, Cursor leaves its variable empty or as it stands.
    project = os.path.expanduser(folder)  # noqa: PTH111 (Path's raises for an unknown user)
    here = project if os.path.isdir(project) else os.environ.get("CLAUDE_PROJECT_DIR", "")  # noqa: PTH112
    with suppress(OSError):  # the working folder may have been removed
        here = str(Path(here).absolute())
    return {"coding": coding, "owner": owner, "folder": here}


def client_name(line: bytes) -> str:
    """Return the name that a client gives in its first message."""
    with suppress(LookupError, TypeError, AttributeError):
        params = _parsed(line)["params"]
        return str((params.get("clientInfo") or params["_meta"]["io.modelcontextprotocol/clientInfo"])["name"])[:200]
    return ""


def identity(path: str | Path) -> list[int] | None:
    """Tell a file or folder from any other that has, or gets, the same name."""
    with suppress(OSError):
        found = os.stat(path)  # noqa: PTH116
        return [found.st_dev, found.st_ino]
    return None


def _options(arguments: list[str]) -> Json | None:
    """Read the usual command lines. Any other, and so each mistake, is left to the full parser."""
    match arguments[1:]:
        case [] | ["--owner"] | ["--coding"]:
            folder = ""
        case ["--coding", "--folder", folder] | ["--folder", folder, "--coding"]:
            pass
        case ["--coding", option] | [option, "--coding"] if option.startswith("--folder="):
            folder = option.partition("=")[2]
        case _:
            return None
    asked = options(coding="--coding" in arguments, owner=arguments[1:] == ["--owner"], folder=folder)
    return asked if Path(asked["folder"]).is_absolute() else None


class _Window:
    def __init__(self, folder: Path, asked: Json) -> None:
        self._folder, self._asked = folder, asked
        # Held while connecting or sending, so that lines stay whole and in order.
        self._sending = threading.RLock()
        self._printing = threading.Lock()
        # The requests in flight on each open link, by id: each one's method and line, and whether to send it again.
        self._flights: dict[Link, Flight] = {}
        self._readers: list[threading.Thread] = []
        self._client: bytes | None = None
        self._handshake = b""
        self._pause = REVIVAL_SECONDS
        self._ended = False
        self._link: Link | None = None
        self._connect(resumed=False)

    def run(self) -> NoReturn:
        gc.enable()
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        while line := sys.stdin.buffer.readline(hooks.EVENT_BYTES + 1):
            self._pause = REVIVAL_SECONDS
            with self._sending:
                if self._client is None:
                    # Said to every resident, since a later message may not name the client that decides the level.
                    self._client = json.dumps(client_name(line)).encode() + b"\n"
                    _sent(self._link, self._client)
                if len(line) <= hooks.EVENT_BYTES or line.endswith(b"\n"):
                    self._send(line)
                else:
                    self._pass_on_long(line)
        with self._sending:
            self._ended = True
            for each in list(self._flights):
                _finish(each)
        for reader in self._readers:
            reader.join()
        os._exit(0)

    def _connect(self, *, resumed: bool = True) -> Link:
        if current := self._link:
            return current
        details = {"variables": environment.to_hand_over(), "sees": identity(self._asked["folder"])}
        request = link.hello("window", options=self._asked, resumed=resumed, **details)
        # Once the client's messages have been read, this process can no longer become the server.
        made = self._link = link.attach(self._folder, request, or_private=resumed)
        self._flights[made] = {}
        _sent(made, (self._client or b"") + self._handshake)
        reader = threading.Thread(target=self._read, args=[made], daemon=True)
        reader.start()
        self._readers = [*filter(threading.Thread.is_alive, self._readers), reader]
        return made

    def _send(self, line: bytes, *, again: bool = False) -> None:
        message = _parsed(line)
        method, key = message.get("method"), _key(message.get("id"))
        if method == "notifications/cancelled" and isinstance(params := message.get("params"), dict):
            for each, flight in list(self._flights.items()):
                if flight.pop(_key(params.get("requestId")), None):
                    _sent(each, line)
                    self._retire(each)
            return
        awaited = isinstance(method, str) and key is not None
        why = LOST
        # A line that a dead resident did not take whole was not carried out, so the next may have it.
        for _ in range(2):
            try:
                target = self._connect()
            except Unavailable as error:
                why = f"Recall cannot start again, so nothing was done. {error}"
                break
            if awaited:
                self._flights[target][key] = str(method), line, not (again or method == "tools/call")
            if _sent(target, line):
                return
            self._flights[target].pop(key, None)
            self._link = None
        if awaited:
            self._fail(key, str(method), why)

    def _pass_on_long(self, piece: bytes) -> None:
        """Pass on a line that is over the limit, for the resident to refuse, and never hold it whole."""
        target = None
        with suppress(Unavailable):
            target = self._connect()
        while piece:
            _sent(target, piece)
            piece = b"" if piece.endswith(b"\n") else sys.stdin.buffer.readline(2**20)

    def _read(self, source: Link) -> None:
        """Hand a link's lines to the client. When it ends, settle what was in flight on it."""
        flight = self._flights[source]
        with suppress(OSError):
            for line in source.lines:
                if not line.endswith(b"\n"):
                    break
                if line.startswith(b"{"):
                    self._deliver(line, flight)
                elif json.loads(line) == ["leaving"]:
                    with self._sending:
                        self._link = None if self._link is source else self._link
                else:
                    with suppress(OSError):
                        link.show(json.loads(line))
                if self._link is not source:
                    with self._sending:
                        self._retire(source)
        with self._sending:
            self._link = None if self._link is source else self._link
            del self._flights[source]
            source.close()
            # A server whose input has ended carries out the last calls, and does not answer them.
            if self._ended:
                return
            for key, (method, asked, harmless) in flight.items():
                if harmless:
                    self._send(asked, again=True)
                else:
                    self._fail(key, method, LOST)
        threading.Thread(target=self._revive, daemon=True).start()

    def _deliver(self, line: bytes, flight: Flight) -> None:
        message = _parsed(line)
        key = None if "method" in message else _key(message.get("id"))
        method, asked, _ = flight.pop(key, ("", b"", False))
        if method == "initialize" and "result" in message:
            self._handshake = json.dumps(_parsed(asked) | {"id": _REPLAY}).encode() + b"\n" + _INITIALIZED
        if key != _REPLAY:
            self._print(line)

    def _retire(self, old: Link) -> None:
        """Let a resident that is leaving go, once it has answered all that it was asked."""
        if old is not self._link and not self._flights[old]:
            _finish(old)

    def _revive(self) -> None:
        pause, self._pause = self._pause, self._pause * 2
        time.sleep(pause)
        with self._sending, suppress(Unavailable):
            # Without the lock file, the home has been removed or is being removed.
            if not self._ended and (self._folder / link.LOCK).exists():
                self._connect()

    def _fail(self, key: object, method: str, why: str) -> None:
        failed = {"content": [{"type": "text", "text": why}], "isError": True, "resultType": "complete"}
        outcome = {"result": failed} if method == "tools/call" else {"error": {"code": -32603, "message": why}}
        self._print(json.dumps({"jsonrpc": "2.0", "id": key, **outcome}).encode() + b"\n")

    def _print(self, line: bytes) -> None:
        # A client that no longer reads may still have calls to send.
        with self._printing, suppress(OSError):
            while line:
                line = line[os.write(1, line) :]


def _sent(target: Link | None, data: bytes) -> bool:
    with suppress(OSError):
        if target:
            target.socket.sendall(data)
            return True
    return False


def _finish(target: Link) -> None:
    with suppress(OSError):
        target.socket.shutdown(socket.SHUT_WR)


def _parsed(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _key(request_id: Any) -> str | int | None:
    return request_id if type(request_id) in (str, int) else None
