"""The right value for each fault that fuzzing has found."""

import json
from types import SimpleNamespace

import pytest

from diary.access.caller import OWNER
from diary.agents.setup import jsonc
from diary.errors import BadInput
from diary.health.sync import fitbit, weather
from diary.memory import api
from diary.web import prose
from integrations.google_health import oauth
from integrations.google_health.errors import GoogleError
from tests.health.support import PLACE, TODAY, sign_in, stored
from tests.standins.google_health import GoogleHealth
from tests.standins.open_meteo import OpenMeteo
from tests.support import configure
from tests.support.importing import command


@pytest.fixture
def google(folder, diary, monkeypatch):
    monkeypatch.setattr("integrations.google_health.client.time", SimpleNamespace(sleep=lambda _: None))
    with GoogleHealth().running() as standin:
        configure(folder, googleHealthBaseUrl=standin.url)
        yield standin


def test_an_offset_past_what_sqlite_holds_is_refused(diary):
    for name in ("history", "queue"):
        with pytest.raises(BadInput, match="offset is too large"):
            api.answer(diary.home, OWNER, name, {"offset": 2**63})


def test_half_a_surrogate_pair_is_refused_by_name(diary):
    assert "scope is not valid UTF-8" in diary.refusal("memory_search", action="quality", scope="\ud800")
    with pytest.raises(BadInput, match="scope is not valid UTF-8"):
        command("search", "tea", "--scope", "\udc80")


def test_a_text_of_brackets_is_shown_as_typed():
    assert prose.html("![" * 6000) == f'<p class="verbatim">{"![" * 6000}</p>'


def test_weather_replies_of_an_unknown_form_are_named(folder, diary, clock):
    with OpenMeteo(clock).running() as meteo:
        configure(folder, weatherBaseUrl=meteo.url, location=PLACE)
        for results in ("Brno", [{"name": ["Brno"]}], [{"name": "Brno", "latitude": None}]):
            meteo.fail("search", 200, {"results": results}, times=1)
            with pytest.raises(BadInput, match="a reply of an unknown form"):
                weather.set_place(diary.home, OWNER, "Brno")
        meteo.fail("forecast", 200, {"utc_offset_seconds": 10**30, "hourly": {}}, times=1)
        assert "a reply of an unknown form" in weather.sync(diary.home, OWNER, 1).problem
        meteo.fail("forecast", 400, {"reason": "no\n\ud800way"})
        assert "400 (no  way)" in weather.sync(diary.home, OWNER, 1).problem


def test_a_google_reply_of_an_unknown_form_costs_only_its_own_type(google, diary):
    sign_in(diary.home, google)
    google.wear(TODAY, TODAY)
    google.fail("/steps/", 200, {"rollupDataPoints": 7})
    google.fail("/floors/", 200, {"nextPageToken": ["a"]})
    google.fail(
        "/distance/", 400, {"error": {"details": [{"metadata": {"detailedReasons": 7, "maxDurationDays": "²"}}]}}
    )
    google.fail("/total-calories/", 400, {"error": {"details": 7}})
    problem = fitbit.sync(diary.home, OWNER, 1).problem
    assert "steps, floors failed: Google's reply has an unknown form" in problem
    assert "distance failed: Google answered 400 (7)" in problem and "calories failed" in problem
    assert stored(diary.home)["sleep"] == 440


def test_a_google_sign_in_takes_only_tokens_that_can_be_sent(google, diary):
    google.token_extras = {"refresh_token_expires_in": "604800"}
    assert "lasts only 7 days" in sign_in(diary.home, google)
    google.token_extras = {"access_token": "中"}
    with pytest.raises(BadInput, match="sign-in service answered 200"):
        sign_in(diary.home, google)
    for content in ("[" * 3000, json.dumps({"installed": {"client_id": None, "client_secret": "b"}})):
        with pytest.raises(GoogleError, match="not the JSON file"):
            oauth.read_app(content.encode())


@pytest.mark.parametrize("text", ['{"a": 1} /* open', '{"a": "open // 1}', '{"a": 1, /* */ /* "b": 2}'])
def test_a_comment_or_string_that_never_ends_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads(text, comments=True)
