"""Feeds every door and parser with Hypothesis, and then with long repetitive input.

Any traceback, server error or hang fails it.
"""

import faulthandler
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from unittest import mock

from benchmarks.common import MODEL
from benchmarks.stress import long_input
from benchmarks.stress.findings import Finding, Trial
from tests.fuzz.bench import Bench
from tests.fuzz.feeding import feed
from tests.fuzz.groups import GROUPS
from tests.support import configure

# How many times the examples of the quick version.
TIMES, PARSER_TIMES = 20, 30
RUNS_EACH, QUICK_RUNS_EACH = 20, 2
# A call in another thread cannot be stopped, so a target that takes this long ends the command, with every stack.
STUCK_SECONDS = 900
_KEPT = ("PATH", "LANG", "LC_ALL", "TMPDIR")


def run(trial: Trial) -> Iterator[Finding]:
    for number, name in enumerate(GROUPS):
        with _bench(trial.folder / str(number), with_model=name == "tools") as bench:
            found = _fed(
                bench, name, 1 if trial.quick else PARSER_TIMES if name in ("parsers", "formats") else TIMES, trial.seed
            )
        yield found
    with _bench(trial.folder / "long", with_model=False) as bench:
        found = _long(bench, trial)
    yield found


@contextmanager
def _bench(folder: Path, *, with_model: bool) -> Iterator[Bench]:
    """Nothing in the environment leads to the developer's own settings."""
    scratch = {"HOME": str(folder), "RECALL_HOME": str(folder / "recall"), "TZ": "Europe/Prague", "HF_HUB_OFFLINE": "1"}
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    with mock.patch.dict(os.environ, kept | scratch, clear=True), Bench(folder / "recall") as bench:
        if with_model and MODEL.exists():
            configure(bench.folder, modelPath=str(MODEL))
            bench.home.search.model()
        try:
            yield bench
        finally:
            faulthandler.cancel_dump_traceback_later()


def _fed(bench: Bench, name: str, times: int, seed: int) -> Finding:
    tallies, unreached = [], []
    for target in GROUPS[name](bench):
        faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
        tallies.append(feed(target, times, seed))
        # A few examples may all be refused by chance.
        if times > 1 and not (tallies[-1].accepted or target.only_refuses):
            unreached.append(f"{target.name} refused everything, so the code behind its checks was not fed.")
    faults = [fault for tally in tallies for fault in tally.faults.values()] + unreached
    seconds, slowest = max(tally.slowest for tally in tallies)
    if seconds >= long_input.HANG_SECONDS:
        faults.append(f"It hung on {slowest}")
    fed, accepted = sum(tally.fed for tally in tallies), sum(tally.accepted for tally in tallies)
    # Over a quarter must be accepted, or the input never gets past the first checks.
    if accepted <= fed / 4:
        faults.append("Most input was refused at the door, which proves nothing.")
    measured = (
        f"{len(tallies)} targets, {fed:,} examples, {accepted / fed:.0%} accepted, "
        f"{len(faults)} faults, slowest {seconds:.2f} s of CPU"
    )
    return Finding(f"{name}: no traceback and no hang", "\n".join([measured, *faults]), not faults)


def _long(bench: Bench, trial: Trial) -> Finding:
    readers, each = list(long_input.each_reader(bench)), QUICK_RUNS_EACH if trial.quick else RUNS_EACH
    timed, faults = [(0.0, "none")], []
    for reader in readers:
        faulthandler.dump_traceback_later(STUCK_SECONDS, exit=True)
        chance = Random(f"{trial.seed} {reader.name}")
        for number in range(each):
            repeated = long_input.run_in(reader.sample, chance)
            what = f"{reader.name}: {repeated}"
            try:
                seconds = long_input.seconds_at_limit(reader, repeated, always=number == 0 and not trial.quick)
            except Exception:
                faults.append(f"{what}\n{traceback.format_exc(limit=-6)[-2000:]}")
                break
            if seconds is not None:
                timed.append((seconds, what))
                if seconds >= long_input.HANG_SECONDS:
                    faults.append(f"{what} hung")
                    break
    seconds, slowest = max(timed)
    measured = (
        f"{len(readers)} readers, {len(readers) * each:,} runs, {len(timed) - 1} of them at the limit, "
        f"{len(faults)} faults, slowest {seconds:.1f} s ({slowest})"
    )
    what = f"long repetitive input takes under {long_input.HANG_SECONDS} s of CPU"
    return Finding(what, "\n".join([measured, *faults]), not faults)
