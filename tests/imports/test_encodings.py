import json

import pytest

from tests.support.diary_exports import saved, written
from tests.support.importing import exported, imported, refusal

TEXT = "Déšť a žlutý kůň"
FILES = {
    "denik.csv": f"Datum;Zápis\n11.3.2025;{TEXT}\n",
    "daylio.csv": f"full_date,date,weekday,time,mood,activities,note\n2025-03-11,,,9:00,,,{TEXT}\n",
    "drip.csv": f"date,bleeding.value,note.value\n2025-03-11,,{TEXT}\n",
    "journal.txt": f"[2025-03-11 09:00] {TEXT}\r\n",
    "diary.md": f"## 11. března 2025\n{TEXT}\n",
    "2025-03-11.md": TEXT,
    "lines.jsonl": json.dumps({"date": "2025-03-11", "content": TEXT}, ensure_ascii=False),
    "Journal.json": json.dumps(
        {"entries": [{"creationDate": "2025-03-11T10:00:00Z", "text": TEXT}]}, ensure_ascii=False
    ),
}


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16"])
def test_every_reader_refuses_another_encoding_until_it_is_named(tmp_path, encoding):
    paths = [saved(tmp_path / "in", {name: text.encode(encoding)}) / name for name, text in FILES.items()]
    for path in paths:
        said = refusal("import", path)
        assert path.name in said and "--encoding" in said
    assert written() == []
    for path in paths:
        report = imported(path, "--encoding", encoding)
        assert (report["added"] + report["present"], report["skipped"]) == (1, 0), path
    assert {(at[:10], text) for at, text in written()} == {("2025-03-11", TEXT)}


@pytest.mark.parametrize("name", ["z.csv", "z.jsonl", "journal.txt", "2025-03-12.md", "drip.csv"])
def test_a_late_bad_byte_in_any_file_stores_nothing(tmp_path, name):
    start = FILES.get(name) or FILES["lines.jsonl" if name == "z.jsonl" else "denik.csv"]
    files = {"2025-01-01.md": "Fine", name: start.encode() + b"\n" * 40_000 + b"caf\xe9\n"}
    assert f"{name} is not UTF-8" in refusal("import", saved(tmp_path / "in", files))
    assert (written(), exported("measured")) == ([], [])


def test_a_file_that_is_not_read_stops_nothing(tmp_path):
    files = {"2025-01-01.md": "Fine", "Recipes.md": b"caf\xe9", "other.txt": FILES["journal.txt"].encode("utf-16")}
    (problem,) = imported(saved(tmp_path / "in", files))["problems"]
    assert problem["place"] == "other.txt" and "--encoding" in problem["reason"]
    assert written() == [("2025-01-01T12:00", "Fine")]


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", ""])
def test_a_name_that_is_no_encoding_is_refused(tmp_path, name):
    assert "no text encoding" in refusal("import", saved(tmp_path / "in", FILES), "--encoding", name)
