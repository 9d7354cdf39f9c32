"""Many processes, one file."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from diary.store import sqlite3
from tests.support import over_stdio

SERVERS, WRITES = 6, 15


@pytest.mark.slow
def test_six_servers_write_to_one_new_database_and_each_finds_the_others(folder, with_model, tmp_path):
    log, together = tmp_path / "servers.log", threading.Barrier(SERVERS, timeout=200)

    def serve(me):
        with over_stdio(log) as server:
            together.wait()
            mine = {server.write(f"Server {me} wrote token{me}x{n}"): f"token{me}x{n}" for n in range(WRITES)}
            server.call("diary_day", action="plan", content=f"plan{me}", append=True)
            together.wait()
            found = {f"token{other}x{me}": server.find(f"token{other}x{me}")[0] for other in range(SERVERS)}
            return mine, found, server.call("diary_day")

    with ThreadPoolExecutor(SERVERS) as pool:
        results = list(pool.map(serve, range(SERVERS)))

    written = {token: id for mine, _, _ in results for id, token in mine.items()}
    assert sorted(written.values()) == list(range(1, SERVERS * WRITES + 1))
    for _, found, day in results:
        assert found == {token: written[token] for token in found}
        assert all(f"plan{other}" in day for other in range(SERVERS))
    assert log.read_text() == ""


def test_reads_go_on_while_another_program_holds_the_write_lock(folder, diary):
    id = diary.write("walnut")
    with closing(sqlite3.connect(folder / "recall.db")) as other, ThreadPoolExecutor() as pool:
        other.execute("BEGIN IMMEDIATE")
        waiting = pool.submit(diary.write, "second")
        assert diary.find("walnut") == [id]
        assert not waiting.done()
        other.rollback()
        assert waiting.result() == id + 1
