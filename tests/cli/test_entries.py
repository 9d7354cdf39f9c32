import os
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support import CODING, OWNER, RECALL, configure, ids, recall, recall_json


def editor(tmp_path, code):
    script = tmp_path / "my editor.py"
    script.write_text(f"import sys, pathlib\ndraft = pathlib.Path(sys.argv[1])\n{code}")
    return f'"{sys.executable}" "{script}"'


def test_an_entry_comes_from_the_argument_stdin_or_the_editor(folder, tmp_path):
    assert recall("write", "From", "words", "-t", "a", "--tags", "b,c").stdout.startswith("Entry #1 saved")
    recall("write", stdin="From a pipe\nin two lines 🐝\n")
    recall("write", EDITOR=editor(tmp_path, "draft.write_text('From the editor\\n')"))
    written = recall_json("day")["entries"]
    assert [entry["content"] for entry in written] == ["From words", "From a pipe\nin two lines 🐝", "From the editor"]
    assert (written[0]["tags"], written[0]["restricted"]) == (["a", "b", "c"], True)
    assert list(folder.glob("draft-*")) == []


def test_text_on_stdin_beside_arguments_is_not_dropped_in_silence():
    assert "and not stdin" in recall("write", "A title", stdin="And its body\n").stderr
    assert "stdin" not in recall("write", "Only this").stderr


@pytest.mark.slow
def test_arguments_leave_a_scripts_open_stdin_unread():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", 0) as lines, os.fdopen(writing, "wb", 0) as script:
        script.write(b"The loop's next line\n")
        done = subprocess.run([RECALL, "write", "This line"], stdin=lines, capture_output=True, text=True, timeout=120)
        assert (done.returncode, "and not stdin" in done.stderr) == (0, True)
        script.close()
        assert lines.read() == b"The loop's next line\n"


@pytest.mark.parametrize(("arguments", "code"), [(["--date", "2026-02-30"], ""), ([], "; sys.exit(1)")])
def test_what_was_typed_is_kept_when_saving_fails(tmp_path, arguments, code):
    typing = editor(tmp_path, f"draft.write_text('An hour of writing'){code}")
    errors = recall("write", "--edit", *arguments, EDITOR=typing, fails=True).stderr
    assert Path(re.search(r"kept in (.*)", errors)[1]).read_text() == "An hour of writing"


@pytest.mark.parametrize(("stdin", "named"), [(" \n", "blank"), ("x" * 1_000_001, "1 MB")], ids=["blank", "long"])
def test_bad_text_is_refused(stdin, named):
    done = recall("write", stdin=stdin, fails=True)
    assert (named in done.stderr, done.stdout) == (True, "")


def test_restrict_works_in_bulk_either_way(guarded):
    work = [guarded.write("pear", tags="work", date=day, secret=OWNER) for day in ("2026-01-01", "2026-02-01")]
    guarded.write("pear", secret=OWNER)
    assert "Say which" in recall("restrict", "--off", "--tags", "", fails=True).stderr
    assert recall_json("restrict", "--off", "--tags", "work", "--dry-run")["changed"] == 2
    assert guarded.find("pear", secret=CODING) == []
    recall("restrict", "--off", "--tags", "work")
    assert sorted(guarded.find("pear", secret=CODING)) == work

    guarded.call("diary_day", action="summarize", date="2026-01-01", content="A good day", secret=CODING)
    assert "2026-01-01" in recall("restrict", "--until", "2026-01-15").stderr
    assert guarded.find("pear", secret=CODING) == work[1:]
    assert "#99 was not found" in recall("restrict", work[1], 99, fails=True).stderr
    guarded.call("diary", action="delete", id=work[1], secret=OWNER)
    assert recall("restrict", "--all").stdout == "1 entry now restricted.\n"
    assert ids(guarded.call("diary_search", action="list", trashed=True, secret=CODING)) == []


def test_a_draft_is_whole_or_not_claimed(folder):
    assert "kept in" in recall("write", stdin="x" * 5_000_000, fails=True).stderr
    assert "kept in" not in recall("write", stdin="x" * 17_000_000, fails=True).stderr
    assert [draft.stat().st_size for draft in folder.glob("draft-*")] == [5_000_000]


def test_small_edits_take_a_number_or_a_day():
    recall("write", "I recieved a letter.", "-t", "post")
    assert recall("replace", "today", "recieved", "received").stdout.startswith("Entry #1 updated")
    recall("append", "#1", "Again.")
    recall("append", "1", stdin="Again.\n")
    assert "0 times" in recall("replace", "1", "recieved", "received", fails=True).stderr
    assert "blank" in recall("redate", "1", "", fails=True).stderr
    assert "on 1 entry" in recall("retag", "post", "letters").stdout
    assert "no entry has the tag 'post'" in recall("retag", "post", "mail", fails=True).stderr
    (entry,) = recall_json("day")["entries"]
    assert (entry["content"], entry["tags"]) == ("I received a letter.\n\nAgain.\n\nAgain.", ["letters"])


def test_a_write_after_midnight_names_a_command_that_moves_it_to_the_evening(folder):
    # A zone in which it is now one or two in the morning. These count westwards.
    configure(folder, timezone=f"Etc/GMT{(datetime.now(UTC).hour - 1 + 12) % 24 - 12:+}")
    command = re.search(r"past midnight.*: recall (.*)", recall("write", "A long evening.").stdout)[1]
    recall(*shlex.split(command))
    assert [entry["content"] for entry in recall_json("day", "yesterday")["entries"]] == ["A long evening."]
