"""Speed and memory on a lifetime of entries, beside the original's method: `python benchmarks/speed.py FOLDER`.

The folder holds the diaries of `quality.py`, which lend their words and questions. The two methods are compared
inside this process; all else is timed through an MCP client over stdio. Needs Linux, for /proc.
"""

import argparse
import asyncio
import os
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

# As in the server. NumPy's idle threads would spin on after the baseline, on the core that the next query needs.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import lifetime
import numpy as np
from common import Scratch, call, diaries, entry_ids, scratch

from diary.access.caller import OWNER
from diary.home import Home
from diary.journal import entries, listing, search
from diary.mcp_tools import diary_search
from diary.mcp_tools.toolkit import Call
from diary.resident import link
from diary.search.backlog import CORES
from diary.search.embedder import Embedder
from diary.search.ranking import Depth
from diary.startup import open_home
from diary.store import sqlite3

QUESTIONS = 200
ROUNDS = 30
INDEXING_ROUNDS, INDEXED_ENTRIES = 3, 200


class Times(defaultdict[str, list[float]]):
    """Milliseconds, by what was timed."""

    async def of(self, name: str, work: Any) -> Any:
        start = time.perf_counter()
        result = await work
        self[name].append(1000 * (time.perf_counter() - start))
        return result


async def baseline(db: sqlite3.Connection, embedder: Embedder, question: str) -> list[Any]:
    asked = embedder.question(question).vector
    rows = db.execute("SELECT id, created_at, content, tags, embedding FROM entries").fetchall()
    scores = np.frombuffer(b"".join(row[4] for row in rows), np.float32).reshape(len(rows), -1) @ asked
    best = np.argpartition(-scores, 10)[:10]
    return [rows[n] for n in best[np.argsort(-scores[best])]]


async def embed(embedder: Embedder, question: str) -> None:
    embedder.question(question)


async def direct(home: Home, question: str) -> str:
    """The whole tool call, from its arguments to its reply, without the transport."""
    arguments = {"action": "query", "query": question}
    return diary_search.TOOL.run(Call(home, lambda: home.gate.identify(None)), arguments)


def first_query(folder: Path, question: str) -> float:
    """In a new process with the model loaded, and without the head start that a server's background thread gives."""
    with closing(open_home(folder)) as home:
        home.search.require_model()
        start = time.perf_counter()
        search.find(home, OWNER, question, listing.Selection(), 10)
        return 1000 * (time.perf_counter() - start)


def kept_by_shortcuts(folder: Path, questions: list[str]) -> float:
    """The share of the top 10 that stays when no passage is left out before its stored vector is compared."""
    with closing(open_home(folder)) as home:

        def tops() -> list[set[int]]:
            found = (search.find(home, OWNER, question, listing.Selection(), 10) for question in questions)
            return [{match.item.id for match in each.matches} for each in found]

        usual = tops()
        home.search.searcher.depth = Depth(rough=sys.maxsize, closer=sys.maxsize, reach=sys.maxsize)
        return mean(len(ours & exact) / len(exact) for ours, exact in zip(usual, tops(), strict=True) if exact)


def indexing(texts: list[str]) -> tuple[float, float]:
    """Passages a second: as `reindex` embeds and stores them, and by the bare model on all cores, from ready tokens."""
    ours, bare = [], []
    with scratch() as home, closing(open_home(home.folder)) as opened, ThreadPoolExecutor(CORES) as pool:
        embedder = opened.search.require_model()
        for turn in range(INDEXING_ROUNDS):
            with opened.db.lock("vectors"):  # or each write would embed its own
                for text in texts[turn * INDEXED_ENTRIES :][:INDEXED_ENTRIES]:
                    entries.write(opened, OWNER, text, source="benchmark")
            with closing(sqlite3.connect(opened.db.path)) as db:
                new = (
                    "SELECT DISTINCT text FROM search_passages WHERE digest NOT IN (SELECT digest FROM search_vectors)"
                )
                tokens = [embedder.encode(text)[0] for (text,) in db.execute(new)]
            start = time.perf_counter()
            sum(opened.search.build())
            between = time.perf_counter()
            sum(map(len, pool.map(embedder.run, tokens)))
            ours.append(len(tokens) / (between - start))
            bare.append(len(tokens) / (time.perf_counter() - between))
    return median(ours), median(bare)


def peak_megabytes(folder: Path) -> float:
    server = link.living_pid(folder)
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server}/status").read_text())[0]) * 1024 / 1e6


async def start_up(home: Scratch, times: Times) -> None:
    for _ in range(7):
        await times.of("mcp", asyncio.to_thread(subprocess.run, [sys.executable, "-c", "import mcp, os; os._exit(0)"]))
        start = time.perf_counter()
        async with home.client(RECALL_RESIDENT="off") as client:
            await client.list_tools()
            times["start"].append(1000 * (time.perf_counter() - start))


async def measure(home: Scratch, size: int, questions: list[str], texts: list[str]) -> dict[str, float]:
    times, chance = Times(list), random.Random(0)
    with closing(open_home(home.folder)) as opened, closing(sqlite3.connect(home.folder / "original.db")) as original:
        embedder = opened.search.require_model()
        await direct(opened, "warm up")
        async with home.client() as ours:

            def ask(question: str, **more: Any) -> Any:
                return call(ours, "diary_search", action="query", query=question, **more)

            await ask("warm up")
            await baseline(original, embedder, "warm up")
            for number, question in enumerate(questions[:QUESTIONS]):
                await times.of("embed", embed(embedder, question))
                await times.of("direct", direct(opened, question))
                await times.of("query", ask(question))
                if number % 8 == 0:
                    await times.of("baseline", baseline(original, embedder, question))
            in_scope = len(entry_ids(await ask("pears", scope="orchard")))
            for number in range(ROUNDS):
                day = date.today() - timedelta(chance.randrange(365 * lifetime.YEARS))
                await times.of("get", call(ours, "diary", action="get", id=chance.randrange(1, size)))
                await times.of("list", call(ours, "diary_search", action="list"))
                await times.of("view", call(ours, "diary_day", date=str(day)))
                await times.of("write", call(ours, "diary", content=f"{time.time()} {texts[number]}", date=str(day)))
                # A search waits for the write's vectors, whose making would otherwise slow the next `get`.
                await times.of("with vectors", ask(questions[-1 - number]))
            memory = peak_megabytes(home.folder)
            async with home.client(RECALL_RESIDENT="off") as other:
                await call(other, "diary_search", action="query", query="warm up")
                for text, question in zip(texts, questions[QUESTIONS:], strict=False):
                    await call(other, "diary", content=f"{time.time()} {text}", date="2001-01-01")
                    await call(other, "diary_search", action="query", query="wait for its vectors")
                    await times.of("after write", ask(question))
    await start_up(home, times)
    for question in questions[:3]:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            times["first"].append(fresh.submit(first_query, home.folder, question).result())
    return {name: median(values) for name, values in times.items()} | {
        "p95": quantiles(times["query"], n=20)[-1],
        "memory": memory,
        "in scope": in_scope,
        "kept": kept_by_shortcuts(home.folder, questions[: min(5_000_000 // size, QUESTIONS)]),
    }


def table(sizes: list[int], runs: list[dict[str, float]]) -> None:
    def against(name: str, other: str) -> Any:
        return lambda run: f"{run[name]:.1f} ms, {run[name] / run[other]:.2f} times"

    def faster(name: str) -> Any:
        return lambda run: f"{run[name]:.1f} ms, {run['baseline'] / run[name]:.1f} times faster"

    def growth(name: str) -> Any:
        return lambda run: f"{run[name]:.1f} ms, {run[name] / runs[0][name]:.2f} times"

    rows = {
        "Baseline query": lambda run: f"{run['baseline']:.0f} ms",
        "Our query": faster("direct"),
        "Our query over MCP, against the baseline with no transport": faster("query"),
        "Embedding the question": lambda run: f"{run['embed']:.1f} ms",
        "Our query over MCP, against embedding its question": against("query", "embed"),
        "95th percentile, against our median": against("p95", "query"),
        "Query after another process's write is embedded, against a plain one": against("after write", "query"),
        "Query straight after a write, which waits for its vectors": against("with vectors", "query"),
        "First query of a new process, against the baseline": against("first", "baseline"),
        "Start to `tools/list`, against importing `mcp`": against("start", "mcp"),
        **{f"`{name}`, against the first column": growth(name) for name in ("get", "list", "view", "write")},
        "`write`, against `get`": against("write", "get"),
        "Peak memory of the server": lambda run: f"{run['memory']:.0f} MB",
        "Found of a scope's 3 entries": lambda run: f"{run['in scope']}",
        "Exact top 10 kept": lambda run: f"{run['kept']:.1%}",
        "Import, searchable by keyword": lambda run: f"{run['size'] / run['import']:,.0f} entries a second",
        "`reindex`": lambda run: f"{run['embedded']:,} distinct passages in {run['reindex']:.0f} s",
        "On disk, an entry": lambda run: f"{run['bytes'] / run['size']:,.0f} bytes",
    }
    print("| | " + " | ".join(f"{size:,} entries" for size in sizes) + " |\n|---" + "|---" * len(sizes) + "|")
    for name, cell in rows.items():
        print(f"| {name} | " + " | ".join(map(cell, runs)) + " |")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="build the diaries in this folder, and use them again next time")
    arguments = parser.parse_args()
    os.environ["TZ"] = "UTC"
    loaded = list(diaries(arguments.folder).values())
    questions = [asked["question"] for diary in loaded for asked in diary["questions"]]
    random.Random(0).shuffle(questions)
    texts = [line["content"] for line in lifetime.entries(loaded, ROUNDS)][:ROUNDS]
    runs = []
    for size in arguments.sizes:
        with scratch(arguments.keep and arguments.keep / str(size)) as home:
            costs = lifetime.build(home, loaded, size)
            runs.append(costs | {"size": size} | await measure(home, size, questions, texts))
    table(arguments.sizes, runs)
    ours, bare = indexing([line["content"] for line in lifetime.entries(loaded, INDEXING_ROUNDS * INDEXED_ENTRIES)])
    print(f"Indexing: {ours:.0f} passages a second, {ours / bare:.0%} of the bare model's {bare:.0f} on {CORES} cores")


if __name__ == "__main__":
    asyncio.run(main())
