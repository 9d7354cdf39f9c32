"""A sync tool puts another recall.db in place while Recall has it open."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.stress import audit
from diary.store import sqlite3
from tests.support import CODING, GUARDED, OWNER, configure, eventually, over_stdio, recall
from tests.support.http import OAUTH, serving
from tests.support.web import PIXEL, signed_in, words

pytestmark = pytest.mark.slow

KILLED_SERVER = """
import os
from diary.access.caller import OWNER
from diary.journal import entries
from diary.startup import open_home
entries.write(open_home(), OWNER, "Walnut here", source="test")
os.kill(os.getpid(), 9)
"""


@pytest.fixture
def other(folder, migrated, tmp_path):
    """The home of another machine, which shares the first entry."""
    recall("write", "Walnut shared")
    return shutil.copytree(folder, tmp_path / "other")


def write_there(other, text="Walnut there"):
    recall("write", text, RECALL_HOME=str(other))


def sync(other, folder, *suffixes):
    for name in (f"recall.db{suffix}" for suffix in (*suffixes, "")):
        subprocess.run(["cp", other / name, folder / ".syncing"], check=True)
        (folder / ".syncing").replace(folder / name)


def texts(folder):
    """Once every process has gone."""
    assert audit.problems(folder / "recall.db") == []
    assert not (folder / "recall.db.incoming").exists()
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        return sorted(text.removeprefix("Walnut ") for (text,) in db.execute("SELECT content FROM entries"))


def test_a_newer_file_is_merged_with_what_two_servers_wrote(folder, other):
    write_there(other)
    with over_stdio() as first, over_stdio() as second:
        here = first.write("Walnut here")
        sync(other, folder)
        reply = second.call("diary", content="Walnut after")
        assert "Another program replaced" in reply and "entries: 1" in reply
        assert "Another program" not in first.call("diary", content="Walnut last")
        assert "Walnut here" in second.get(here)
        assert len(first.find("walnut")) == 5
    assert texts(folder) == ["after", "here", "last", "shared", "there"]
    assert len(list(folder.glob("backups/recall-set-aside-*.db"))) == 1


def test_every_kind_of_writing_arrives_and_only_the_owner_reads_it(folder, other):
    configure(folder, **GUARDED)
    with over_stdio(RECALL_HOME=str(other)) as there:
        there.call("diary", action="update", id=1, content="Walnut reworded")
        there.write("Walnut there", restricted=False)
        there.call("diary_day", action="plan", date="2026-03-05", content="Pick walnuts")
        there.call("memory", content="Walnut trees need water")
        there.call("health", action="log_migraine", date="2026-03-04", notes="After walnuts")
    with over_stdio() as session:
        session.write("Walnut here", secret=OWNER)
        sync(other, folder)
        seen = session.query("walnut", secret=CODING)
        assert not any(word in seen for word in ("there", "reworded", "Another program"))
        assert "water" not in session.call("memory_search", query="walnut trees", secret=CODING)
        assert "Another program replaced" in session.query("walnut", secret=OWNER)
    exported = recall("export", "-").stdout
    assert all(words in exported for words in ("Pick walnuts", "trees need water", "After walnuts"))
    assert texts(folder) == ["here", "reworded", "shared", "there"]


def test_a_memory_reworded_there_and_an_entry_hidden_there(folder, migrated, tmp_path):
    with over_stdio() as session:
        session.write("Walnut shared", restricted=False)
        session.call("memory", content="Walnut trees need water")
    other = shutil.copytree(folder, tmp_path / "other")
    with over_stdio(RECALL_HOME=str(other)) as there:
        there.call("diary", action="update", id=1, restricted=True)
        there.call("memory", action="update", id=1, content="Walnut trees need sun")
    configure(folder, **GUARDED)
    with over_stdio() as session:
        assert session.find("walnut", secret=CODING) == [1]
        for _ in range(2):
            sync(other, folder)
            assert session.find("walnut", secret=CODING) == []
    exported = recall("export", "-").stdout
    assert exported.count('"content": "Walnut trees need sun"') == 1
    assert '"content": "Walnut trees need water"' in exported


def test_an_older_file_takes_nothing_back(folder, other):
    with over_stdio() as session:
        session.call("diary", action="update", id=1, content="Walnut edited")
        session.write("Walnut here")
        recall("trash", "empty", "--yes")  # this folds the log into the file
        sync(other, folder)
        assert "nothing new" in session.query("walnut")
    assert texts(folder) == ["edited", "here"]


def test_a_file_that_comes_with_its_own_log(folder, other):
    with over_stdio() as session, over_stdio(RECALL_HOME=str(other)) as there:
        there.write("Walnut there")
        session.write("Walnut here")
        sync(other, folder, "-wal", "-shm")
        session.write("Walnut after")
    assert texts(folder) == ["after", "here", "shared", "there"]


def test_a_command_that_starts_first_sees_both_sides_and_tells(folder, other):
    write_there(other)
    with over_stdio() as session:
        session.write("Walnut here")
        sync(other, folder)
        assert "Another program replaced" in recall("write", "Walnut after").stderr
    assert texts(folder) == ["after", "here", "shared", "there"]


def test_an_idle_server_merges_unasked(folder, other):
    write_there(other)
    with over_stdio() as session:
        session.write("Walnut here")
        sync(other, folder)
        eventually(lambda: list(folder.glob("backups/recall-set-aside-*.db")))
        eventually(lambda: not (folder / "recall.db.incoming").exists())
    assert texts(folder) == ["here", "shared", "there"]


def test_the_log_of_a_killed_server_is_not_laid_over_the_new_file(folder, other):
    write_there(other)
    assert subprocess.run([sys.executable, "-c", KILLED_SERVER]).returncode == -9
    sync(other, folder)
    recall("write", "Walnut after")
    assert texts(folder) == ["after", "here", "shared", "there"]


def test_a_file_put_in_place_while_nothing_runs_is_simply_used(folder, other):
    write_there(other)
    recall("write", "Walnut here")
    assert not (folder / "recall.db.open").exists()
    sync(other, folder)
    assert "Another program" not in recall("write", "Walnut after").stderr
    assert texts(folder) == ["after", "shared", "there"]


def test_a_file_that_is_no_diary_is_set_aside(folder, other):
    with over_stdio() as session:
        session.write("Walnut here")
        (other / "recall.db").write_text("half a download")
        os.utime(other / "recall.db", (0, 0))
        (other / "recall.db").replace(folder / "recall.db")
        assert "could not be merged" in session.call("diary", content="Walnut after")
    assert [path.read_text() for path in folder.glob("backups/recall-set-aside-*")] == ["half a download"]
    assert texts(folder) == ["after", "here", "shared"]


@pytest.mark.parametrize("entries_there", [1, 40])
def test_a_file_written_over_in_place(folder, other, entries_there):
    """The old file's log lies over it, which may or may not add up to a sound file."""
    with over_stdio(RECALL_HOME=str(other)) as there:
        for number in range(entries_there):
            there.write(f"Walnut there {number} " + "shell " * 300)
    with over_stdio() as session:
        session.write("Walnut here")
        session.query("walnut")
        subprocess.run(["cp", other / "recall.db", folder / "recall.db"], check=True)
        accepted, reply = session.attempt("diary", content="Walnut after")
        assert "wrote over" in reply
        if not accepted:
            recall("repair")
            assert "wrote over" in session.call("diary", content="Walnut after")
    found = texts(folder)
    assert {"after", "here", "shared"} < set(found) and len(found) == 3 + entries_there


def test_a_deleted_log_comes_back(folder, other):
    assert subprocess.run([sys.executable, "-c", KILLED_SERVER]).returncode == -9
    (folder / "recall.db-wal").unlink()
    with over_stdio() as session:
        session.write("Walnut running")
        (folder / "recall.db-wal").unlink()
        recall("write", "Walnut beside")
        session.write("Walnut last")
    assert texts(folder) == ["beside", "here", "last", "running", "shared"]


def test_the_next_page_tells_the_owner_once(folder, other, clock):
    write_there(other)
    configure(folder, **GUARDED, **OAUTH)
    with serving(folder, clock) as site, signed_in(site) as owner:
        sync(other, folder)
        recall("write", "Walnut after")
        first, second = (words(owner.get("/day/today").text) for _ in range(2))
    assert "Another program replaced" in first and "Another program" not in second


def test_an_attachment_that_was_synced_with_the_file_stays_with_its_entry(folder, other, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    (vault / "2026-03-05.md").write_text("Walnut there ![](nut.png)")
    (vault / "nut.png").write_bytes(PIXEL)
    recall("import", vault, RECALL_HOME=str(other))
    with over_stdio() as session:
        shutil.copytree(other / "attachments", folder / "attachments")
        sync(other, folder)
        assert "attachments: 1" in session.query("walnut")
        assert "nut.png" in session.get(2)
