"""An import or an export must not harm what another process is doing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress

import pytest

from diary.access.caller import OWNER
from diary.errors import BadInput
from diary.exports.export import _WRITERS, write_export, write_jsonl
from diary.search import languages, terms
from diary.store import sqlite3
from tests.support.importing import imported, refusal

LAST_TO_LEAVE = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA user_version'); db.close()"


def test_an_import_does_not_open_the_diarys_own_files(folder, migrated, tmp_path):
    """Closing one would drop this process's locks, and the next to leave would delete the log that it writes to."""
    database = folder / "recall.db"
    (tmp_path / "2026-03-05.md").write_text("walnut")
    with closing(sqlite3.connect(database)) as held:
        held.execute("SELECT * FROM entries").fetchall()
        assert imported(tmp_path)["added"] == 1
        assert "own database" in refusal("import", database)
        subprocess.run([sys.executable, "-S", "-c", LAST_TO_LEAVE, database], check=True)
        assert (folder / "recall.db-wal").exists()


def test_an_import_loads_a_dictionary_while_others_can_still_write(folder, migrated, tmp_path, monkeypatch):
    def noting(word, language):
        if language not in could_write:
            could_write[language] = False
            with closing(sqlite3.connect(folder / "recall.db", timeout=0)) as other, suppress(sqlite3.OperationalError):
                other.execute("BEGIN IMMEDIATE")
                could_write[language] = True
        return look_up(word, language)

    could_write, look_up = {}, languages._dictionary_form
    terms._marked_stems.cache_clear()
    monkeypatch.setattr(languages, "_dictionary_form", noting)
    (tmp_path / "2026-03-05.md").write_text("Včera jsme byli se psem v lese, protože už bylo hezky.")
    assert imported(tmp_path)["added"] == 1
    assert could_write == {"cs": True}


def test_a_second_export_does_not_clear_away_one_that_is_under_way(diary, tmp_path, monkeypatch):
    def export():
        write_export(diary.home, OWNER, tmp_path / "out.jsonl", None, None)

    def write_then_meet_another(view, to):
        write_jsonl(view, to)
        if first:
            first.pop()
            second.append(pool.submit(export))
            wait(second, timeout=0.3)

    diary.write("walnut")
    first, second = [True], []
    monkeypatch.setitem(_WRITERS, "jsonl", write_then_meet_another)
    with ThreadPoolExecutor(1) as pool:
        export()
    with pytest.raises(BadInput, match="overwrites nothing"):
        second[0].result()
    assert "walnut" in (tmp_path / "out.jsonl").read_text()
