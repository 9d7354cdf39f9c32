import random

import pytest

from diary.access.caller import OWNER
from diary.health import insights, logbook
from diary.health.insights import compare
from tests.health.support import ago, store


def test_little_data_is_said_to_be_too_little(health):
    for day in (60, 30):
        health(action="log_migraine", date=str(ago(day)))
    health(action="log", metric="mood", value=3, date="yesterday")
    assert health(action="insights") == (
        "Migraine: not enough data (2 of the 5 migraine days needed).\n\n"
        "Mood: not enough data (1 of the 28 days needed).\n\n"
        "Sleep: not enough data (0 of the 28 days needed)."
    )


def test_planted_links_are_found_with_effect_interval_and_days(diary, health, cli):
    dice = random.Random(1)
    coffee = {n: dice.randint(0, 3) for n in range(1, 202)}
    falls = [n for n in range(1, 201) if n % 10 == 0]
    store(
        diary.home,
        {
            ago(n): {
                "coffee": coffee[n],
                "mood": dice.randint(1, 5),
                "sleep": dice.gauss(480, 25) - 40 * (coffee[n + 1] > 1),
                "pressure_change": -8 * (n in falls),
            }
            for n in range(1, 201)
        },
    )
    for day in [*falls[8:], 3, 57, 101, 144, 177, 191]:
        logbook.migraine(diary.home, OWNER, when=str(ago(day)))
    found = {
        row["outcome"]: [link for link in row["links"] if link["finding"]] for row in cli.json("health", "insights")
    }
    assert [len(found[outcome]) for outcome in ("migraine", "mood", "sleep")] == [1, 0, 1]
    (link,) = found["sleep"]
    assert link["factor"].startswith("coffee") and link["factor"].endswith("the day before")
    assert abs(abs(link["effect"]) - 40) < 8 and link["interval"][0] < link["effect"] < link["interval"][1]
    reply = health(action="insights", metric="migraine")
    assert "Finding, with a pressure fall over 5 hPa: 60% of days against 3% of days; +57 points (+" in reply
    assert "20 days with, 180 without" in reply and "Mood" not in reply


def runs(dice, days, share, persistence):
    state, series = False, {}
    for day in days:
        series[day] = state = state if dice.random() < persistence else dice.random() < share
    return series


@pytest.mark.parametrize(("length", "persistence"), [(120, 0), (120, 0.75)])
def test_unrelated_data_gives_a_finding_in_under_one_run_in_ten(length, persistence):
    """With persistence, every series comes in runs, as attacks and weather do."""
    dice, days, alarms, compared = random.Random(2), [ago(n) for n in range(length)], 0, 0
    for _ in range(100):
        factors = {f"factor {n}": runs(dice, days, share, persistence) for n, share in enumerate([0.1, 0.2, 0.5] * 3)}
        outcomes = {
            "migraine": {day: float(ill) for day, ill in runs(dice, days, 0.15, persistence).items()},
            "mood": {day: dice.randint(1, 3) + 2.0 * up for day, up in runs(dice, days, 0.5, persistence).items()},
            "sleep": {day: 500 - dice.expovariate(1 / 50) for day in days},
        }
        links = [
            link
            for found in insights.weigh({name: (values, factors) for name, values in outcomes.items()})
            for link in found.links
        ]
        alarms += any(link.found for link in links)
        compared += len(links)
    assert alarms < 10 and compared > 1_000


def test_the_interval_and_the_exact_test_match_the_textbook():
    def spaced(values, start):
        return [(ago(14 * (start + n)), value) for n, value in enumerate(values)]

    seen = compare(spaced([1] * 8 + [0] * 2, 0), spaced([1] + [0] * 9, 10), binary=True)
    assert seen.exact_chance == pytest.approx(0.005477, abs=1e-6)
    # Student's t with 9 degrees of freedom, times the pooled error of two shares.
    assert seen.interval()[1] - seen.effect == pytest.approx(2.262 * (0.45 * 0.55 * 0.2) ** 0.5, rel=1e-3)
