import re
import subprocess
from contextlib import closing
from html import unescape

import pytest

from diary.store import sqlite3
from tests.health.support import ago, log_id, store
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
    assert "severity 7/10; took ibuprofen at 14:07" in health() and "left side; nausea" in health()
    health(action="remove", id=addition)
    assert "severity 4/10; left side" in health()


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
    assert "recall migraine log" in cli.failure("migraine", "report")
    for start in ("2026-01-05", "2026-02-02", "2026-03-02"):
        cli("cycle", "add", start)
    cli("migraine", "log", "2026-01-03", "-m", "<script>alert(1)</script>")
    cli("migraine", "log", "2026-01-08")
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


def test_the_fullest_report_prints_on_one_page(health, cli, tmp_path):
    for n in range(9):
        health(
            action="log_migraine",
            date=str(ago(40 * n + 20)),
            until=str(ago(40 * n)),
            medication="W" * 199 + str(n),
            severity=9,
        )
        health(action="log_period", date=str(ago(40 * n)))
    page, printed = tmp_path / "report.html", tmp_path / "report.pdf"
    cli("migraine", "report", "--months", 12, "--output", page)
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--print-to-pdf={printed}"]
    subprocess.run([program("chromium-headless-shell"), *options, page], check=True, capture_output=True, timeout=120)
    assert re.findall(rb"/Count (\d+)", printed.read_bytes()) == [b"1"]
