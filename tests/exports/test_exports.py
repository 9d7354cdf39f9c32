import csv
import io
import zipfile
from datetime import date

import icalendar
import pytest
import yaml

from diary.journal import attachments
from tests.backup.support import sql
from tests.support import ORCHARD, in_process, recall
from tests.support.importing import command, refusal


def attach(diary, entry, name, content):
    kept = attachments.keep(diary.home, io.BytesIO(content))
    with diary.home.db.write() as conn:
        attachments.add(conn, entry, name, *kept)


def test_markdown_is_a_file_a_day_with_its_photos(diary, tmp_path):
    diary.write("Evening", date="2026-03-04 21:00", tags="x: y")
    entry = diary.write("Lake ![Photo](a%20b.png) ![](gone.png)", date="2026-03-04 08:00", tags="long walk,2026")
    attach(diary, entry, "a b.png", b"a")
    attach(diary, entry, "song.m4a", b"")
    diary.call("diary", action="delete", id=diary.write("Regret", date="2026-03-03"))
    for plan in ("Old", "Dentist"):
        diary.call("diary_day", action="plan", date="2026-03-04", content=plan)
    recall("export", tmp_path / "vault", "--format", "markdown")
    (day,) = (tmp_path / "vault").rglob("*.md")
    _, front, body = day.read_text().split("---\n")
    assert day == tmp_path / "vault/2026/2026-03-04.md"
    assert yaml.safe_load(front) == {
        "date": date(2026, 3, 4),
        "source": "recall",
        "tags": ["long-walk", "_2026", "x-y"],
    }
    assert body == (
        "\n## Plan\n\nDentist\n"
        "\n## 08:00\n\nLake ![Photo](../attachments/ca978112ca1b-a_b.png) ![](gone.png)\n"
        "\n![](../attachments/e3b0c44298fc-song.m4a)\n\n#long-walk #_2026\n"
        "\n## 21:00\n\nEvening\n\n#x-y\n"
    )
    assert (day.parent / "../attachments/ca978112ca1b-a_b.png").read_bytes() == b"a"
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "vault").rglob("*"))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1"])
def test_text_stays_text_in_the_health_sheet(diary, tmp_path, text):
    diary.call("health", action="log_migraine", severity=7, medication=text, notes='a;"b"\n=c')
    diary.call("health", action="log", metric="=cmd", value=-1.5, date="yesterday")
    command("export", tmp_path / "health.csv")
    with (tmp_path / "health.csv").open(encoding="utf-8-sig", newline="") as file:
        yesterday, today = csv.DictReader(file)
    assert (yesterday["date"], yesterday["'=cmd"], yesterday["migraine"]) == ("2026-03-04", "-1.5", "")
    assert (today["migraine_severity"], today["medication"], today["notes"]) == ("7", f"'{text}", 'a;"b"\n=c')


def test_plans_are_all_day_events_whose_text_stays_text(diary, tmp_path):
    text = "Dentist; 9:00, Žižkov\r\nEND:VEVENT\rBEGIN:VEVENT\n" + "ř" * 100
    diary.call("diary_day", action="plan", date="2026-03-09", content="Old", restricted=True)
    diary.call("diary_day", action="plan", date="2026-03-09", content=text, restricted=True)
    diary.call("diary_day", action="summarize", content="Not a plan")
    command("export", tmp_path / "plans.ics")
    (event,) = icalendar.Calendar.from_ical((tmp_path / "plans.ics").read_bytes()).events
    assert (event.start, event.end, event["class"]) == (date(2026, 3, 9), date(2026, 3, 10), "PRIVATE")
    assert event["summary"] == "Dentist; 9:00, Žižkov"
    assert event["description"] == text.replace("\r\n", "\n").replace("\r", "\n")


def test_an_export_overwrites_nothing_and_fills_an_empty_folder(diary, tmp_path):
    diary.write("pear")
    (tmp_path / "out").mkdir()
    assert command("export", tmp_path / "out").endswith(": 1 entry.\n")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["recall.jsonl"]
    assert "overwrites nothing" in refusal("export", tmp_path / "out")
    assert "overwrites nothing" in refusal("export", tmp_path / "out/recall.jsonl")


def test_attachments_that_are_left_out_are_counted(diary, folder, tmp_path):
    attach(diary, diary.write("pear"), "a.png", b"a")
    assert "A folder or a zip" in recall("export", tmp_path / "a.jsonl").stderr
    next((folder / "attachments").iterdir()).unlink()
    assert "missing" in recall("export", tmp_path / "a.zip", fails=True).stderr
    assert zipfile.ZipFile(tmp_path / "a.zip").namelist() == ["recall.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["out", "--scope", "orchad"], "Did you mean 'orchard'"),
        (["out", "--scope", ""], "needs a name"),
        (["out", "--scope", "*"], "Name one scope"),
        (["out.csv", "--scope", "orchard"], "owner's alone"),
        (["out.ics", "--format", "markdown"], "does not fit"),
    ],
)
def test_a_wrong_request_writes_nothing(guarded, tmp_path, arguments, cause):
    assert cause in refusal("export", tmp_path / arguments[0], *arguments[1:])
    assert not list(tmp_path.glob("*out*"))


def test_a_collaborator_who_leaves_makes_the_export_their_own(guarded, tmp_path):
    guarded.write("walnut", secret=ORCHARD)
    guarded.call("memory", action="save", content="The cart keeps cents.", workspace="global", secret=ORCHARD)
    recall("export", tmp_path / "mine.zip", "--scope", "orchard")
    said = recall("import", tmp_path / "mine.zip", "--unscoped", RECALL_HOME=str(tmp_path / "own")).stdout
    assert "orchard" not in said
    with in_process(tmp_path / "own") as own:
        assert "walnut" in own.query("walnut") and "cents" in own.call("memory_search", query="cart")
    assert sql(tmp_path / "own/recall.db", "SELECT scope, restricted FROM entries") == [(None, 1)]
    assert sql(tmp_path / "own/recall.db", "SELECT scope, restricted FROM memory_events") == [(None, 0)]
