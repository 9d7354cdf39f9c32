"""What holds for every phone app, and for every source."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from diary.access.caller import OWNER
from diary.health import values
from diary.health.sync import exchange, push, sources
from diary.health.sync.source import Service
from diary.health.sync.status import Outcome
from diary.startup import open_home
from integrations.formats.health.reading import text
from integrations.phones import samples
from integrations.phones.delivery import App, required
from tests.health.phones import android, at, metric, origin, row, segments, session, slept, steps, summary, utc, walked
from tests.health.support import TODAY, ago, log_id, store, stored
from tests.support import configure
from tests.support.http import bearer, serving
from tests.support.web import MARKUP, signed_in, words

START = {"name": "Menstrual Flow", "value": "Light", "isCycleStart": True}


def period(day):
    return {"data": {"cycleTracking": [START | {"start": at(day=day)}]}}


def mood(valence, day=TODAY):
    return {"data": {"stateOfMind": [{"start": f"{day}T10:00:00Z", "kind": "daily_mood", "valence": valence}]}}


def pulses(count, seconds=5):
    times = (datetime(2026, 3, 3, 23, tzinfo=UTC) + timedelta(seconds=n * seconds) for n in range(count))
    return [{"bpm": 60 + n % 2 * 20, "time": utc(time)} | origin("com.example.band") for n, time in enumerate(times)]


BODIES = [
    steps(row(100, at("08:00"), "Watch"), row(200, at("09:00"), "Watch|iPhone")),
    metric("heart_rate", {"date": at(), "Min": 50, "Avg": 70.123456789, "Max": 150}, units="bpm"),
    slept(*segments(("Asleep", 400)), *segments(("Core", 30), ("Deep", 370))),
    slept(summary(at("23:00", ago(3)), at("07:00", ago(2)), totalSleep=7)),
    period(ago(1)),
    mood(0.5),
    {
        "data": {
            "symptoms": [{"name": "Headache", "severity": "Mild", "start": at("22:00", ago(1)), "end": at("03:00")}]
        }
    },
    android(
        steps=[walked(10, "2026-03-05T06:00Z", "2026-03-05T07:00Z")],
        sleep=[session(("4", 300), ("1", 9))],
        heart_rate=pulses(5),
    ),
]


def sequence(home):
    with home.db.read() as conn:
        return values.sequence(conn)


def test_sending_twice_changes_nothing_and_gets_the_same_reply(phone):
    replies = [phone.post(body) for body in BODIES]
    before = sequence(phone.home), phone.day(), phone.day(ago(1))
    assert [phone.post(body) for body in BODIES] == replies and all(reply["records"] for reply in replies)
    assert (sequence(phone.home), phone.day(), phone.day(ago(1))) == before


@pytest.mark.parametrize("seed", range(4))
def test_any_split_order_and_repeat_gives_the_independent_count(phone, seed):
    chance = random.Random(seed)
    amounts = {(ago(n), minute): chance.randrange(1, 90) for n in (0, 1) for minute in chance.sample(range(800), 40)}
    devices = ["Watch", "iPhone", "Watch|iPhone"]
    rows = [row(qty, at(f"{m // 60:02}:{m % 60:02}", day), chance.choice(devices)) for (day, m), qty in amounts.items()]
    chance.shuffle(rows)
    batches = [rows[start : start + chance.randrange(9, 20)] for start in range(0, len(rows), 9)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda batch: phone.post(steps(*batch), automation_aggregation="minutes"), batches))
    for day in (TODAY, ago(1)):
        assert phone.on(day) == {"steps": sum(qty for (its, _), qty in amounts.items() if its == day)}


def test_sources_are_never_added_and_the_first_in_rank_shows(phone, health):
    store(phone.home, {TODAY: {"steps": 500}}, "apple_health")
    assert phone.send(steps(row(7000))) == {"steps": 7000}
    assert phone.send(android(steps=[walked(6000, "2026-03-04T23:00Z", "2026-03-05T13:00Z")])) == {"steps": 6000}
    store(phone.home, {TODAY: {"steps": 6500}})
    assert phone.send(steps(row(7100))) == {"steps": 6500}
    health(action="log", metric="steps", value=100)
    assert phone.send(steps(row(7200))) == {"steps": 100}


def test_a_bad_record_is_named_and_stops_no_other(phone):
    bad = [row("many"), row(-5), row(1, "soon"), row(1, at(day=ago(-9))), row(1, "1970-01-01"), {"date": at()}, 7]
    reply = phone.post(steps(*bad, row(800)))
    assert [problem.partition(":")[0] for problem in reply["problems"]] == [f"step_count[{n}]" for n in range(7)]
    assert phone.on() == {"steps": 800}
    assert "7 records could not be read (step_count[0]: Cannot read 'many' as a number)" in phone.notices()[0]


def variants(value):
    """The value with each of its parts in turn replaced by something else."""
    yield from (None, [], {"a": 1}, "\ud800", -1, 1e300, float("nan"), "9999-12-31T23:59:59-23:00")
    if isinstance(value, dict):
        yield from (value | {key: other} for key, part in value.items() for other in variants(part))
    elif isinstance(value, list):
        yield from ([other] for other in variants(value[0]))


@pytest.mark.slow
@pytest.mark.parametrize("body", BODIES)
def test_no_field_of_the_wrong_kind_fails_the_server(phone, body):
    for variant in variants(body):
        response = phone.site.post(push.PATH, content=json.dumps(variant), headers=bearer(phone.key))
        assert response.status_code in (200, 400), variant


@pytest.mark.parametrize("body", [b"", b"Date,Steps\n", b"[]", b'{"days": []}', b"\xff", b"[" * 100_000], ids=len)
def test_another_body_is_refused_with_the_cause(phone, body):
    response = phone.site.post(push.PATH, content=body, headers=bearer(phone.key))
    assert response.status_code == 400 and "nothing was stored" in response.text


def test_it_takes_a_push_key_or_a_sync_key_and_gives_nothing_back(phone):
    site = phone.site
    assert [site.status("POST", push.PATH, key, json=BODIES[0]) for key in (None, site.key("coding"))] == [401, 403]
    assert site.status("GET", push.PATH, phone.key) == 405 and phone.on() == {}
    phone.key = site.key("sync")
    assert phone.send(steps(row(5))) == {"steps": 5}


def test_the_command_makes_a_push_key_which_only_pushes(phone, cli):
    said = cli("key", "create", "pixel", "--level", "push")
    assert "reads nothing" in said and "claude mcp add" not in said
    phone.key = said.partition("pixel: ")[2].split()[0]
    assert phone.send(steps(row(5))) == {"steps": 5}
    assert [phone.site.status(method, exchange.PATH, phone.key, json={}) for method in ("GET", "POST")] == [403, 403]
    assert cli("key", "list").partition("pixel")[2].split()[0] == "push"


@pytest.mark.parametrize(("path", "size"), [(push.PATH, 32 * 2**20), (exchange.PATH, 2**20)])
def test_a_caller_that_may_not_push_is_refused_before_it_has_sent_its_body(phone, path, size):
    for key, expected in ((None, 401), ("recall_wrong", 401), (phone.site.key("coding"), 403)):
        with closing(HTTPConnection(urlsplit(phone.site.url).netloc, timeout=30)) as connection:
            connection.request("POST", path, headers=bearer(key) | {"Content-Length": str(size)})
            assert connection.getresponse().status == expected


@pytest.mark.parametrize("prefix", ["", "/recall"])
def test_the_address_may_end_in_a_slash(phone, folder, prefix):
    configure(folder, oAuthBaseUrl="https://diary.example.com/recall")
    body = json.dumps(steps(row(5))) + " " * 5 * 2**20
    response = phone.site.post(f"{phone.site.url}{prefix}{push.PATH}/", content=body, headers=bearer(phone.key))
    assert response.status_code == 200 and phone.on() == {"steps": 5}


def test_a_day_of_pulse_every_five_seconds_is_taken_and_later_condensed(phone, clock):
    def kept():
        with phone.home.db.read() as conn:
            return len(json.dumps(values.stored(conn, ago(1), "push:hc_webhook").details))

    expected = {"heart_rate": 70, "heart_rate_min": 60, "heart_rate_max": 80}
    assert phone.post(android(heart_rate=pulses(17_280)))["records"] == 17_280
    assert phone.on(ago(1)) == expected and phone.day(ago(1)).details == {} and kept() > 100_000
    clock.advance(days=31)
    phone.post(android(weight=[{"time": utc(clock()), "kilograms": 60}]))
    assert kept() < 200
    phone.post(android(heart_rate=pulses(1)))
    assert phone.on(ago(1)) == expected


def test_a_body_past_the_limit_is_refused(phone):
    response = phone.site.post(push.PATH, content=b" " * (32 * 2**20 + 1), headers=bearer(phone.key))
    assert response.status_code == 413 and "32 MiB" in response.text


def test_two_days_of_pulse_are_over_the_usual_limit_and_are_taken(phone):
    body = android(heart_rate=pulses(45_000, seconds=3))
    assert len(json.dumps(body)) > 4 * 2**20 and phone.post(body)["records"] == 45_000


def test_a_day_past_the_limit_of_samples_is_named_and_keeps_what_it_had(phone, monkeypatch):
    monkeypatch.setattr(samples, "MOST_SAMPLES", 3)
    phone.post(android(heart_rate=pulses(2)))
    assert "over the limit of 3 samples" in phone.post(android(heart_rate=pulses(5)))["problems"][0]
    assert phone.on(ago(1))["heart_rate"] == 70


def test_an_export_carries_the_samples_so_a_day_goes_on_in_the_new_diary(phone, cli, tmp_path, clock, monkeypatch):
    phone.send(steps(row(100, at("08:00"))))
    phone.send(android(heart_rate=pulses(8_000)))
    cli("export", tmp_path / "all.zip")
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    cli("import", tmp_path / "all.zip")
    home = open_home(tmp_path / "new", clock)
    for body in (steps(row(50, at("09:00"))), android(heart_rate=pulses(1))):
        push.receive(home, OWNER, sources.apps(), json.dumps(body).encode(), {})
    assert stored(home) == {"steps": 150} and stored(home, ago(1))["heart_rate"] == 70
    home.close()


def test_a_machine_that_a_phone_posts_to_still_syncs_with_its_server(phone, cli, folder, tmp_path, clock):
    phone.send(steps(row(100)))
    with serving(tmp_path / "server", clock) as server:
        configure(folder, syncServerUrl=server.url, syncKey=server.key("sync"))
        cli("health", "push")
        assert stored(server.home) == {"steps": 100}


def test_a_period_near_the_owners_own_or_a_removed_one_is_not_logged(phone, health):
    health(action="log_period", date=str(ago(30)), notes="mine")
    for day in (ago(29), ago(1)):
        phone.send(period(day))
    assert not phone.day(ago(29)).logs
    health(action="remove", id=phone.day(ago(1)).logs[0].id)
    phone.send(period(ago(1)))
    assert not phone.day(ago(1)).logs and phone.day(ago(30)).logs[0].notes == "mine"


def test_a_mood_follows_the_phone_until_the_owner_logs_or_removes_one(phone, health):
    assert [phone.send(mood(valence))["mood"] for valence in (-1, 0, 1)] == [1, 3, 5]
    mine = log_id(health(action="log", metric="mood", value=2))
    assert phone.send(mood(0.5)) == {"mood": 2} and phone.day().logs[-1].id == mine
    phone.send(mood(1, ago(1)))
    health(action="remove", id=phone.day(ago(1)).logs[0].id)
    phone.send(mood(1, ago(1)))
    assert phone.on(ago(1)) == {}


def test_a_quiet_phone_shows_as_a_failed_sync_does_until_it_is_retired(phone, health, clock, cli):
    phone.send(steps(row(7000)))
    clock.advance(days=3)
    phone.send({"data": {"metrics": []}})
    assert health().startswith("Health Auto Export last synced 3 days ago: the phone has sent nothing since")
    assert "is retired" in cli("health", "retire", "health auto export")
    assert not phone.notices() and phone.on() == {"steps": 7000}
    phone.send(steps(row(7100)))
    assert "Health Auto Export last synced within the hour." in cli("health", "sources")
    assert "There are Fitbit, Weather" in cli.failure("health", "retire", "Garmin")


def test_the_hourly_job_leaves_a_retired_service_alone_until_it_is_synced_by_hand(meteo, cli):
    cli("health", "retire", "Weather")
    assert "Weather" not in cli("health", "hourly") and not meteo.requests
    cli("weather", "sync")
    assert "Weather: read" in cli("health", "hourly")


def test_a_new_source_needs_only_its_module_and_the_list(phone, cli, monkeypatch):
    def read(body, delivery):
        def take(row):
            day = date.fromisoformat(text(row, "day"))
            delivery.add(day, "steps", "", samples.whole_day(day, required(row, "steps")))

        delivery.each("walks", body["walks"], take)

    app = App("walker", "Walker", "Any phone", ("Paste the address.",), lambda body: "walks" in body, read)
    service = Service("Scale", lambda home, caller: True, lambda home, caller: Outcome(TODAY, TODAY))
    monkeypatch.setattr(sources, "SOURCES", [*sources.SOURCES, app, service])
    assert phone.send({"walks": [{"day": str(TODAY), "steps": 12}]}) == {"steps": 12}
    assert "Scale: read" in cli("health", "hourly")
    with signed_in(phone.site) as reader:
        page = words(reader.read("/health/sources"))
    assert "Walker last synced" in page and "Paste the address." in page


def test_the_page_says_that_a_phone_cannot_reach_loopback(phone):
    with signed_in(phone.site) as reader:
        page = reader.read("/health/sources")
    assert phone.site.url + push.PATH in page and "A phone cannot reach this address" in page and "qr-code" not in page
    assert "iPhone: Health Auto Export" in page and "Android: HC Webhook" in page


@pytest.mark.parametrize("base", ["https://diary.example.com/recall", "http://diary.example.com"])
def test_the_page_has_the_public_address_with_its_qr_code(phone, folder, base):
    configure(folder, oAuthBaseUrl=base)
    with signed_in(phone.site) as reader:
        page = reader.read("/health/sources")
    assert base + push.PATH in page and "The address as a QR code" in page and "cannot reach" not in page
    assert ("in the clear" in page) == base.startswith("http:")


def test_the_page_shows_a_new_push_key_once(phone):
    with signed_in(phone.site) as reader:
        made = reader.submit("/health/sources/key")
        phone.key = words(made.text).partition("Bearer ")[2].split()[0]
        assert phone.key not in reader.read("/health/sources") + reader.read("/access") + str(made.headers)
        assert "level push: it sends" in reader.read("/access")
    assert phone.site.status("GET", exchange.PATH, phone.key) == 403
    assert made.headers["cache-control"] == "no-store"
    assert phone.send(steps(row(5))) == {"steps": 5} and phone.site.ping(phone.key).status_code == 403


def test_the_page_shows_a_phones_words_as_text_and_retires_it(phone):
    phone.post(steps(row(MARKUP)))
    with signed_in(phone.site) as reader:
        page = reader.read("/health/sources")
        assert "could not be read" in page and "<img" not in page
        assert "is retired" in reader.submit("/health/sources/retire", source="Health Auto Export").text
    assert not phone.notices()
