"""A home folder of the original Recall opens in place."""

from contextlib import closing

import pytest

from diary.errors import StoreError
from diary.startup import open_home
from diary.store import sqlite3
from tests.support import configure, ids, in_process, sha256

OWNER, CODING, ORCHARD = "sample-owner", "sample-coding", "sample-orchard"

# What each of the original's versions added, as the statements that take it away again.
UNDO = {
    1: "ALTER TABLE entries DROP embedding",
    2: "DROP TABLE health_data",
    3: "DROP TABLE oauth_clients; DROP TABLE oauth_codes; DROP TABLE oauth_tokens",
    4: "ALTER TABLE entries DROP restricted",
    5: "ALTER TABLE entries DROP scope",
    6: "ALTER TABLE entries DROP tier; ALTER TABLE entries DROP pinned; ALTER TABLE entries DROP foundational",
    7: "DROP TABLE calendar; DROP TABLE cycle_starts; DROP TABLE migraine_log",
}


@pytest.fixture(autouse=True)
def in_prague(original):
    configure(original, timezone="Europe/Prague")


def change(folder, script):
    with closing(sqlite3.connect(folder / "recall.db")) as db:
        db.executescript(script)


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as db:
        schema = db.execute("SELECT type, name, sql FROM sqlite_master ORDER BY name").fetchall()
        return schema, [db.execute(f"SELECT * FROM [{name}]").fetchall() for kind, name, _ in schema if kind == "table"]


def test_a_file_read_into_an_entry_with_the_sqlite_shell_is_text(original):
    change(original, "UPDATE entries SET content = x'c5be6c75c5a5ff', tags = CAST('Fruit' AS BLOB) WHERE id = 1")
    open_home(original).close()
    assert rows(original / "recall.db", "SELECT content, tags FROM entries WHERE id = 1") == [("žluť\ufffd", "Fruit")]


def test_the_sample_gives_its_right_answers(original, clock):
    clock.advance(days=200)
    with in_process(original, clock) as diary:

        def listed(secret, **more):
            return ids(diary.call("diary_search", action="list", since="2026-01-01", secret=secret, **more))

        assert (listed(OWNER, scope="*"), listed(CODING), listed(ORCHARD)) == ([9, 5, 2, 1], [2], [9])
        context = diary.call("diary_search", secret=OWNER)
        assert "1 hot, 0 warm, 2 cold" in context
        assert "#1: Who I am: a beekeeper who writes compilers.\n" in context
        assert diary.find("zubari", secret=OWNER) == [5]
        assert diary.get(2, secret=CODING).startswith("--- Entry #2 (2026-02-14 19:20) [work, Decision] ---\n")
        assert listed(CODING, tags="decision") == [2]

        day = diary.call("diary_day", date="2026-03-05", secret=OWNER)
        assert "--- Entry #5 (2026-03-05 00:30) ---" in day
        for note in (
            "Plan for 2026-03-05 (restricted) ---\nDentist at ten",
            "Summary for 2026-03-05 (restricted) ---\nDentist found a cracked molar.",
            "Summary for 2026-03-05 (unrestricted) ---\nShort working day.",
            "Plan for 2026-03-05 (scope orchard, unrestricted) ---\nOrder a new valve",
        ):
            assert note in day
        assert diary.write("next", secret=OWNER) == 10


def test_its_forecast_leaves_the_plans_that_coding_agents_read(original):
    change(original, "UPDATE calendar SET plans = 'Release day\n' || plans || '\nGym' WHERE date = '2026-03-06'")
    with in_process(original) as diary:
        for arguments in ({}, {"action": "history"}, {"until": "2026-03-07"}):
            seen = diary.call("diary_day", date="2026-03-06", secret=CODING, **arguments)
            assert "Release day" in seen and "Gym" in seen
            assert "igraine" not in seen and "menstrual" not in seen
        assert "Nothing relevant" in diary.query("migraine risk", secret=CODING)
        assert "menstrual day 2" in diary.call("diary_day", action="history", date="2026-03-06", secret=OWNER)


@pytest.mark.parametrize("version", range(8))
def test_every_schema_version_opens_after_a_backup(original, version):
    undo = [UNDO[newer] for newer in range(7, version, -1)]
    change(original, ";".join([*undo, f"PRAGMA user_version={version}", "PRAGMA journal_mode=WAL"]))
    database = original / "recall.db"
    before, texts = dump(database), rows(database, "SELECT id, content, source FROM entries")
    with in_process(original) as diary:
        assert diary.find("hive logger", secret=OWNER) == [2]
        assert diary.attempt("diary", action="get", id=5, secret=CODING)[0] == (version < 4)
    assert rows(database, "SELECT id, content, source FROM entries") == texts
    assert rows(database, "PRAGMA integrity_check") == [("ok",)]
    (backup,) = (original / "backups").iterdir()
    assert dump(backup) == before


def test_keys_survive(original):
    open_home(original).close()
    assert rows(original / "recall.db", "SELECT id, name, key_hash, revoked FROM api_keys") == [
        (1, "laptop", sha256("recall_" + "a" * 64), 0),
        (2, "old", sha256("recall_" + "b" * 64), 1),
    ]


def test_the_id_of_a_deleted_entry_is_not_given_again(original):
    change(original, "DELETE FROM entries WHERE id = 9")
    with in_process(original) as diary:
        assert diary.write("next", secret=OWNER) == 10


def test_repeated_calendar_rows_are_joined(original):
    change(
        original,
        "INSERT INTO calendar SELECT date, scope, 1, NULL, 'Buy soup', created_at, updated_at FROM calendar LIMIT 1",
    )
    with in_process(original) as diary:
        assert "Dentist at ten\nBuy soup" in diary.call("diary_day", date="2026-03-05", secret=OWNER)


def test_a_failure_half_way_leaves_the_original_as_it_was(original):
    change(original, "UPDATE api_keys SET created_at = 'soon'")
    before = dump(original / "recall.db")
    with pytest.raises(StoreError, match="api_keys"):
        open_home(original)
    assert dump(original / "recall.db") == before
    assert rows(original / "recall.db", "PRAGMA user_version") == [(7,)]
    assert list((original / "backups").iterdir()) == []


def test_an_empty_scope_is_the_owners_alone(original):
    change(original, "UPDATE entries SET scope = '' WHERE id = 2")
    with in_process(original) as diary:
        assert (diary.find("hive", secret=OWNER), diary.find("hive", secret=CODING)) == ([2], [])


@pytest.mark.parametrize(
    ("table", "write"),
    [
        ("health_data", "INSERT OR REPLACE INTO health_data (date, summary, synced_at) VALUES ('d', 's', 't')"),
        ("health_data", "ALTER TABLE health_data ADD COLUMN weather_json TEXT"),
        ("cycle_starts", "INSERT OR IGNORE INTO cycle_starts VALUES ('d', NULL, 't')"),
        ("migraine_log", "INSERT INTO migraine_log (date, created_at) VALUES ('d', 't')"),
        ("calendar", "UPDATE calendar SET plans = 'Migraine risk: HIGH' WHERE date = 'd'"),
        ("entries", "INSERT INTO entries (created_at, content) VALUES ('t', 'c')"),
    ],
)
def test_the_old_scripts_fail_rather_than_write(original, table, write):
    [(create,)] = rows(original / "recall.db", f"SELECT sql FROM sqlite_master WHERE name = '{table}'")
    open_home(original).close()
    before = dump(original / "recall.db")
    with pytest.raises(sqlite3.OperationalError):
        change(original, f"{create.replace('CREATE TABLE', 'CREATE TABLE IF NOT EXISTS')}; {write}")
    assert dump(original / "recall.db") == before
