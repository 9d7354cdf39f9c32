"""The HTTP server as a service of the user's own, on loopback."""

import os
import plistlib
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from diary.access import keys
from diary.access.caller import OWNER
from diary.agents.setup.catalog import config_home
from diary.agents.setup.documents import Document
from diary.agents.setup.launch import Launch
from diary.errors import BadInput, RecallError
from diary.home import Home
from diary.words import one_line
from integrations.retrying import json_object

MARK = "Written by `recall daemon install`"
COMMAND_SECONDS = 60

KEY_NAME = "daemon"
START_SECONDS = 30.0


class Systemd:
    name, program = "systemd", "systemctl"
    unit = "recall.service"

    def path(self) -> Path:
        return config_home() / "systemd/user" / self.unit

    def text(self, command: list[str], folder: Path) -> str:
        return f"""# {MARK}, which also rewrites it.
# Put changes of your own in `systemctl --user edit recall`.

[Unit]
Description=Recall diary server

[Service]
Type=exec
{self._home(folder)}
ExecStart={_quoted(command[0])} {" ".join(command[1:])}
Restart=on-failure
RestartSec=5
UMask=0077
NoNewPrivileges=yes
# A core dump would hold diary text.
LimitCORE=0

[Install]
WantedBy=default.target
"""

    def serves(self, text: str, folder: Path) -> bool:
        return self._home(folder) in text.splitlines()

    def start(self) -> None:
        self.systemctl("daemon-reload")
        self.systemctl("enable", self.unit)
        self.systemctl("restart", self.unit)

    def stop(self) -> None:
        self.systemctl("disable", "--now", self.unit)

    def active(self) -> bool:
        return _run(self.program, "--user", "is-active", self.unit, check=False).returncode == 0

    def log(self, folder: Path) -> str:
        return "`journalctl --user -u recall`"

    def _home(self, folder: Path) -> str:
        return f"Environment={_quoted(f'RECALL_HOME={folder}')}"

    def systemctl(self, *arguments: str) -> None:
        _run(self.program, "--user", *arguments)


class Launchd:
    name, program = "launchd", "launchctl"
    label = "local.recall"

    def path(self) -> Path:
        return Path.home() / f"Library/LaunchAgents/{self.label}.plist"

    def text(self, command: list[str], folder: Path) -> str:
        job = {
            "Label": self.label,
            "Comment": MARK,
            "ProgramArguments": command,
            "EnvironmentVariables": {"RECALL_HOME": str(folder)},
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "Umask": 0o077,
            "StandardErrorPath": self.log(folder),
        }
        return plistlib.dumps(job).decode()

    def serves(self, text: str, folder: Path) -> bool:
        return plistlib.dumps(str(folder)).decode().splitlines()[-2] in text

    def start(self) -> None:
        self.stop()
        _run(self.program, "bootstrap", f"gui/{os.getuid()}", str(self.path()))

    def stop(self) -> None:
        if self._describe().returncode == 0:
            _run(self.program, "bootout", self._target())

    def active(self) -> bool:
        return "state = running" in self._describe().stdout

    def log(self, folder: Path) -> str:
        return str(folder / "daemon.log")

    def _describe(self) -> subprocess.CompletedProcess[str]:
        return _run(self.program, "print", self._target(), check=False)

    def _target(self) -> str:
        return f"gui/{os.getuid()}/{self.label}"


Manager = Systemd | Launchd
MANAGERS: tuple[Manager, ...] = (Systemd(), Launchd())


@dataclass(frozen=True)
class Service:
    manager: Manager
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def answers(self) -> bool:
        with suppress(requests.RequestException), requests.Session() as session:
            session.trust_env = False
            return json_object(session.get(f"{self.url}/health", timeout=2, allow_redirects=False)) == {"status": "ok"}
        return False


def installed(folder: Path) -> Service | None:
    """Find the service that serves this home folder, by its file alone."""
    for manager in MANAGERS:
        text = Document.read(manager.path()).text
        if MARK in text and manager.serves(text, folder) and (port := re.search(r"--port\D+(\d+)", text)):
            return Service(manager, int(port[1]))
    return None


def plan(home: Home, port: int) -> Service:
    """Return the service to install. It raises, before anything has changed, if that could not work."""
    folder = home.config_file.folder
    if remote := home.config.remote:
        raise BadInput(f"This machine's diary is on {remote.url}. Run `recall setup --local` before serving one here.")
    if not (manager := next((each for each in MANAGERS if shutil.which(each.program)), None)):
        raise RecallError(
            "This machine has neither systemctl nor launchctl. "
            "Have its own service manager run `recall serve --http --require-auth`."
        )
    service, old = Service(manager, port), installed(folder)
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
    """Create the daemon's coding key. None if an earlier install made one that still works."""
    if any(key.name == KEY_NAME and not key.revoked for key in keys.listed(home.gate, OWNER)):
        return None
    return keys.create(home.gate, KEY_NAME, "coding")[1]


def start(service: Service, folder: Path) -> None:
    """Write the service's file, start it, and wait until the server answers."""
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
    if isinstance(service.manager, Systemd):
        service.manager.systemctl("daemon-reload")


def _quoted(word: str) -> str:
    if not word.isprintable():
        raise BadInput(f"A unit cannot hold the path {word!r}. Move it to one without control characters.")
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


def _run(*command: str, check: bool = True) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=COMMAND_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RecallError(f"`{' '.join(command)}` did not run ({type(error).__name__}).") from None
    if check and done.returncode:
        raise RecallError(f"`{' '.join(command)}` failed: {one_line(done.stderr, 300).rstrip('.') or done.returncode}.")
    return done
