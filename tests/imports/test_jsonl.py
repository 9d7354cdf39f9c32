import json

import pytest

from tests.support import CODING, ORCHARD, OWNER, ids, jsonl, recall, recall_json
from tests.support.importing import command, counts, imported

LINES = [
    {"date": "2026-03-05T14:07", "content": "Žluťoučký pear\nsecond\u2028line", "tags": ["a", "b c"]},
    {"date": "2026-03-04T23:30:00Z", "content": "open pear", "restricted": False, "scope": None},
    {"date": "2023-02-10T08:00+13:00", "content": "scoped pear", "scope": "orchard"},
]


def test_entries_keep_their_time_tags_and_audience(guarded, tmp_path):
    assert counts(recall_json("import", jsonl(tmp_path / "a.jsonl", LINES))) == (3, 0, 0)
    assert guarded.get(1, secret=OWNER).startswith(
        f"--- Entry #1 (2026-03-05 14:07) [a, b c] ---\n{LINES[0]['content']}\n"
    )
    assert "(2026-03-05 00:30)" in guarded.get(2, secret=OWNER)
    assert (guarded.find("pear", secret=CODING), guarded.find("pear", secret=ORCHARD)) == ([2], [3])
    assert ids(guarded.call("diary_day", action="on_this_day", date="2026-02-10", secret=ORCHARD)) == [3]


def test_flags_apply_to_lines_that_do_not_say(guarded, tmp_path):
    lines = [{"date": "2026-01-01", "content": "pear"}, {"date": "2026-01-02", "content": "pear", "restricted": True}]
    command("import", jsonl(tmp_path / "a.jsonl", lines), "--unrestricted")
    assert guarded.find("pear", secret=CODING) == [1]
    assert "scope add attic" in command("import", tmp_path / "a.jsonl", "--scope", "attic")


def test_importing_again_adds_nothing_even_after_edits(diary, tmp_path):
    diary.write("open pear", date="2026-03-05 00:30")
    file = jsonl(tmp_path / "a.jsonl", LINES)
    assert counts(imported(file)) == (2, 1, 0)
    diary.call("diary", action="update", id=2, content="edited", date="2020-01-01")
    diary.call("diary", action="delete", id=3)
    assert counts(imported(file)) == (0, 3, 0)


def test_a_bad_line_is_named_and_stops_nothing(tmp_path):
    bad = {
        b'{"date": "2026-01-01", "content": "cut': "Not valid JSON",
        b"[1]": "Not a JSON object",
        b'{"content": "x"}': '"date" is missing',
        b'{"date": "2026-02-30", "content": "x"}': "does not exist",
        b'{"date": "03/05/2026", "content": "x"}': "ambiguous",
        b'{"date": "2026-01-01", "content": " "}': "blank",
        b'{"date": "2026-01-01", "content": "\\ud83d"}': "UTF-8",
        b'{"date": "2026-01-01", "content": "x", "restricted": "no"}': "true or false",
        b'{"date": "2026-01-01", "content": "x", "restriced": true}': "Did you mean 'restricted'",
        b'{"date": "2026-01-01", "content": "x", "scope": "*"}': "cannot name a scope",
        b'{"date": "2026-01-01", "content": "x", "tags": [{}]}': "list of text",
        b'{"date": "2026-01-01", "content": "' + b"x" * 1_000_001 + b'"}': "1 MB",
        b"x" * 13_000_000: "1 MB",
        b"[" * 100_000: "Not valid JSON",
    }
    (tmp_path / "a.jsonl").write_bytes(b"\n".join([*bad, b'{"date": "2026-01-01", "content": "good", "mood": 3}']))
    report = imported(tmp_path / "a.jsonl")
    assert counts(report) == (1, 0, len(bad))
    for number, (problem, named) in enumerate(zip(report["problems"], bad.values(), strict=True), 1):
        assert (problem["line"], named in problem["reason"]) == (number, True), problem
    assert report["warnings"] == ["These fields were left out: 'mood'."]


@pytest.mark.parametrize("newline", ["\r\n", "\r", "\n\n  \n"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, newline):
    command("import", jsonl(tmp_path / "clean.jsonl", LINES))
    retyped = [json.dumps({key.title(): value for key, value in line.items()}, ensure_ascii=False) for line in LINES]
    (tmp_path / "saved.jsonl").write_bytes(newline.join(retyped).encode("utf-8-sig"))
    assert counts(imported(tmp_path / "saved.jsonl")) == (0, 3, 0)


def test_a_file_that_cannot_be_read_fails_with_the_cause(tmp_path):
    assert "No such file" in recall("import", tmp_path / "none.jsonl", fails=True).stderr
    (tmp_path / "wide.jsonl").write_text(json.dumps(LINES[0]), encoding="utf-16")
    assert "--encoding" in recall("import", tmp_path / "wide.jsonl", fails=True).stderr


def test_lines_that_differ_only_in_their_tags_are_both_kept(tmp_path):
    lines = [
        {"date": "2026-03-05", "content": "Took the pill", "tags": [tag]} for tag in ("morning", "evening", "Evening")
    ]
    assert counts(imported(jsonl(tmp_path / "a.jsonl", lines))) == (2, 1, 0)
