"""A damaged database is named and left as it is, and `recall repair` keeps what was written since the backup."""

import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from benchmarks.stress import audit
from diary.access import activity, keys
from diary.access.caller import OWNER
from diary.backup import purge, safeguards
from diary.backup.repair import repair_database
from diary.config import ConfigFile
from diary.errors import BadInput, Damaged, StoreError
from diary.startup import open_home
from diary.store import copying, salvage, snapshots, sqlite3, wal
from tests.backup.support import restore, snapshot, spoil, sql, texts
from tests.support import Clock, in_process, recall

BEFORE, SINCE = [f"walnut {n} " + "shell " * 300 for n in range(6)], ["pear", "plum", "quince"]


def repair(folder):
    return repair_database(ConfigFile(folder), OWNER, Clock()(), open_home)


def scribble(path, offset, size):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * size)


@pytest.fixture
def database(folder, empty_database):
    """As a killed server leaves it: what was written since the backup is only in the log."""
    running = folder.with_name("running")
    running.mkdir()
    shutil.copy(empty_database, running)
    with in_process(running) as session:
        for text in BEFORE:
            session.write(text)
        snapshot(session.home)
        sql(running / "recall.db", "PRAGMA wal_checkpoint(TRUNCATE)")
        keys.create(session.home.gate, "laptop")
        for text in SINCE:
            session.write(text, tags="fruit")
        activity.flush()
        shutil.copytree(running, folder)
    return folder / "recall.db"


def test_a_ruined_header_costs_nothing(folder, database):
    sql(database, "PRAGMA wal_checkpoint")
    scribble(database, 0, 100)
    assert "recall repair" in recall("day", fails=True).stderr
    assert "Every table could be read whole" in recall("repair").stdout
    assert (texts(database), audit.problems(database)) == (BEFORE + SINCE, [])
    assert sql(database, "SELECT revoked FROM api_keys") == [(0,)]
    assert sql(database, "SELECT count(*) FROM entry_tags") == [(3,)]
    assert repair(folder) is None


def test_a_ruined_page_of_the_index_costs_nothing(folder, database):
    spoil(database, "search_passages")
    assert repair(folder).gaps == []
    assert (texts(database), audit.problems(database)) == (BEFORE + SINCE, [])


def test_rows_on_a_ruined_page_come_from_the_backup_and_later_ones_stay(folder, database):
    sql(database, "PRAGMA wal_checkpoint")
    scribble(database, database.read_bytes().index(b"mcpwalnut 0") // 4096 * 4096, 4096)
    ruined, done = database.read_bytes(), repair(folder)
    assert (done.gaps, texts(database)) == (["entries"], BEFORE + SINCE)
    assert done.restored.replaced.read_bytes() == ruined


@pytest.mark.parametrize("offset", [0, 200])
def test_writes_behind_a_bad_spot_in_the_log_are_not_dropped(folder, database, offset):
    scribble(log := wal.path_of(database), offset, 8)
    before = log.read_bytes()
    with pytest.raises(Damaged, match=r"recall\.db-wal"):
        open_home(folder)
    assert log.read_bytes() == before
    assert repair(folder).wal_damaged and texts(database) == BEFORE + SINCE
    assert sql(database, "SELECT revoked FROM api_keys") == [(1,)]


def test_damage_to_a_last_write_that_was_committed_is_named_and_not_restored_in_silence(folder, database, tmp_path):
    scribble(log := wal.path_of(database), log.stat().st_size - 100, 8)
    with pytest.raises(Damaged, match=r"recall\.db-wal"):
        open_home(folder)
    with pytest.raises(BadInput, match=r"recall\.db-wal"):
        restore(tmp_path / "other", database)
    assert repair(folder).wal_damaged and texts(database)[:8] == BEFORE + SINCE[:2]


def test_a_log_that_is_overwritten_costs_nothing_that_the_backup_has(folder, database):
    shutil.copytree(folder, twin := folder.with_name("twin"))
    snapshots.take(twin / "recall.db", folder / "backups", Clock()())
    scribble(log := wal.path_of(database), 0, log.stat().st_size)
    assert repair(folder).wal_damaged and texts(database) == BEFORE + SINCE


def test_a_table_that_a_damaged_log_left_behind_the_backup_does_not_replace_it(tmp_path, empty_database):
    old, new = (shutil.copy(empty_database, tmp_path / name) for name in ("old.db", "new.db"))
    sql(new, "INSERT INTO settings VALUES ('only in the backup', '')")
    assert list(salvage.overlay(old, new, wal_sound=False).gaps) == ["settings"]
    assert sql(new, "SELECT 1 FROM settings WHERE key = 'only in the backup'")


@pytest.mark.parametrize("harm", [lambda log: os.truncate(log, 10_000), os.unlink])
def test_a_log_that_lacks_its_last_commit_is_reported_and_stops_nothing(folder, database, caplog, harm):
    harm(wal.path_of(database))
    open_home(folder).close()
    assert "may be missing" in caplog.text and texts(database) == BEFORE


def test_a_log_that_a_power_cut_left_before_its_first_frame_is_sound(database):
    wal.path_of(database).write_bytes(bytes(32))
    assert wal.state(database) == "sound"


def test_the_check_of_the_log_leaves_this_process_its_locks(folder, diary):
    diary.write("walnut")
    assert wal.state(folder / "recall.db") == "sound"
    # SQLite holds this byte for as long as it uses the file, and whoever gets it wipes the file.
    code = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 128)"
    tried = subprocess.run([sys.executable, "-S", "-c", code, folder / "recall.db-shm"], capture_output=True)
    assert b"BlockingIOError" in tried.stderr


def test_a_repair_that_was_killed_stops_no_write(folder, diary):
    (left := folder / "recall.db.repairing").mkdir()
    diary.write("walnut")
    assert not left.exists()


def test_a_repair_that_was_killed_between_the_two_files_is_finished_by_the_next(folder, database):
    scribble(wal.path_of(database), 200, 8)
    (folder / "recall.db.repairing").mkdir()
    database.rename(snapshots.new_path(folder / "backups", Clock()(), "set-aside"))
    with pytest.raises(StoreError, match="Run `recall repair`"):
        open_home(folder)
    assert repair(folder).wal_damaged and texts(database) == BEFORE + SINCE


def test_a_write_that_outlasts_the_swap_of_the_files_is_not_acknowledged(folder, diary, empty_database):
    with pytest.raises(StoreError, match="Nothing was saved"), diary.home.db.write():
        copying.set_aside_for(diary.home.db.path, shutil.copy(empty_database, folder / "new.db"), folder / "old.db")


def test_a_newer_recalls_database_is_not_cut_down_to_this_ones_tables(folder, database):
    sql(database, "UPDATE alembic_version SET version_num = '9999'")
    scribble(database, 0, 100)
    with pytest.raises(StoreError, match="newer Recall"):
        repair(folder)


def test_a_log_whose_last_write_was_cut_short_is_no_damage(folder, database):
    scribble(log := wal.path_of(database), log.stat().st_size - 100, 8)
    (folder / "recall.db-shm").unlink()  # which a crash would not have told of that write
    open_home(folder).close()
    assert texts(database)[:8] == BEFORE + SINCE[:2]


def test_an_empty_file_is_no_new_diary(folder, database):
    database.write_bytes(b"")
    with pytest.raises(Damaged, match="empty"):
        open_home(folder)
    assert wal.path_of(database).stat().st_size and not database.stat().st_size
    assert repair(folder).backup and texts(database)[:6] == BEFORE


def test_a_running_server_takes_no_write_for_a_file_that_was_emptied(folder, diary):
    diary.write("walnut")
    (folder / "recall.db").write_bytes(b"")
    assert "recall repair" in diary.refusal("diary", content="pear")
    with pytest.raises(StoreError, match="no sound backup"):
        repair(folder)


def test_a_write_during_a_repair_is_refused_rather_than_left_in_the_old_file(folder, diary, monkeypatch):
    diary.write("walnut")
    spoil(folder / "recall.db", "health_syncs")
    overlay, replies = safeguards.overlay, []
    monkeypatch.setattr(
        safeguards, "overlay", lambda *paths: replies.append(diary.refusal("diary", content="pear")) or overlay(*paths)
    )
    repair(folder)
    assert audit.problems(folder / "recall.db") == []
    diary.write("plum")
    assert "being repaired" in replies[0] and texts(folder / "recall.db") == ["walnut", "plum"]


def test_garbled_text_is_damage_and_is_not_quoted(folder, database):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE entries SET content = CAST(x'736563726574ff' AS TEXT) WHERE id = 1")
    with in_process(folder) as session:
        reply = session.refusal("diary", action="get", id=1)
    assert "recall repair" in reply and "secret" not in reply
    assert repair(folder).gaps == ["entries"] and texts(database) == BEFORE + SINCE


@pytest.mark.parametrize("garbling", ["saved_at = '2026-03-p3'", "day = 7", "content = CAST(content AS BLOB)"])
def test_a_value_of_the_wrong_type_is_damage_and_costs_no_words(folder, database, garbling):
    backed_up = sql(database, "SELECT day, saved_at FROM entries WHERE id = 1")
    sql(database, "UPDATE entries SET content = 'edited since' WHERE id = 1")
    sql(database, f"UPDATE entries SET {garbling} WHERE id IN (1, 7)")
    if "content" not in garbling:
        with in_process(folder) as session:
            assert "recall repair" in session.refusal("diary", action="get", id=1)
    done = repair(folder)
    assert (done.fault, done.gaps) == (
        "a value in `entries` is garbled",
        [],
    ) and "set-aside" in done.restored.replaced.name
    assert f"`{garbling.split()[0]}` in the table `entries`" in done.restored.notes[-1]
    assert sql(database, "SELECT day, saved_at FROM entries WHERE id = 1") == backed_up
    assert texts(database) == ["edited since", *BEFORE[1:], *SINCE] and not repair(folder)


def test_a_row_that_is_zeroed_within_comes_from_the_backup(folder, database):
    sql(database, "UPDATE entries SET saved_at = '2026', content = CAST(zeroblob(400) AS TEXT) WHERE id = 1")
    assert (repair(folder).gaps, texts(database)) == (["entries"], BEFORE + SINCE)


def test_a_bad_byte_that_has_reached_the_backup_stops_no_repair(folder, diary):
    diary.write("walnut")
    diary.call("diary", action="update", id=1, content="plum")
    sql(folder / "recall.db", "UPDATE entry_revisions SET content = CAST(x'77616cff6e7574' AS TEXT)")
    snapshot(diary.home)
    repair(folder)
    assert sql(folder / "recall.db", "SELECT content FROM entry_revisions") == [("wal\ufffdnut",)]


def test_the_last_rows_stay_erased_when_the_log_was_damaged(folder, diary, tmp_path):
    for text in ("walnut", "erased"):
        diary.write(text)
    backup = shutil.copy(snapshot(diary.home), tmp_path)
    diary.call("diary", action="delete", id=2)
    purge.empty_trash(diary.home, OWNER)
    salvage.overlay(snapshot(diary.home), backup, wal_sound=False)
    assert texts(backup) == ["walnut"]


def test_a_backup_with_a_garbled_date_is_restored_with_a_note(folder, database, tmp_path):
    sql(database, f"VACUUM INTO '{tmp_path / 'copy.db'}'")
    sql(tmp_path / "copy.db", "UPDATE entries SET day = '2026-03-p3' WHERE id = 2")
    note = "A value of `day` in the table `entries` was garbled, and it is now 1970-01-01."
    assert note in restore(folder, tmp_path / "copy.db").notes and texts(database) == BEFORE + SINCE


@pytest.mark.parametrize("name", [b"conversation_ie", b"conversation_i\xff"])
def test_a_garbled_name_of_a_column_is_damage(folder, database, name):
    sql(database, "PRAGMA wal_checkpoint(TRUNCATE)")
    database.write_bytes(database.read_bytes().replace(b"conversation_id", name))
    assert repair(folder).gaps == ["entries"] and texts(database) == BEFORE


@pytest.mark.parametrize(("offset", "noise"), [(2048, bytes(512)), (8, bytes(4)), (4, b"\1")])
def test_a_page_that_still_reads_but_lacks_rows_costs_none_that_the_backup_has(folder, database, offset, noise):
    sql(database, "PRAGMA wal_checkpoint")
    data = bytearray(database.read_bytes())
    start = data.index(b"mcpwalnut 0") // 4096 * 4096 + offset
    data[start : start + len(noise)] = noise
    database.write_bytes(data)
    assert (repair(folder).gaps, texts(database)) == (["entries"], BEFORE + SINCE)


def test_rows_from_the_backup_stay_hidden_trashed_and_erased(folder, diary):
    for text in ("open", "hidden", "trashed", "erased"):
        diary.write(text, restricted=False)
    snapshot(diary.home)
    diary.call("diary", action="delete", id=4)
    purge.empty_trash(diary.home, OWNER)
    diary.call("diary", action="update", id=2, restricted=True)
    diary.call("diary", action="delete", id=3)
    spoil(folder / "recall.db")
    repair(folder)
    found = sql(folder / "recall.db", "SELECT content, restricted, trashed_at IS NOT NULL FROM entries")
    assert found == [("open", 0, 0), ("hidden", 1, 0), ("trashed", 1, 1)]


@pytest.mark.parametrize(("table", "revoked"), [("entries", 0), ("api_keys", 1)])
def test_safeguards_that_can_be_read_do_not_go_back_to_the_backup(folder, diary, table, revoked):
    path = folder / "recall.db"
    keys.create(diary.home.gate, "laptop")
    sql(path, "INSERT INTO settings VALUES ('web_totp_seed', 'lost phone')")
    snapshot(diary.home)
    sql(path, "UPDATE settings SET value = 'new phone' WHERE key = 'web_totp_seed'")
    spoil(path, table)
    repair(folder)
    assert sql(path, "SELECT value FROM settings WHERE key = 'web_totp_seed'") == [("new phone",)]
    assert sql(path, "SELECT revoked FROM api_keys") == [(revoked,)]


def test_a_log_that_is_folded_in_while_the_file_is_copied_is_not_lost(folder, database, monkeypatch):
    def copy_then_fold(source, target):
        copy(source, target)
        if source == database:
            sql(database, "PRAGMA wal_checkpoint(TRUNCATE)")

    copy = shutil.copyfile
    monkeypatch.setattr(shutil, "copyfile", copy_then_fold)
    salvage.readable_copy(database, folder / "copy.db")
    assert texts(folder / "copy.db") == BEFORE + SINCE


def test_a_damaged_database_of_the_original_is_not_swapped_for_an_empty_diary(original):
    spoil(original / "recall.db", "api_keys")
    before = (original / "recall.db").read_bytes()
    with pytest.raises(StoreError, match="original Recall"):
        repair(original)
    assert (original / "recall.db").read_bytes() == before


@pytest.mark.parametrize("hole", [0, 512])
def test_what_crashes_in_mid_commit_left_in_the_log_is_no_damage(folder, database, hole):
    """The next writer writes over such a commit. A power cut also leaves holes in it."""
    log, attempt = wal.path_of(database), folder.with_name("attempt")
    written = start = log.read_bytes()
    for size in (40_000, 20_000, 1):
        shutil.copytree(folder, attempt, dirs_exist_ok=True)
        with closing(sqlite3.connect(attempt / "recall.db", isolation_level=None)) as conn:
            conn.execute("INSERT INTO settings VALUES ('filler', ?)", ("x" * size,))
            latest = (attempt / log.name).read_bytes()
        assert latest.startswith(start)
        written = latest + bytes(hole) + written[len(latest) + hole :]
    log.write_bytes(written)
    open_home(folder).close()
    assert texts(database) == BEFORE + SINCE


def test_rows_from_the_backup_stay_rejected_and_erased_without_the_index(folder, diary):
    diary.call("memory", action="correct", content="Always use walnut oil")
    diary.call("memory", content="The pecan service listens on port 8123.")
    snapshot(diary.home)
    diary.call("memory", action="reject", id=1)
    diary.call("memory", action="forget", id=2)
    purge.empty_trash(diary.home, OWNER)
    for table in ("memories", "search_documents"):
        spoil(folder / "recall.db", table)
    assert "nothing tells if you hid them after the backup: 1 record" in recall("repair").stdout
    assert sql(folder / "recall.db", "SELECT id, status, restricted FROM memories") == [(1, "rejected", 1)]
