"""What idle connections keep in memory."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from diary.store import settings

COUNTERS = Path("/proc/thread-self/io")
FILLER = 400_000


def reads_the_file(conn):
    before = int(COUNTERS.read_text().split()[1])
    conn.exec_driver_sql("SELECT total(length(value)) FROM settings").all()
    return int(COUNTERS.read_text().split()[1]) - before > FILLER / 2


@pytest.mark.skipif(not COUNTERS.exists(), reason="needs Linux's count of the bytes read")
def test_after_a_burst_only_the_next_connection_keeps_its_pages(diary):
    db = diary.home.db
    with db.write() as conn:
        for number in range(200):
            settings.put(conn, f"filler {number}", "x" * (FILLER // 200))

    def burst():
        with ExitStack() as stack:
            return [reads_the_file(stack.enter_context(db.read())) for _ in range(4)]

    burst()
    assert burst() == [False, True, True, True]
