"""What holds for every format: recognition, the dry run, undoing, and archives."""

import json
import os
import pty
import subprocess
import zipfile

import pytest

from tests.backup.support import texts
from tests.support import RECALL, ids, jsonl, recall
from tests.support.importing import command, counts, exported, imported, refusal, zipped

LINES = [{"date": f"2026-01-0{n}T10:00", "content": f"pear {n}"} for n in (1, 2, 3)]
SHA = "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
HEADER = {"type": "recall-export", "version": 1}


def own(*lines):
    return "".join(json.dumps(line) + "\n" for line in (HEADER, *lines))


def entry(**fields):
    moment = "2026-01-01T10:00:00+00:00"
    basics = {"id": 7, "date": moment, "content": "pear", "tags": [], "scope": None, "restricted": True}
    return {"type": "entry", **basics, "saved_at": moment, **fields}


def test_a_dry_run_reports_the_same_and_stores_nothing(folder, tmp_path):
    files = {"recall.jsonl": own(entry(attachments=[{"name": "a.png", "sha256": SHA}])), f"attachments/{SHA}.png": "a"}
    for path in (zipped(tmp_path / "a.zip", files), jsonl(tmp_path / "a.jsonl", LINES * 100)):
        before = command("export", "-"), command("import", "--list"), sorted(folder.glob("attachments/*"))
        dry = imported(path, "--dry-run")
        assert (command("export", "-"), command("import", "--list"), sorted(folder.glob("attachments/*"))) == before
        assert imported(path) | {"id": None, "dry_run": True} == dry
    assert counts(dry) == (3, 297, 0)


def test_undo_takes_back_one_import_but_no_later_work(diary, tmp_path):
    first = imported(jsonl(tmp_path / "a.jsonl", LINES))["id"]
    imported(jsonl(tmp_path / "b.jsonl", [{"date": "2026-02-01", "content": "pear of another file"}]))
    diary.call("diary", action="update", id=1, content="pear, rewritten")
    diary.call("diary", action="pin", id=2)
    undone = json.loads(command("import", "--undo", first, "--json"))
    assert "pear 3" in texts(undone.pop("backup"))
    assert undone == {"id": first, "removed": 1, "kept": 2}
    assert sorted(diary.find("pear")) == [1, 2, 4]
    assert [one["name"] for one in json.loads(command("import", "--list", "--json"))] == ["b.jsonl"]
    assert "no such import" in refusal("import", "--undo", first)
    assert counts(imported(tmp_path / "a.jsonl")) == (1, 2, 0)


def test_undo_brings_back_the_figures_that_were_replaced(tmp_path):
    for name, text in (("a.csv", "2026-01-01,70\n"), ("b.csv", "2026-01-01,71\n2026-01-02,72\n")):
        (tmp_path / name).write_text(f"date,weight\n{text}")
        report = imported(tmp_path / name)
    assert (report["added"], report["updated"]) == (1, 1)
    command("import", "--undo", "last")
    assert [(line["day"], line["values"]) for line in exported("measured")] == [("2026-01-01", {"body_mass": 70})]


def test_attachments_can_follow_their_entries(diary, folder, tmp_path):
    lines = own(entry(attachments=[{"name": "a.png", "sha256": SHA}]))
    (tmp_path / "bare.jsonl").write_text(lines)
    assert "attachments are not there" in imported(tmp_path / "bare.jsonl")["warnings"][0]
    report = imported(zipped(tmp_path / "a.zip", {"x/recall.jsonl": lines, f"x/attachments/{SHA}.png": "a"}))
    assert (counts(report), report["kinds"]["attachments"]["added"]) == ((0, 1, 0), 1)
    assert "1 attachment: a.png" in diary.get(7)
    assert (folder / "attachments" / SHA).read_text() == "a"
    command("import", "--undo", "last")
    assert "attachment" not in diary.get(7)
    assert not (folder / "attachments" / SHA).exists()


def test_an_imported_plan_never_replaces_the_days_own(diary, tmp_path):
    diary.call("diary_day", action="plan", date="2026-01-01", content="mine", restricted=False)
    note = {"type": "note", "day": "2026-01-01", "kind": "plan", "text": "theirs", "scope": None, "restricted": False}
    (tmp_path / "a.jsonl").write_text(own(note | {"saved_at": "2026-09-09T10:00:00Z"}))
    assert "day's history" in imported(tmp_path / "a.jsonl")["warnings"][0]
    assert "theirs" not in diary.call("diary_day", date="2026-01-01")
    assert "theirs" in diary.call("diary_day", action="history", date="2026-01-01")
    assert counts(imported(tmp_path / "a.jsonl")) == (0, 1, 0)


def test_a_bad_line_of_an_export_costs_only_itself(diary, tmp_path):
    bad = [
        entry(restricted=None),
        entry(date="2026-01-01T10:00"),
        entry(date="0001-01-01T00:00+14:00"),
        entry(scope="*"),
        entry(content="\ud83d"),
        entry(tags=["\ud83d"]),
        {"type": "spell"},
        {"type": "measured", "day": "2026-01-01", "source": "owner", "values": {"steps": 1}},
        {"type": "log", "uid": "a", "kind": "metric", "day": "2026-01-01", "saved_at": "2026-01-01T10:00Z"},
    ]
    (tmp_path / "a.jsonl").write_text(own(*bad, entry(id=10**30, attachments=[])))
    report = imported(tmp_path / "a.jsonl")
    assert [problem["line"] for problem in report["problems"]] == list(range(2, len(bad) + 2))
    assert ids(diary.get(1)) == [1]


def test_an_export_of_a_newer_recall_is_refused(tmp_path):
    (tmp_path / "a.jsonl").write_text(own(entry()).replace('"version": 1', '"version": 2'))
    assert "Upgrade Recall" in refusal("import", tmp_path / "a.jsonl")
    assert exported("entry") == []


def test_names_in_an_archive_never_become_paths(folder, tmp_path):
    media = [{"name": "../../escaped.png", "sha256": SHA}]
    files = {"../../recall.jsonl": own(entry(attachments=media)), f"../attachments/{SHA}": "a", "/escaped.txt": "a"}
    report = imported(zipped(tmp_path / "a.zip", files))
    assert counts(report) == (1, 0, 1)
    assert report["warnings"] == ["1 file left out, as nothing that Recall imports: escaped.txt."]
    assert not list(tmp_path.parent.rglob("escaped*"))


def test_a_link_out_of_the_folder_is_not_followed(tmp_path):
    (tmp_path / "export/attachments").mkdir(parents=True)
    (tmp_path / "private").write_text("a")
    (tmp_path / "export/attachments" / SHA).symlink_to(tmp_path / "private")
    (tmp_path / "export/recall.jsonl").write_text(own(entry(attachments=[{"name": "a.png", "sha256": SHA}])))
    assert "attachments" not in imported(tmp_path / "export")["kinds"]


def test_an_archive_that_would_expand_past_the_limit_is_refused(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.jsonl", "w") as file,
    ):
        for _ in range(101):
            file.write(bytes(10**6))
    assert "400 times" in refusal("import", tmp_path / "a.zip")


def test_a_damaged_file_in_an_archive_costs_only_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.jsonl", json.dumps(LINES[0]))
        archive.writestr("b.jsonl", json.dumps(LINES[1]))
    (tmp_path / "a.zip").write_bytes((tmp_path / "a.zip").read_bytes().replace(b"pear 1", b"peer 1"))
    report = imported(tmp_path / "a.zip")
    assert counts(report) == (1, 0, 1)
    assert "Bad CRC" in report["problems"][0]["reason"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"PK\3\4 cut short", "damaged zip"),
        (b'[{"uuid": "a", "chat_messages": [\n{"content": []}\n]}]', "claude.ai conversations"),
        ("date,text\n2026-01-01,pear".encode("utf-16"), "--encoding"),
        (b"when,what\nnow,pear", "a column of dates"),
    ],
)
def test_what_cannot_be_imported_is_told_why(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    assert cause in refusal("import", tmp_path / "file")


def test_a_file_is_known_by_its_content(tmp_path):
    assert counts(imported(jsonl(tmp_path / "diary.txt", LINES))) == (3, 0, 0)


def test_a_pipe_is_read_like_a_file(tmp_path):
    assert "3 added" in recall("import", "/dev/stdin", stdin=jsonl(tmp_path / "a", LINES).read_text()).stdout


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    subprocess.run([RECALL, "import", jsonl(tmp_path / "a.jsonl", LINES)], stderr=theirs, check=True)
    assert b"100%" in os.read(ours, 10_000).partition(b"Importing")[2]


def test_plain_files_beside_a_daily_note_come_in_but_not_those_of_a_vault(tmp_path):
    files = {"2026-01-01.md": "pear", "a.csv": "date,text\n2026-01-02,plum", "data/b.csv": "date,price\n2026-01-03,5"}
    vault = imported(zipped(tmp_path / "vault.zip", files | {".obsidian/app.json": "{}"}))
    assert counts(vault) == (1, 0, 0)
    assert "a.csv, data/b.csv. If one holds a diary or daily figures, import it by itself" in vault["warnings"][0]
    assert counts(imported(zipped(tmp_path / "mixed.zip", files))) == (1, 1, 0)


def test_an_archive_that_is_not_opened_is_named(tmp_path):
    (tmp_path / "takeout.tgz").write_bytes(b"\x1f\x8b")
    for path in (tmp_path / "takeout.tgz", zipped(tmp_path / "outer.zip", {"export.zip": b"PK\3\4"})):
        assert "Unpack it" in refusal("import", path)
