import importlib
import pkgutil
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import diary.store
from diary.errors import StoreError
from diary.resident import link
from diary.startup import open_home
from diary.store import sqlite3
from diary.store.tables import metadata
from tests.support import in_process, recall


def sql(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.filterwarnings("ignore:.*expression-based index")
def test_the_migrations_make_the_tables_that_the_code_describes(folder):
    for module in pkgutil.iter_modules(diary.store.__path__, "diary.store."):
        importlib.import_module(module.name)
    with closing(open_home(folder)) as home, home.db.read() as conn:
        options = {"include_name": lambda name, kind, _: not (kind == "table" and name.startswith("search_"))}
        assert compare_metadata(MigrationContext.configure(conn, opts=options), metadata) == []
        pragmas = [conn.exec_driver_sql(f"PRAGMA {name}").scalar() for name in ("journal_mode", "synchronous")]
        assert pragmas == ["wal", 2]


def test_the_folder_and_its_files_are_private(original):
    original.chmod(0o755)
    recall("write", "hello")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in [original, *original.rglob("*")]}
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in modes}


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TABLE memories (id, text)",
        "PRAGMA journal_mode=WAL; CREATE TABLE entries (id, title)",
        "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('0001')",
    ],
)
def test_another_programs_database_is_refused_untouched(folder, script):
    sql(folder / "recall.db", script)
    before = contents(folder)
    with pytest.raises(StoreError, match=r"another program.*RECALL_HOME"):
        open_home(folder)
    assert contents(folder) == before


def test_a_file_that_is_no_database_is_refused_untouched(folder):
    folder.mkdir()
    (folder / "recall.db").write_text("Dear diary, " * 100)
    before = contents(folder)
    assert "RECALL_HOME" in recall(fails=True).stderr
    # A window takes the lock before anything has looked at the diary.
    assert contents(folder) == before | {link.LOCK: b""}


def test_a_newer_database_is_refused_untouched(folder):
    open_home(folder).close()
    sql(folder / "recall.db", "UPDATE alembic_version SET version_num = '9999'")
    before = contents(folder)
    assert "newer Recall" in recall("write", "x", fails=True).stderr
    assert contents(folder) == before


def test_a_newer_original_is_refused_untouched(original):
    sql(original / "recall.db", "PRAGMA user_version=8")
    before = contents(original)
    with pytest.raises(StoreError, match="schema 8"):
        open_home(original)
    assert contents(original) == before


def test_a_server_that_finds_a_newer_schema_asks_for_a_restart(folder):
    with in_process(folder) as session:
        sql(folder / "recall.db", "UPDATE alembic_version SET version_num = '9999'")
        assert "restart" in session.refusal("diary", content="x")
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        assert db.execute("SELECT count(*) FROM entries").fetchone() == (0,)


def test_the_first_machines_zone_is_kept_after_a_move(folder):
    recall("day", TZ="Pacific/Auckland")
    with in_process(folder) as session:
        assert "Pacific/Auckland" in session.call("diary_time")
