"""Indexes generated transcripts at two sizes: CPU time and memory, a rescan with nothing new, and search.

python benchmarks/transcripts.py [--megabytes 50 500]

It fails over 300 MB of memory, if a megabyte costs half as much again at the last size as at the first, or if a rescan
of 500 MB or more costs over 2% of the first pass.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any
from uuid import UUID

from common import RECALL, Scratch, scratch

SESSION_BYTES = 1_000_000
SYLLABLES = [first + second for first in "bcdfghklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "er")]
COMMON = "the a to of and in is that it for with on was this not when we test file error build cache user request"


class Writer:
    """Sessions of about a megabyte. As in real ones, nearly all of it is tool output and the fields of records."""

    def __init__(self) -> None:
        self.random = random.Random(1)
        made_up = ["".join(self.random.choices(SYLLABLES, k=self.random.randint(2, 4))) for _ in range(30_000)]
        self.words = [*COMMON.split(), *made_up]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.output = "\n".join(f"{number:6}\t{self.sentence()}" for number in range(5_000))
        self.prose = 0

    def sentence(self) -> str:
        words = self.random.choices(self.words, cum_weights=self.weights, k=self.random.randint(6, 20))
        return " ".join(words).capitalize() + "."

    def text(self, most: int) -> str:
        text = " ".join(self.sentence() for _ in range(self.random.randint(1, most)))
        self.prose += len(text)
        return text

    def turn(self) -> Iterator[tuple[str, Any]]:
        yield "user", self.text(4)
        for _ in range(self.random.randint(1, 10)):
            call, start = f"toolu_{self.random.getrandbits(64):x}", self.random.randrange(len(self.output) - 8_000)
            if self.random.random() < 0.3:
                yield "assistant", [{"type": "text", "text": self.text(2)}]
            yield "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "cat src/a.py"}}]
            output = self.output[start : start + self.random.randint(100, 6_000)]
            yield "user", [{"type": "tool_result", "tool_use_id": call, "content": output}]
        yield "assistant", [{"type": "text", "text": f"{self.text(6)}\n\nThe root cause was that {self.text(5)}"}]

    def session(self, root: Path, number: int) -> None:
        name, project = str(UUID(int=self.random.getrandbits(128))), f"project{number % 12}"
        at = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=number)
        shared = {"sessionId": name, "cwd": f"/src/{project}", "gitBranch": "main", "timestamp": at.isoformat()}
        (root / project).mkdir(parents=True, exist_ok=True)
        with (root / project / f"{name}.jsonl").open("w") as file:
            turn = [("user", f"The needle{number}x is in this session")]
            while file.tell() < SESSION_BYTES:
                for role, content in turn:
                    uid, message = str(UUID(int=self.random.getrandbits(128))), {"role": role, "content": content}
                    file.write(json.dumps({"type": role, "uuid": uid, **shared, "message": message}) + "\n")
                turn = list(self.turn())


def command(home: Scratch, *arguments: str) -> tuple[float, float]:
    """Its CPU seconds, and its peak memory in megabytes."""
    env = home.env | {"CLAUDE_CONFIG_DIR": str(home.folder / ".claude")}
    process = subprocess.Popen([RECALL, *arguments], env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"recall {' '.join(arguments)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def cpu_ms(work: Callable[[], object]) -> float:
    times = []
    for _ in range(15):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return 1000 * statistics.median(times)


def as_a_server(folder: Path, sessions: int) -> None:
    """In a process of its own, so that its memory is that of a server with the model loaded."""
    from diary.access.caller import OWNER
    from diary.agent_context import packs
    from diary.journal import search as entries
    from diary.journal.listing import Selection
    from diary.startup import open_home
    from diary.transcripts import search as transcripts_search
    from diary.transcripts import watcher

    home = open_home(folder)
    figures = {
        "diary search ms": cpu_ms(lambda: entries.find(home, OWNER, "a build error", Selection(), 10, 0)),
        "pack ms": cpu_ms(lambda: packs.compile_pack(home, OWNER, "/src/project1")),
    }
    if sessions:
        search = partial(transcripts_search.search_turns, home, OWNER, limit=5)
        for number in (0, sessions // 2, sessions - 1):
            if f"needle{number}x" not in search(f"needle{number}x").turns[0].match.text:
                sys.exit(f"Session {number} was not found.")
        figures["past work search ms"] = cpu_ms(lambda: search("what was the root cause of the cache error?"))
        figures["rescan ms"] = cpu_ms(lambda: watcher.scan(home))
    figures["memory MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"  in a server, {'after' if sessions else 'before'}:", ", ".join(f"{k} {v:.1f}" for k, v in figures.items()))
    home.close()


def measure(megabytes: int) -> float:
    """Returns the CPU seconds for a megabyte."""
    with scratch() as home:
        writer = Writer()
        home.load({"date": f"2025-01-{day % 28 + 1:02}", "content": writer.text(5)} for day in range(100))
        writer.prose = 0
        for number in range(megabytes):
            writer.session(home.folder / ".claude/projects", number)
        size = sum(path.stat().st_size for path in home.folder.rglob(".claude/**/*.jsonl"))
        print(f"{size / 1e6:.0f} MB, {writer.prose / size:.1%} of it prose", flush=True)
        probe = [sys.executable, __file__, "--probe", str(home.folder)]
        subprocess.run([*probe, "0"], env=home.env, check=True)
        seconds, memory = command(home, "transcripts", "index")
        again, _ = command(home, "transcripts", "index")
        print(f"  first pass: {seconds:.1f} s, {1e9 * seconds / size:.0f} ms a megabyte, peak {memory:.0f} MB")
        print(f"  the command again: {again:.2f} s, {again / seconds:.1%} of that, Python's start included")
        print(f"  database: {(home.folder / 'recall.db').stat().st_size / 1e6:.0f} MB", flush=True)
        subprocess.run([*probe, str(megabytes)], env=home.env, check=True)
    if memory > 300:
        sys.exit("The first pass took over 300 MB of memory.")
    if megabytes >= 500 and again > 0.02 * seconds:
        sys.exit("A rescan cost over 2% of the first pass.")
    return 1e6 * seconds / size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[50, 500])
    parser.add_argument("--probe", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.probe:
        as_a_server(Path(options.probe[0]), int(options.probe[1]))
    else:
        costs = [measure(each) for each in options.megabytes]
        if costs[-1] > 1.5 * costs[0]:
            sys.exit("The time grew faster than the size.")
