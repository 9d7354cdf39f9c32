import json
import re

import pytest

from tests.support.diary_exports import entries, saved, written
from tests.support.importing import command, counts, imported, zipped

CHAT = "[2024-01-05 10:00] Kim: hi\n[2024-01-05 10:01] Lee: hello\n"


def contents(folder):
    """Each entry's attachments, by name."""
    return [
        {file["name"]: (folder / "attachments" / file["sha256"]).read_bytes() for file in entry["attachments"]}
        for entry in entries()
    ]


def moved(tmp_path, monkeypatch, *flags):
    """Exports the diary and imports that into a new home, whose folder it returns."""
    command("export", tmp_path / "out", *flags)
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    assert imported(tmp_path / "out")["skipped"] == 0
    return tmp_path / "new"


@pytest.mark.parametrize("flags", [(), ("--format", "markdown")])
def test_files_of_one_name_are_both_kept(tmp_path, folder, monkeypatch, flags):
    vault = {"2025-03-10.md": "![[a/IMG_1.jpg]] ![](b/IMG_1.jpg)", "a/IMG_1.jpg": "A", "b/IMG_1.jpg": "B"}
    assert imported(saved(tmp_path / "in", vault))["kinds"]["attachments"]["added"] == 2
    assert imported(tmp_path / "in")["kinds"]["attachments"] == {"added": 0, "present": 2, "updated": 0}
    assert contents(folder) == [{"IMG_1.jpg": b"A", "b-IMG_1.jpg": b"B"}]
    (files,) = contents(moved(tmp_path, monkeypatch, *flags))
    assert list(files.values()) == [b"A", b"B"]
    if flags:
        assert re.findall(r"attachments/([^)]+)", entries()[0]["content"]) == list(files)


def test_a_bare_name_means_the_file_nearest_to_the_note(tmp_path, folder):
    vault = {f"{year}/{year}-03-10.md": "![[IMG_1.jpg]]" for year in (2024, 2025)}
    imported(saved(tmp_path / "in", vault | {"2024/files/IMG_1.jpg": "A", "2025/files/IMG_1.jpg": "B"}))
    assert contents(folder) == [{"IMG_1.jpg": b"A"}, {"IMG_1.jpg": b"B"}]


def test_each_day_one_export_has_its_own_photos(tmp_path, folder):
    files = {}
    for name in "AB":
        entry = {"creationDate": "2025-03-10T10:00:00Z", "text": name, "photos": [{"identifier": "P", "type": "jpeg"}]}
        files |= {f"{name}/Journal.json": json.dumps({"entries": [entry]}), f"{name}/photos/p.jpeg": name}
    imported(saved(tmp_path / "in", files))
    assert contents(folder) == [{"p.jpeg": b"A"}, {"p.jpeg": b"B"}]


@pytest.mark.parametrize("flags", [(), ("--format", "markdown")])
def test_an_attachment_is_never_read_as_a_diary(tmp_path, folder, monkeypatch, flags):
    attached = {
        "chat.txt": CHAT.encode(),
        "old.txt": b"2024-01-06\ncaf\xe9\n",
        "drip.csv": b"date,bleeding.value,note.value\n2024-01-07,2,Ouch\n",
        "lines.jsonl": b'{"date": "2024-01-08", "content": "Line"}\n',
        "Journal.json": b'{"entries": [{"creationDate": "2024-01-09T10:00:00Z", "text": "Old"}]}',
        "both.zip": zipped(tmp_path / "both.zip", {"journal.txt": CHAT, "2024-01-10.md": "Packed"}).read_bytes(),
    }
    notes = {"2025-03-10.md": " ".join(f"[[{name}]]" for name in attached), "2025-03-11.md": "Rain"}
    assert counts(imported(saved(tmp_path / "in", notes | attached))) == (2, 0, 0)
    assert contents(folder) == [attached, {}]
    new = moved(tmp_path, monkeypatch, *flags)
    assert [list(files.values()) for files in contents(new)] == [list(attached.values()), []]


def test_a_vaults_loose_text_files_are_no_diaries(tmp_path):
    vault = {".obsidian/app.json": "{}", "2025-03-10.md": "Rain", "Kim.md": "![[chat.txt]]", "chat.txt": CHAT}
    imported(saved(tmp_path / "in", vault))
    assert written() == [("2025-03-10T12:00", "Rain")]
