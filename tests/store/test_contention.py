"""A file that is never idle."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from diary.errors import StoreError
from diary.store import contention, database, sqlite3


@pytest.fixture
def short_log(diary, monkeypatch):
    monkeypatch.setattr(contention, "WAL_BYTES", 400_000)
    monkeypatch.setattr(contention, "WAL_STEP_BYTES", 200_000)
    return diary.home.db


def grow(db, turn):
    with db.write() as conn:
        database.put(conn, f"filler {turn}", "x" * 50_000)
    return contention.wal_size(db.path)


def reader(db):
    conn = sqlite3.connect(db.path, isolation_level=None, check_same_thread=False)
    conn.execute("BEGIN")
    conn.execute("SELECT count(*) FROM settings").fetchone()
    return conn


def test_the_log_stays_short_though_every_write_meets_a_reader(short_log, monkeypatch):
    monkeypatch.setattr(contention, "TRUNCATE_SECONDS", 60)
    sizes = []
    for turn in range(20):
        ending = threading.Timer(0.02, reader(short_log).close)
        ending.start()
        sizes.append(grow(short_log, turn))
        ending.join()
    assert max(sizes) <= 400_000


def test_a_long_reader_fails_no_write_and_holds_few_up(short_log, monkeypatch):
    monkeypatch.setattr(contention, "TRUNCATE_SECONDS", 0.01)
    tries, truncate_wal = [], contention.truncate_wal
    monkeypatch.setattr(contention, "truncate_wal", lambda *given: tries.append(truncate_wal(*given)))
    with closing(reader(short_log)):
        sizes = [grow(short_log, turn) for turn in range(20)]
    assert sizes[-1] > 1_000_000 and 1 <= len(tries) <= sizes[-1] // 200_000
    assert database.get(short_log, "filler 19")


def test_a_writer_that_has_waited_long_asks_as_often_as_a_new_one(diary):
    path, asked, thrice = diary.home.db.path, [], threading.Event()

    def note(statement):
        asked.append(statement)
        if asked.count("BEGIN IMMEDIATE") == 3:
            thrice.set()

    with (
        closing(sqlite3.connect(path, timeout=77, check_same_thread=False)) as waiter,
        closing(sqlite3.connect(path)) as holder,
        ThreadPoolExecutor() as pool,
    ):
        holder.execute("BEGIN IMMEDIATE")
        waiter.set_trace_callback(note)
        waiting = pool.submit(contention.begin, waiter, 60)
        assert thrice.wait(30)
        with pytest.raises(StoreError, match="Another program is holding it"), diary.home.db.write(wait=0.05):
            pass
        holder.rollback()
        waiting.result()
        assert waiter.in_transaction and waiter.execute("PRAGMA busy_timeout").fetchone() == (77_000,)


def test_a_search_waits_for_the_vectors_of_earlier_writes_only(with_model, diary, monkeypatch):
    search, pauses = diary.home.search, []
    monkeypatch.setattr(search, "_worker", SimpleNamespace(join=lambda seconds: None))

    def write_without_vectors(text):
        with diary.home.db.lock("vectors"):
            return diary.write(text)

    def meanwhile(seconds):
        pauses.append(seconds)
        sum(search.build())
        write_without_vectors(f"Note {len(pauses)} of someone who never stops.")

    earlier = write_without_vectors("The dentist pulled a molar.")
    monkeypatch.setattr("diary.search.service.time", SimpleNamespace(monotonic=lambda: len(pauses), sleep=meanwhile))
    assert (diary.find("tooth trouble")[0], len(pauses)) == (earlier, 1)


def test_writers_give_way_to_whoever_empties_the_log_but_not_for_ever(short_log, monkeypatch):
    with closing(reader(short_log)), ThreadPoolExecutor() as pool:
        monkeypatch.setattr(contention, "TRUNCATE_SECONDS", 0.01)
        with short_log.lock("log"):
            assert max(pool.map(partial(grow, short_log), range(10))) > 400_000
            monkeypatch.setattr(contention, "TRUNCATE_SECONDS", 60)
            waiting = pool.submit(grow, short_log, 10)
            assert not wait([waiting], 0.1).done
            monkeypatch.setattr(contention, "TRUNCATE_SECONDS", 0.01)
        waiting.result()


def test_of_a_servers_many_writers_one_at_a_time_asks_for_the_lock(diary, monkeypatch):
    db, begin, asking, counts = diary.home.db, contention.begin, set(), []

    def counted(conn, *rest):
        asking.add(conn)
        counts.append(len(asking))
        begin(conn, *rest)
        asking.remove(conn)

    monkeypatch.setattr(contention, "begin", counted)
    with closing(sqlite3.connect(db.path)) as holder, ThreadPoolExecutor(8) as pool:
        holder.execute("BEGIN IMMEDIATE")
        writes = [pool.submit(grow, db, turn) for turn in range(8)]
        assert not wait(writes, 0.2).done
        holder.rollback()
    assert counts == [1] * 8 and all(database.get(db, f"filler {turn}") for turn in range(8))


def test_a_writer_behind_one_that_never_ends_is_told_so(diary, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with ThreadPoolExecutor() as pool, diary.home.db.write(), pytest.raises(StoreError, match="locked"):
        pool.submit(grow, diary.home.db, 1).result()
    grow(diary.home.db, 2)
    assert not database.get(diary.home.db, "filler 1") and database.get(diary.home.db, "filler 2")
