"""Scores Recall's own headache forecast, and its cycle method.

    python benchmarks/forecast.py FOLDER

`headache_days.csv` has the columns person, day and headache. Each person's days are logged into a scratch diary, one by
one, and from the seventh on the week ahead is forecast by the function behind `recall migraine predict`.
`cycles.csv` has person and length, with each person's cycles in order. Without it, cycles are generated.
"""

import csv
import hashlib
import math
import random
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from statistics import fmean

from diary.access.caller import OWNER
from diary.health import logbook, migraine_log
from diary.health.cycles import Cycles
from diary.health.logs import days_from
from diary.health.migraine import forecast
from diary.startup import open_home

DAY_ZERO = date(2020, 1, 1)
DAYS_BEFORE_SCORING = 7
GENERATED_PEOPLE = 500


def forecasts(days: dict[date, bool], *, attacks_only: bool) -> Iterator[tuple[int, float, float, bool]]:
    """Yield the days ahead, the forecast, the person's base rate, and what happened."""
    with tempfile.TemporaryDirectory(prefix="recall-benchmark-") as folder:
        Path(folder, "config.json").write_text('{"timezone": "UTC"}')
        day, seen = min(days), 0
        # Each day is logged on its own evening, as it was.
        home = open_home(Path(folder), lambda: datetime.combine(day, time(22), UTC))
        for day in days_from(min(days), max(days)):
            if day not in days:
                logbook.mark(home, OWNER, "unknown", day, day)
                continue
            if days[day]:
                migraine_log.migraine(home, OWNER, when=str(day))
            elif not attacks_only:
                logbook.mark(home, OWNER, "free", day, day)
            if (seen := seen + 1) >= DAYS_BEFORE_SCORING:
                outlook = forecast.outlook(home, OWNER, day)
                for risk in outlook.ahead:
                    if risk.day in days:
                        yield (risk.day - day).days, risk.probability, outlook.base_rate, days[risk.day]
        home.close()


def headaches(path: Path) -> None:
    people = defaultdict(dict)
    for row in csv.DictReader(path.read_text().splitlines()):
        people[row["person"]].setdefault(DAY_ZERO + timedelta(int(row["day"])), row["headache"] == "1")
    print(f"Headache, {len(people)} people\n| Logged | Days ahead | Forecasts | Brier | Brier of the base rate |")
    for label, attacks_only in (("every day", False), ("attacks only", True)):
        scored = [row for days in people.values() for row in forecasts(days, attacks_only=attacks_only)]
        for ahead, next_day in (("1", True), ("2 to 7", False)):
            rows = [row[1:] for row in scored if (row[0] == 1) == next_day]
            own, base = (fmean((row[column] - row[2]) ** 2 for row in rows) for column in (0, 1))
            print(f"| {label} | {ahead} | {len(rows):,} | {own:.4f} | {base:.4f} |")


def predictions(person: str, lengths: list[int], seed: int | None) -> Iterator[tuple[int, bool, int]]:
    """Yield the error, whether the window held, and its width. With a seed, one start in ten goes unlogged."""
    starts, start = [DAY_ZERO], DAY_ZERO
    for number, length in enumerate(lengths, 1):
        end = start + timedelta(length)
        if number > 1 and starts[-1] == start:
            expected = Cycles.of(starts, start).expected
            first, last = expected.window_start, expected.window_end
            yield abs((expected.next_start - end).days), first <= end <= last, (last - first).days + 1
        if seed is None or int(hashlib.sha256(f"{seed}:{person}:{number}".encode()).hexdigest(), 16) % 10:
            starts.append(end)
        start = end


def real_cycles(path: Path) -> dict[str, list[int]]:
    people = defaultdict(list)
    for row in csv.DictReader(path.read_text().splitlines()):
        people[row["person"]].append(int(row["length"]))
    return people


def generated_cycles() -> dict[str, list[int]]:
    """Generate people who differ in length and in regularity. Long cycles vary more, and a few stray far."""
    dice, people = random.Random(0), {}
    for person in range(GENERATED_PEOPLE):
        longer = dice.gauss()
        spread = 0.06 * math.exp(0.22 * longer + 0.39 * dice.gauss())
        strays = (dice.gauss(0, spread * (2.5 if dice.random() < 0.08 else 1)) for _ in range(dice.randint(2, 20)))
        people[str(person)] = [min(max(round(28.9 * math.exp(0.085 * longer + stray)), 18), 54) for stray in strays]
    return people


def cycles(kind: str, people: dict[str, list[int]]) -> None:
    print(f"\n{kind} cycles, {len(people)} people\n| Unlogged | Forecasts | Mean error | Coverage | Width |")
    for label, seeds in (("none", [None]), ("1 in 10", range(20))):
        rows = [row for seed in seeds for person in people for row in predictions(person, people[person], seed)]
        error, held, width = map(fmean, zip(*rows, strict=True))
        print(f"| {label} | {len(rows):,} | {error:.2f} | {held:.1%} | {width:.1f} |")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    path = Path(sys.argv[1])
    headaches(path if path.is_file() else path / "headache_days.csv")
    if (path / "cycles.csv").exists():
        cycles("Real", real_cycles(path / "cycles.csv"))
    else:
        cycles("Generated", generated_cycles())


if __name__ == "__main__":
    main()
