"""The two service managers: the file that each wants, and its commands."""

import os
import plistlib
import re
import shutil
import subprocess
from pathlib import Path
from typing import Protocol

from diary.agents.setup.catalog import config_home
from diary.errors import BadInput, RecallError
from diary.words import one_line

MARK = "Written by `recall daemon install`"
COMMAND_SECONDS = 60


class Manager(Protocol):
    name: str
    program: str

    def path(self) -> Path: ...
    def text(self, command: list[str], folder: Path) -> str: ...
    def serves(self, text: str, folder: Path) -> bool: ...
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def forget(self) -> None: ...
    def active(self) -> bool: ...
    def log(self, folder: Path) -> str: ...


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
        self._do("daemon-reload")
        self._do("enable", self.unit)
        self._do("restart", self.unit)

    def stop(self) -> None:
        self._do("disable", "--now", self.unit)

    def forget(self) -> None:
        self._do("daemon-reload")

    def active(self) -> bool:
        return _run(self.program, "--user", "is-active", self.unit, check=False).returncode == 0

    def log(self, folder: Path) -> str:
        return "`journalctl --user -u recall`"

    def _home(self, folder: Path) -> str:
        return f"Environment={_quoted(f'RECALL_HOME={folder}')}"

    def _do(self, *arguments: str) -> None:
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

    def forget(self) -> None:
        """launchd keeps nothing of a job that was booted out."""

    def active(self) -> bool:
        return "state = running" in self._describe().stdout

    def log(self, folder: Path) -> str:
        return str(folder / "daemon.log")

    def _describe(self) -> subprocess.CompletedProcess[str]:
        return _run(self.program, "print", self._target(), check=False)

    def _target(self) -> str:
        return f"gui/{os.getuid()}/{self.label}"


MANAGERS: tuple[Manager, ...] = (Systemd(), Launchd())


def available() -> Manager:
    for manager in MANAGERS:
        if shutil.which(manager.program):
            return manager
    raise RecallError(
        "This machine has neither systemctl nor launchctl. "
        "Have its own service manager run `recall serve --http --require-auth`."
    )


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
