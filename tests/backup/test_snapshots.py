import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from diary.access.caller import CODING
from diary.background import begin_chores
from diary.backup import daily
from diary.backup.snapshot import listed, take
from diary.errors import Refused, StoreError
from diary.startup import open_home
from diary.store import snapshots
from diary.store.tables import metadata
from tests.backup.support import attach, restore, snapshot, spoil, sql, texts
from tests.support import eventually, over_stdio, recall, recall_json


def test_a_snapshot_taken_while_a_server_writes_is_whole(folder):
    with over_stdio() as server, ThreadPoolExecutor(1) as pool:
        written, stop = [server.write("entry 0")], threading.Event()

        def write():
            while not stop.is_set():
                written.append(server.write(f"entry {len(written)}"))

        writing, before = pool.submit(write), len(written)
        taken = recall_json("backup")
        stop.set()
        writing.result()
    saved = texts(taken["path"])
    assert len(saved) >= before and saved == [f"entry {number}" for number in range(len(saved))]
    assert sql(taken["path"], "SELECT name FROM sqlite_master WHERE name LIKE 'search%'") == []
    assert stat.S_IMODE(os.stat(taken["path"]).st_mode) == 0o600  # noqa: PTH116
    assert recall_json("backup", "list")[0]["path"] == taken["path"]


def test_a_year_of_daily_snapshots_leaves_a_bounded_set(tmp_path, clock):
    mine = tmp_path / "recall-before-the-move.db"
    mine.touch()
    snapshots.new_path(tmp_path, clock(), "original").touch()
    for _ in range(400):
        clock.advance(days=1)
        for label in ("", "0005", "replaced"):
            snapshots.new_path(tmp_path, clock(), label).touch()
        snapshots.prune(tmp_path, clock())
    ages = {}
    for each in snapshots.listed(tmp_path):
        ages.setdefault(each.kind, []).append((clock() - each.at).days)
    # Friday 9 April: seven days, the Sundays of two more weeks, and the last days of five more months.
    assert ages["snapshot"] == [0, 1, 2, 3, 4, 5, 6, 9, 12, 19, 40, 68, 99, 130]
    assert (ages["upgrade"], ages["replaced"], ages["original"]) == ([0, 1, 2], list(range(30)), [400])
    assert mine.exists()


def test_neither_a_long_pause_nor_a_wrong_clock_costs_the_old_snapshots(diary, clock):
    old = [clock.advance(days=1) or snapshot(diary.home) for _ in range(4)]
    clock.advance(days=5000)
    snapshot(diary.home)
    clock.advance(days=-4999)
    assert daily.take_if_due(diary.home)
    assert all(path.exists() for path in old)


def test_of_many_in_one_second_the_newest_stay(diary):
    paths = [diary.write(f"entry {number}") and snapshot(diary.home) for number in range(5)]
    assert [path.exists() for path in paths] == [False, False, True, True, True]
    assert len(texts(listed(diary.home.config_file)[0].path)) == 5


def test_the_daily_snapshot_is_taken_once_by_whoever_comes_first(diary, clock):
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(bool, pool.map(daily.take_if_due, [diary.home] * 4))) == 1
    clock.advance(days=1)
    assert daily.take_if_due(diary.home) and not daily.take_if_due(diary.home)


def test_a_server_takes_it_in_the_background(diary, monkeypatch):
    monkeypatch.setattr(daily, "FIRST_PAUSE_SECONDS", 0)
    diary.write("kept by the server")
    before = set(threading.enumerate())
    begin_chores(diary.home)
    (chore,) = (thread for thread in set(threading.enumerate()) - before if thread.name == "recall-backup")
    (taken,) = eventually(lambda: listed(diary.home.config_file))
    assert texts(taken.path) == ["kept by the server"]
    # The upkeep that follows imports modules, whose new loggers would upset pytest's walk over all loggers.
    diary.home.closing.set()
    eventually(lambda: not chore.is_alive())


def test_the_hourly_job_takes_it(folder):
    recall("health", "hourly")
    assert len(snapshots.listed(folder / "backups")) == 1


@pytest.mark.slow
def test_a_command_leaves_it_to_another_process_and_the_next_tells_of_a_failure(folder):
    stamp = snapshots.stamp_of(folder / "recall.db")
    recall("write", "only ever by command")
    assert not (folder / "backups").exists()
    os.utime(stamp, (0, 0))
    recall("day")
    (taken,) = eventually(lambda: snapshots.listed(folder / "backups"))
    assert texts(taken.path) == ["only ever by command"]

    eventually(lambda: not (folder / "recall.db-wal").exists())
    taken.path.unlink()
    spoil(folder / "recall.db", "grocery_codes")
    os.utime(stamp, (0, 0))
    recall("day")
    eventually(stamp.read_text)
    assert "The daily backup failed" in recall("day").stderr


def test_a_damaged_database_never_pushes_out_a_good_snapshot(folder, clock):
    home = open_home(folder, clock)
    good = snapshot(home)
    spoil(home.db.path)
    with pytest.raises(StoreError, match="damaged"):
        snapshot(home)
    home.close()
    assert list(good.parent.iterdir()) == [good]


def test_a_garbled_value_is_not_verified_and_pushes_out_no_snapshot(diary, folder):
    diary.write("walnut")
    good = [snapshot(diary.home) for _ in range(3)]
    sql(folder / "recall.db", "UPDATE entries SET day = '2026-03-p3'")
    done = recall("backup", fails=True)
    assert "verified" not in done.stdout and "recall repair" in done.stderr
    assert all(path.exists() for path in good) and len(listed(diary.home.config_file)) == 4


def test_attachments_go_with_their_last_snapshot(diary, folder):
    photo = attach(diary.home, diary.write("a photo"), b"pixels")
    snapshot(diary.home)
    shared = folder / "backups/attachments" / photo.name
    assert shared.read_bytes() == b"pixels"
    sql(folder / "recall.db", "DELETE FROM attachments")
    photo.unlink()
    assert [snapshot(diary.home) and shared.exists() for _ in range(3)] == [True, True, False]


def test_an_upgrade_bounds_its_copies(original, clock):
    (original / "backups").mkdir()
    for days in range(1, 6):
        snapshots.new_path(original / "backups", clock() - timedelta(days), "0003").touch()
    open_home(original, clock).close()
    assert [each.kind for each in snapshots.listed(original / "backups")] == ["original", *["upgrade"] * 3]


def test_only_the_owner_takes_one(diary):
    with pytest.raises(Refused):
        take(diary.home, CODING)


def test_a_snapshot_has_every_table_but_the_index_which_a_restore_builds_again(diary, folder):
    diary.write("walnut")
    saved = snapshot(diary.home)
    tables = {name for (name,) in sql(saved, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    assert tables == {*metadata.tables, "alembic_version", "sqlite_sequence"}
    assert sql(saved, "PRAGMA freelist_count") == [(0,)] and sql(saved, "PRAGMA auto_vacuum") == [(2,)]
    restore(folder, saved)
    assert "walnut" in diary.call("diary_search", action="query", query="walnuts")
