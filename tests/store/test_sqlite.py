"""Recall uses the SQLite that it brings, which has no WAL-reset bug."""

import re

from diary.store.database import driver
from tests.support import recall


def test_doctor_names_a_fixed_sqlite(folder, migrated):
    version = re.search(r"SQLite (\d+)\.(\d+)\.(\d+)", recall("doctor").stdout)
    assert tuple(map(int, version.groups())) >= (3, 51, 3)


def test_a_commit_reaches_the_disk_on_macos_too(diary):
    with diary.home.db.write() as conn:
        assert type(driver(conn)).__module__.startswith("sqlcipher3")
        for pragma, value in {"synchronous": 2, "fullfsync": 1, "checkpoint_fullfsync": 1, "secure_delete": 1}.items():
            assert conn.exec_driver_sql(f"PRAGMA {pragma}").scalar() == value, pragma
