"""How long the start and prompt hooks take with 10,000 memories, all of them in the hook's own workspace or global."""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count

from common import RECALL, Scratch, scratch

MEMORIES = 10_000
WORKSPACE = "github.com/acme/shop"
LIMIT_SERVED, LIMIT_ALONE = 10, 2

PARTS = "cart invoice login search export webhook tax coupon stock review upload report queue cache mail".split()
SHAPES = [
    ("rule", "Never call the {a} service directly from the {b} module of {name}"),
    ("rule", "Always write tests for {name} before changing the {a} handler"),
    ("command", "Run `make {name}` to rebuild the {a} fixtures"),
    ("gotcha", "The {a} tests of {name} fail when the {b} database is not migrated"),
    ("decision", "We keep {a} data of {name} in Postgres, because the {b} page needs joins"),
    ("note", "{name} reads the {a} settings at start, and logs an error if the {b} key is missing"),
]
PROMPT = "The {a} tests of {name} fail after I changed the {b} handler. Find out why, fix it and update the docs."
CORRECTION = "never import {name} from the {a} package"

sessions = count()


def filled(template: str, chance: random.Random) -> str:
    name = "".join(chance.choice(("ka", "lo", "mi", "ter", "vu", "zan", "pe", "ro")) for _ in range(4))
    return template.format(a=chance.choice(PARTS), b=chance.choice(PARTS), name=name)


def records(chance: random.Random) -> Iterator[str]:
    for number in range(MEMORIES):
        kind, template = chance.choice(SHAPES)
        record = {"uid": str(number), "content": filled(template, chance), "type": kind, "destructive": False}
        place = {"workspace": WORKSPACE if number % 10 else None, "importance": chance.randint(1, 10)}
        yield json.dumps(record | place) + "\n"


def timed(command: list[str], home: Scratch, **event: str) -> tuple[float, str]:
    """Each run is a new agent session, so that there is always something to show and to note."""
    data = json.dumps({"session_id": f"s{next(sessions)}", "cwd": str(home.folder / "shop"), **event})
    start = time.perf_counter()
    done = subprocess.run(command, input=data, env=home.env, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout


def compare(home: Scratch, title: str, baseline: str, limit: int, runs: int, chance: random.Random) -> bool:
    times: dict[str, list[float]] = {baseline: [], "start": [], "prompt": [], "prompt that corrects": []}
    for _ in range(runs):
        times[baseline].append(timed([sys.executable, "-c", baseline], home)[0])
        for name, template in (("start", ""), ("prompt", PROMPT), ("prompt that corrects", CORRECTION)):
            seconds, output = timed([RECALL, "hook", name.split()[0]], home, prompt=filled(template, chance))
            if "additionalContext" not in output:
                sys.exit(f"The {name} hook added nothing.")
            times[name].append(seconds)
    base = statistics.median(times.pop(baseline))
    print(f"{title}: python -c '{baseline}' {base * 1000:.0f} ms")
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    for name, took in medians.items():
        print(f"  {name}: {took * 1000:.0f} ms, {took / base:.2f} times (limit {limit})", flush=True)
    return max(medians.values()) / base <= limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--no-model", action="store_true", help="Skip the vectors, which no hook reads.")
    options, chance = parser.parse_args(), random.Random(8)
    with scratch() as home:
        (home.folder / "shop/.git").mkdir(parents=True)
        (home.folder / "shop/.git/config").write_text(f'[remote "origin"]\nurl = https://{WORKSPACE}\n')
        # So that each pack also asks whether a rule excludes the tool of a scanned command.
        (home.folder / "shop/package.json").write_text('{"scripts": {"test": "vitest", "build": "tsc"}}')
        (home.folder / "memories.jsonl").write_text("".join(records(chance)))
        if options.no_model:
            (home.folder / "config.json").unlink()
        home.run("memory", "import", str(home.folder / "memories.jsonl"))
        if not options.no_model:
            home.run("reindex")
        alone = compare(home, "No server", "import sqlalchemy.orm", LIMIT_ALONE, max(options.runs // 3, 1), chance)
        command, env = [RECALL, "--http", "--port", "0"], home.env | {"HF_HUB_OFFLINE": "1"}
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
            try:
                next(line for line in server.stderr or () if "Serving" in line)
                time.sleep(3)
                served = compare(home, "Server running", "pass", LIMIT_SERVED, options.runs, chance)
            finally:
                server.terminate()
    sys.exit(not (alone and served))


if __name__ == "__main__":
    main()
