from functools import partial
from types import SimpleNamespace

import pytest

from diary.startup import open_home
from tests.health.phones import Phone
from tests.health.support import PLACE, Commands, sign_in
from tests.standins import google_discovery
from tests.standins.google_health import GoogleHealth
from tests.standins.open_meteo import OpenMeteo
from tests.support import configure
from tests.support.http import serving


@pytest.fixture
def health(diary):
    return partial(diary.call, "health")


@pytest.fixture
def cli(monkeypatch, clock):
    monkeypatch.setattr("diary.cli.terminal.open_home", partial(open_home, clock=clock))
    return Commands()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that the clients would have waited."""
    waited = []
    timer = SimpleNamespace(sleep=lambda seconds: seconds and waited.append(seconds))
    for module in ("urllib3.util.retry", "integrations.google_health.client", "integrations.open_meteo"):
        monkeypatch.setattr(f"{module}.time", timer)
    return waited


@pytest.fixture
def google(folder):
    """All that passes in a test is checked against the discovery document, where that is at hand."""
    with GoogleHealth().running() as standin:
        configure(folder, googleHealthBaseUrl=standin.url)
        yield standin
    if google_discovery.DOCUMENT.exists():
        assert [fault for sent in standin.exchanged for fault in google_discovery.faults(*sent)] == []


@pytest.fixture
def signed_in(google, diary):
    sign_in(diary.home, google)
    google.requests.clear()
    return google


@pytest.fixture
def meteo(folder, clock):
    with OpenMeteo(clock).running() as standin:
        configure(folder, weatherBaseUrl=standin.url, location=PLACE)
        yield standin


@pytest.fixture
def phone(folder, clock):
    with serving(folder, clock) as site:
        yield Phone(site)
