"""Measures how often insights report a link that is not there, and how often they find one that was planted.

    python benchmarks/insights.py [RUNS]

Each run generates a diary and asks the function behind `recall health insights` about migraine, mood and sleep. A diary
has those three and metrics of the owner's own: in turn a count, a yes or no, one that is mostly zero, a measurement.
"""

import math
import random
import sys
from datetime import date, timedelta
from statistics import NormalDist

from diary.health import insights
from diary.health.insights.weighing import weigh

DAY_ZERO = date(2024, 1, 1)
ATTACK_CHANCE = 0.1
LENGTHS = (60, 120, 365)
# From a standard normal value to a figure.
SHAPES = {
    "coffee": lambda z: min(max(round(2 + 1.1 * z), 0), 6),
    "alcohol": lambda z: float(z > 0.7),
    "cheese": lambda z: max(math.ceil(4 * (z - 1)), 0),
    "water": lambda z: round(1.5 * math.exp(0.4 * z), 1),
}
# How much of a day carries over, the swing of the seasons, whether attacks last, own metrics, the share of days logged.
DIARIES = {
    "Independent days": (0, 0, False, 4, 1),
    "Runs of days, attacks of 1 to 3 days": (0.7, 0, True, 4, 1),
    "The same with 20 metrics": (0.7, 0, True, 20, 1),
    "The same with 4, logged on 6 days in 10": (0.7, 0, True, 4, 0.6),
    "Slow drift": (0.97, 0, True, 4, 1),
    "Seasons": (0.3, 0.7, True, 4, 1),
}


def wander(dice: random.Random, length: int, carried: float, swing: float) -> list[float]:
    """Generate standard normal values that come in runs, on a yearly wave with a peak of their own."""
    value, peak, found = dice.gauss(), dice.uniform(0, math.tau), []
    for number in range(length):
        value = carried * value + math.sqrt(1 - carried**2) * dice.gauss()
        found.append((value + swing * math.cos(math.tau * number / 365 - peak)) / math.sqrt(1 + swing**2 / 2))
    return found


def diary(dice: random.Random, length: int, carried: float, swing: float, lasting: bool, own: int, logged: float):
    """Generate metrics and conditions that have nothing to do with one another."""
    days = [DAY_ZERO + timedelta(number) for number in range(length)]

    def column(shape, share=logged):
        figures = map(shape, wander(dice, length, carried, swing))
        return {day: figure for day, figure in zip(days, figures, strict=True) if dice.random() < share}

    ill = column(lambda z: float(z < NormalDist().inv_cdf(ATTACK_CHANCE)), 1)
    for day in [day for day in days if ill[day] and lasting]:
        ill |= {later: 1.0 for n in range(dice.randint(1, 3)) if (later := day + timedelta(n)) in ill}
    columns = {
        "migraine": ill,
        "mood": column(lambda z: min(max(round(3.3 + z), 1), 5)),
        "sleep": column(lambda z: round(440 + 50 * z)),
    }
    for number, (name, shape) in zip(range(own), [*SHAPES.items()] * own, strict=False):
        columns[name if number < len(SHAPES) else f"{name}_{number}"] = column(shape)
    start = dice.randrange(28)
    conditions = {
        "a weekend": {day: day.weekday() >= 5 for day in days},
        "the menstrual window": {day: (number + start) % 28 < 5 for number, day in enumerate(days)},
        "a pressure fall": column(lambda z: z > 1.1, 1),
    }
    return columns, conditions


def findings(columns, conditions, asked=insights.OUTCOMES) -> list[insights.Link]:
    return [link for found in weigh(columns, conditions, asked) for link in found.links if link.found]


def false_findings(dice: random.Random, runs: int, length: int, kind: tuple) -> float:
    return sum(bool(findings(*diary(dice, length, *kind))) for _ in range(runs)) / runs


def planted(dice: random.Random, runs: int, length: int, outcome: str, factor: str, above: float, size: float) -> float:
    """Return the share of runs that find `size` times the migraines, or `size` standard deviations less sleep."""
    found = 0
    for _ in range(runs):
        columns, conditions = diary(dice, length, 0.3, 0, False, len(SHAPES), 1)
        exposed = {day for day, figure in columns[factor].items() if figure > above}
        for day in columns[outcome]:
            if outcome == "migraine":
                columns[outcome][day] = float(dice.random() < ATTACK_CHANCE * (size if day in exposed else 1))
            elif day - timedelta(1) in exposed:
                columns[outcome][day] -= 50 * size
        links = findings(columns, conditions, [outcome])
        found += any(factor in f"{link.outcome} {link.factor}" for link in links)
    return found / runs


def main() -> None:
    runs, dice = int(sys.argv[1]) if sys.argv[1:] else 200, random.Random(0)
    heading = " | ".join(f"{length} days" for length in LENGTHS)
    print(f"Runs with a false finding, of {runs}\n| Diary | {heading} |")
    for label, kind in DIARIES.items():
        print(f"| {label} |", *(f"{false_findings(dice, runs, n, kind):.1%} |" for n in LENGTHS), flush=True)
    print(f"\nRuns that find a planted link, of {runs}\n| Link | {heading} |")
    links = [
        *(
            (f"Migraine {size} times as likely with over 2 coffees", "migraine", "coffee", 2, size)
            for size in (2, 4, 6)
        ),
        ("Migraine 4 times as likely with alcohol (yes or no)", "migraine", "alcohol", 0, 4),
        ("Migraine 4 times as likely with cheese (mostly zero)", "migraine", "cheese", 0, 4),
        *((f"Sleep {50 * size:.0f} minutes shorter after alcohol", "sleep", "alcohol", 0, size) for size in (0.5, 1)),
    ]
    for label, *link in links:
        print(f"| {label} |", *(f"{planted(dice, runs, n, *link):.0%} |" for n in LENGTHS), flush=True)


if __name__ == "__main__":
    main()
