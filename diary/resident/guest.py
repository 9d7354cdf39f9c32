"""The resident's end of a window's or a command's connection, and which log lines go to whom."""

import io
import json
import logging
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any

# A guest that reads nothing of its last answers for this long loses them.
PARTING_SECONDS = 60.0

served: ContextVar["Guest | None"] = ContextVar("guest", default=None)


class Guest:
    """What is sent waits in a queue of its own, so that a guest that does not read holds up nobody."""

    def __init__(self, connection: socket.socket, hello: dict[str, Any]) -> None:
        self.hello = hello
        self.input = io.BufferedReader(_Input(connection), 2**16)
        self.is_window = False
        """Set once it is served as one."""
        self.is_done = False
        self.last_word: tuple[object, ...] = ()
        """Told on parting, when the diary has been settled."""
        self._connection = connection
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._sender = threading.Thread(target=self._deliver, name="guest-output", daemon=True)
        self._sender.start()

    def send(self, line: str) -> None:
        self._outbox.put(line.encode())

    def tell(self, *word: object) -> None:
        self.send(json.dumps(word) + "\n")

    def part(self) -> None:
        """Wait until all has been sent."""
        if self.last_word:
            self.tell(*self.last_word)
        self._outbox.put(None)
        self._sender.join(PARTING_SECONDS)

    def _deliver(self) -> None:
        while (data := self._outbox.get()) is not None:
            with suppress(OSError):
                self._connection.sendall(data)


class LogForwarder(logging.Handler):
    """Sends a line to the guest whose call logged it. Those of background work go to every window."""

    def __init__(self, windows: Callable[[], Iterable[Guest]] = tuple) -> None:
        super().__init__(logging.WARNING)
        self.windows = windows

    def emit(self, record: logging.LogRecord) -> None:
        # Nothing of the HTTP server's, which logs its first key. Only the threads of the chores are named so.
        chore = threading.current_thread().name.startswith("recall-") and record.name.startswith("diary.")
        for guest in [own] if (own := served.get()) else self.windows() if chore else ():
            with suppress(Exception):
                guest.tell("err", f"recall: {record.getMessage()}\n")


class _Input(io.RawIOBase):
    """Reads a connection as a pipe: a guest that was killed has simply ended."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._connection.recv_into(buffer)
        except OSError:
            return 0
