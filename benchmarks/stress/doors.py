"""The installed command in a scratch home, as a process that can be killed, and the ways to talk to it."""

import json
import os
import re
import shutil
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import httpx2

from benchmarks.common import MODEL, RECALL, WITH_SMALL_MODEL
from tests import forking
from tests.support.residents import end_resident

# It only ends a hang.
PATIENCE = 300

Call = Callable[..., tuple[bool, str]]
"""Calls a tool, and gives whether it was accepted, and the reply. Raises `Gone` if none came."""

# `multiprocessing` can mix up the exit codes of processes that two threads wait for.
_forking = threading.Lock()


class Gone(Exception):
    pass


@dataclass(frozen=True)
class Place:
    """`folder` is the home's parent, and also takes what its processes print."""

    folder: Path
    prefix: list[str] = field(default_factory=list)
    """A program that starts the command."""
    extra: dict[str, str] = field(default_factory=dict)

    @classmethod
    def new(cls, folder: Path, **config: object) -> Self:
        (folder / "home").mkdir(parents=True)
        (folder / "home/config.json").write_text(json.dumps(WITH_SMALL_MODEL | config))
        return cls(folder)

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def database(self) -> Path:
        return self.home / "recall.db"

    @property
    def env(self) -> dict[str, str]:
        kept = {name: os.environ[name] for name in ("PATH", "LANG", "PYTHONPATH") if name in os.environ}
        own = {"HOME": self.folder, "TMPDIR": self.folder, "RECALL_HOME": self.home, "TZ": "UTC", "HF_HUB_OFFLINE": 1}
        return kept | {name: str(value) for name, value in own.items()} | self.extra

    def alone(self) -> Self:
        """The same, where a window is a whole server and starts no resident."""
        return replace(self, extra=self.extra | {"RECALL_RESIDENT": "off"})

    def copy_to(self, folder: Path) -> Self:
        shutil.copytree(self.home, folder / "home", ignore=shutil.ignore_patterns("*.lock"), dirs_exist_ok=True)
        return replace(self, folder=folder)

    def run(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        """To its end, and where it can be, in a fork that spares it the imports."""
        command = [*self.prefix, RECALL, *map(str, arguments)]
        if not self.prefix and arguments[0] != "hook":
            with _forking:
                return forking.run(command, stdin, self.env, PATIENCE)
        return subprocess.run(
            command, input=stdin, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE
        )

    def must(self, *arguments: object) -> str:
        done = self.run(*arguments)
        if done.returncode:
            raise RuntimeError(f"`recall {arguments[0]}` failed: {done.stderr[-400:]}")
        return done.stdout

    @contextmanager
    def started(self, *arguments: object, piped: bool = False) -> Iterator[subprocess.Popen[bytes]]:
        """It is killed at the end. What it printed is in `printed`."""
        with (self.folder / "stdout").open("wb") as out, (self.folder / "stderr").open("wb") as err:
            process = subprocess.Popen(
                [*self.prefix, RECALL, *map(str, arguments)],
                bufsize=0,
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if piped else out,
                stderr=err,
            )
        with process:
            try:
                yield process
            finally:
                process.kill()

    def printed(self, stream: str = "stdout") -> str:
        return (self.folder / stream).read_text()


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    call: Call
    web: httpx2.Client | None = None


def fetch_model(folder: Path) -> None:
    """Recall downloads it into the checkout the first time."""
    if not any(MODEL.rglob("*.onnx")):
        inherited = {name: value for name, value in os.environ.items() if re.search("(?i)proxy|cert|^HF_END", name)}
        replace(Place.new(folder / "model"), extra=inherited | {"HF_HUB_OFFLINE": "0"}).must("reindex")


def until(happened: Callable[[], object], seconds: float = PATIENCE) -> bool:
    deadline = time.monotonic() + seconds
    while not happened():
        if (left := deadline - time.monotonic()) <= 0:
            return False
        time.sleep(min(left, 0.002))
    return True


@contextmanager
def stdio(place: Place) -> Iterator[Server]:
    """A window whose resident is killed with it."""
    try:
        with window(place) as server:
            yield server
    finally:
        end_resident(place.home)


@contextmanager
def window(place: Place) -> Iterator[Server]:
    """By bare JSON-RPC, since the SDK's client keeps the process to itself."""

    def send(message: dict[str, Any]) -> Any:
        try:
            process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            return json.loads(replies.readline()) if "id" in message else None
        except (OSError, ValueError):
            raise Gone from None

    with place.started(piped=True) as process, open(process.stdout.fileno(), "rb", closefd=False) as replies:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "stress", "version": "1"}}
        send({"id": 0, "method": "initialize", "params": hello})
        send({"method": "notifications/initialized"})
        yield Server(process, partial(_call, send))


@contextmanager
def http(place: Place) -> Iterator[Server]:
    def send(message: dict[str, Any]) -> Any:
        try:
            accept = {"Accept": "application/json, text/event-stream"}
            response = web.post("/mcp", json={"jsonrpc": "2.0"} | message, headers=accept)
            return json.loads(response.text[response.text.index("{") :])
        except (httpx2.TransportError, ValueError):
            raise Gone from None

    with place.started("--http", "--no-auth", "--port", 0) as process:
        until(lambda: "/mcp" in place.printed("stderr") or process.poll() is not None)
        if not (found := re.search(r"Serving MCP at (\S+)/mcp", place.printed("stderr"))):
            raise Gone(place.printed("stderr"))
        with httpx2.Client(base_url=found[1], trust_env=False, follow_redirects=True, timeout=PATIENCE) as web:
            yield Server(process, partial(_call, send), web)


def _call(send: Callable[[dict[str, Any]], Any], tool: str, **arguments: object) -> tuple[bool, str]:
    reply = send({"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
    if "result" not in reply:
        return False, json.dumps(reply)
    return not reply["result"].get("isError"), reply["result"]["content"][0]["text"]
