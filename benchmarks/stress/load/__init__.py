"""Windows, the HTTP server, imports and the hourly job share one database.

No call may fail, no reply may show another level's text, and memory, threads, open files and the write-ahead log must
level off.
"""

import json
import os
import random
import re
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count, cycle, islice
from pathlib import Path
from statistics import quantiles

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from benchmarks.common import RECALL, WITH_SMALL_MODEL, Scratch
from benchmarks.stress import audit
from benchmarks.stress.findings import Finding, Trial
from benchmarks.stress.load import gauges, mix, weighing
from benchmarks.stress.load.ledger import Ledger
from benchmarks.stress.load.mix import LEVELS, Writer
from diary.access import keys
from diary.clock import system_clock
from diary.startup import open_home
from tests.health.support import PLACE, sign_in
from tests.standins.google_health import GoogleHealth
from tests.standins.open_meteo import OpenMeteo
from tests.support import GUARDED, configure, jsonl
from tests.support.http import bearer

STDIO_SERVERS, QUICK_STDIO_SERVERS = 8, 4
HTTP_CLIENTS = 32
SECONDS, QUICK_SECONDS = 300, 6
WARM_UP_SECONDS = 60
LEAST_TURNS = 5
LINES_AN_IMPORT, QUICK_LINES = 300, 30
LONGEST_THOUGHT = 0.4
TURNS_A_CONNECTION = 10
# Only stops a hang. A writer gives up after two minutes, which counts as an error.
PATIENCE = 180

_NO_ERROR = re.compile(r"recall: Serving MCP at |Keyword search finds everything now\.|exit 0$")
# The SDK's client tells neither its server's pid nor how it ended.
_WATCHED = '"$0" <&0 & echo $! > "$1"; wait $!; echo "exit $?" >&2'


@dataclass
class Crowd:
    trial: Trial
    home: Scratch
    google: GoogleHealth
    keys: dict[str, str]
    """By the level that each is bound to. The one under "" has none."""
    ledger: Ledger = field(default_factory=Ledger)
    pids: dict[str, int] = field(default_factory=dict)
    samples: list[gauges.Sample] = field(default_factory=list)
    weights: list[dict[str, weighing.Weights]] = field(default_factory=list)
    """Before the load and after it."""
    end: float = 0.0

    @property
    def database(self) -> Path:
        return self.home.folder / "recall.db"

    def chance(self, name: str) -> random.Random:
        return random.Random(f"{self.trial.seed} {name}")

    def log(self, name: str) -> Path:
        return self.trial.folder / f"{name}.log"

    def turns(self, least: int) -> Iterator[int]:
        """Until the time is up, and `least` of them however slow the machine is."""
        for turn in count():
            if turn >= least and time.monotonic() > self.end:
                return
            yield turn


def run(trial: Trial) -> Iterator[Finding]:
    with GoogleHealth().running() as google, OpenMeteo(system_clock).running() as meteo:
        crowd = _prepared(trial, google, meteo)
        left_open = anyio.run(_crowd_in, crowd)
    ledger = crowd.ledger
    for log in sorted(trial.folder.glob("*.log")):
        ledger.errors += [f"{log.stem}: {line}" for line in log.read_text().splitlines() if not _NO_ERROR.match(line)]
    times = sorted((seconds, kind) for kind, each in ledger.seconds.items() for seconds in each)
    centiles = quantiles([seconds for seconds, _ in times], n=100)
    yield _none(
        "No error",
        f"{len(times):,} calls, {ledger.counts['import']} imports and {ledger.counts['health']} hourly jobs; median "
        f"call {centiles[49]:.3f} s, 99th centile {centiles[98]:.2f} s, slowest {times[-1][0]:.2f} s ({times[-1][1]})",
        ledger.errors,
    )
    yield _none("No write is lost", f"{ledger.acknowledged:,} acknowledged", ledger.lost(crowd.database))
    yield _none("Another window sees a write at once", f"{ledger.counts['witnessed']:,} looks", ledger.unseen)
    marked = ledger.counts["marked replies to lesser callers"]
    yield _none("No text reaches the wrong level", f"{marked:,} replies to lesser callers held text", ledger.leaks)
    megabytes = crowd.database.stat().st_size / 1e6
    yield _none("The file is sound, and the index agrees", f"{megabytes:.0f} MB", audit.problems(crowd.database))
    yield Finding("HTTP connections end with their clients", f"{left_open} left open", not left_open)
    if not trial.quick:
        yield from gauges.levelling(crowd.samples)
        yield from weighing.kept(crowd.weights[0], crowd.weights[1], gauges.passages(crowd.database))


def _none(what: str, measured: str, problems: list[str]) -> Finding:
    listed = f"; {len(problems):,} failed, such as: {' | '.join(problems[:3])}" if problems else ""
    return Finding(what, measured + listed, not problems)


def _prepared(trial: Trial, google: GoogleHealth, meteo: OpenMeteo) -> Crowd:
    home, today = Scratch(trial.folder / "home"), datetime.now(UTC).date()
    services = {"googleHealthBaseUrl": google.url, "weatherBaseUrl": meteo.url, "location": PLACE}
    configure(home.folder, timezone="UTC", **WITH_SMALL_MODEL, **GUARDED, **services)
    google.wear(today - timedelta(30), today)
    with closing(open_home(home.folder)) as opened:
        opened.search.require_model()
        sign_in(opened, google)
        bindings = {"": (None, None), "privileged": ("privileged", None), "coding": ("coding", None)}
        bindings |= {scope: (None, scope) for scope in ("orchard", "meadow")}
        made = {name: keys.create(opened.gate, name or "unbound", *bound)[1] for name, bound in bindings.items()}
    return Crowd(trial, home, google, made)


async def _crowd_in(crowd: Crowd) -> int:
    """Returns the connections that the HTTP server still has once its clients have gone."""
    async with _http_server(crowd) as url, AsyncExitStack() as stack:
        servers = QUICK_STDIO_SERVERS if crowd.trial.quick else STDIO_SERVERS
        locals_ = await _stdio_servers(crowd, servers, stack)
        jobs = _imports, _hourly_jobs, _sample
        if crowd.trial.quick:
            return await _round(crowd, url, locals_, QUICK_SECONDS, *jobs)
        await _round(crowd, url, locals_, WARM_UP_SECONDS, _hourly_jobs)
        await _weigh(crowd)
        crowd.ledger.seconds.clear()
        crowd.ledger.counts.clear()
        left_open = await _round(crowd, url, locals_, SECONDS, *jobs)
        await _weigh(crowd)
        return left_open


async def _round(
    crowd: Crowd, url: str, locals_: list[Client], seconds: float, *jobs: Callable[[Crowd], Awaitable[None]]
) -> int:
    crowd.end = time.monotonic() + seconds
    # A writer's name seeds its texts, which must not repeat.
    again = " again" if crowd.ledger.entries else ""
    async with anyio.create_task_group() as group:
        for number, client in enumerate(locals_):
            name, others = f"stdio {number + 1}{again}", [other for other in locals_ if other is not client]
            writer = Writer(name, LEVELS[number % len(LEVELS)], crowd.chance(name), crowd.ledger, others)
            writer.client = client
            group.start_soon(_work, writer, crowd.turns(LEAST_TURNS))
        for number in range(HTTP_CLIENTS):
            group.start_soon(_http_client, crowd, url, f"http {number + 1}{again}", number, locals_)
        for job in jobs:
            group.start_soon(job, crowd)
    with anyio.move_on_after(60):
        while gauges.connections(crowd.pids["the HTTP server"]):
            await anyio.sleep(0.1)
    return gauges.connections(crowd.pids["the HTTP server"])


async def _weigh(crowd: Crowd) -> None:
    with anyio.fail_after(PATIENCE):
        crowd.weights.append({name: await weighing.weigh(pid, crowd.home.folder) for name, pid in crowd.pids.items()})


async def _work(writer: Writer, turns: Iterator[int]) -> None:
    for _ in turns:
        await anyio.sleep(writer.chance.uniform(0, LONGEST_THOUGHT))
        try:
            with anyio.fail_after(PATIENCE):
                await writer.act()
        except Exception as error:
            writer.ledger.errors.append(f"{writer.name}: {error!r}")


async def _stdio_servers(crowd: Crowd, servers: int, stack: AsyncExitStack) -> list[Client]:
    clients = []
    for number, level in enumerate(islice(cycle(LEVELS), servers), 1):
        env, pid_file = crowd.home.env | weighing.ENV, crowd.trial.folder / f"stdio {number}.pid"
        env["RECALL_SECRET"] = level.secret
        env.pop("CLAUDE_PROJECT_DIR", None)
        arguments = ["-c", _WATCHED, RECALL, str(pid_file)]
        server = StdioServerParameters(command="bash", args=arguments, env=env, cwd=crowd.home.folder)
        errors = stack.enter_context(crowd.log(f"stdio {number}").open("a"))
        streams = await stack.enter_async_context(stdio_client(server, errors))
        clients.append(Client(_as_is(streams), mode="legacy"))
    # All have been started before the first is waited for.
    for number, client in enumerate(clients, 1):
        await stack.enter_async_context(client)
        crowd.pids[f"stdio server {number}"] = int((crowd.trial.folder / f"stdio {number}.pid").read_text())
    return clients


@asynccontextmanager
async def _as_is(opened: object) -> AsyncIterator[object]:
    """For what the SDK would open, and is open already."""
    yield opened


@asynccontextmanager
async def _http_server(crowd: Crowd) -> AsyncIterator[str]:
    log, env = crowd.log("http"), crowd.home.env | weighing.ENV
    with log.open("a") as errors:
        server = await anyio.open_process([RECALL, "--http", "--port", "0"], env=env, stderr=errors)
    async with server:
        try:
            with anyio.fail_after(PATIENCE):
                while not (serving := re.search(r"Serving MCP at (\S+)/mcp", log.read_text())):
                    await anyio.sleep(0.05)
            crowd.pids["the HTTP server"] = server.pid
            yield serving[1]
        finally:
            os.kill(server.pid, signal.SIGTERM)
    if server.returncode not in (0, -signal.SIGTERM):
        crowd.ledger.errors.append(f"the HTTP server ended with {server.returncode}")


async def _http_client(crowd: Crowd, url: str, name: str, number: int, witnesses: list[Client]) -> None:
    """Half have a bound key, and half send a secret. A quarter use SSE. All come and go, so that a leak would show."""
    level, kind = LEVELS[number % len(LEVELS)], number // len(LEVELS)
    writer = Writer(name, level, crowd.chance(name), crowd.ledger, witnesses, sends_secret=bool(kind % 2))
    headers = bearer(crowd.keys["" if writer.sends_secret else level.name])
    for _ in crowd.turns(1):
        turns = (turn for turn, _ in zip(range(TURNS_A_CONNECTION), crowd.turns(LEAST_TURNS), strict=False))
        try:
            async with httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=PATIENCE) as http:
                if kind < 2:
                    transport = sse_client(
                        f"{url}/sse", headers, PATIENCE, httpx_client_factory=lambda **_: _as_is(http)
                    )
                else:
                    transport = streamable_http_client(f"{url}/mcp", http_client=http)
                async with Client(transport, mode="auto" if kind > 4 else "legacy") as writer.client:
                    await _work(writer, turns)
        except Exception as error:
            crowd.ledger.errors.append(f"{name} lost its connection: {error!r}")


async def _imports(crowd: Crowd) -> None:
    chance, size = crowd.chance("imports"), QUICK_LINES if crowd.trial.quick else LINES_AN_IMPORT
    for turn in crowd.turns(1):
        texts = [
            f"{mix.mark('private')} {turn}/{line} {mix.prose(chance, chance.randint(1, 8))}" for line in range(size)
        ]
        days = (datetime.now(UTC).date() - timedelta(chance.randint(1, 3650)) for _ in texts)
        lines = ({"date": str(day), "content": text} for day, text in zip(days, texts, strict=True))
        if report := await _command(crowd, "import", str(jsonl(crowd.trial.folder / f"{turn}.jsonl", lines)), "--json"):
            crowd.ledger.imported += texts
            if json.loads(report)["added"] != size:
                crowd.ledger.errors.append(f"import: {report}")


async def _hourly_jobs(crowd: Crowd) -> None:
    today = max(crowd.google.data["steps"])
    for turn in crowd.turns(1):
        crowd.google.data["steps"][today] = {"countSum": str(1000 + turn)}
        if await _command(crowd, "health", "hourly"):
            crowd.ledger.steps = 1000 + turn


async def _command(crowd: Crowd, *arguments: str) -> str | None:
    with crowd.log(arguments[0]).open("a") as errors:
        done = await anyio.run_process([RECALL, *arguments], env=crowd.home.env, stderr=errors, check=False)
    crowd.ledger.counts[arguments[0]] += 1
    if done.returncode:
        crowd.ledger.errors.append(f"{arguments[0]} ended with {done.returncode}: {done.stdout.decode()[:200]}")
    return None if done.returncode else done.stdout.decode()


async def _sample(crowd: Crowd) -> None:
    for _ in crowd.turns(0):
        crowd.samples.append(gauges.sample(crowd.pids, crowd.database))
        await anyio.sleep(0.25)
