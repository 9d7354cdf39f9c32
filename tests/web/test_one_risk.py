"""Every door gives the same migraine risk."""

import json
from functools import partial

import pytest

from diary.access.caller import OWNER
from diary.health import logbook, migraine_log
from diary.health.migraine import forecast
from diary.startup import open_home
from tests.health.support import TODAY, Commands, ago, store
from tests.standins.open_meteo import Webhook
from tests.support import configure
from tests.support.http import serving
from tests.support.web import signed_in, words


@pytest.fixture
def overtaken(diary, clock):
    """Three days ago a period was forecast for today. It has not come, and no forecast was issued since."""
    logbook.periods(diary.home, OWNER, [(ago(n), None) for n in range(29, 200, 28)], "owner")
    for number in range(10, 200, 17):
        migraine_log.migraine(diary.home, OWNER, when=str(ago(number)))
    store(diary.home, {ago(-1): {"pressure_change": -11}, TODAY: {"pressure_change": 1}})
    clock.advance(days=-3)
    assert forecast.issue(diary.home, OWNER).by_day[TODAY].level == "HIGH"
    clock.advance(days=3)
    return diary


def test_every_door_agrees_after_time_has_overtaken_the_stored_forecast(overtaken, folder, clock, monkeypatch):
    monkeypatch.setattr("diary.cli.terminal.open_home", partial(open_home, clock=clock))
    cli, risks = Commands(), forecast.outlook(overtaken.home, OWNER, TODAY).by_day
    with serving(folder, clock) as site, signed_in(site) as owner:
        week = words(owner.read("/health/migraine"))
        assert f"Today: {risks[TODAY].headline}" in week and risks[TODAY].text in words(owner.read("/"))
        for day, risk in risks.items():
            for said in (
                words(owner.read(f"/day/{day}")),
                overtaken.call("diary_day", date=str(day)),
                cli("day", day),
            ):
                assert risk.text in said and said.count("% chance") == 1
            assert f"{risk.percent}% chance {risk.against_usual} usual" in week
    issued = overtaken.call("diary_day", date=str(TODAY), until=str(ago(-4))).splitlines()[:5]
    assert all(risk.text in line for risk, line in zip(risks.values(), issued, strict=False))
    # These two issue anew, so they come last.
    for said in (overtaken.call("health", action="forecast"), cli("migraine", "predict")):
        assert [line.partition(": ")[2] for line in said.splitlines() if "% chance" in line] == [
            risk.text for risk in risks.values()
        ]
    assert risks[TODAY].text in overtaken.call("diary_day", action="history")
    assert [(row["probability"], row["level"]) for row in cli.json("migraine", "predict")] == [
        (risk.probability, risk.level) for risk in [*risks.values()][1:]
    ]


def test_the_notification_has_the_same_chance_and_level_without_the_cycle(overtaken, folder, clock, monkeypatch):
    monkeypatch.setattr("diary.cli.terminal.open_home", partial(open_home, clock=clock))
    logbook.periods(overtaken.home, OWNER, [(TODAY, None)], "owner")
    with Webhook().running() as phone:
        configure(folder, notifyUrls=[phone.url.replace("http", "json")])
        Commands()("health", "hourly")
    tomorrow = forecast.outlook(overtaken.home, OWNER, TODAY).ahead[0]
    assert "menstrual" in tomorrow.text
    sent = json.loads(phone.requests[0].body)["message"].splitlines()[0]
    assert sent == f"Migraine risk: {tomorrow.headline}. Triggers: high (pressure falls 11.0 hPa)."
