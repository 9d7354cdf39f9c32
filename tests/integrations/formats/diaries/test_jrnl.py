import pytest

from integrations.formats.diaries import jrnl
from tests.support import configure
from tests.support.diary_exports import entries, file, problems, saved, warnings, written
from tests.support.importing import counts, imported, refusal


def journal(folder, text):
    return file(folder, "journal.txt", text)


@pytest.mark.parametrize(
    ("stamp", "local"),
    [
        ("2024-03-09 12:05:00 AM", "2024-03-09T00:05:00"),
        ("2024-03-09 12:30\u202fp.m.", "2024-03-09T12:30:00"),
        ("2024-03-09 09:15:42 PM CET", "2024-03-09T21:15:42"),
        ("2024-03-09T21:15", "2024-03-09T21:15:00"),
        ("2024-03-09 Sat 21:15", "2024-03-09T21:15:00"),
        ("09.03.2024 21:15", "2024-03-09T21:15:00"),
        ("3/19/24 9:15pm", "2024-03-19T21:15:00"),
        ("21:15 19/03/2024", "2024-03-19T21:15:00"),
        ("Sat Mar  9 21:15:42 2024", "2024-03-09T21:15:42"),
        ("Saturday, March 9, 2024 at 9:15 PM", "2024-03-09T21:15:00"),
        ("2024-03-09", "2024-03-09T12:00:00"),
    ],
)
def test_timestamps_follow_the_writers_setting(tmp_path, stamp, local):
    imported(journal(tmp_path, f"\ufeff[{stamp}] Tea\r\n\r\n[1] note\r\n[10:30] chat\r\n[1.2.13] out\r\n"))
    assert [(one["date"][:19], one["content"]) for one in entries()] == [
        (local, "Tea\n\n[1] note\n[10:30] chat\n[1.2.13] out")
    ]


def test_stars_and_tags(tmp_path):
    text = "[2024-03-09 10:00] Code @C++ *\n## Head\n@os/2, me@example.org #Walk.\n[2024-03-09 11:00] So *very*\n"
    imported(journal(tmp_path, text))
    assert [(one["content"].partition("\n")[0], one["tags"]) for one in entries()] == [
        ("Code @C++", ["starred", "c++", "os/2", "walk"]),
        ("So *very*", []),
    ]


def test_text_above_the_first_header_is_kept(tmp_path):
    report = imported(journal(tmp_path, "[2017]\nOld note\n[2021-02-03 10:00] New"))
    assert written() == [("2021-02-03T10:00", "[2017]\nOld note\n\nNew")]
    assert "above the first date" in warnings(report)


def test_each_layout_takes_the_others_headers_as_text(tmp_path):
    files = {
        "old.txt": "2010-06-10 15:00 One\n[2019-08-03 12:55] chat\n\n2013-06-10 15:40 Two\n",
        "new.txt": "[2020-01-01 09:00] Three\n2019-08-03 12:55 log\n",
    }
    imported(saved(tmp_path / "in", files))
    assert written() == [
        ("2010-06-10T15:00", "One\n[2019-08-03 12:55] chat"),
        ("2013-06-10T15:40", "Two"),
        ("2020-01-01T09:00", "Three\n2019-08-03 12:55 log"),
    ]


@pytest.mark.parametrize("part", ["", "2023", "2023/04", "2023/04/05.txt"])
def test_a_folder_journal_takes_the_day_from_the_path(tmp_path, part):
    files = {"2023/04/05.txt": "[08:00] One\n[19:00] Two\n", "2023/04/stray.txt": "[2020-01-01 09:00] Not an entry"}
    imported(saved(tmp_path / "in", files) / part)
    assert written() == [("2023-04-05T08:00", "One"), ("2023-04-05T19:00", "Two")]


def test_the_path_settles_an_ambiguous_header_and_dates_bare_text(tmp_path):
    imported(saved(tmp_path / "in", {"2023/04/05.txt": "Loose\n[04/05/2023 08:00] One\n"}))
    assert written() == [("2023-04-05T08:00", "One"), ("2023-04-05T12:00", "Loose")]


def test_an_ambiguous_order_asks_for_a_flag(tmp_path):
    path = journal(tmp_path, "[2023-01-01 08:00] Sure\n[04/05/2023 08:00] Unsure\n")
    assert "line 2" in (message := refusal("import", path)) and "--month-first" in message
    assert written() == []
    imported(path, "--month-first")
    assert written()[1] == ("2023-04-05T08:00", "Unsure")


def test_bad_entries_are_named_and_stop_nothing(tmp_path):
    lines = [
        b"[2023-02-30 08:00] No day",
        b"[2023-03-01 25:00] No hour",
        b"[2023-03-02 08:00] ",
    ]
    report = imported(journal(tmp_path, b"\n".join([*lines, b"[2023-03-04 08:00] \0", b"[2023-03-05 08:00] Fine"])))
    assert sorted(problems(report)) == [f"journal.txt, line {number}" for number in range(1, 5)]
    assert written() == [("2023-03-05T08:00", "Fine")]


def test_an_endless_entry_is_not_held_and_stops_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(jrnl, "HELD_CHARS", 100)
    report = imported(journal(tmp_path, "[2023-03-04 08:00] Long\n" + "on\n" * 50 + "[2023-03-05 08:00] Fine"))
    assert "limit of 1 MB" in problems(report)["journal.txt, line 1"]
    assert written() == [("2023-03-05T08:00", "Fine")]


def test_a_header_in_another_language_is_kept_and_named(tmp_path):
    report = imported(journal(tmp_path, "[2024-03-08 10:00] One\n[9 marca 2024 21:15] Dwa\n"))
    assert written() == [("2024-03-08T10:00", "One\n[9 marca 2024 21:15] Dwa")]
    assert "line 2" in warnings(report)


@pytest.mark.parametrize("content", ["gAAAAAB" + "x-_9" * 40 + "==", bytes(range(96, 256))], ids=["fernet", "raw"])
def test_an_encrypted_journal_says_what_to_do(tmp_path, content):
    assert "encrypted. Run `jrnl --format json" in refusal("import", journal(tmp_path, content))


def test_json_dates_do_not_pass_through_utc(tmp_path, folder):
    configure(folder, timezone="America/Chicago")
    tea = {"date": "2022-07-04", "time": "08:00", "title": "Tea", "body": ""}
    late = {"date": "2022-07-04", "time": "23:59", "title": "Bed.", "body": "At @last", "starred": True, "tags": ["#Z"]}
    tags = {f"@tag{number}": 1 for number in range(3000)}
    report = imported(file(tmp_path, "x.json", {"tags": tags, "entries": [tea, tea | {"body": []}, late]}))
    assert written() == [("2022-07-04T08:00", "Tea"), ("2022-07-04T23:59", "Bed.\nAt @last")]
    assert entries()[1]["tags"] == ["starred", "z", "last"]
    assert problems(report) == {"x.json, entry 2": '"body" must be text.'}


def test_logs_and_tables_are_not_journals(tmp_path):
    files = {"server.log": "[2024-03-09 21:15:42] INFO up\n", "main.py": "", "a.journal": "[2024-03-09 10:00] Mine"}
    assert counts(imported(saved(tmp_path / "in", files))) == (1, 0, 0)
    table = file(tmp_path, "notes.csv", 'date,text\n2024-03-10,"Chat:\n[2024-03-09 21:15] hello"\n')
    assert "jrnl" not in imported(table)["formats"]


def test_terminal_colours_do_not_hide_a_header(tmp_path):
    imported(journal(tmp_path, "\x1b[1m\x1b[30m2024-03-09 10:00\x1b[0m Tea \x1b[33m@home\x1b[0m\n"))
    assert written() == [("2024-03-09T10:00", "Tea @home")]


def test_json_that_is_damaged_before_its_entries_says_so(tmp_path):
    path = file(tmp_path, "x.json", '{"tags": {"@a": NaN}, "entries": [{"title": "", "body": "", "date": ""}]}')
    assert "damaged or cut short" in refusal("import", path)
