"""Sends SIGKILL to the installed command at random moments of its work, and checks what is left.

A kill counts only inside the work: a server must have acknowledged writes and a call in flight, and a command must be
within a stage. The seed fixes the texts and the moments drawn, but not the machine's timing.

Every acknowledged text must be in the file, SQLite's integrity checks must pass, and the search index must agree with
the diary.
"""

import random
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from benchmarks.stress import audit, doors, jobs, promises
from benchmarks.stress.doors import Gone, Place, Server, until
from benchmarks.stress.findings import Finding, Trial
from benchmarks.stress.promises import Promise
from diary.resident.window import LOST
from diary.store import sqlite3
from tests.support.residents import end_resident

# A kill that misses the work is not counted, and is tried again.
MISSES = 100
WINDOWS = 3
# A killed relay has no file open, so the diary is checked only after this many.
RELAYS_A_CHECK = 100


@dataclass
class Tally:
    wanted: int
    inside: Counter[str] = field(default_factory=Counter)
    missed: int = 0
    acknowledged: int = 0
    problems: list[str] = field(default_factory=list)

    @property
    def goes_on(self) -> bool:
        return self.inside.total() < self.wanted and self.missed < MISSES + self.wanted and not self.problems


def _keep_writing(server: Server, ledger: list[Promise], own: random.Random) -> float:
    """Returns when the call was sent that got no reply."""
    while True:
        sent = time.monotonic()
        try:
            promises.write(server.call, own.choice(promises.KINDS), own, ledger)
        except Gone:
            return sent


def _check(copy: Path, acknowledged: list[Promise], tally: Tally) -> None:
    tally.problems += [f"lost: {each.kind} {each.text[:20]}" for each in promises.broken(copy, acknowledged)]
    tally.problems += [f"doubled: {text}" for text in promises.doubled(copy)] + audit.problems(copy)


def _check_at_last(place: Place, acknowledged: list[Promise], tally: Tally) -> None:
    tally.acknowledged = len(acknowledged)
    with audit.as_left(place.database) as copy:
        _check(copy, acknowledged, tally)
    place.must("reindex")
    place.must("backup")
    tally.problems += audit.problems(place.database, vectors=True) + jobs.litter(place)


def _serving(
    start: Callable[[Place], AbstractContextManager[Server]],
    clients: int,
    folder: Path,
    chance: random.Random,
    tally: Tally,
) -> None:
    """All in one home, so that each server also recovers from the kill of the last."""
    place, ledgers = Place.new(folder).alone(), [list[Promise]() for _ in range(clients)]

    while tally.goes_on:
        with ThreadPoolExecutor(clients) as pool, start(place) as server:
            if chance.random() < 0.5:
                # It loads the model, and each write then builds its vectors before it answers.
                server.call("diary_search", action="query", query="walnut")
            enough = sum(map(len, ledgers)) + chance.randint(3, 25)
            writers = [pool.submit(_keep_writing, server, each, random.Random(chance.random())) for each in ledgers]
            until(lambda: sum(map(len, ledgers)) >= enough or any(each.done() for each in writers))  # noqa: B023
            time.sleep(chance.uniform(0, 0.03))
            alive, killed = server.process.poll() is None, time.monotonic()
            server.process.kill()
            server.process.wait()
            in_flight = min(each.result() for each in writers) < killed
        tally.inside.update(["a call in flight"] if in_flight else [])
        tally.missed += not in_flight
        if not alive:
            tally.problems.append("the server ended by itself")
        with audit.as_left(place.database) as copy:
            _check(copy, [*chain(*ledgers)], tally)
    _check_at_last(place, [*chain(*ledgers)], tally)


def _residing(folder: Path, chance: random.Random, tally: Tally) -> None:
    """The same windows stay open through every kill, and each may lose one call to it."""
    place, acknowledged = Place.new(folder), list[Promise]()

    def keep_writing(server: Server, ledger: list[Promise], own: random.Random, killed: threading.Event) -> int:
        """Returns the number of calls that failed. It ends with one that was sent after the kill, and answered."""
        failed = 0
        while failed < 2:
            last = killed.is_set()
            try:
                promises.write(server.call, own.choice(promises.KINDS), own, ledger)
                if last:
                    break
            except promises.Declined as refusal:
                if str(refusal) != LOST:
                    raise
                failed += 1
        return failed

    with ThreadPoolExecutor(WINDOWS) as pool, ExitStack() as stack:
        stack.callback(end_resident, place.home)
        windows = [stack.enter_context(doors.window(place)) for _ in range(WINDOWS)]
        while tally.goes_on:
            if chance.random() < 0.2:
                windows[0].call("diary_search", action="query", query="walnut")
            ledgers, killed, enough = [list[Promise]() for _ in windows], threading.Event(), chance.randint(2, 9)
            writers = [
                pool.submit(keep_writing, each, ledger, random.Random(chance.random()), killed)
                for each, ledger in zip(windows, ledgers, strict=True)
            ]
            until(lambda: sum(map(len, ledgers)) >= enough or any(each.done() for each in writers))  # noqa: B023
            time.sleep(chance.uniform(0, 0.03))
            before = [*chain(*ledgers)]
            if not end_resident(place.home):
                tally.problems.append("there was no resident to kill")
            killed.set()
            # The next resident is still making its imports.
            with audit.as_left(place.database) as copy:
                _check(copy, before, tally)
            failed = max(each.result() for each in writers)
            tally.inside.update(["a call in flight"] if failed else [])
            tally.missed += not failed
            tally.problems += ["one kill failed two calls of a window"] * (failed > 1)
            acknowledged += chain(*ledgers)
    _check_at_last(place, acknowledged, tally)


def _relaying(folder: Path, chance: random.Random, tally: Tally) -> None:
    """One resident goes on through the kills of its windows, and is killed itself before each check."""
    place, acknowledged = Place.new(folder), list[Promise]()
    while tally.goes_on:
        ledger, checked_at = list[Promise](), tally.inside.total() + RELAYS_A_CHECK
        with doors.stdio(place) as witness, ThreadPoolExecutor(1) as pool:
            while tally.goes_on and tally.inside.total() < checked_at:
                with doors.window(place) as victim:
                    enough = len(ledger) + chance.randint(1, 2)
                    writer = pool.submit(_keep_writing, victim, ledger, random.Random(chance.random()))
                    until(lambda: len(ledger) >= enough or writer.done())  # noqa: B023
                    time.sleep(chance.uniform(0, 0.01))
                    killed = time.monotonic()
                    victim.process.kill()
                    in_flight = writer.result() < killed
                tally.inside.update(["a call in flight"] if in_flight else [])
                tally.missed += not in_flight
                if not witness.call("diary_time")[0]:
                    tally.problems.append("another window's call failed")
        with audit.as_left(place.database) as copy:
            _check(copy, ledger, tally)
        acknowledged += ledger
    _check_at_last(place, acknowledged, tally)


def _working(
    prepare: Callable[[Path, random.Random], jobs.Job], folder: Path, chance: random.Random, tally: Tally
) -> None:
    """Each time in a fresh copy of one home. A stage's length is learned from a run that gets to its end."""
    job = prepare(folder / "template", chance)
    lengths = dict.fromkeys(job.stages, 0.05 if tally.wanted <= len(job.stages) else doors.PATIENCE)
    while tally.goes_on:
        shutil.rmtree(folder / jobs.VICTIM, ignore_errors=True)
        place, stage = job.template.copy_to(folder / jobs.VICTIM), job.stages[tally.inside.total() % len(job.stages)]
        with place.started(*job.command) as process:
            until(lambda: stage.begun(place) or process.poll() is not None)  # noqa: B023
            begun = time.monotonic()
            until(lambda: stage.over(place) or process.poll() is not None, chance.random() * lengths[stage])  # noqa: B023
            taken, code = time.monotonic() - begun, process.poll()
        if code:
            tally.problems.append(f"it failed by itself: {place.printed('stderr')[-300:]}")
        elif code == 0 or stage.over(place):
            tally.missed += 1
            lengths[stage] = taken
        else:
            tally.inside[stage.name] += 1
            lengths[stage] *= 1.05  # so that one quick run does not hide the stage's end for good
            with audit.as_left(place.database) as copy:
                tally.problems += job.as_killed(place, copy)
            place.must(*job.resume)
            tally.problems += [*job.as_resumed(place), *jobs.litter(place)]


# The number of kills in a full run, and in a quick one.
ACTIVITIES = {
    "the resident": (150, 3, _residing),
    "the relays": (650, 10, _relaying),
    "a window that serves itself": (30, 1, partial(_serving, doors.stdio, 1)),
    "writes over HTTP": (30, 2, partial(_serving, doors.http, 4)),
    "import": (25, 1, partial(_working, jobs.importing)),
    "reindex": (16, 1, partial(_working, jobs.reindexing)),
    "background indexing": (14, 1, partial(_working, jobs.background_indexing)),
    "upgrade from the original": (21, 2, partial(_working, jobs.migrating_original)),
    "upgrade from a release": (14, 1, partial(_working, jobs.migrating_release)),
    "backup": (20, 2, partial(_working, jobs.backing_up)),
    "restore": (10, 1, partial(_working, jobs.restoring)),
    "emptying the trash": (15, 1, partial(_working, jobs.emptying_trash)),
    "repair": (5, 0, partial(_working, jobs.repairing)),
}


def tried(trial: Trial, name: str, kills: int) -> Tally:
    tally = Tally(kills)
    try:
        ACTIVITIES[name][2](trial.folder / name.replace(" ", "-"), random.Random(f"{trial.seed} {name}"), tally)
    except (RuntimeError, Gone, promises.Declined, sqlite3.Error) as error:
        tally.problems.append(repr(error))
    return tally


def run(trial: Trial) -> Iterator[Finding]:
    doors.fetch_model(trial.folder)
    wanted = {name: kills for name, counts in ACTIVITIES.items() if (kills := counts[trial.quick])}
    inside = missed = 0
    with ThreadPoolExecutor(2) as pool:
        for name, tally in zip(wanted, pool.map(partial(tried, trial), wanted, wanted.values()), strict=True):
            inside, missed = inside + tally.inside.total(), missed + tally.missed
            stages = ", ".join(f"{stage} {count}" for stage, count in tally.inside.items())
            writes = f", {tally.acknowledged:,} acknowledged writes" if tally.acknowledged else ""
            verdict = "; ".join(tally.problems[:3]) or "nothing lost, damaged or left behind"
            yield Finding(name, f"{tally.inside.total()} killed ({stages}){writes}: {verdict}", not tally.problems)
    yield Finding(
        "kills inside the work", f"{inside}, and {missed} more that came too late", inside == sum(wanted.values())
    )
