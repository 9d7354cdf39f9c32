import random
import re
from datetime import date

import numpy as np
import pytest

from benchmarks import insights as benchmark
from diary.access.caller import OWNER
from diary.health import estimate_wording, insights, logbook, migraine_log
from diary.health.insights.comparison import compare
from diary.health.insights.weighing import weigh
from tests.health.support import ago, store


def test_little_data_is_said_to_be_too_little(health):
    for day in (60, 30):
        health(action="log_migraine", date=str(ago(day)))
    health(action="log", metric="migraine", value=0, date=str(ago(61)))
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
        migraine_log.migraine(diary.home, OWNER, when=str(ago(day)))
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


def coffee_diary(diary, seed, others):
    """Migraines on 12 of 17 days with over two coffees and 5 of the 40 others, which have one of `others`."""
    dice = random.Random(seed)
    days = [(dice.choice((3, 3, 4)), n < 12) for n in range(17)] + [(dice.choice(others), n < 5) for n in range(40)]
    dice.shuffle(days)
    logbook.mark(diary.home, OWNER, "free", ago(57), ago(1))
    store(
        diary.home,
        {
            ago(n): {"coffee": cups, "mood": dice.randint(1, 5), "sleep": dice.gauss(450, 40)}
            for n, (cups, _) in enumerate(days, 1)
        },
    )
    for n, (_, ill) in enumerate(days, 1):
        if ill:
            migraine_log.migraine(diary.home, OWNER, when=str(ago(n)))


@pytest.mark.parametrize(("seed", "others"), [*enumerate([(1, 1, 1, 2, 2, 2), (0, 1, 2), (0, 0, 1, 1, 2), (2,)])])
def test_a_link_above_a_tied_median_is_found_overall_and_on_the_metrics_own_page(diary, health, seed, others):
    coffee_diary(diary, seed, others)
    assert "Finding, with coffee over 2: 71% of days against 12% of days" in health(action="insights")
    assert re.search(
        "Finding, (with a migraine|migraine with coffee over 2):", health(action="insights", metric="coffee")
    )


@pytest.mark.parametrize("amounts", [[1], [1, 2, 3, 5]])
def test_a_metric_that_is_mostly_zero_is_compared_with_its_zeros(amounts):
    dice = random.Random(3)
    wine = {ago(n): dice.choice(amounts) if dice.random() < 0.1 else 0 for n in range(150)}
    ill = {day: dice.random() < (0.8 if glasses else 0.08) for day, glasses in wine.items()}
    (found,) = weigh({"wine": wine, "migraine": ill}, {}, ["migraine"])
    assert "any wine" in [link.factor for link in found.links if link.found]


def test_a_metrics_page_shows_what_it_does_to_the_night_after():
    dice = random.Random(4)
    wine = {ago(n): dice.random() < 0.3 for n in range(121)}
    sleep = {ago(n): dice.gauss(450, 30) - 60 * wine[ago(n + 1)] for n in range(120)}
    found = weigh({"wine": wine, "sleep": sleep}, {}, ["wine"])
    assert "Finding, sleep with any wine the day before: 6h" in estimate_wording.insights(found)


@pytest.mark.parametrize("seed", range(12))
def test_two_things_have_a_finding_on_both_their_pages_or_on_neither(seed):
    """The links are about as strong as it takes to be found, which is where two tests would differ."""
    dice = random.Random(seed)
    columns, conditions = benchmark.diary(dice, 90, 0, 0, False, 2, 1)
    for day, cups in columns["coffee"].items():
        columns["migraine"][day] = dice.random() < (0.4 if cups > 2 else 0.1)
        columns["mood"][day] -= columns["alcohol"][day] * dice.randint(0, 2)

    def linked(insight):
        found = " ".join(f"{link.outcome} {link.factor}" for link in insight.links if link.found)
        return {name for name in columns if name in found} - {insight.outcome}

    pages = {name: weigh(columns, conditions, [name])[0] for name in columns}
    assert weigh(columns, conditions, insights.OUTCOMES) == [pages[name] for name in insights.OUTCOMES]
    assert all(name in linked(pages[other]) for name in columns for other in linked(pages[name]))


@pytest.mark.slow
@pytest.mark.parametrize(("carried", "lasting"), [(0, False), (0.7, True), (0.97, True)])
def test_unrelated_data_gives_a_finding_in_under_one_run_in_ten(carried, lasting):
    assert benchmark.false_findings(random.Random(2), 50, 120, (carried, 0, lasting, 4, 1)) < 0.1


def test_one_mistyped_figure_makes_no_finding_and_hides_no_day():
    mood = {ago(n): 3 + n % 3 for n in range(100)} | {ago(5): 4000, date(1900, 1, 1): 3}
    (found,) = weigh({"mood": mood}, {"rain": {day: day.day < 9 for day in mood}}, ["mood"])
    assert found.days == 101 and [link.found for link in found.links] == [False]


def test_the_interval_and_the_p_value_match_the_textbook():
    outcome = np.array([1.0] * 8 + [0] * 2 + [1] + [0] * 9)
    seen = compare(np.arange(20) * 14, outcome, np.arange(20) < 10)
    # Tables with 8 of the 9 events on one side count half, and those with all 9 in full.
    assert seen.p_value == pytest.approx(2 * (45 * 10 / 2 + 10) / 167_960)
    # Student's t with 9 degrees of freedom, times the pooled error of two shares.
    assert seen.interval()[1] - seen.effect == pytest.approx(2.262 * (0.45 * 0.55 * 0.2) ** 0.5, rel=1e-3)
