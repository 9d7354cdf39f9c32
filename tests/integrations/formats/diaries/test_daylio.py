import base64
import json

import pytest

from tests.support.diary_exports import attached, entries, file, problems, warnings, written
from tests.support.importing import counts, exported, imported, refusal, zipped

HEADER = "full_date,date,weekday,time,mood,activities,note_title,note\n"
MOODS = [
    {"id": 2, "custom_name": "", "mood_group_id": 2},
    {"id": 9, "custom_name": "null", "mood_group_id": 4},
]
ENTRY = {"year": 2023, "month": 0, "day": 24, "hour": 0, "minute": 5, "timeZoneOffset": -18_000_000, "mood": 2}


def export(folder, *rows, header=HEADER):
    return file(folder, "export.csv", header + "\n".join(rows))


def backup(folder, *items, files=(), **more):
    tags = [{"id": 1, "name": "tea"}, {"id": 2, "name": "Books "}]
    data = json.dumps({"version": 15, "customMoods": MOODS, "tags": tags, "dayEntries": items, **more})
    return zipped(folder / "b.daylio", {"backup.daylio": base64.encodebytes(data.encode()), **dict(files)})


def moods():
    return {line["day"]: line["values"]["mood"] for line in exported("measured")}


def test_an_unknown_mood_keeps_its_name_and_has_no_level_until_given_one(tmp_path):
    path = export(tmp_path, "2024-03-10,,,9:00,frazzled ,,,", "2024-03-09,,,9:00,good,,,")
    report = imported(path)
    assert written() == [("2024-03-09T09:00", "Mood: good"), ("2024-03-10T09:00", "Mood: frazzled")]
    assert moods() == {"2024-03-09": 4}
    assert "'frazzled'" in warnings(report) and "--mood NAME=LEVEL" in warnings(report)
    again = imported(path, "--mood", "Frazzled=2")
    assert (counts(again), again["warnings"]) == ((0, 2, 0), [])
    assert moods() == {"2024-03-09": 4, "2024-03-10": 2}


def test_a_day_has_the_mean_of_the_moods_of_one_language(tmp_path):
    imported(export(tmp_path, *(f"2024-03-09,,,{n}:00,{mood},,," for n, mood in enumerate(["rad", "bad", "ok"]))))
    assert moods() == {"2024-03-09": 3.5}


def test_everything_in_a_row_stays_readable(tmp_path):
    header = "\ufeffMy moods\r\n\r\nFull Date;Date;Weekday;Time;Mood;Activities;Scales;Note Title;Note\r\n"
    note = '"Uno<br><b>due </b>a < b <3 R&reg &amp; <me><ul><li>tre</li></ul>"'
    row = f"17.09.2026;17 settembre;giovedì;12:05\u202fAM;malissimo;tè | a/b ;Sonno: 7:30 | Stress: 5/5;Titolo;{note}"
    imported(export(tmp_path, row, header=header))
    text = "Titolo\n\nUno\n**due** a < b <3 R&reg & <me>\n- tre\n\nMood: malissimo\nActivities: a/b, tè"
    assert written() == [("2026-09-17T00:05", text + "\nSonno: 7:30\nStress: 5/5")]
    assert (entries()[0]["tags"], moods()) == (["tè", "a/b"], {"2026-09-17": 1})


def test_the_old_header(tmp_path):
    rows = "2017,October 30,Monday,1:49 PM,meh,,Hm", "2017,30 May,Tuesday,14:03,meh,,"
    imported(export(tmp_path, *rows, header="year,date,weekday,time,mood,activities,note\n"))
    assert written() == [("2017-05-30T14:03", "Mood: meh"), ("2017-10-30T13:49", "Hm\n\nMood: meh")]


def test_odd_rows_lose_no_words(tmp_path):
    report = imported(export(tmp_path, "soon,,,9:00,rad,,,", "2024-03-09,,,9:00,,,,One,two", "2024-03-10,,,dusk,,,,Hm"))
    assert list(problems(report)) == ["export.csv, line 2"]
    assert written() == [("2024-03-09T09:00", "One, two"), ("2024-03-10T12:00", "Hm\n\nTime: dusk")]
    assert "line 3 has more cells" in warnings(report)


def test_dates_that_a_spreadsheet_rewrote_ask_for_a_flag(tmp_path):
    assert "--day-first" in refusal("import", export(tmp_path, "3/9/2024,,,9:00,rad,,,"))


def test_a_backup_has_levels_offsets_and_photos(tmp_path):
    items = (
        ENTRY | {"assets": [7, 8]},
        ENTRY | {"month": 11, "mood": 9},
        ENTRY | {"month": 12},
        None,
        ENTRY | {"note": 1},
    )
    assets = [{"id": 7, "type": 1, "checksum": "abc"}]
    report = imported(backup(tmp_path, *items, assets=assets, files={"assets/photos/2023/1/abc": "x"}))
    assert [(one["date"], one["content"], attached(one)) for one in entries()] == [
        ("2023-01-24T00:05:00-05:00", "Mood: good", ["abc.jpg"]),
        ("2023-12-24T00:05:00-05:00", "Mood: null", []),
    ]
    assert moods() == {"2023-01-24": 4, "2023-12-24": 2}
    assert list(problems(report)) == [f"backup.daylio, entry {number}" for number in (3, 4, 5)]
    assert "the backup lacks (1)" in warnings(report)


def test_the_csv_and_the_backup_give_the_same_entries(tmp_path):
    item = ENTRY | {"tags": [1, 2], "note_title": "Spät", "note": "eins<br>zwei"}
    imported(backup(tmp_path, item, prefs=[{"key": "PRESELECTED_LANG", "value": "de"}]))
    report = imported(export(tmp_path, "2023-01-24,24. Januar,Dienstag,00:05,gut,Books | tea,Spät,eins<br>zwei"))
    assert counts(report) == (0, 1, 0)


@pytest.mark.parametrize(
    "content", [b'{"customMoods": [], "dayEntries": [{"ye', b"[" * 100_000, b'{"dayEntries": 1}'], ids=len
)
def test_a_damaged_backup_is_named(tmp_path, content):
    path = zipped(tmp_path / "b.daylio", {"backup.daylio": base64.b64encode(content)})
    assert "damaged or cut short" in refusal("import", path)


def test_a_mood_is_known_with_its_accents_apart(tmp_path):
    imported(export(tmp_path, "2024-03-09,,,9:00,Cosi\u0300\xa0cosi\u0300,,,"))
    assert moods() == {"2024-03-09": 3}
