"""The HTTP server as a service of the user's own, on loopback."""

import re
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from diary.access import keys
from diary.access.caller import OWNER
from diary.agents.setup import managers, probe
from diary.agents.setup.documents import Document
from diary.agents.setup.launch import Launch
from diary.agents.setup.managers import Manager
from diary.errors import BadInput, RecallError
from diary.home import Home

KEY_NAME = "daemon"
START_SECONDS = 30.0


@dataclass(frozen=True)
class Service:
    manager: Manager
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def answers(self) -> bool:
        return probe.healthy(self.url)


def installed(folder: Path) -> Service | None:
    """The one that serves this home folder. It asks no service manager."""
    for manager in managers.MANAGERS:
        text = Document.read(manager.path()).text
        if managers.MARK in text and manager.serves(text, folder) and (port := re.search(r"--port\D+(\d+)", text)):
            return Service(manager, int(port[1]))
    return None


def plan(home: Home, port: int) -> Service:
    """Raises, before anything has changed, if it could not work."""
    folder = home.config_file.folder
    if remote := home.config.remote:
        raise BadInput(f"This machine's diary is on {remote.url}. Run `recall setup --local` before serving one here.")
    service, old = Service(managers.available(), port), installed(folder)
    if not old and service.manager.path().exists():
        raise BadInput(
            f"{service.manager.path()} was written by hand or for another RECALL_HOME, and was left untouched. "
            "Remove that service first."
        )
    if not (old == service and service.manager.active()):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0]
            raise BadInput(f"Cannot listen on port {port}: {cause}. Choose another with --port.") from None
    return service


def first_key(home: Home) -> str | None:
    """None if an earlier install made one that still works."""
    if any(key.name == KEY_NAME and not key.revoked for key in keys.listed(home.gate, OWNER)):
        return None
    return keys.create(home.gate, KEY_NAME, "coding")[1]


def start(service: Service, folder: Path) -> None:
    """Returns once the server answers."""
    manager = service.manager
    command = [Launch.of(folder).program, "serve", "--http", "--port", str(service.port), "--require-auth"]
    Document(manager.text(command, folder)).save(manager.path(), 0o644)
    manager.start()
    deadline = time.monotonic() + START_SECONDS
    while not service.answers():
        if time.monotonic() > deadline:
            raise RecallError(
                f"The service is installed, but nothing answered at {service.url} in {START_SECONDS:.0f} seconds. "
                f"{manager.log(folder)} says why, and `recall daemon uninstall` removes it."
            )
        time.sleep(0.2)


def uninstall(service: Service) -> None:
    try:
        service.manager.stop()
    except RecallError:
        # Without a manager to talk to, as after a failed install, there is only the file to remove.
        if service.answers():
            raise
        service.manager.path().unlink()
        return
    service.manager.path().unlink()
    service.manager.forget()
