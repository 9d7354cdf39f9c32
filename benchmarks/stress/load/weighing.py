"""Weighs the objects that each server holds at rest, and judges what a load has added to them."""

import json
import os
import signal
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import anyio

from benchmarks.stress.findings import Finding
from benchmarks.stress.load.gauges import BYTES_A_PASSAGE

ENV = {"PYTHONPATH": str(Path(__file__).with_name("inside"))}
"""For a server that is to be weighed."""
# For the statements and modules that a server first needs after its warm-up, and for threads that have yet to end.
SPARE_BYTES = 1_000_000


@dataclass(frozen=True)
class Weights:
    index: int
    rest: Counter[str]
    """By type."""


async def weigh(pid: int, home: Path) -> Weights:
    file = home / f"{pid}.weights"
    os.kill(pid, signal.SIGUSR1)
    while not file.exists():
        await anyio.sleep(0.05)
    found = json.loads(file.read_text())
    file.unlink()
    return Weights(found["index"], Counter(found["rest"]))


def kept(before: dict[str, Weights], after: dict[str, Weights], passages: int) -> Iterator[Finding]:
    for name, weights in after.items():
        grown = weights.rest.total() - before[name].rest.total()
        measured = f"{grown / 1e6:+.2f} MB beside its index, of {SPARE_BYTES / 1e6:.0f} allowed"
        if grown > SPARE_BYTES:
            measured += f", most in {', '.join(kind for kind, _ in (weights.rest - before[name].rest).most_common(3))}"
        yield Finding(f"No leak in {name}", measured, grown <= SPARE_BYTES)
    largest = max(weights.index for weights in after.values())
    allowed = passages * BYTES_A_PASSAGE + SPARE_BYTES
    yield Finding(
        "The index in memory grows only with the diary",
        f"at most {largest / 1e6:.1f} MB for {passages:,} passages, of {allowed / 1e6:.1f} allowed",
        0 < largest <= allowed,
    )
