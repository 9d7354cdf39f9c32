import json
import os
import re
import subprocess
import sys

import pytest

from tests.health.support import TODAY, ago, stored
from tests.standins.open_meteo import Webhook
from tests.support import RECALL, ROOT, configure, program


@pytest.fixture
def webhook(folder):
    with Webhook().running() as standin:
        configure(folder, notifyUrls=[standin.url.replace("http", "json") + path for path in ("/phone", "/hunter2")])
        yield standin


def test_it_syncs_and_forecasts(signed_in, meteo, cli, diary):
    signed_in.wear(TODAY, TODAY)
    meteo.days[ago(-1)] = {"pressure_msl": 1003.0}
    assert [line.partition(":")[0] for line in cli("health", "hourly").splitlines()] == [
        "Fitbit",
        "Weather",
        "Forecast",
    ]
    assert stored(diary.home)["steps"] == 7412
    risk = "Migraine risk: 11% chance, near a typical 10%. Triggers: high (pressure falls 12.0 hPa)."
    assert risk in diary.call("diary_day", date="tomorrow")


def test_it_carries_on_past_failed_steps(signed_in, meteo, cli, diary):
    signed_in.fail("/token", 400, {"error": "invalid_grant"})
    assert cli.failure("health", "hourly").endswith("1 step failed: Fitbit.")
    assert stored(diary.home)["pressure"] == 1015
    meteo.fail("/v1", 500, {})
    told = cli.failure("health", "hourly")
    assert "Forecast: issued" in told and told.endswith("2 steps failed: Fitbit, Weather.")


@pytest.mark.slow
def test_the_cron_script_does_nothing_while_another_run_is_under_way(diary):
    def cron():
        env = os.environ | {"PATH": f"{RECALL.removesuffix('recall')}:/usr/bin:/bin"}
        return subprocess.run(
            [ROOT / "tools/fitbit-cron.sh"], env=env, capture_output=True, text=True, check=True
        ).stdout

    with diary.home.db.lock("hourly"):
        assert "this one does nothing" in cron()
    assert cron() == "Forecast: issued.\n"


def test_a_high_day_is_warned_of_once_on_the_day_before_and_not_at_night(meteo, webhook, cli, clock):
    meteo.days = {ago(-n): {"pressure_msl": 1003.0} for n in range(2, 12)}
    sent = []
    for hours in (0, 12, 7, 1, 24):  # 14:07, then 02:07, 09:07 and 10:07 on the day before, then the day itself
        clock.advance(hours=hours)
        cli("health", "hourly")
        sent.append(len(webhook.asked("/phone")))
    assert sent == [0, 0, 1, 1, 1]
    message = json.loads(webhook.requests[0].body)
    assert (
        "Saturday" in message["title"] and "Triggers: high" in message["message"] and "12.0 hPa" in message["message"]
    )


def test_a_warning_says_nothing_of_the_cycle(meteo, webhook, cli, health):
    meteo.days[ago(-1)] = {"pressure_msl": 1009.0}
    health(action="log_period")
    cli("health", "hourly")
    message = json.loads(webhook.requests[0].body)["message"]
    assert re.match(r"Migraine risk: [\w ,%]+\. Triggers: high \(pressure falls 6.0 hPa\)\.\nWeather data", message)
    assert "menstrual phase, day 2" in health(action="forecast")


def test_a_warning_that_fails_is_tried_again_for_that_address_alone(webhook, cli, health, caplog):
    health(action="log_period")
    webhook.fail("/hunter2", 500, {}, times=1)
    told = cli.failure("health", "hourly")
    assert "address 2 of notifyUrls" in told and "hunter2" not in told + caplog.text
    assert "a warning sent" in cli("health", "hourly")
    assert [request.path for request in webhook.requests] == ["/phone", "/hunter2", "/hunter2"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("cycle.py add 5. 1. 2026", "a period started on Monday 2026-01-05"),
        ("migraine.py predict", "Migraine risk"),
        ("fitbit-sync.py sync --days 2", "run `recall fitbit auth`"),
        ("weather-sync.py", "No place is set"),
    ],
)
def test_the_originals_scripts_run_the_same_commands(command, told):
    script, *arguments = command.split()
    done = subprocess.run([sys.executable, ROOT / "tools" / script, *arguments], capture_output=True, text=True)
    assert told in done.stdout + done.stderr


def test_the_units_are_sound():
    units = sorted(ROOT.glob("systemd/recall-health.*"))
    done = subprocess.run([program("systemd-analyze"), "verify", *units], capture_output=True, text=True)
    assert (len(units), done.returncode, [line for line in done.stderr.splitlines() if "recall" in line]) == (2, 0, [])
