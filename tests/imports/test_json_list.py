from tests.support.diary_exports import entries, file, problems, written
from tests.support.importing import command, counts, imported, refusal


def test_a_list_keeps_every_word_whatever_its_fields_are_called(tmp_path):
    items = [
        {"id": 1, "createdAt": "2025-03-09T23:30:00Z", "title": "Fazole", "body": "Sázela", "tags": ["a"], "mood": 4},
        {"timestamp": 1741680000000, "text": "Rain"},
        {"Datum": "13.3.2025", "čas": "8:05", "content": "Hi", "restricted": False},
        {"date": "2025-03-14", "content": "Mine", "restriced": True},
        {"text": "When?"},
    ]
    report = imported(file(tmp_path, "a.json", items))
    assert written() == [
        ("2025-03-10T00:30", "Fazole\n\nSázela\n\nmood: 4"),
        ("2025-03-11T09:00", "Rain"),
        ("2025-03-13T08:05", "Hi"),
    ]
    assert [(each["tags"], each["restricted"]) for each in entries()] == [(["a"], True), ([], True), ([], False)]
    assert list(problems(report)) == ["a.json, entry 4", "a.json, entry 5"]
    assert counts(imported(file(tmp_path, "b.json", {"version": 1, "entries": items[:3]}))) == (0, 3, 0)


def test_a_list_that_is_unclear_or_cut_short_is_refused(tmp_path):
    assert "--day-first" in refusal("import", file(tmp_path, "a.json", [{"date": "02/03/2025", "text": "A"}]))
    assert "cut short" in refusal("import", file(tmp_path, "a.json", '[{"date": "2025-03-10", "text": "A"}, {"da'))


def test_entries_may_be_keyed_by_day_or_in_html_and_deleted_ones_stay_out(tmp_path):
    imported(file(tmp_path, "a.json", {"2025-03-10": "A <b>", "2025-03-11": {"html": "<p>B &amp; C</p>"}}))
    notes = '{"notes": [{"datum": "12.3.2025", "z\\u00e1pis": "D", "tags": [{"name": "x"}]}], "trashedNotes": [{}]}'
    assert list(problems(imported(file(tmp_path, "b.json", notes))).values()) == ["It was deleted in its app."]
    assert [(each["content"], each["tags"]) for each in entries()] == [("A <b>", []), ("B & C", []), ("D", ["x"])]


def test_undo_leaves_no_word_in_the_database(tmp_path):
    imported(file(tmp_path, "a.json", [{"date": "2025-03-10", "text": "Medlar"}]))
    command("import", "--undo", "last")
    assert b"edlar" not in (tmp_path / "recall/recall.db").read_bytes()
