"""drip, Clue and Migraine Buddy, and how their periods and attacks meet those that the diary has."""

import json

import pytest

from tests.support import configure
from tests.support.importing import command, counts, exported, imported, refusal
from tests.support.trackers import figures, import_text, logged, reasons, remarks, shown, spans, written

DRIP = "date,bleeding.value,bleeding.exclude,pain.headache,pain.migraine,note.value,sex.note\n"
ATTACKS = (
    "#,Started,Lasted,Start UTC Offset (min),End UTC Offset (min),Geohash,Pain Level,Potential Triggers,"
    "Helpful Medication,Unsure Medication,Notes\n"
)
EVENTS = "Date,Time Period,Description,Notes\n"


@pytest.fixture
def bring(tmp_path):
    return lambda content, *flags: import_text(tmp_path, "renamed", content, *flags)


def clue(*rows):
    return [{"date": f"2025-03-{day:02}", "type": kind, "value": value} for day, kind, value in rows]


def bleeding(*days):
    return DRIP + "".join(f"2025-03-{day:02},2\n" for day in days)


def attack(lasted="02h 00m", started="14/03/25 08:00", pain=7, medicine="Sumatriptan", notes="After the flight"):
    return f'1,{started},{lasted},60,60,u2fkbn,{pain},"Wine, Heat","{medicine}",No medication,{notes}\n'


def history():
    return command("migraine", "history")


def test_drip_periods_bridge_a_day_and_leave_out_spotting_and_excluded_bleeding(bring):
    rows = "2025-03-01,0\n2025-03-02,3,false\n2025-03-04,1\n2025-03-05,1,TRUE\n2025-03-09\n2025-03-16,0\n2025-03-30,2"
    assert counts(bring(DRIP + rows))[2] == 0
    assert spans("period") == [("2025-03-02", "2025-03-04"), ("2025-03-30", None)]
    assert figures()["2025-03-05"] == {"other_bleeding": 1}
    assert "2025-03-09" not in figures()
    assert "28 days, bleeding until 2025-03-04" in command("cycle", "history")
    assert "period from 2025-03-02 to 2025-03-04" in shown("2025-03-03")


def test_drip_from_a_spreadsheet_asks_for_the_order_of_its_dates(bring, tmp_path):
    path = written(tmp_path, {"drip.csv": "date,bleeding.value\n2/3/2022,2"}) / "drip.csv"
    assert "--day-first or --month-first" in refusal("import", path)
    imported(path, "--month-first")
    assert spans("period") == [("2022-02-03", None)]


def test_drip_migraine_days_in_a_row_are_one_attack_and_a_headache_is_none(bring):
    bring(DRIP + "2025-03-01,,,true,false\n2025-03-05,,,,true\n2025-03-06,,,,true\n")
    assert spans("migraine") == [("2025-03-05", "2025-03-06")]
    assert figures() == {"2025-03-01": {"headache": 1}}


def test_drip_notes_are_private_and_outlast_a_bad_cell(bring):
    text = DRIP + '2025-03-01,9,,,,she said ""rest"",a secret\n'
    report = bring(text, "--scope", "work")
    assert "line 2, bleeding.value: Bleeding is from 0" in reasons(report)[0]
    assert "--intimate: sex (1)" in remarks(report)
    (entry,) = exported("entry")
    assert (entry["content"], entry["restricted"], entry.get("scope")) == ('she said "rest"', True, None)


def test_intimate_notes_come_when_asked_for_even_later(bring):
    text = DRIP + "2025-03-01,,,,,tired,a secret\n"
    bring(text)
    bring(text, "--intimate")
    assert [entry["content"] for entry in exported("entry")] == ["tired", "Sex: a secret"]


def test_clue(bring):
    report = bring(
        clue(
            (4, "period", [{"option": "light"}]),
            (2, "period", {"option": "very_heavy"}),
            (5, "period", {"option": "none"}),
            (2, "pain", [{"option": "period_cramps"}, {"option": "migraine_with_aura"}]),
            (15, "spotting", {"option": "red"}),
            (16, "pain", {"option": "pain_free"}),
            (17, "bbt", {"celsius": 36.62, "excluded": False}),
            (18, "bbt", {"celsius": 38.1, "excluded": True}),
            (19, "sex_life", [{"option": "protected"}]),
            (19, "tags", [{"option": "Oslo trip"}]),
            (20, "moon", 7),
        )
    )
    assert spans("period") == [("2025-03-02", "2025-03-04")]
    assert [(log["day"], log["notes"]) for log in logged("migraine")] == [("2025-03-02", "With aura")]
    assert figures() == {
        "2025-03-02": {"menstrual_flow": 4, "cramps": 1},
        "2025-03-04": {"menstrual_flow": 1},
        "2025-03-15": {"spotting": 1},
        "2025-03-17": {"basal_temperature": 36.62},
    }
    assert [entry["content"] for entry in exported("entry")] == ["Tags: Oslo trip"]
    assert all(said in remarks(report) for said in ("moon (1)", "sex_life (1)", "no pain (1)"))


def test_clues_older_backup_keeps_its_dates_as_written(bring, folder):
    configure(folder, timezone="America/Chicago")
    bring({"data": [{"day": "2024-03-06T00:00:00Z", "period": "heavy", "pain": ["headache"]}]})
    assert figures() == {"2024-03-06": {"menstrual_flow": 3, "headache": 1}}
    assert spans("period") == [("2024-03-06", None)]


@pytest.mark.parametrize(
    "change", [{"date": None}, {"date": "2025-02-30"}, {"type": 4}, {"value": None}, {"value": [[]]}]
)
def test_a_bad_clue_item_costs_only_itself(bring, change):
    good = clue((2, "period", {"option": "light"}))
    assert reasons(bring([good[0] | change, *good]))[0].startswith("renamed, item 1: ")
    assert spans("period") == [("2025-03-02", None)]


def test_an_attack_keeps_all_but_where_it_was(bring):
    report = bring(EVENTS + "No health events were recorded.\n\n" + ATTACKS + attack("1d 17h 00m"))
    assert counts(report) == (1, 0, 0)
    (log,) = logged("migraine")
    assert (log["day"], log["until"], log["value"], log["medication"]) == ("2025-03-14", "2025-03-16", 7, "Sumatriptan")
    assert log["notes"].startswith("After the flight\nBegan at 08:00 (UTC+01:00), lasted 41h 00m.\n")
    assert "Potential triggers: Wine, Heat" in shown("flight")
    assert "u2fkbn" not in command("export", "-")
    assert "Geohash (1)" in remarks(report)


def test_health_events_of_any_length_are_entries_and_no_attacks(bring):
    events = "".join(f'{day}/02/25,Morning,Botox,"Round {day}\nof many"\n' for day in range(1, 29))
    assert counts(bring(EVENTS + events + "\n" + ATTACKS + attack())) == (29, 0, 0)
    assert exported("entry")[0]["content"] == "Botox (Morning)\n\nRound 1\nof many"
    assert len(logged("migraine")) == 1


def test_odd_attacks_come_in_with_what_can_be_read(bring):
    long = "word " * 2000 + "end"
    rows = attack("Ongoing", pain=14) + attack("", "14/03/25 20:00", "", notes=long) + attack(started="soon")
    report = bring(ATTACKS + rows)
    assert [log.get("value") for log in logged("migraine")] == [None, None]
    assert "Pain level as written: 14" in history()
    assert "line 4: Cannot read 'soon'" in reasons(report)[0]
    assert exported("entry")[0]["content"] == long


def test_an_attack_that_the_owner_logged_gains_the_apps_words(bring):
    command("migraine", "log", "2025-03-14", "--severity", "5", "--medication", "sumatriptan")
    text = ATTACKS + attack("20h 00m", medicine="Sumatriptan, Oxygen")
    assert bring(text)["updated"] == 1
    said = history()
    assert said.count("Migraine #") == 1
    assert all(words in said for words in ("2 days", "severity 5/10", "Oxygen on", "the flight", "Severity 7/10, says"))
    assert counts(bring(text)) == (0, 1, 0)
    assert counts(bring(DRIP + "2025-03-15,,,,true")) == (0, 1, 0)
    command("import", "--undo", "last")
    assert "flight" not in history()
    assert len(logged("migraine")) == 1


def test_an_ongoing_attack_gets_its_end_from_a_later_export(bring):
    bring(ATTACKS + attack("Ongoing"))
    bring(ATTACKS + attack("30h 00m", pain=9))
    (found,) = json.loads(command("migraine", "history", "--json"))["attacks"]
    assert "2025-03-15" in json.dumps(found)
    assert "severity 9/10" in history()
    assert history().count("After the flight") == 1
    bring(ATTACKS + attack("30h 00m", pain=4))
    assert "severity 4/10;" in history()


def test_a_period_that_the_diary_has_is_not_added(bring):
    command("cycle", "add", "2025-03-03")
    bring(bleeding(2, 3, 4, 30))
    bring(clue((29, "period", {"option": "light"})))
    assert spans("period") == [("2025-03-03", None), ("2025-03-30", None)]


def test_a_later_export_lengthens_the_last_period_and_can_be_undone(bring):
    bring(bleeding(2, 3))
    bring(bleeding(2, 3, 4, 5))
    bring(bleeding(2))
    assert spans("period") == [("2025-03-02", "2025-03-05")]
    command("import", "--undo", "last")
    assert spans("period") == [("2025-03-02", "2025-03-03")]


def test_what_the_owner_removed_does_not_come_back(bring):
    bring(bleeding(2, 3))
    command("health", "remove", "1")
    bring(bleeding(2, 3, 4))
    assert not spans("period")
