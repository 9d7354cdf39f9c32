"""The cost of the memory map as memories grow, and of vacuuming to a writer: `python benchmarks/memory_map.py`.

It fails if ten times the memories take over three times the CPU time. One name is held against the whole graph.
"""

import argparse
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

from diary.access.caller import CODING, Audience
from diary.backup import upkeep
from diary.home import Home
from diary.memory import graph, record, tasks, topics
from diary.memory.drafts import Draft, Origin
from diary.startup import open_home
from diary.store import sqlite3

MOST = 3.0
WORKSPACE = "example.org/acme/shop"
NAMES = "pnpm vitest zod postgres docker eslint prisma redis".split()
WORDS = "cart invoice coupon refund ledger parcel courier basket voucher tariff receipt stock".split()
ASKED: dict[str, Callable[[Home], object]] = {
    "topics": lambda home: topics.of(home, CODING, WORKSPACE),
    "graph": lambda home: graph.draw(home, CODING, WORKSPACE),
    "one name": lambda home: graph.draw(home, CODING, WORKSPACE, "zod"),
    "neighbours": lambda home: graph.around(home, CODING, 1),
    "tasks": lambda home: tasks.pending(home, CODING, WORKSPACE),
}


def grow(home: Home, count: int, chance: Random) -> None:
    origin, audience = Origin("tool", WORKSPACE), Audience(None, False)
    with home.db.write() as conn:
        for _ in range(count):
            text = (
                f"The {' '.join(chance.sample(WORDS, 4))} needs {chance.choice(NAMES)} in m{chance.randrange(300)}.ts"
            )
            record.add(conn, Draft(text, "note").memory(audience, origin, home.clock()))


def cpu_ms(ask: Callable[[Home], object], homes: list[Home]) -> list[float]:
    """The best of seven, so with the texts parsed already. The homes take turns, and so share the machine's noise."""
    times: list[list[float]] = [[] for _ in homes]
    for _ in range(7):
        for home, taken in zip(homes, times, strict=True):
            start = time.process_time()
            ask(home)
            taken.append(time.process_time() - start)
    return [min(taken) * 1000 for taken in times]


def longest_wait(home: Home, *, full: bool) -> float:
    """Of a writer that asks for the lock every 10 ms, while 20 MB are given back."""
    with closing(sqlite3.connect(home.db.path, isolation_level=None)) as db:
        for name, size in (("gone", 20), ("kept", 100)):
            db.execute(f"CREATE TABLE IF NOT EXISTS {name} AS SELECT zeroblob({size}000000)")
        db.executescript("DROP TABLE gone; PRAGMA wal_checkpoint(TRUNCATE)")
    worker, waits = threading.Thread(target=upkeep.compact, args=[home.db], kwargs={"full": full}), [0.0]
    worker.start()
    while worker.is_alive():
        start = time.perf_counter()
        with home.db.write():
            waits.append(time.perf_counter() - start)
        time.sleep(0.01)
    return max(waits) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=1_000, help="the smaller size")
    small, chance = parser.parse_args().memories, Random(9)
    with ExitStack() as stack:
        homes = []
        for count in (small, 10 * small):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            homes.append(stack.enter_context(closing(open_home(folder))))
            grow(homes[-1], count, chance)
        times = {name: cpu_ms(ask, homes) for name, ask in ASKED.items()}
        print(f"| CPU time | {small:,} memories | {10 * small:,} memories | Ratio |\n|---|---|---|---|")
        for name, (few, many) in times.items():
            print(f"| {name} | {few:.1f} ms | {many:.1f} ms | {many / few:.2f} |", flush=True)
        stepwise, full = (longest_wait(homes[-1], full=full) for full in (False, True))
        print(f"\nA writer's longest wait: {stepwise:.0f} ms in steps, {full:.0f} ms with --full.")
    ratios = {name: many / few for name, (few, many) in times.items()}
    # One name has only an eighth of the memories, so at the smaller size it reads fewer than a graph may.
    ratios["one name"] = times["one name"][1] / times["graph"][0]
    if slow := [name for name, ratio in ratios.items() if ratio > MOST]:
        sys.exit(f"Over {MOST:g} times as slow: {', '.join(slow)}.")


if __name__ == "__main__":
    main()
