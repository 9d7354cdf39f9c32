import re
import subprocess
from contextlib import closing
from html import unescape

import pytest

from diary.store import sqlite3
from tests.health.support import ago, log_id, store, stored
from tests.support import CODING, ORCHARD, OWNER, program


def counts(cli):
    return list(cli.json("migraine", "history")["counts"].values())


def test_an_attack_spans_days_and_gains_timed_doses(health, cli):
    attack = log_id(health(action="log_migraine", date="2026-02-27", until="2026-03-01", severity=5, notes="aura"))
    for when in ("2026-02-27 08:30", "2026-02-27 16:00", "2026-03-01 07:15"):
        health(action="log_migraine", id=attack, date=when, medication="sumatriptan")
    health(action="log_migraine", id=attack, severity=8, notes="worse")
    found = cli.json("migraine", "history")
    (only,) = found["attacks"]
    assert [dose["time"] for dose in only["doses"]] == ["08:30", "16:00", "07:15"]
    assert (only["severity"], only["notes"], counts(cli)) == (8, ["aura", "worse"], [1, 3, 2])
    assert [list(month.values())[:4] for month in found["months"]] == [["2026-02", 1, 2, 1], ["2026-03", 0, 1, 1]]
    assert "2026-02-27 to 2026-03-01 (3 days)" in health(action="query", query="2026-02-28")


def test_a_dose_without_a_date_is_taken_now_or_on_an_old_attacks_last_day(health, cli):
    old, current = (log_id(health(action="log_migraine", date=day)) for day in ("2026-01-10", "yesterday"))
    assert "naproxen (log" in health(action="log_migraine", id=old, medication="naproxen")
    reply = health(action="log_migraine", id=current, medication="naproxen")
    assert "on 2026-03-05 at 14:07" in reply and "give until" in reply
    assert counts(cli) == [2, 2, 2]


def test_a_second_log_of_a_day_adds_to_the_first_and_overwrites_nothing(health, cli):
    health(action="log_migraine", severity=4, notes="left side", medication="none")
    assert "nothing was added" in health(action="log_migraine")
    assert counts(cli) == [1, 1, 0]
    addition = log_id(cli("migraine", "log", "-s", 7, "-m", "ibuprofen", "-n", "nausea"))
    assert (
        "severity 7/10 at its peak" in health()
        and "took ibuprofen at 14:07" in health()
        and "left side; nausea" in health()
    )
    health(action="remove", id=addition)
    assert "severity 4/10; left side" in health()


def test_an_attack_that_eases_keeps_its_course_and_is_reported_at_its_peak(health, cli, tmp_path):
    health(action="log_migraine", date=str(ago(9)), severity=4)
    attack = log_id(health(action="log_migraine", date="today 08:00", severity=9))
    eased = health(action="log_migraine", severity=2)
    assert "severity 9/10 at its peak (9 at 08:00 in log #2, then 2 at 14:07 in log #3)" in eased
    assert f"`correct` with id {attack}" in eased and "severity 9/10" in health()
    latest = cli.json("migraine", "history")["attacks"][-1]
    assert (latest["severity"], [step["severity"] for step in latest["course"]]) == (9, [9, 2])
    assert "median 6.5, highest 9 of 10, from 2 attacks" in cli("migraine", "report", "-o", "-")
    cli("export", tmp_path / "sheet", "--format", "csv")
    assert '"2026-03-05","",1,9,10' in next(tmp_path.rglob("health.csv")).read_text()


def test_a_mistyped_severity_is_corrected_and_the_rest_stays(health, cli, tmp_path, monkeypatch):
    def course():
        (only,) = cli.json("migraine", "history")["attacks"]
        return only["severity"], [step["severity"] for step in only["course"]], len(only["doses"])

    attack = log_id(health(action="log_migraine", severity=9, medication="naproxen"))
    later = log_id(health(action="log_migraine", severity=8))
    cli("migraine", "correct", attack, "-s", 5)
    undo = log_id(cli("migraine", "correct", attack, "-s", 6))
    assert course() == (8, [6, 8], 1)
    cli("migraine", "correct", later, "-s", 3)
    health(action="remove", id=undo)
    assert course() == (5, [5, 3], 1)
    health(action="remove", id=later)
    assert "no severity to correct" in cli.failure(
        "migraine", "correct", log_id(cli("migraine", "log", "-n", "x")), "-s", 3
    )
    cli("export", tmp_path / "all.zip")
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "imported"))
    cli("import", tmp_path / "all.zip")
    assert course() == (5, [5], 1)


def test_a_later_log_stands_though_the_clock_was_set_back(diary, health, cli, clock):
    for last, mood, mark in ((3, 2, ()), (4, 4, ("--free",))):
        health(action="log_migraine", date=str(ago(5)), until=str(ago(last)))
        health(action="log", metric="mood", value=mood)
        cli("migraine", "mark", ago(1), *mark)
        clock.advance(minutes=-5)
    assert stored(diary.home) == {"mood": 4}
    found = cli.json("migraine", "history")
    assert (found["attacks"][0]["until"], found["months"][-1]["days_known"]) == (str(ago(4)), 5)


def test_logging_days_inside_an_attack_does_not_cut_it_short(diary, health, cli):
    health(action="log_migraine", date=str(ago(5)), until=str(ago(1)))
    assert "to shorten it" in diary.refusal("health", action="log_migraine", date=str(ago(4)), until=str(ago(3)))
    assert counts(cli) == [1, 5, 0]


def test_shortening_and_removing_an_attack_frees_its_days(health, cli):
    attack = log_id(health(action="log_migraine", date=str(ago(5)), until=str(ago(1)), medication="naproxen"))
    shortened = log_id(health(action="log_migraine", id=attack, until=str(ago(4))))
    assert (counts(cli), health().count("Migraine #")) == ([1, 2, 1], 2)
    health(action="remove", id=shortened)
    assert health().count("Migraine #") == 5
    health(action="log_migraine", id=attack, notes="too")
    assert health(action="remove", id=attack).count("Log #") == 2
    assert counts(cli) == [0, 0, 0] and health().startswith("No health data yet")


def test_history_as_of_a_day_shows_nothing_of_an_attacks_later_days(health, cli):
    attack = log_id(health(action="log_migraine", date=str(ago(9)), severity=3))
    health(action="log_migraine", id=attack, date=str(ago(6)), until=str(ago(5)), severity=9, medication="naproxen")
    (then,) = cli.json("migraine", "history", "--as-of", ago(8))["attacks"]
    assert (then["until"], then["severity"], then["doses"]) == (str(ago(8)), 3, [])
    assert "longest attack lasted 2 days" in cli("migraine", "report", "-o", "-", "--as-of", ago(8))


@pytest.mark.parametrize("command", ["cycle status", "migraine history", "migraine predict", "migraine report"])
def test_as_of_the_ends_of_time_is_refused(health, cli, command):
    health(action="log_period")
    for day in ("0001-01-01", "9999-12-31"):
        assert "Check the year" in cli.failure(*command.split(), "--as-of", day)


def test_history_gives_the_weather_and_the_cycle_day(diary, health, cli):
    store(diary.home, {ago(3): {"pressure_change": -8.0, "weather_code": 95}}, "open_meteo")
    health(action="log_period", date=str(ago(4)))
    cli("migraine", "log", ago(3))
    assert "cycle day 2, menstrual; thunderstorm, pressure down 8.0 hPa" in cli("migraine", "history")


def test_sync_takes_the_owners_tagged_entries_once(guarded, cli):
    for day, extras in [(1, {}), (1, {}), (2, {}), (3, {"tags": "migraines"}), (4, {"scope": "orchard"})]:
        guarded.write("My head", date=str(ago(day)), **{"tags": "pain, Migraine", "secret": OWNER} | extras)
    guarded.write("Mine, not the owner's", tags="migraine", secret=ORCHARD)
    trashed = guarded.write("Fixing the migraine module", tags="migraine", secret=CODING)
    guarded.call("diary", action="delete", id=trashed, secret=OWNER)
    cli("migraine", "log", ago(2), "--severity", 9)
    assert cli.json("migraine", "sync")["dates"] == [str(ago(1))]
    logged, synced = cli.json("migraine", "history")["attacks"]
    assert (logged["severity"], synced["notes"]) == (9, [])
    cli("health", "remove", synced["id"])
    assert cli.json("migraine", "sync")["added"] == 0


def test_sync_takes_nothing_that_another_wrote_or_edited(guarded, cli, tmp_path, monkeypatch):
    def write(days_ago, secret, **more):
        return guarded.write("Migraine", **{"date": str(ago(days_ago)), "tags": "migraine", "secret": secret} | more)

    write(1, CODING)
    guarded.call("diary", action="update", id=write(2, CODING), restricted=True, secret=OWNER)
    guarded.call("diary", action="update", id=write(3, ORCHARD), scope="", secret=OWNER)
    guarded.call(
        "diary", action="update", id=write(4, OWNER, tags="x", restricted=False), tags="migraine", secret=CODING
    )
    write(5, OWNER, restricted=False)
    cli("export", tmp_path / "all.zip")
    for home in ("recall", "imported"):
        monkeypatch.setenv("RECALL_HOME", str(tmp_path / home))
        cli("import", tmp_path / "all.zip")
        assert cli.json("migraine", "sync", "--include-unknown")["dates"] == [str(ago(5))]


def test_sync_leaves_out_the_originals_open_entries_until_the_owner_vouches_for_them(original, cli):
    with closing(sqlite3.connect(original / "recall.db")) as conn, conn:
        conn.executemany(
            "INSERT INTO entries (id, created_at, content, tags, restricted) VALUES (?, ?, 'Ouch', 'migraine', ?)",
            [(90, "2026-01-10T10:00:00+00:00", 1), (91, "2026-01-20T10:00:00+00:00", 0)],
        )
    assert cli.json("migraine", "sync") == {"added": 1, "dates": ["2026-01-10"], "unknown_writer": [91]}
    assert "2026-01-20  entry #91" in cli("migraine", "sync")
    assert cli.json("migraine", "sync", "--include-unknown")["dates"] == ["2026-01-20"]


def table(page, name):
    rows = re.findall(r"<tr>(.*?)</tr>", page.partition(f'id="{name}"')[2].partition("</table>")[0], re.DOTALL)
    return [[unescape(cell) for cell in re.findall(r">([^<]+)</t[dh]>", row)] for row in rows]


def test_the_report_counts_months_and_the_menstrual_window(cli):
    assert "nothing to report" in cli.failure("migraine", "report")
    for start in ("2026-01-05", "2026-02-02", "2026-03-02"):
        cli("cycle", "add", start)
    cli("migraine", "log", "2026-01-03", "-m", "<script>alert(1)</script> 5 mg")
    cli("migraine", "log", "2026-01-08", "-m", "<script>lay down</script>")
    cli("migraine", "log", "2026-01-30", "--until", "2026-02-01", "-m", "naproxen")
    cli("migraine", "mark", "2026-02-10", "--until", "2026-02-19")
    page = cli("migraine", "report", "-o", "-")
    assert table(page, "months") == [
        ["Jan ’26", "Feb ’26", "Mar ’26"],
        ["Migraine days", "4", "1", "0"],
        ["Medication days", "2", "0", "0"],
        ["Attacks", "3", "0", "0"],
        ["Days covered", "29", "18", "5"],
    ]
    assert table(page, "window")[1:] == [["Inside the window", "3 of 15", "20%"], ["Outside it", "2 of 37", "5%"]]
    assert cli.json("migraine", "report")["menstrual_window"]["onsets"] == {"-2": 1, "4": 1, "-3": 1}
    assert "in 2 of 3 cycles" in page and "not a diagnosis" in page
    assert "<script" not in page and "&lt;script&gt;" in page and "http" not in page


@pytest.mark.slow
@pytest.mark.parametrize(("months", "drugs", "steps"), [(12, 8, 9), (9, 3, 2), (4, 3, 1)])
def test_the_fullest_report_of_each_size_prints_on_one_page(health, cli, tmp_path, months, drugs, steps):
    every_class = ", ".join("Zorblax Zomig Advil Tylenol Excedrin tramadol Cafergot Nurtec".split()[:drugs])
    for n in range(9):
        health(
            action="log_migraine",
            date=str(ago(40 * n + 20)),
            until=str(ago(40 * n)),
            medication="W" * 199 + str(n),
            severity=9,
        )
        health(action="log_period", date=str(ago(40 * n)))
        health(action="log_dose", medication=every_class, date=str(ago(40 * n)))
    for n in range(steps):
        health(action="regimen", medication=f"{'W' * 100}{'abc'[n % 3]} {n + 1} mg", date=str(ago(40 * n + 30)))
    for n in range(10):
        health(action="log_dose", medication=("Zomig", "Advil")[n % 2], date=str(ago(10 + n)))
    page, printed = tmp_path / "report.html", tmp_path / "report.pdf"
    cli("migraine", "report", "--months", months, "--output", page)
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--print-to-pdf={printed}"]
    subprocess.run([program("chromium-headless-shell"), *options, page], check=True, capture_output=True, timeout=120)
    assert re.findall(rb"/Count (\d+)", printed.read_bytes()) == [b"1"]


@pytest.mark.parametrize("when", ["", "today", "today 09:30", "yesterday", "2 hours ago"])
@pytest.mark.parametrize("begun", [False, True])
def test_a_retry_does_not_double_a_dose(health, cli, clock, when, begun):
    def doses():
        return [dose["medication"] for attack in cli.json("migraine", "history")["attacks"] for dose in attack["doses"]]

    if begun:
        health(action="log_migraine", date=when)
    call = {"action": "log_migraine", "date": when, "medication": "sumatriptan", "severity": 7}
    first = log_id(health(**call))
    health(action="log_migraine", date=when, medication="naproxen", severity=5)
    clock.advance(minutes=4)
    assert f"minutes ago, as log #{first}, so nothing was added" in health(**call)
    assert doses() == ["sumatriptan", "naproxen"]
    clock.advance(minutes=7)
    assert "Added" in health(**call) and doses().count("sumatriptan") == 2


def test_a_retry_after_midnight_starts_no_second_attack(health, cli, clock):
    clock.advance(hours=9, minutes=51)
    health(action="log_migraine", medication="sumatriptan")
    clock.advance(minutes=4)
    assert "nothing was added" in health(action="log_migraine", medication="sumatriptan")
    assert counts(cli) == [1, 1, 1]


def test_what_only_resembles_a_retry_is_logged(health, cli):
    attack = log_id(health(action="log_migraine", date="yesterday", until="today"))
    for when in ("yesterday", "today 08:00", "today 11:00", ""):
        assert "Added" in health(action="log_migraine", id=attack, date=when, medication="naproxen")
    for severity in (5, 7, 5):
        assert "Added" in health(action="log_migraine", severity=severity)
    for mood in (3, 4, 3):
        assert health(action="log", metric="mood", value=mood).startswith("Logged")


def test_a_retry_of_any_other_log_is_answered_with_the_first(health):
    attack = log_id(health(action="log_migraine", severity=9))
    for call in (
        {"action": "log", "metric": "coffee", "value": 2, "notes": "strong"},
        {"action": "log", "metric": "unknown", "date": str(ago(9)), "until": str(ago(7))},
        {"action": "log_period"},
        {"action": "log_migraine", "until": "today", "notes": "over"},
    ):
        first, again = health(**call), health(**call)
        assert log_id(again) == log_id(first) and re.search("minutes ago|Already", again)
    assert "which was severity 9/10" in health(action="correct", id=attack, severity=6)
    assert "has that severity already" in health(action="correct", id=attack, severity=6)
    health(action="remove", id=attack)
    assert health(action="remove", id=attack).startswith("Removed already")


def test_a_client_that_fills_every_field_logs_no_zero(diary, health):
    text = ("query", "date", "medication", "notes", "metric", "since", "until")
    empty = dict.fromkeys(text, "") | dict.fromkeys(("limit", "severity", "value", "id"), 0)
    health(**empty | {"action": "log", "metric": "mood", "value": 4})
    for metric in ("mood", "migraine"):
        assert "read as left out" in diary.refusal("health", **empty | {"action": "log", "metric": metric})
    assert stored(diary.home) == {"mood": 4}
    attack = log_id(health(**empty | {"action": "log_migraine", "severity": 6, "notes": "left side"}))
    added = health(**empty | {"action": "log_migraine", "id": attack, "medication": "naproxen"})
    assert "severity 6/10; took naproxen" in added and "left side" in added
    assert "Migraine #" in health(**empty)
