"""What the health tests share."""

import json
import re
from datetime import date, timedelta

import requests
from typer.testing import CliRunner

from diary.access.caller import OWNER
from diary.cli.app import app
from diary.errors import RecallError
from diary.health import days, measurements
from diary.health.sync import fitbit
from diary.health.values import DayValues
from integrations.google_health import oauth
from tests.standins.google_health import CLIENT

TODAY = date(2026, 3, 5)
PLACE = {"latitude": 50.0755, "longitude": 14.4378}


def ago(number):
    return TODAY - timedelta(number)


def log_id(reply):
    return int(re.search(r"#(\d+)", reply)[1])


def store(home, by_day, source="google_health"):
    measurements.save(home, OWNER, [DayValues(day, source, values) for day, values in by_day.items()])


def stored(home, day=TODAY):
    return days.on(home, OWNER, [day])[0].values


def sign_in(home, google):
    consent = oauth.Consent(oauth.read_app(json.dumps(CLIENT).encode()), "http://127.0.0.1:1", google.url)
    answer = requests.get(consent.address(), allow_redirects=False).headers["Location"]
    return fitbit.sign_in(home, OWNER, consent, answer)


class Commands:
    """The command line in this process, which is quick and reads the test's clock."""

    def __call__(self, *arguments):
        result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        self.stderr = result.stderr
        return result.stdout

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def failure(self, *arguments):
        result = CliRunner().invoke(app, [*map(str, arguments)])
        assert isinstance(result.exception, RecallError), result.output
        return f"{result.output}{result.exception}"
