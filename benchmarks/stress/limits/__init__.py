"""Input past a stated limit is refused, by name, within a second and under a memory cap. At the limit it is taken.

The cap is 400 MB. A new limit needs a row in `stated.py`.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from benchmarks.stress.findings import Finding, Trial
from benchmarks.stress.limits.doors import Doors, opened
from benchmarks.stress.limits.probes import Probe
from benchmarks.stress.limits.stated import LIMITS, Limit
from diary.words import counted

SECONDS, QUICK_READING_SECONDS = 1.0, 4.0
# A server's first call of a kind pays for its imports.
TRIES = 3
QUICK_DOORS = 2

_CRASH = re.compile("Traceback|MemoryError|failed inside|No answer: ")


@dataclass
class Tally:
    refused: int = 0
    slowest: float = 0.0
    accepted: int = 0
    problems: list[str] = field(default_factory=list)


def run(trial: Trial) -> Iterator[Finding]:
    tallies = [(limit, Tally()) for limit in LIMITS if not (trial.quick and limit.slow_to_make)]
    with opened(trial.folder) as doors:
        # All refusals come first, while the diary is small enough to compare after each.
        for limit, tally in tallies:
            for probe, size in _past(limit, trial):
                _refuse(doors, limit, probe, size, tally, by_cpu=trial.quick)
        for limit, tally in tallies:
            if limit.at_limit and not (trial.quick and limit.heavy):
                for probe in _one_of_each_kind(limit.probes) if trial.quick else limit.probes:
                    _accept(doors, limit, probe, tally)
            yield _finding(limit, tally, " of CPU" if trial.quick else "")


def _past(limit: Limit, trial: Trial) -> Iterator[tuple[Probe, int]]:
    """Of many doors, a quick run takes one of each kind and a seeded few more."""
    if not trial.quick:
        yield from ((probe, size) for probe in limit.probes for size in (limit.most + 1, probe.far or limit.far))
        return
    kinds, chance = _one_of_each_kind(limit.probes), random.Random(f"{trial.seed} {limit.what}")
    more = chance.sample(limit.probes, min(len(limit.probes), QUICK_DOORS))
    for probe in limit.probes:
        if probe in kinds:
            yield probe, limit.most + 1
        if probe in more or probe.door.startswith("file") or (probe in kinds and probe.far):
            yield probe, probe.far or limit.far


def _one_of_each_kind(probes: Sequence[Probe]) -> list[Probe]:
    return list({probe.door.partition(":")[0]: probe for probe in reversed(probes)}.values())


def _refuse(doors: Doors, limit: Limit, probe: Probe, size: int, tally: Tally, *, by_cpu: bool) -> None:
    probe.prepare(doors)
    before, allowed = doors.stored(), QUICK_READING_SECONDS if by_cpu and limit.read_first else SECONDS
    for _ in range(TRIES):
        reply = probe.send(doors, size)
        seconds = reply.cpu_seconds if by_cpu else reply.seconds
        if seconds < allowed or reply.accepted:
            break
    changed = [name for name, digest in doors.stored().items() if digest != before[name]]
    tally.refused += 1
    tally.slowest = max(tally.slowest, seconds)
    faults = {
        "was accepted": reply.accepted,
        f"got {reply.words[-200:]!r}": not re.search(limit.says, reply.words) or _CRASH.search(reply.words),
        f"took {seconds:.1f} s": seconds >= allowed,
        f"changed {', '.join(changed)}": changed,
    }
    if found := [fault for fault, present in faults.items() if present]:
        tally.problems.append(f"{probe.door} with {size:,} {' and '.join(found)}")


def _accept(doors: Doors, limit: Limit, probe: Probe, tally: Tally) -> None:
    probe.prepare(doors)
    doors.capped = not limit.heavy
    reply = probe.send(doors, limit.most)
    doors.capped = True
    tally.accepted += 1
    passed = reply.accepted if limit.at_limit == "accepted" else re.search(limit.at_limit, reply.words, re.DOTALL)
    if not passed or _CRASH.search(reply.words):
        tally.problems.append(f"{probe.door} at the limit got {reply.words[-200:]!r}")


def _finding(limit: Limit, tally: Tally, unit: str) -> Finding:
    measured = (
        f"{counted(len(limit.probes), 'door')}, tried {counted(tally.refused, 'time')} past it "
        f"and {tally.accepted} at it; the slowest refusal took {tally.slowest:.2f} s{unit}"
    )
    problems = "".join(f"\n           {problem}" for problem in tally.problems)
    return Finding(f"{limit.what} ({limit.most:,})", measured + problems, not problems)
