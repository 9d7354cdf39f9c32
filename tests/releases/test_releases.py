"""What an earlier release stored opens whole."""

import gzip
import re
import shutil
import subprocess
from contextlib import closing

import pytest

from diary.access.caller import Audience
from diary.search import index
from diary.store import opening, salvage, sqlite3
from tests.canary.world import leaked, marks
from tests.releases.record import RELEASES
from tests.support import CODING, OWNER, RECALL, in_process, recall

pytestmark = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda path: path.name)

# The index is derived, and the others are the program's own bookkeeping.
NOT_THE_USERS = ("search_", "sqlite_", "alembic_", "settings", "memory_cues", "entry_tags")


def test_its_diary_opens_whole(release, folder):
    folder.mkdir()
    shutil.copy(release / "config.json", folder)
    for name in ("recall.db", "before.db"):
        (folder / name).write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))
    with in_process(folder) as session, closing(sqlite3.connect(folder / "before.db")) as db:
        db.execute("ATTACH ? AS after", [str(folder / "recall.db")])
        for (table,) in db.execute("SELECT name FROM main.sqlite_master WHERE type = 'table'").fetchall():
            if not table.startswith(NOT_THE_USERS):
                names = [row[1] for row in db.execute(f"PRAGMA main.table_info({table})")]
                columns = ", ".join(f'"{name}"' for name in names if name != "restricted")
                # An upgrade may hide a row, and never opens one.
                for which in ("", "WHERE restricted") if "restricted" in names else ("",):
                    before, after = (f"SELECT {columns} FROM {side}.{table} {which}" for side in ("main", "after"))
                    after = after.replace('"footing"', '"fingerprint"')
                    assert db.execute(f"{before} EXCEPT {after}").fetchall() == [], table
        assert "(2023-02-10 08:00)" in session.query("imported pear", secret=OWNER)
        assert "sumatriptan" in session.call("health", secret=OWNER)
        found = session.query("walnut", limit=200, secret=CODING)
        assert ("canarycodingcontent" in marks(found), leaked(found, "coding")) == (True, set())
        assert session.write("Still writable", secret=OWNER)


def test_its_plans_stay_open_and_what_was_deleted_or_replaced_becomes_the_owners(release, folder):
    if release.name >= "0012":
        pytest.skip("It was private by default already.")
    folder.mkdir()
    shutil.copy(release / "config.json", folder)
    (folder / "recall.db").write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))
    told = subprocess.run([RECALL, "day"], capture_output=True, text=True, check=True).stderr
    assert "2 plans are open to coding agents" in told and "recall restrict --plans" in told
    with in_process(folder) as session:
        seen = session.call("diary_day", action="history", date="2026-03-05", secret=CODING)
        seen += session.call("diary", action="history", id=13, secret=CODING)
        assert "canarycodingplan" in seen
        assert not re.search("oldplan|oldsummary|canarycodingrevision", seen)
        assert "not found" in session.refusal("diary", action="get", id=15, secret=CODING)
        session.call("diary", action="restore", id=15, secret=OWNER)
        assert "canarycodingtrash" in session.get(15, secret=CODING)


@pytest.mark.slow
def test_a_restore_of_it_counts_only_the_plans_that_end_up_open(release, tmp_path):
    if release.name >= "0012":
        pytest.skip("It was private by default already.")
    backup = tmp_path / "old.db"
    backup.write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))

    def restore():
        done = subprocess.run([RECALL, "restore", backup], capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    assert restore().count("2 plans are open to coding agents") == 1
    recall("restrict", "--plans")
    told = restore()
    assert "stays hidden: 2 calendar notes" in told and "open to coding agents" not in told


@pytest.mark.slow
def test_neither_its_diary_nor_an_import_of_it_is_called_damaged(release, folder, tmp_path):
    folder.mkdir()
    (folder / "recall.db").write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))
    assert salvage.fault(folder / "recall.db") is None
    recall("export", str(tmp_path / "all.zip"))
    shutil.rmtree(folder)
    recall("import", str(tmp_path / "all.zip"))
    assert salvage.fault(folder / "recall.db") is None


def test_an_upgrade_keeps_its_index_and_sessions_even_beside_a_broken_view(release, tmp_path):
    if not "0006" <= release.name < "0016":
        pytest.skip("It has no sessions yet, or has the plain names already.")
    path = tmp_path / "recall.db"
    path.write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))

    def contents(db):
        documents = [row[:11] for row in db.execute("SELECT * FROM search_documents")]
        standings = [index.standing(db, kind, ref) for _, kind, ref, *_ in documents if kind == "entry"]
        assert (Audience(None, True), False) in standings
        # Later migrations add columns after these.
        sessions = [row[:12] for row in db.execute("SELECT * FROM web_sessions")]
        return documents, sessions, db.execute("SELECT * FROM search_vectors").fetchall()

    with closing(sqlite3.connect(path)) as db:
        # The stored diary was made without a model or a browser.
        db.executescript("""
            UPDATE search_documents SET model = 'm', signs = x'f0' WHERE shelf != 0;
            INSERT INTO search_vectors VALUES (x'01', 'm', x'02', x'03');
            INSERT INTO web_sessions (token_hash, way, level, footing, created_at, expires_at)
            VALUES ('t', 'link', 'privileged', 'f', '2026-01-01', '2026-02-01');
            CREATE VIEW mine AS SELECT created_at FROM gone;
        """)
        before = contents(db)
    opening.upgrade_copy(path, "UTC")
    with closing(sqlite3.connect(path)) as db:
        assert contents(db) == before
