"""The test's own home is the syncing machine. `server` is another home, behind the real HTTP server."""

import shutil
from contextlib import closing

import pytest

from diary.access import caller
from diary.health.sync import exchange, remote
from diary.store import sqlite3
from diary.store.tables import health_values, settings
from tests.health.support import TODAY, ago, log_id, store, stored
from tests.standins.google_health import sleep
from tests.support import GUARDED, OWNER, ROOT, configure, in_process
from tests.support.http import bearer, serving


@pytest.fixture
def server(tmp_path, folder, clock):
    configure(tmp_path / "server", **GUARDED)
    with serving(tmp_path / "server", clock) as site, in_process(tmp_path / "server", clock, OWNER) as session:
        site.sync_key, site.session = site.key("sync"), session
        site.health = lambda **arguments: session.call("health", **arguments)
        configure(folder, syncServerUrl=site.url, syncKey=site.sync_key)
        yield site


def test_a_sync_pushes_its_days_and_the_server_forecasts(server, signed_in, meteo, cli, diary, monkeypatch):
    monkeypatch.setattr(remote, "PARCEL_BYTES", 3_000)
    signed_in.wear(ago(6), TODAY)
    meteo.days[ago(-1)] = {"pressure_msl": 1003.0}
    cli("health", "hourly")
    for day in map(ago, (6, 0, -1)):
        assert stored(server.home, day) == stored(diary.home, day) != {}
    assert "23:10 to 06:40" in server.health(action="query", query="today")
    assert "Triggers: high" in server.session.call("diary_day", date="tomorrow")


def test_only_changes_are_sent_again_and_withdrawals_are_among_them(server, signed_in, cli, clock):
    signed_in.wear(ago(6), TODAY)
    signed_in.sleeps.append(sleep("2026-03-05T13:00+01:00", [("ASLEEP", 40)], nap=True))
    assert "7 days and 0 logs sent" in cli("fitbit", "sync")
    signed_in.sleeps.pop()
    assert stored(server.home)["nap"] == 40
    assert "1 day and 0 logs sent" in cli("fitbit", "sync")
    assert "nap" not in stored(server.home)
    assert "7 days" in cli("health", "push", "--all")


def test_the_server_tells_of_the_other_machines_failure_and_loses_nothing(server, signed_in, cli, clock):
    signed_in.wear(TODAY, TODAY)
    cli("fitbit", "sync")
    clock.advance(days=9)
    signed_in.fail("/token", 400, {"error": "invalid_grant"})
    cli.failure("fitbit", "sync")
    assert server.health().startswith("Fitbit last synced 9 days ago: sign in again") and "7,412" in server.health()


def test_logs_go_both_ways_with_additions_and_removals(server, health, cli):
    server.health(action="log", metric="mood", value=2)
    wrong = log_id(server.health(action="log_period", date=str(ago(20)), notes="wrong"))
    server.health(action="log_migraine", date="yesterday", notes="here")
    health(action="log_period", date=str(ago(3)))
    assert "1 log sent, 2 logs received" in cli("health", "push")
    health(action="log_migraine", date="yesterday 09:00", medication="naproxen", notes="there")
    server.health(action="remove", id=wrong)
    cli("health", "push")
    for reply in (health(), server.health()):
        assert "took naproxen at 09:00" in reply and "here; there" in reply
        assert reply.count("period started") == 2 and "wrong" not in reply  # the log, and the cycle's last start
    assert "mood" not in health()
    assert "0 logs sent, 0 logs received" in cli("health", "push")
    health(action="remove", id=cli.json("migraine", "history")["attacks"][0]["id"])
    cli("health", "push")
    assert "Migraine" not in server.health()


def test_a_later_word_stands_on_both_machines_though_the_clock_was_set_back(server, diary, health, cli, clock):
    store(diary.home, {ago(1): {"steps": 1}})
    server.health(action="log_migraine", date=str(ago(5)), severity=9)
    server.health(action="log_migraine", date=str(ago(5)), until=str(ago(1)))
    cli("health", "push")
    clock.advance(hours=-3)
    store(diary.home, {ago(1): {"steps": 2}})
    health(action="log_migraine", id=1, until=str(ago(4)))
    cli("migraine", "correct", 1, "-s", 6)
    cli("health", "push")
    assert stored(server.home, ago(1)) == {"steps": 2}
    assert all("(2 days); severity 6/10" in reply for reply in (health(), server.health()))


def test_a_failure_shows_on_both_machines_though_the_clock_was_set_back(server, signed_in, health, cli, clock):
    cli("fitbit", "sync")
    clock.advance(hours=-3)
    signed_in.fail("/token", 400, {"error": "invalid_grant"})
    cli.failure("fitbit", "sync")
    assert all("sign in again" in reply for reply in (health(), server.health()))


def test_a_server_that_was_restored_gets_what_it_lost(server, diary, cli):
    store(diary.home, {ago(2): {"steps": 1}})
    cli("health", "push")
    with server.home.db.read() as conn:
        before = {table: conn.execute(table.select()).mappings().all() for table in (health_values, settings)}
    store(diary.home, {ago(1): {"steps": 2}})
    cli("health", "push")
    with server.home.db.write() as conn:
        for table, rows in before.items():
            conn.execute(table.delete())
            conn.execute(table.insert(), rows)
    assert cli("health", "push").count("1 day and") == 1 and stored(server.home, ago(1)) == {"steps": 2}


def test_a_log_from_the_server_brings_this_machines_forecast_up_to_date(server, diary, cli):
    cli("migraine", "predict")
    server.health(action="log_period")
    cli("health", "push")
    assert "Triggers: high" in diary.call("diary_day", date="tomorrow")


def test_an_attack_logged_on_both_machines_counts_once(server, health, cli):
    for log in (health, server.health):
        log(action="log_migraine")
    cli("health", "push")
    assert cli.json("migraine", "history")["counts"] == {"attacks": 1, "migraine_days": 1, "medication_days": 0}


def test_what_a_refused_push_held_arrives_with_the_next(server, signed_in, folder, cli, health):
    signed_in.wear(TODAY, TODAY)
    configure(folder, syncKey=server.key("coding"))
    assert "refuses syncKey" in cli.failure("fitbit", "sync")
    assert "refuses syncKey" in health() and stored(server.home) == {}
    configure(folder, syncKey=server.sync_key, syncServerUrl=server.url + "/elsewhere")
    assert "answered 404" in cli.failure("health", "push")
    configure(folder, syncServerUrl=server.url + "/")
    cli("health", "push")
    assert stored(server.home)["steps"] == 7412


DAY = {"day": "2026-03-05", "source": "google_health", "values": {"steps": 1}}
LOG = {"uid": "a", "kind": "migraine", "day": "2026-03-05", "saved_at": "2026-03-05T10:00:00Z"}


def test_a_bad_parcel_is_refused_whole(server):
    for extra_day, extra_log in [
        ({"source": "owner"}, {}),
        ({"values": {"steps": "NaN"}}, {}),
        ({"values": {"steps\n--- Entry #1": 1}}, {}),
        ({"day": "0001-01-01"}, {}),
        ({}, {"notes": "x" * 1_000_001}),
        ({}, {"medication": "é" * 500_001}),
        ({}, {"kind": "metric"}),
        ({}, {"kind": "addition"}),
        ({}, {"until": "2020-01-01"}),
        ({}, {"until": "2026-03-01"}),
        ({}, {"day": "9999-01-01"}),
        ({}, {"saved_at": "0001-01-01T00:00:00+14:00"}),
    ]:
        parcel = {"days": [DAY, DAY | extra_day], "logs": [LOG, LOG | {"uid": "b"} | extra_log]}
        assert server.post(exchange.PATH, json=parcel, headers=bearer(server.sync_key)).status_code == 400, parcel
    assert server.health().startswith("No health data yet")


def test_a_push_cannot_rewrite_a_log(server):
    for notes in ("first", "second"):
        server.post(exchange.PATH, json={"logs": [LOG | {"notes": notes}]}, headers=bearer(server.sync_key))
    assert "first" in server.health() and "second" not in server.health()


def test_two_adopted_logs_of_a_day_are_one_only_if_they_say_the_same(tmp_path, clock):
    for name in ("here", "there"):
        shutil.copytree(ROOT / "tests/fixtures/original", tmp_path / name)
    with closing(sqlite3.connect(tmp_path / "there/recall.db")) as conn, conn:
        conn.execute("UPDATE migraine_log SET notes = 'with aura'")
    with in_process(tmp_path / "here", clock, "sample-owner") as here, in_process(tmp_path / "there", clock) as there:
        assert exchange.merge(here.home, caller.OWNER, exchange.shared_logs(there.home, caller.OWNER)) == 1
        reply = here.call("health", action="query", query="2026-03-06")
    assert "left side" in reply and "with aura" in reply


def test_doses_regimens_and_classes_go_both_ways(server, health, cli):
    server.health(action="regimen", medication="Ajovy 225 mg", date=str(ago(9)), until=str(ago(2)))
    dose = log_id(health(action="log_dose", medication="Zorblax, Advil, Zomig"))
    health(action="classify", medication="Zorblax", drugClass="opioid")
    health(action="remove", id=dose, medication="Advil")
    assert "3 logs sent, 2 logs received" in cli("health", "push")
    assert server.health(action="medication") == health(action="medication")
    assert "By drug: zolmitriptan 1, zorblax 1." in health(action="medication") and "Ended" in health(action="regimen")
    health(action="remove", id=dose)
    cli("health", "push")
    assert server.health(action="medication").startswith("No acute medication")
