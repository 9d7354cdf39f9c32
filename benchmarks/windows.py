"""What a further window and a quick command cost once the resident is up: `python -m benchmarks.windows`.

Each time is a median, taken in turns with `python -c pass`. Each window has searched before its memory is read.
"Alone" is a window or command with RECALL_RESIDENT=off. Needs Linux, for /proc.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.common import RECALL, WITH_SMALL_MODEL, scratch
from benchmarks.stress import promises
from diary.resident import link

WINDOWS = 8
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
SEARCH = {"name": "diary_search", "arguments": {"action": "query", "query": "walnut harvest"}}

Environment = dict[str, str]


def ask(process: subprocess.Popen[bytes], method: str, params: object) -> None:
    process.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
    process.stdin.flush()
    if (reply := json.loads(process.stdout.readline())).get("result", {"isError": True}).get("isError"):
        raise RuntimeError(reply)


@contextmanager
def window(env: Environment) -> Iterator[subprocess.Popen[bytes]]:
    """A window that has listed its tools."""
    with subprocess.Popen([RECALL, "serve"], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        ask(process, "initialize", HELLO)
        process.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        ask(process, "tools/list", {})
        yield process


def opening(env: Environment) -> float:
    began = time.perf_counter()
    with window(env):
        return time.perf_counter() - began


def running(command: list[str], env: Environment) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=env, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def against_python(what: str, timed: Callable[[Environment], float], env: Environment, rounds: int) -> None:
    timed(env)
    pairs = [(timed(env), running([sys.executable, "-c", "pass"], env)) for _ in range(rounds)]
    ours, bare = (median(each) for each in zip(*pairs, strict=True))
    print(f"{what}: {ours * 1000:.0f} ms, {ours / bare:.1f} times `python -c pass` ({bare * 1000:.1f} ms)", flush=True)


def memory(what: str, env: Environment) -> None:
    def megabytes(measure: str) -> float:
        rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
        return sum(int(re.findall(rf"^{measure}:\s+(\d+)", text, re.MULTILINE)[0]) for text in rollups) * 1024 / 1e6

    pids, sums = set[int](), []
    with ExitStack() as stack:
        for _ in range(WINDOWS):
            ask(process := stack.enter_context(window(env)), "tools/call", SEARCH)
            pids |= {process.pid, link.living_pid(Path(env["RECALL_HOME"])) or process.pid}
            sums.append({measure: megabytes(measure) for measure in ("Pss", "Rss")})
    for measure, one in sums[0].items():
        all_ = sums[-1][measure]
        print(f"{what}, {measure.upper()}: {all_:.0f} MB, {all_ / one:.2f} times one ({one:.0f} MB)", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000)
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--small", action="store_true", help="use the small English model")
    parser.add_argument("--alone", action="store_true", help="measure without the resident too")
    options = parser.parse_args()
    with scratch() as home:
        if options.small:
            (home.folder / "config.json").write_text(json.dumps(WITH_SMALL_MODEL))
        texts = promises.dated_texts(random.Random(1), options.entries, 50)
        home.load({"date": at, "content": text} for at, text in texts)
        # As in an installed copy, whose modules are compiled once.
        shared = {name: value for name, value in home.env.items() if name != "PYTHONDONTWRITEBYTECODE"}
        ways = [(", alone", shared | {link.SWITCH: "off"}, 3)] * options.alone + [("", shared, options.rounds)]
        for label, env, rounds in ways:
            memory(f"Memory of {WINDOWS} windows{label}", env)
            with window(env):
                against_python(f"A further window{label}", opening, env, rounds)
            against_python(f"`recall search`{label}", partial(running, [RECALL, "search", "walnut"]), env, rounds)


if __name__ == "__main__":
    main()
