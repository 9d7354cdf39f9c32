"""Journey, Apple Journal, Diarium and Mini Diary."""

import json
import random
from contextlib import closing

import pytest

from diary.store import sqlite3
from tests.support.app_exports import APPLE_PAGE, DIARIUM, JOURNEY, MINI_DIARY, apple_page
from tests.support.diary_exports import attached, entries, file, problems, warnings, written
from tests.support.importing import counts, imported, refusal, zipped
from tests.support.trackers import figures


def test_journey_keeps_the_writers_day_and_takes_photos_later(tmp_path):
    report = imported(file(tmp_path, "renamed", JOURNEY))
    text = "Ferry to **Waiheke** & back.\n2*3 my_boat\n\n- figs\n\nPlace: Quay Street"
    assert written() == [("2024-05-02T08:30", text)]
    assert "but the export lacks (1)" in warnings(report)
    assert "entries: weather (1)." in warnings(report)
    export = zipped(tmp_path / "j.zip", {"a.json": json.dumps(JOURNEY), JOURNEY["photos"][0]: "photo"})
    assert imported(export)["kinds"]["entries"]["present"] == 1
    (entry,) = entries()
    assert (entry["tags"], attached(entry)) == (["boats", "starred"], JOURNEY["photos"])


def test_a_journey_backup_with_a_long_an_encrypted_and_a_wordless_entry(tmp_path):
    def item(name, **more):
        return json.dumps({"text": "", "id": name} | more | {"dateOfJournal": "2024-05-02T22:30:00.000Z"})

    files = {"a/a.json": item("a"), "a/p.jpg": "photo", "b/b.json": item("b", text="word " * 9000)}
    report = imported(zipped(tmp_path / "j.zip", files | {"c/c.json": item("c", text="U2Fsd", encrypted=True)}))
    assert [(at, text[:10]) for at, text in sorted(written())] == [
        ("2024-05-03T00:30", "![](p.jpg)"),
        ("2024-05-03T00:30", "word word "),
    ]
    assert "encrypted" in problems(report)["c/c.json"]


def test_apple_journal_attaches_photos_and_videos_but_no_maps(tmp_path):
    resources = {
        "P 1.heic": "photo",
        "V.mov": "video",
        "M.heic": "map",
        "M.json": '{"visits": [{"placeName": "Lido"}]}',
    }
    files = {f"AppleJournalEntries/Resources/{name}": content for name, content in resources.items()}
    files |= {"AppleJournalEntries/Entries/2024-05-01_Swim.html": APPLE_PAGE, "AppleJournalEntries/index.html": "<a>"}
    report = imported(zipped(tmp_path / "a.zip", files))
    assert written() == [("2024-05-02T12:00", "Swim\n\nCold & ~~grim~~ clear.\n\nState of mind: Calm\n\nPlace: Lido")]
    assert attached(entries()[0]) == ["P 1.heic", "V.mov"]
    assert report["warnings"] == ["Left out, of Apple Journal's entries: maps, covers and icons (1)."]
    assert counts(imported(file(tmp_path, "Swim.html", APPLE_PAGE))) == (0, 1, 0)


@pytest.mark.parametrize("header", ["Thursday, May 2, 2024", "jeudi 2 mai 2024", "2024年5月2日 木曜日"])
def test_apple_journal_in_any_language(tmp_path, header):
    imported(file(tmp_path, "2024-05-01_(1).html", apple_page(header)))
    assert written() == [("2024-05-02T12:00", "Cold water.")]


def test_diarium_finds_media_by_the_entrys_time(tmp_path):
    files = {"Diarium.json": json.dumps(DIARIUM), "media/2024-05-02_211507488/loaf.jpg": "photo"}
    report = imported(zipped(tmp_path / "d.zip", files))
    text = "Bread & jam\n\nIt *rose*.\n\nTwice.\n\nLoaves: 2\nPeople: Mum\nRating: 4/5"
    assert written() == [("2024-05-02T21:15", text), ("2024-05-03T08:00", "Rain")]
    assert attached(entries()[0]) == ["loaf.jpg"]
    assert figures() == {"2024-05-02": {"mood": 4}}
    assert "coordinates (1), weather (1)" in warnings(report)
    assert counts(imported(file(tmp_path, "one.json", DIARIUM[0]))) == (0, 1, 0)


def test_mini_diary_as_json_and_as_text(tmp_path):
    imported(file(tmp_path, "export.json", MINI_DIARY))
    assert written() == [("2024-05-02T12:00", "Bread\n\nIt **rose**."), ("2024-05-03T12:00", "Rain")]
    text = "\tDate:\t03 May 2024 at 00:00:00 GMT\n\nRain\n\n\n\tDate:\t04 May 2024 at 00:00:00 GMT\n\nSun\n\n\n"
    assert counts(imported(file(tmp_path, "mini-diary-export.txt", text.replace("\n", "\r\n")))) == (1, 1, 0)
    assert written()[-1] == ("2024-05-04T12:00", "Sun")


def test_an_apps_own_file_is_refused_with_the_way_to_export(tmp_path):
    (folder := tmp_path / "saved").mkdir()
    (folder / "mini-diary.txt").write_bytes(random.Random(1).randbytes(320))
    assert "Export to JSON" in refusal("import", folder / "mini-diary.txt")
    with closing(sqlite3.connect(folder / "backup.diary")) as conn:
        conn.executescript('CREATE TABLE "Entries" (Text); CREATE TABLE "EntryTags" (DiaryTagId)')
    assert "export" in refusal("import", folder / "backup.diary")
    file(folder, "export.json", MINI_DIARY)
    report = imported(folder)
    assert counts(report) == (2, 0, 2)
    assert "export the diary as JSON" in problems(report)["backup.diary"]
