"""Every way into one diary, each in a process with a memory cap."""

import hashlib
import http.client
import json
import os
import re
import resource
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from html import unescape
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.common import RECALL, Scratch
from benchmarks.stress.limits import forks
from benchmarks.stress.limits.forks import Reply, Stream
from diary.access import keys, web_sessions
from diary.clock import system_clock
from diary.startup import open_home
from diary.store import sqlite3
from tests.health.support import PLACE
from tests.standins import rohlik
from tests.standins.open_meteo import OpenMeteo
from tests.support import GUARDED, OWNER, configure, eventually
from tests.support.http import OAUTH, Site

PATIENCE = 120
WORKSPACE = "example.org/garden/shed"

_BOOKKEEPING = ("activity", "web_sessions", "settings", "sqlite_", "search_")
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "limits", "version": "1"}}


@dataclass
class Doors:
    folder: Path
    """For the files that a probe makes."""
    home: Path
    commands: ProcessPoolExecutor
    stdio_server: subprocess.Popen[bytes]
    http_server: subprocess.Popen[bytes]
    site: Site
    csrf: str = ""
    capped: bool = True
    """Whether commands are. The servers always are."""

    def command(self, *arguments: object, stdin: Stream | None = None) -> Reply:
        reply = self.commands.submit(forks.run, [*map(str, arguments)], stdin or Stream(), self.capped).result()
        # A hook always exits with 0, and so does an import that could take something.
        complaint = {"hook": "recall: ", "import": "Skipped "}.get(str(arguments[0]))
        return replace(reply, accepted=False) if complaint and complaint in reply.words else reply

    def over_stdio(self, message: Stream) -> Reply:
        """A line that has no end of its own is ended once it has been answered."""
        wire, answers, answered = self.stdio_server.stdin, self.stdio_server.stdout, threading.Event()
        assert wire and answers

        def send() -> None:
            for chunk in message.chunks():
                if answered.is_set():
                    break
                wire.write(chunk)
            wire.write(b"\n")
            wire.flush()

        def exchange() -> tuple[bool, str]:
            return _outcome(answers.readline().decode())

        with _meanwhile(send, answered):
            return _timed(self.stdio_server.pid, exchange)

    def request(self, method: str, path: str, **options: Any) -> Reply:
        def exchange() -> tuple[bool, str]:
            response = self.site.request(method, path, **options)
            if path == "/mcp":
                return _outcome(response.text)
            return response.status_code < 400, unescape(response.text)

        return _timed(self.http_server.pid, exchange)

    def post_stream(self, path: str, kind: str, body: Stream, *, declared: bool, signed_in: bool = False) -> Reply:
        """By hand, since client libraries read no answer until they have sent all."""
        answered, address = threading.Event(), urlsplit(self.site.url)
        framing = {"Content-Length": body.size} if declared else {"Transfer-Encoding": "chunked"}
        headers = {"Host": address.netloc, "Content-Type": kind, **framing}
        headers |= {name: self.site.headers[name] for name in ("Accept", "Authorization")}
        if signed_in:
            headers["Cookie"] = "; ".join(f"{each.name}={each.value}" for each in self.site.cookies.jar)
        head = f"POST {path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        chunks = filter(None, body.chunks())
        framed = chunks if declared else (b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chain(chunks, [b""]))

        def send() -> None:
            for data in chain([f"{head}\r\n".encode()], framed):
                if answered.is_set():
                    return
                connection.sendall(data)

        def exchange() -> tuple[bool, str]:
            with closing(http.client.HTTPResponse(connection)) as response:
                response.begin()
                return response.status < 400, response.read().decode()

        with socket.create_connection((address.hostname, address.port), PATIENCE) as connection:  # noqa: SIM117
            with _meanwhile(send, answered):
                return _timed(self.http_server.pid, exchange)

    def stored(self) -> dict[str, bytes]:
        """A digest of each table but the index and a server's bookkeeping, of the config, and of the attachments."""
        with closing(sqlite3.connect(self.home / "recall.db")) as db:
            names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            kept = {name: _rows(db, name) for name in names if not name.startswith(_BOOKKEEPING)}
        kept |= {"config": (self.home / "config.json").read_text(), "files": sorted(self.home.glob("attachments/*"))}
        return {name: hashlib.sha256(repr(content).encode()).digest() for name, content in kept.items()}


def message(method: str, params: Mapping[str, Any]) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, ensure_ascii=False).encode()


@contextmanager
def opened(folder: Path) -> Iterator[Doors]:
    """Without the model, whose work on what was accepted would count as a later refusal's time."""
    home = Scratch(folder / "home")
    env = {name: value for name, value in home.env.items() if not name.startswith(("CLAUDE_", "CODEX_", "XDG_"))}
    env |= {"RECALL_SECRET": OWNER, "HF_HUB_OFFLINE": "1", "TMPDIR": str(folder), "COLUMNS": "200"}
    # Each door does its own work, and so has a memory cap and a processor time of its own.
    env["RECALL_RESIDENT"] = "off"
    with ExitStack() as stack:
        shop = stack.enter_context(rohlik.running())
        meteo = stack.enter_context(OpenMeteo(system_clock).running())
        # A sync of twenty years need only get past the limit's check.
        meteo.fail("/", 400, {"error": True, "reason": "Not today"})
        outside = shop.config | dict.fromkeys(("weatherBaseUrl", "googleHealthBaseUrl"), meteo.url)
        configure(home.folder, timezone="UTC", location=PLACE, **GUARDED, **OAUTH, **outside)
        with closing(open_home(home.folder)) as diary:
            key, link = keys.create(diary.gate, "limits", "privileged", None)[1], web_sessions.invite(diary.gate)
        commands = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"), forks.warm_up, (env, str(folder))))
        commands.submit(int)
        local = stack.enter_context(_server(folder / "stdio.log", env))
        remote = stack.enter_context(_server(log := folder / "http.log", env, "--http", "--port", "0"))
        site = stack.enter_context(Site(eventually(lambda: re.search(r"MCP at (\S+)/mcp", log.read_text()))[1]))
        site.headers["Authorization"] = f"Bearer {key}"
        page = site.get("/app/enter", params={"token": link}, follow_redirects=True)
        csrf = re.findall(r'name="csrf" value="(\w+)"', page.text)[0]
        doors = Doors(folder, home.folder, commands, local, remote, site, csrf)
        doors.over_stdio(Stream(head=message("initialize", _HELLO)))
        for first in (("write", "The first entry."), ("memory", "save", "The shed is red.", "-w", WORKSPACE)):
            if not (reply := doors.command(*first)).accepted:
                raise RuntimeError(reply.words)
        yield doors


@contextmanager
def _server(log: Path, env: dict[str, str], *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with log.open("w") as errors:
        server = subprocess.Popen([RECALL, *arguments], env=env, cwd=log.parent, stderr=errors, **pipes)
    try:
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (forks.MEMORY_BYTES, forks.MEMORY_BYTES))
        yield server
    finally:
        server.kill()
        server.wait()


@contextmanager
def _meanwhile(send: Callable[[], None], answered: threading.Event) -> Iterator[None]:
    def quietly() -> None:
        with suppress(OSError):
            send()

    sender = threading.Thread(target=quietly, daemon=True)
    sender.start()
    try:
        yield
    finally:
        answered.set()
        sender.join(PATIENCE)


def _timed(pid: int, exchange: Callable[[], tuple[bool, str]]) -> Reply:
    def cpu() -> float:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    began, used = time.monotonic(), cpu()
    try:
        accepted, words = exchange()
    except Exception as error:
        accepted, words = False, f"No answer: {error!r}"
    return Reply(accepted, words, time.monotonic() - began, cpu() - used)


def _outcome(answer: str) -> tuple[bool, str]:
    result = json.loads(answer).get("result")
    if result is None or "content" not in result:
        return result is not None, answer
    return not result.get("isError"), result["content"][0]["text"]


def _rows(db: sqlite3.Connection, table: str) -> list[Any]:
    columns = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})") if name != "last_used"]
    return db.execute(f"SELECT {', '.join(f'[{name}]' for name in columns)} FROM {table}").fetchall()
