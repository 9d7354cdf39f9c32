"""What an earlier release offered and stored is still offered, and opens whole."""

import gzip
import shutil
from contextlib import closing

import pytest

from diary.store import salvaging, sqlite3
from tests.canary.world import leaked, marks
from tests.releases.record import RELEASES, offered
from tests.support import CODING, OWNER, in_process, recall

pytestmark = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)

# The index is derived, and the others are the program's own bookkeeping.
NOT_THE_USERS = ("search_", "sqlite_", "alembic_", "settings", "memory_cues")


def test_all_that_it_offered_is_still_there(release):
    assert set((release / "offered.txt").read_text().splitlines()) - offered() == set()


def test_its_diary_opens_whole(release, folder):
    folder.mkdir()
    shutil.copy(release / "config.json", folder)
    for name in ("recall.db", "before.db"):
        (folder / name).write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))
    with in_process(folder) as session, closing(sqlite3.connect(folder / "before.db")) as db:
        db.execute("ATTACH ? AS after", [str(folder / "recall.db")])
        for (table,) in db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall():
            if not table.startswith(NOT_THE_USERS):
                columns = ", ".join(f'"{row[1]}"' for row in db.execute(f"PRAGMA main.table_info({table})"))
                lost = db.execute(f"SELECT {columns} FROM main.{table} EXCEPT SELECT {columns} FROM after.{table}")
                assert lost.fetchall() == [], table
        assert "(2023-02-10 08:00)" in session.query("imported pear", secret=OWNER)
        assert "sumatriptan" in session.call("health", secret=OWNER)
        found = session.query("walnut", limit=200, secret=CODING)
        assert ("canarycodingcontent" in marks(found), leaked(found, "coding")) == (True, set())
        assert session.write("Still writable", secret=OWNER)


def test_neither_its_diary_nor_an_import_of_it_is_called_damaged(release, folder, tmp_path):
    folder.mkdir()
    (folder / "recall.db").write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))
    assert salvaging.fault(folder / "recall.db") is None
    recall("export", str(tmp_path / "all.zip"))
    shutil.rmtree(folder)
    recall("import", str(tmp_path / "all.zip"))
    assert salvaging.fault(folder / "recall.db") is None
