"""Calls about medicine as a model makes them: in its own words, twice, or with the wrong argument."""

import re

import pytest

from diary.mcp_tools.health import TOOL
from tests.health.support import ago, log_id, stored
from tests.support.http import serving
from tests.support.web import signed_in, words


def month(cli):
    return cli.json("health", "medication", "--since", "2026-03-01")[0]


@pytest.mark.parametrize(
    ("text", "counted", "apart"),
    [
        ("dark room, sleep", [], ["dark room", "sleep"]),
        ("Ice Pack", [], ["Ice Pack"]),
        ("paracetamol with coffee", ["paracetamol"], ["coffee"]),
        ("2 paracetamol and a cup of tea", ["paracetamol"], ["cup of tea"]),
        ("sumatriptan, lay down in dark room", ["sumatriptan"], ["lay down in dark room"]),
        ("sumatriptan, vomited", ["sumatriptan"], ["vomited"]),
        ("sumatriptan 50 mg; second dose 2h later", ["sumatriptan"], []),
        ("ran out of sumatriptan so took ibuprofen", ["ibuprofen"], ["ran out of sumatriptan"]),
        ("Ibuprofen ne, Paralen ano", ["paracetamol"], ["Ibuprofen ne"]),
        ("Zomig not taken", [], ["Zomig not taken"]),
        ("wanted sumatriptan", [], ["wanted sumatriptan"]),
        ("forgot to take sumatriptan", [], ["forgot to take sumatriptan"]),
        ("should have taken Imigran, took ibuprofen", ["ibuprofen"], ["should have taken Imigran"]),
        ("chtěla jsem si vzít Imigran", [], ["chtěla jsem si vzít Imigran"]),
        ("no response to sumatriptan", ["sumatriptan"], []),
        ("Zomig didn't help", ["zolmitriptan"], []),
        ("sumatriptan yesterday at 23:00", ["sumatriptan"], []),
        ("ibuprofen 400 at 8am", ["ibuprofen"], []),
    ],
)
def test_a_story_is_refused_as_a_dose_and_kept_with_an_attack(diary, health, cli, text, counted, apart):
    refusal = diary.refusal("health", action="log_dose", medication=text)
    assert "time in date, and the rest in notes" in refusal and health().startswith("No health data")
    reply = health(action="log_migraine", medication=text)
    assert f"took {text}" in reply and "only drugs and amounts are read" in reply
    found = month(cli)
    assert (list(found["by_drug"]), found["not_counted"], found["days"]) == (counted, apart, len(counted))
    for said in (reply, health(action="medication"), health(action="report")):
        assert all(f'"{part}"' in said for part in apart)


@pytest.mark.parametrize(
    "text", ["zorblax", "Tiger Balm", "zorblax retard 5 mg", "Nurofen Express 2 tablets", "Advil PM", "a painkiller"]
)
def test_an_unknown_or_longer_name_is_a_dose(health, cli, text):
    health(action="log_dose", medication=text)
    assert month(cli)["days"] == 1


def test_the_owner_says_what_is_a_drug_and_what_is_none(health, cli):
    health(action="log_migraine", medication="Cefaly, cold pack, zorblax")
    assert (month(cli)["by_drug"], month(cli)["not_counted"]) == ({"cefaly": 1}, ["cold pack", "zorblax"])
    for name in ("Cefaly", "cold pack"):
        health(action="classify", medication=name, drugClass="none")
    assert (month(cli)["days"], month(cli)["not_counted"]) == (0, ["zorblax"])
    health(action="classify", medication="zorblax", drugClass="opioid")
    assert (month(cli)["by_class"], month(cli)["not_counted"]) == ({"opioid": 1}, [])


def test_a_text_gets_no_second_time_and_outlives_the_removal_of_a_dose(health):
    reply = health(action="log_migraine", date="yesterday 22:00", medication="Zomig at 22:30, dark room")
    assert "took Zomig at 22:30, dark room\n" in reply and "That is on 2026-03-04" in reply
    assert "now has dark room" in health(action="remove", id=1, medication="Zomig")


def test_doses_without_an_attack_are_rolled_up_and_reported(health, cli):
    for day in range(1, 13):
        health(action="log_dose", medication="Imigran", date=f"2026-01-{day:02}")
    line = "2026-01: migraines not tracked, 12 medication days"
    assert line in health(by="month") and "12 medication days" in health(action="query", query="January")
    report = health(action="report")
    assert "Migraines were not tracked" in report and "triptan 12 (limit 10, reached)" in report
    assert "Triptan (10)" in cli("migraine", "report", "-o", "-")
    health(action="log_migraine")
    assert line in health(by="month")
    report = health(action="report")
    assert "1 attack and 1 migraine day in 1 day covered.\n12 medication days in the whole time" in report
    for question in ("what do I show the doctor?", "Co mám ukázat neurologovi?"):
        assert health(action="query", query=question) == report == cli("health", "show", question).strip()
    assert "Migraine diary" not in health(action="query", query="what did the doctor tell me")
    part = health(action="medication", since="2026-01-05", until="2026-01-31")
    assert "No limit was reached in these days" in part and "ask since 2026-01-01" in part
    assert cli.json("health", "medication", "--since", "2026-01-05")[0]["whole_month"] is False
    assert health(action="medication", medication="Cinie").startswith("12 days with sumatriptan. 2026-01: 12.")
    assert "2026-01-05: 7" in health(action="medication", by="week")
    assert "2026-01-01 to 2026-01-31" in health(action="report", date="January")


def test_the_link_has_the_address_that_was_reached_and_the_texts_span(health, folder, clock):
    health(action="regimen", medication="Ajovy 225 mg", date="2025-12-10")
    assert "Taking now: Ajovy" in health(action="report") and "run `recall web`" in health(action="report")
    health(action="log_dose", medication="Zomig", date="2025-12-10")
    with serving(folder, clock) as site, site.mcp(site.key()) as client, signed_in(site) as owner:
        text = client.call("health", action="report", since="2025-12-01", until="2026-01-31")
        base, _, path = text.split()[-1].partition("/app")
        assert base == site.url
        assert "10 December 2025 to 31 January 2026" in words(owner.read(path))


def test_a_young_log_is_compared_with_the_typical_rate(health, clock):
    for _ in range(2):
        health(action="log_migraine")
        said = health(action="forecast")
        assert "Today: a migraine is logged" in said and "your usual" not in said and "a typical 10%" in said
        assert int(re.findall(r"(\d+)% chance", said)[-1]) < 35
        clock.advance(days=1)
    clock.advance(days=27)
    assert "your usual" in health(action="forecast")


def test_since_is_a_first_day_and_no_remedy_names_a_write(diary, health):
    assert "since 2026-02-16" in health(action="regimen", medication="propranolol 40mg", since="2026-02-16")
    marked = health(action="log", metric="unknown", since="2026-02-01", until="2026-02-03")
    assert "from 2026-02-01 to 2026-02-03" in marked
    assert "has to be removed" in diary.refusal("health", action="correct", id=2, medication="Cinie 100")
    assert "action=medication?" in diary.refusal("health", medication="Imigran")
    for action in TOOL.reading:
        refusal = diary.refusal("health", action=action, severity=5)
        assert re.findall(r"action=(\w+)", refusal) == [action]


@pytest.mark.parametrize("when", [{}, {"date": "today 09:00"}])
@pytest.mark.parametrize("actions", [("log_dose", "log_migraine"), ("log_migraine", "log_dose")])
def test_a_dose_reported_both_ways_counts_once(health, cli, actions, when):
    for action in (*actions, *actions):
        health(action=action, medication="Imigran", **when)
    assert len(cli.json("migraine", "history")["attacks"][0]["doses"]) == 1
    health(action="log_dose", medication="Imigran", date="today 12:00")
    assert len(cli.json("migraine", "history")["attacks"][0]["doses"]) == 2


def test_a_dose_with_an_id_is_timed_within_its_attack_and_outlives_it(diary, health, cli):
    long = log_id(health(action="log_migraine", date="2026-02-24", until="2026-02-26"))
    night = log_id(health(action="log_migraine", date="2026-03-01 22:00"))
    assert "Thursday 2026-02-26" in health(action="log_dose", id=long, date="02:00", medication="aspirin")
    assert "Monday 2026-03-02" in health(action="log_dose", id=night, date="02:00", medication="Zomig")
    assert "on 2026-02-26 at 09:00" in health(action="log_migraine", id=long, date="09:00", medication="Aleve")
    health(action="remove", id=night)
    assert month(cli)["by_class"] == {"triptan": 1}
    assert "'yesterday 23:00'" in diary.refusal("health", action="log_dose", medication="Zomig", date="today 23:00")


def test_value_is_a_doses_amount(diary, health):
    assert "Counted as ibuprofen (NSAID, amount 400)." in health(action="log_dose", medication="Ibalgin", value=400)
    assert "as paracetamol (amount 500 mg)." in health(action="log_dose", medication="Paralen 500 mg", value=500)
    assert "Leave value out" in diary.refusal("health", action="log_dose", medication="Zomig 5 mg", value=2)
    health(action="log_dose", medication="Zomig", date="yesterday")
    assert "together" not in health(action="medication").partition("ICHD-3")[0]


def test_a_client_that_fills_every_field_can_log_a_zero(diary, health):
    filled = {name: param.type() for name, param in TOOL.params.items()} | {"action": "log"}
    assert "metric='coffee=0'" in diary.refusal("health", **filled | {"metric": "coffee"})
    health(**filled | {"metric": "coffee=0"})
    assert stored(diary.home) == {"coffee": 0}
    assert "free of migraine" in health(**filled | {"metric": "migraine=0"})


def test_every_cup_counts_and_one_within_minutes_is_named(health, clock):
    health(action="log", metric="coffee", add=True)
    for total, seconds in enumerate((5, 300, 3600), 2):
        clock.advance(seconds=seconds)
        reply = health(action="log", metric="coffee", add=True)
        assert f"total is {total}" in reply and (f"only a retry, remove log #{total}" in reply) == (seconds < 600)


def test_regimen_answers_questions_and_takes_a_planned_change(diary, health, cli):
    health(action="log", metric="topiramate", value=50)
    for said in (health(action="regimen"), health(action="report"), health(action="query", query="what dose am I on")):
        assert "without a regimen: topiramate 50 on 2026-03-05 (a metric)" in said
    assert "Logged" not in health(action="regimen", medication="vitamin D") and cli.json("health", "regimen") == []
    for dose, day in ((10, ago(60)), (20, ago(10)), (30, ago(-7))):
        reply = health(action="regimen", medication=f"vitamin D {dose} ug", date=str(day))
    assert "Taking now: vitamin D 20 ug" in reply and "Planned: vitamin D 30 ug from 2026-03-12" in reply
    assert "Vitamin D:" in reply and "Intervals" not in reply and "2026-03-12" not in health()
    then = health(action="regimen", date=str(ago(30)))
    assert then.startswith(f"Taking on {ago(30)}: vitamin D 10 ug")
    assert cli("health", "regimen", "--date", ago(30)).strip() == then
    assert "Check the year" in diary.refusal("health", action="regimen", medication="Ajovy", date="2027-03-05")
