import random
from contextlib import closing
from datetime import timedelta

import pytest

from diary.access.caller import OWNER
from diary.health import logbook, migraine_log
from diary.health.migraine import forecast, probability
from diary.store import sqlite3
from tests.health.support import TODAY, ago, store
from tests.support import in_process

TOMORROW = ago(-1)


def attacks(diary, days_ago):
    for number in days_ago:
        migraine_log.migraine(diary.home, OWNER, when=str(ago(number)))


def periods(diary, days_ago):
    logbook.periods(diary.home, OWNER, [(ago(number), None) for number in days_ago], "owner")


def outlook(diary):
    return forecast.outlook(diary.home, OWNER, TODAY)


@pytest.mark.parametrize(
    ("change", "high", "cycle_day", "level", "reasons"),
    [
        (-5.0, 16.1, 9, "LOW", []),
        (12.0, 16.2, 9, "LOW", ["temperature range of 12.1 °C"]),
        (-5.1, 5, 9, "MODERATE", ["pressure falls 5.1 hPa"]),
        (-10.0, 17.1, 9, "MODERATE", ["pressure falls 10.0 hPa", "temperature range of 13.0 °C"]),
        (-10.1, 5, 9, "HIGH", ["pressure falls 10.1 hPa"]),
        (0, 5, 5, "HIGH", ["menstrual phase, day 5"]),
        (0, 5, 6, "LOW", []),
        (0, 5, 14, "MODERATE", ["ovulatory phase, day 14"]),
        (-6, 5, 16, "HIGH", ["pressure falls 6.0 hPa", "ovulatory phase, day 16"]),
        (0, 5, 29, "HIGH", ["menstrual phase, day 1 (predicted)"]),
    ],
)
def test_the_trigger_level_and_its_reasons(diary, change, high, cycle_day, level, reasons):
    store(diary.home, {TOMORROW: {"pressure_change": change, "temperature_min": 4.1, "temperature_max": high}})
    periods(diary, range(cycle_day - 2, 200, 28))
    tomorrow = outlook(diary).ahead[0]
    assert (tomorrow.level, tomorrow.reasons) == (level, reasons)


@pytest.mark.parametrize(
    ("chance", "usual", "words"),
    [
        (0.22, 0.09, "22% chance, above your usual 9%"),
        (0.11, 0.09, "11% chance, near your usual 9%"),
        (0.05, 0.09, "5% chance, below your usual 9%"),
        (0.024, 0.004, "2% chance, near your usual 1%"),
        (0.8, 0.7, "80% chance, above your usual 70%"),
    ],
)
def test_a_risk_leads_with_the_chance_against_the_usual(chance, usual, words):
    risk = forecast.Risk(TODAY, chance, usual, True, "HIGH", ["pressure falls 11.0 hPa"], True)
    assert risk.text == f"{words}. Triggers: high (pressure falls 11.0 hPa)."


def test_without_weather_or_a_log_it_runs_on_the_prior_and_says_so(cli, health):
    days = cli.json("migraine", "predict")
    prior = {"probability": 0.101, "usual": 0.101, "against_usual": "near", "level": "LOW", "reasons": []}
    assert days == [{"date": str(ago(-n)), **prior} for n in range(1, 8)]
    assert "without weather" in cli.stderr
    assert "without weather" in health(action="forecast") and "No migraine is logged yet" in health(action="forecast")


def test_a_log_of_attacks_alone_gives_the_true_rate_and_unknown_days_are_left_out(diary, health):
    attacks(diary, range(199, 0, -20))
    found = outlook(diary)
    assert (found.days_known, found.migraine_days) == (200, 10)
    assert all(0.04 < risk.probability < 0.06 for risk in found.ahead)
    health(action="log", metric="unknown", date=str(ago(150)), until=str(ago(51)))
    assert (outlook(diary).days_known, outlook(diary).migraine_days) == (100, 5)
    health(action="log", metric="migraine", value=0, date=str(ago(209)))
    assert outlook(diary).days_known == 110


def test_attacks_that_were_only_remembered_do_not_raise_the_usual_chance(diary):
    attacks(diary, [10])
    before = outlook(diary).base_rate
    attacks(diary, [200, 300, 400, 500])
    assert outlook(diary).base_rate == before


def test_an_attack_today_raises_tomorrow_most(diary):
    attacks(diary, range(199, 0, -20))
    before = outlook(diary)
    attacks(diary, [0])
    after = outlook(diary)
    assert after.ahead[0].probability > after.ahead[1].probability > before.ahead[1].probability
    assert after.today.probability == before.today.probability


def test_a_raised_chance_without_triggers_says_why(diary):
    attacks(diary, [*range(199, 0, -20), 0])
    assert ", as you had a migraine lately. Triggers: none" in outlook(diary).ahead[0].text


def test_the_menstrual_window_starts_at_the_prior_and_follows_the_log(diary, cli):
    periods(diary, range(25, 400, 28))

    def window_against_other_days():
        ahead = outlook(diary).ahead
        return ahead[3].probability / cli.json("migraine", "predict", "--as-of", ago(14))[3]["probability"]

    assert 1.4 < window_against_other_days() < 2.2
    attacks(diary, [start - n for start in range(53, 400, 28) for n in (0, 1, 2)])
    assert window_against_other_days() > 3


@pytest.mark.parametrize(("chance_in_a_fall", "low", "high"), [(0.6, 0.8, 2.5), (0.1, -0.25, 0.25)])
def test_a_trigger_gains_weight_only_if_the_log_bears_it_out(chance_in_a_fall, low, high):
    dice = random.Random(4)
    falls = {ago(n): dice.random() < 0.15 for n in range(700)}
    known = {day: dice.random() < (chance_in_a_fall if fall else 0.1) for day, fall in falls.items()}
    model = probability.fit(known, TODAY, lambda day: {"pressure_fall": falls[day]})
    assert low < model.weights["pressure_fall"] < high
    assert model.weights["period_start"] == pytest.approx(0.8)


def test_as_of_knows_nothing_later_and_stores_nothing(diary, cli):
    attacks(diary, [60, 45, 31])
    periods(diary, [50])
    before = cli.json("migraine", "predict", "--as-of", ago(30))
    attacks(diary, [29, 28])
    periods(diary, [27])
    store(diary.home, {ago(29): {"sleep": 200.0}})
    assert cli.json("migraine", "predict", "--as-of", ago(30)) == before
    assert before[0]["date"] == str(ago(29))
    assert "orecast" not in diary.call("diary_day", date=str(ago(30)), until=str(ago(-7)))


def test_the_forecast_stands_beside_the_plans_and_never_replaces_them(diary, health):
    """The original wrote it over them."""
    for restricted in (True, False):
        diary.call("diary_day", action="plan", date="tomorrow", content=f"Skiing {restricted}", restricted=restricted)
    for _ in range(2):
        health(action="forecast")
    assert "Triggers: none" in diary.call("diary_day", date="tomorrow")
    health(action="log_period")
    reply = diary.call("diary_day", action="history", date="tomorrow")
    assert reply.count("; current)") == 3 and "; replaced" not in reply
    assert "--- Forecast for 2026-03-06 (restricted) ---\nMigraine risk: " in reply and "Triggers: high" in reply
    assert "Skiing False" in reply and "Skiing True" in reply


def test_a_risk_line_from_the_originals_plans_stays_in_the_history(original, clock):
    with closing(sqlite3.connect(original / "recall.db")) as conn, conn:
        conn.execute("UPDATE calendar SET plans = 'Migraine risk: pack the pills' WHERE date = '2026-03-06'")
    with in_process(original, clock, "sample-owner") as session:
        session.call("health", action="forecast")
        assert "pack the pills" not in session.call("diary_day", date="tomorrow")
        assert "pack the pills" in session.call("diary_day", action="history", date="tomorrow")


def test_a_weather_sync_brings_the_calendars_forecast_up_to_date(meteo, diary, cli):
    cli("migraine", "predict")
    meteo.days[TOMORROW] = {"pressure_msl": 1003.0}
    cli("weather", "sync")
    assert "Triggers: high" in diary.call("diary_day", date="tomorrow")


def test_the_track_record_scores_forecasts_as_they_were_issued(diary, health, clock):
    periods(diary, [0])
    issued = forecast.issue(diary.home, OWNER)
    clock.advance(days=4)
    attacks(diary, [-1])
    health(action="log", metric="unknown", date=str(ago(-3)))
    next_day, later = forecast.track_record(diary.home, OWNER, TODAY + timedelta(4))
    assert (next_day.days, next_day.by_level, later.days, later.by_level) == (1, {"HIGH": (1, 1)}, 1, {"HIGH": (1, 0)})
    assert next_day.brier == pytest.approx((1 - issued.ahead[0].probability) ** 2)
    assert later.brier == pytest.approx(issued.ahead[1].probability ** 2)
    assert later.base_brier == pytest.approx(issued.base_rate**2)
    assert "for your base rate (lower is better) over 1 day: too few days to judge" in health(action="forecast")
