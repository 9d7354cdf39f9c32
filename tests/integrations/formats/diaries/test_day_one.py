import json
import plistlib
from datetime import UTC, datetime

import pytest

from tests.support import OWNER, configure, recall_json
from tests.support.diary_exports import attached, days, entries, file, problems, saved, warnings, written
from tests.support.importing import counts, imported, refusal, zipped


def entry(text="Hi", at="2024-05-02T10:00:00Z", **more):
    return {"uuid": "A", "creationDate": at, "timeZone": "Europe/Dublin", "text": text, **more}


def journal(folder, *items):
    return file(folder, "Travel.json", {"metadata": {"version": "1.0"}, "entries": items})


def test_an_empty_entry_is_reported_and_stops_nothing(tmp_path):
    empty = {"uuid": "A", "creationDate": "2024-05-01T10:00:00Z"}
    full = {"uuid": "B", "creationDate": "2024-05-02T10:00:00Z", "text": "Hi"}
    report = recall_json("import", file(tmp_path, "export.txt", {"entries": [empty, full]}))
    assert problems(report) == {"export.txt, entry 1": "It is empty."}
    assert written() == [("2024-05-02T12:00", "Hi")]
    assert "no time zone are dated in Europe/Prague" in warnings(report)


def test_a_photo_without_a_type_costs_only_a_warning(tmp_path):
    report = imported(journal(tmp_path, entry("Beach", photos=[{"identifier": "P1"}], userActivity={})))
    assert written() == [("2024-05-02T11:00", "Beach\n\n![Photo](p1.jpeg)")]
    assert "lacks (1): p1.jpeg" in warnings(report)


def test_media_links_become_markers_and_a_later_zip_adds_the_files(tmp_path):
    text = "![](dayone-moment://P1) Lake ![](dayone-moment:/video/V) ![](dayone-moment:/audio/S)"
    item = entry(
        text + " ![](dayone-moment:/pdfAttachment/D) ![](dayone-moment://GONE)",
        photos=[{"identifier": "P1", "md5": "ab"}],
        videos=[{"identifier": "V", "type": "mp4"}],
        audios=[{"identifier": "S", "md5": "cd", "format": "aac"}],
        pdfAttachments=[{"identifier": "D", "md5": "ef", "type": "pdf"}],
    )
    bare = journal(tmp_path, item)
    imported(bare)
    media = {f"Export/{name}": name for name in ("photos/ab.jpeg", "videos/V.mp4", "audios/cd.m4a", "pdfs/ef.pdf")}
    report = imported(zipped(tmp_path / "all.zip", {"Export/Travel.json": bare.read_text(), **media}))
    assert counts(report) == (0, 1, 0)
    (stored,) = entries()
    assert stored["content"] == "![Photo](ab.jpeg) Lake ![Video](v.mp4) ![Audio](cd.m4a) ![PDF](ef.pdf) ![Photo](GONE)"
    assert sorted(attached(stored)) == ["ab.jpeg", "cd.m4a", "ef.pdf", "v.mp4"]
    assert "lacks (1): GONE." in warnings(report)


def test_backslashes_go_except_in_code(tmp_path, diary):
    imported(journal(tmp_path, entry("A check\\-up\\.\u2028C:\\\\new\u200b `a\\.b` \\`x\\.\\`\n```\n\\d\\.\n```")))
    assert entries()[0]["content"] == "A check-up.\nC:\\new `a\\.b` \\`x.\\`\n```\n\\d\\.\n```"
    assert diary.find("check-up") == [1]


@pytest.mark.parametrize(
    ("at", "zone", "local"),
    [
        ("2024-04-16T23:30:00Z", "Europe/Dublin", "2024-04-17T00:30:00+01:00"),
        ("2024-04-16T13:00:00Z", "GMT+1200", "2024-04-17T01:00:00+12:00"),
        ("2024-04-16T01:00:00Z", "GMT-0330", "2024-04-15T21:30:00-03:30"),
        ("2024-04-16T23:30:00-07:00", None, "2024-04-16T23:30:00-07:00"),
        ("2024-04-16T23:30:00Z", "../Mars", "2024-04-17T01:30:00+02:00"),
    ],
)
def test_an_entry_keeps_its_own_clock(tmp_path, at, zone, local):
    imported(journal(tmp_path, entry(at=at, timeZone=zone)))
    assert entries()[0]["date"] == local


def test_an_all_day_entry_stays_on_its_day_after_a_flight_west(tmp_path, folder, guarded):
    configure(folder, timezone="Pacific/Auckland")
    imported(journal(tmp_path, entry("Ferry", "2023-02-09T11:00:00Z", timeZone="Pacific/Auckland", isAllDay=True)))
    guarded.call("diary_time", timezone="Asia/Kathmandu", secret=OWNER)
    assert "Ferry" in guarded.call("diary_day", date="2023-02-10", secret=OWNER)
    assert "Ferry" not in guarded.call("diary_day", date="2023-02-09", secret=OWNER)
    assert days() == ["2023-02-10"]


def test_an_imported_entry_is_in_on_this_day_at_once(tmp_path, diary, clock):
    clock.now = datetime(2025, 6, 1, 10, tzinfo=UTC)
    imported(journal(tmp_path, entry("Cherries", "2019-06-01T10:00:00Z")))
    assert "Cherries" in diary.call("diary_day", action="on_this_day")


def test_stars_and_journals_become_tags_and_places_are_found(tmp_path, diary):
    place = {"placeName": "Ha'penny Bridge", "localityName": "Dublin", "administrativeArea": "Dublin", "latitude": 53}
    files = {
        "Travel.json": {"entries": [entry("Rain", tags=["city walk"], starred=True, location=place)]},
        "Work.json": {"entries": [entry("Slides", weather={"temperatureCelsius": 3})]},
    }
    report = imported(saved(tmp_path / "export", files))
    assert [(one["content"], one["tags"]) for one in entries()] == [
        ("Rain\n\nPlace: Ha'penny Bridge, Dublin", ["city walk", "Travel", "starred"]),
        ("Slides", ["Work"]),
    ]
    assert diary.find("Dublin") == [1]
    assert "coordinates, weather" in warnings(report)


def test_rich_text_serves_only_where_there_is_no_text(tmp_path):
    rich = json.dumps({"contents": [{"text": "Only "}, {"embeddedObjects": []}, {"text": "here"}]})
    imported(journal(tmp_path, entry("Plain", richText=rich), entry(None, richText=rich)))
    assert [text for _, text in written()] == ["Only here", "Plain"]


def test_each_bad_entry_is_named(tmp_path):
    odd = entry("Odd", tags={"a": 1}, photos=[None, 3, {}], location=[], timeZone=7, richText=1)
    bad = [None, [[]], entry(7), entry(at=None), entry(at="05/02/2024"), entry(at="0001-01-01T00:00:00+05:00")]
    path = journal(tmp_path, *bad, entry("Deep", weather="NEST"), odd)
    path.write_bytes(path.read_bytes().replace(b'"NEST"', b"[" * 50_000 + b"]" * 50_000))
    report = imported(path)
    assert list(problems(report)) == [f"Travel.json, entry {number}" for number in range(1, 7)]
    assert sorted(text for _, text in written()) == ["Deep", "Odd"]


@pytest.mark.parametrize("damage", ["", '" oops', "\0\0"])
def test_a_damaged_file_gives_the_entries_before_the_damage(tmp_path, damage):
    path = journal(tmp_path, entry("One"), entry("Two"))
    path.write_text("\ufeff" + path.read_text().partition("Two")[0] + damage)
    report = imported(path)
    assert [text for _, text in written()] == ["One"]
    assert "damaged or cut short" in problems(report)["Travel.json, from entry 2 on"]


def test_it_is_recognised_when_the_first_text_is_long(tmp_path):
    path = file(tmp_path, "x.json", {"entries": [{"text": "word " * 9000, "creationDate": "2024-05-02T10:00:00Z"}]})
    assert counts(imported(path, "--dry-run")) == (1, 0, 0)


def test_other_json_with_entries_is_not_claimed(tmp_path):
    path = file(tmp_path, "page.har", {"log": {"entries": [{"creationDate": "2024-05-02T10:00:00Z"}]}})
    assert "Day One" not in refusal("import", path) and not entries()


def test_day_one_classic(tmp_path):
    old = {
        "Creation Date": datetime(2013, 6, 9, 23, 30),
        "Time Zone": "Asia/Tokyo",
        "Entry Text": "Noodles \\o/",
        "Starred": True,
        "Tags": ["food"],
        "Location": {"Place Name": "Ueno", "Locality": "Tokyo"},
    }
    files = {"entries/AB.doentry": plistlib.dumps(old), "photos/AB.jpg": "x", "entries/CD.doentry": "<plist><dict>"}
    report = imported(saved(tmp_path / "Journal.dayone", files))
    assert written() == [("2013-06-10T08:30", "Noodles \\o/\n\n![Photo](ab.jpg)\n\nPlace: Ueno, Tokyo")]
    assert (entries()[0]["tags"], attached(entries()[0])) == (["food", "starred"], ["ab.jpg"])
    assert list(problems(report)) == ["entries/CD.doentry"]


def test_an_entry_is_the_same_with_and_without_its_escapes(tmp_path):
    for text, expected in (("*a*", (1, 0, 0)), ("\\*a\\*", (0, 1, 0))):
        path = file(tmp_path, "J.json", {"entries": [{"creationDate": "2025-03-10T10:00:00Z", "text": text}]})
        assert counts(imported(path)) == expected
