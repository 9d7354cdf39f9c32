"""Holds a home's socket: whom it serves, whom it gives way to, and when it ends."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from diary import environment
from diary.agents import hook_socket, listener
from diary.backup import merge
from diary.errors import RecallError
from diary.home import Home
from diary.resident import link
from diary.resident.guest import Guest, LogForwarder, served
from diary.resident.window import identity
from diary.rest import Rest
from diary.startup import open_home

if sys.platform != "win32":
    import fcntl

log = logging.getLogger(__name__)

IDLE_SECONDS = 180.0
POLL_SECONDS = 0.25
RETRY_SECONDS = 2.0
# How often the code on disk is looked at, and how long an upgrade must have been over.
UPGRADE_SECONDS = 10.0
# For the successor to take the lock before the windows look for one.
HEAD_START_SECONDS = 0.3

Role = Literal["resident", "http", "window"]
"""A plain resident, an HTTP server, or a window that serves itself and answers only hooks."""
Service = Callable[[Home, Guest], None]
Json = dict[str, Any]


class Host:
    def __init__(self, home: Home, role: Role, services: Mapping[str, Service], install: Json | None = None) -> None:
        """`services` serve a guest by its wish. `install` is the code on disk when this process loaded it."""
        self.leaving = False
        self.stopped = False
        """It will not listen again."""
        self._home, self._role, self._services = home, role, services
        self._folder = home.config_file.folder
        self._install, self._setting = install or link.install(), link.setting()
        self._database, self._rest = identity(home.db.path), Rest(home)
        self._lock: int | None = None
        self._guests: set[Guest] = set()
        self._deciding = threading.Lock()
        # Held by whoever may be about to listen, and while this process is suspended.
        self._turn = threading.Lock()
        self._suspending = False
        self._last_seen = self._last_look = time.monotonic()

    def windows(self) -> list[Guest]:
        return [guest for guest in self._guests.copy() if guest.is_window]

    def listen(self, lock: int, first: Callable[[], None] = lambda: None) -> None:
        """Take guests until it is time to leave. Then free the socket and `lock`, and send the windows on."""
        with ExitStack() as stack, suppress(OSError):  # then hooks and windows do the work themselves
            stack.callback(os.close, lock)
            self._lock = lock
            try:
                door = stack.enter_context(_bound(self._folder))
                with suppress(OSError):  # a full disk
                    os.pwrite(lock, b"%d\n" % os.getpid(), 0)
                stack.callback(os.ftruncate, lock, 0)
            finally:
                first()
            while not (self.leaving or self.stopped):
                with suppress(TimeoutError):
                    connection, _ = door.accept()
                    threading.Thread(target=self._receive, args=[connection], name="guest", daemon=True).start()
                self._look_around()
        self._lock = None
        if (self.leaving or self.stopped) and self._guests:
            time.sleep(HEAD_START_SECONDS)
            for guest in self._guests.copy():
                guest.tell("leaving")

    def keep_listening(self) -> None:
        """Listen whenever the socket is free. An HTTP server also asks for it."""
        while not self.stopped and self._has_its_diary():
            with self._turn, suppress(OSError):
                if (lock := link.take_lock(self._folder)) is not None:
                    self.leaving = False
                    self.listen(lock)
                elif self._role == "http" and self._claims():
                    time.sleep(link.POLL_SECONDS)
                    continue
            time.sleep(RETRY_SECONDS)

    def suspend(self, number: int, _frame: object) -> None:
        """Handle Ctrl-Z: free the socket and send the guests on first, or they would wait until this resumes."""
        if self._suspending:
            return
        self._suspending = True
        with ExitStack() as stack:
            if self._turn.acquire(timeout=listener.REQUEST_SECONDS):
                stack.callback(self._turn.release)
            self.wait_for_guests(listener.REQUEST_SECONDS)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
            signal.signal(number, self.suspend)
            self._suspending = False

    def wait_for_guests(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._guests and time.monotonic() < deadline:
            time.sleep(link.POLL_SECONDS)

    def welcome(self, connection: socket.socket, guest: Guest) -> None:
        """Serve the guest that started this process, which needs no admission."""

        def serve() -> None:
            with connection:
                self._serve(guest, checked=True)

        self._guests.add(guest)
        threading.Thread(target=serve, name="guest", daemon=True).start()

    def is_at_home(self) -> bool:
        """Whether the home is still the one that was opened, and has not been removed, replaced or written over."""
        return not self._rest.overwritten and identity(self._home.db.path) == self._database

    def _claims(self) -> bool:
        """Ask for the socket, and say whether it is about to be free."""
        try:
            link.visit(self._folder, link.hello("succession") | {"install": self._install}).close()
        except link.Unavailable as answer:
            return isinstance(answer, link.Leaving)
        return False

    def _look_around(self) -> None:
        now = time.monotonic()
        if not self._has_its_diary():
            self.stopped = True
        elif self._is_idle():
            with suppress(RecallError):
                self._rest.keep()
        if self._suspending or not self._holds_the_lock():
            self.leaving = True
        if now - self._last_look > UPGRADE_SECONDS:
            self._last_look, found = now, link.install()
            # What it has yet to import would come from the new code.
            self.stopped |= found != self._install and time.time() - found["changed"] / 1e9 > UPGRADE_SECONDS
        with self._deciding:
            self.leaving |= self._is_idle() and now - self._last_seen > IDLE_SECONDS

    def _has_its_diary(self) -> bool:
        if self._role == "resident":
            self._rest.look(idle=self._is_idle())
        if not (self.is_at_home() or self._rest.overwritten) and self._home.db.path.exists():
            merge.try_merging(self._home)  # which undoes a sync tool's replacement
        return self.is_at_home()

    def _holds_the_lock(self) -> bool:
        with suppress(OSError):
            return self._lock is not None and os.path.samestat(os.fstat(self._lock), (self._folder / link.LOCK).stat())
        return False

    def _is_idle(self) -> bool:
        return self._role == "resident" and not self._guests

    def _receive(self, connection: socket.socket) -> None:
        with connection, suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
            if not hook_socket.is_own_user(connection):
                return
            if not self._has_its_diary():
                self.stopped = True
                return
            connection.settimeout(listener.REQUEST_SECONDS)
            connection.sendall(hook_socket.READY)
            hello, proof = read_hello(connection)
            if proof is None:
                self._last_seen = time.monotonic()
                listener.reply(self._home, connection, hello)
                return
            proven = self._is_proof(proof)
            connection.settimeout(None)
            guest = Guest(connection, hello)
            try:
                self._answer(guest, proven)
            finally:
                guest.part()
            if hello["wish"] == "dismissal" and self.leaving:
                threading.Event().wait()  # the end of the process closes the connection, which is the answer

    def _is_proof(self, descriptor: int) -> bool:
        """Whether the guest could open the lock file to write. A sandbox may deny the home and not the socket."""
        try:
            writable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDWR
            return writable and os.path.samestat(os.fstat(descriptor), (self._folder / link.LOCK).stat())
        finally:
            os.close(descriptor)

    def _answer(self, guest: Guest, proven: bool) -> None:
        hello = guest.hello
        with self._deciding:
            verdict = self._verdict(hello) if proven and hello["protocol"] == link.PROTOCOL else "declined"
            self.leaving |= verdict == "leaving" or (verdict, hello["wish"]) == ("served", "dismissal")
            if admitted := verdict == "served" and hello["wish"] in self._services:
                self._guests.add(guest)
        if admitted:
            self._serve(guest)
            return
        guest.tell(verdict)
        if (verdict, hello["wish"]) == ("served", "status"):
            guest.tell("status", {"pid": os.getpid(), "role": self._role, "windows": len(self.windows())})

    def _verdict(self, hello: Json) -> Literal["served", "leaving", "declined"]:
        wish, theirs, idle = hello["wish"], hello["install"], self._is_idle()
        if wish == "dismissal":
            return "served" if idle else "declined"
        if self.leaving or self.stopped or not self._holds_the_lock():
            return "leaving"
        if wish == "status":
            return "served"
        if wish == "succession":
            outranked = theirs["place"] != self._install["place"] and link.is_newer(self._install, theirs)
            return "declined" if self._role == "http" or outranked else "leaving"
        if link.is_newer(theirs, self._install):
            self.stopped |= theirs["place"] == self._install["place"]
            return "leaving"
        fits = hello["setting"]["fixed"] == self._setting["fixed"]
        if wish == "window":
            # A service may have been given a view of the disk without the window's folder.
            fits &= hello["sees"] == identity(hello["options"]["folder"])
            if self._role == "window" or (idle and not (fits and hello["setting"] == self._setting)):
                return "leaving"
        else:
            fits &= theirs == self._install
        return "served" if fits and wish in self._services else "declined"

    def _serve(self, guest: Guest, *, checked: bool = False) -> None:
        """Serve a guest that has been admitted, in a thread that serves no other."""
        try:
            served.set(guest)
            environment.adopt(guest.hello["variables"])
            if not (checked or self._would_start()):
                guest.tell("declined")
                return
            guest.tell("served")
            guest.is_window = guest.hello["wish"] == "window"
            if self.leaving or self.stopped:
                guest.tell("leaving")
            self._services[guest.hello["wish"]](self._home, guest)
        except Exception as error:
            log.error("%s in the resident server", type(error).__name__)
        finally:
            guest.is_done, self._last_seen = True, time.monotonic()
            with suppress(RecallError, OSError):
                if self._role == "resident" and all(each.is_done for each in self._guests.copy()) and self.is_at_home():
                    self._rest.settle()
            guest.part()
            self._guests.discard(guest)

    def _would_start(self) -> bool:
        """Whether a new process would open this very diary. If not, the guest's own says what is wrong."""
        try:
            fresh = open_home(self._folder)
        except (RecallError, OSError):
            return False
        fresh.close()
        self.stopped |= fresh.db.path != self._home.db.path
        return fresh.db.path == self._home.db.path


@contextmanager
def hosting(home: Home, role: Role = "window", services: Mapping[str, Service] = {}) -> Iterator[Callable[[], None]]:
    """Hold the socket in the background, whenever it can be had. Yields a function that sends the guests on."""
    if not link.POSSIBLE:
        yield lambda: None
        return
    host = Host(home, role, services)

    def close() -> None:
        host.stopped = True
        host.wait_for_guests(listener.REQUEST_SECONDS)

    with ExitStack() as stack:
        logging.getLogger().addHandler(forwarder := LogForwarder(host.windows))
        stack.callback(logging.getLogger().removeHandler, forwarder)
        if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTSTP) is signal.SIG_DFL:
            stack.callback(signal.signal, signal.SIGTSTP, signal.signal(signal.SIGTSTP, host.suspend))
        threading.Thread(target=host.keep_listening, name="host", daemon=True).start()
        stack.callback(close)
        yield close


def read_hello(connection: socket.socket) -> tuple[Json, int | None]:
    """Read a request, and the open file that came with it. A hook sends none."""
    first, files, _, _ = socket.recv_fds(connection, 1, 1)
    try:
        for file in files:
            os.set_inheritable(file, False)
        return hook_socket.receive(connection, first), files[0] if files else None
    except BaseException:
        for file in files:
            os.close(file)
        raise


@contextmanager
def _bound(folder: Path) -> Iterator[socket.socket]:
    address = hook_socket.address(folder)
    if not hook_socket.ABSTRACT:
        Path(address).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as door:
        door.bind(address)
        door.listen()
        door.settimeout(POLL_SECONDS)
        yield door
