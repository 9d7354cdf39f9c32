"""Answers hooks from inside a running server, which spares each of them the import of SQLAlchemy."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import Timeout

from diary.access import activity
from diary.agent_context import api
from diary.agents import hook_socket
from diary.errors import BadInput, NotFound, RecallError, Refused
from diary.home import Home

log = logging.getLogger(__name__)

POLL_SECONDS = 2.0
REQUEST_SECONDS = 5.0


@contextmanager
def listening(home: Home) -> Iterator[None]:
    """Answer hooks while the block runs. One server of a home listens, and another takes over when it ends."""
    stop = threading.Event()
    if hasattr(socket, "AF_UNIX"):
        threading.Thread(target=_listen, args=(home, stop), name="recall-hooks", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def answer(home: Home, request: dict[str, object]) -> dict[str, object]:
    hook = request.get("hook")
    if f"session/{hook}" not in api.REQUESTS:
        raise BadInput("There is no such hook.")
    if not home.config.offers("memory"):
        return {}
    with activity.recording(home.db.path, home.clock(), "hook", str(hook)):
        caller = home.gate.identify(str(request.get("secret") or "") or None).lowered()
        activity.by(caller)
        return api.answer(home, caller, f"session/{hook}", request.get("body"))


def _listen(home: Home, stop: threading.Event) -> None:
    database = _inode(home)
    while not stop.is_set() and _inode(home) == database:
        # Any failure leaves hooks to do the work themselves.
        with suppress(Timeout, OSError), home.db.lock("hooks").acquire(timeout=0), _bound(home) as listener:
            while not stop.is_set():
                with suppress(TimeoutError):
                    connection, _ = listener.accept()
                    if _inode(home) != database:
                        # The file that this process has open is no longer the diary.
                        connection.close()
                        return
                    threading.Thread(target=_serve, args=(home, connection), name="recall-hook", daemon=True).start()
        stop.wait(POLL_SECONDS)


def _inode(home: Home) -> int | None:
    try:
        return home.db.path.stat().st_ino
    except OSError:
        return None


@contextmanager
def _bound(home: Home) -> Iterator[socket.socket]:
    address = hook_socket.address(home.config_file.folder)
    if not hook_socket.ABSTRACT:
        Path(address).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        listener.settimeout(POLL_SECONDS)
        yield listener


def _serve(home: Home, connection: socket.socket) -> None:
    """Answer one hook. Closing without an answer tells it to try by itself, as it must after an upgrade."""
    with connection, suppress(OSError):
        if not hook_socket.is_own_user(connection):
            return
        connection.settimeout(REQUEST_SECONDS)
        connection.sendall(hook_socket.READY)
        try:
            reply = answer(home, hook_socket.receive(connection))
        except (BadInput, NotFound, Refused) as error:
            reply = {"error": str(error)}
        except (RecallError, OSError, ValueError, RecursionError):
            return
        except Exception as error:
            log.error("%s in a hook", type(error).__name__)
            return
        hook_socket.send(connection, reply)
