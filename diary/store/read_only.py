"""Reads a database whose disk is full or read-only, where SQLite cannot make the `-shm` file that readers share."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from diary.store import contention, replacement, sqlite3

FULL_BYTES = 1_000_000
"""A disk with less free space counts as full."""
DISK_CODES = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR")

_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"


def is_unwritable(folder: Path) -> bool:
    return not os.access(folder, os.W_OK) or shutil.disk_usage(folder).free < FULL_BYTES


def connect(database: Path, **options: Any) -> sqlite3.Connection:
    """Open the database with all that its WAL holds, and change neither. It takes locks where that is possible."""
    # Without a WAL nobody has it open, and an ordinary reader would leave one behind.
    if Path(f"{database.resolve()}-wal").exists():
        conn = replacement.connect(database, "ro", **options)
        try:
            conn.execute("PRAGMA schema_version")
            return conn
        except sqlite3.Error as error:
            conn.close()
            if not sqlite3.code_of(error).startswith(DISK_CODES):
                raise
    # https://sqlite.org/wal.html#noshm. `immutable` would ignore the WAL, and so the latest writes.
    way = f"vfs={_WITHOUT_LOCKS}" if contention.wal_size(database.resolve()) else "immutable=1"
    conn = sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro&{way}", uri=True, **options)
    conn.execute("PRAGMA locking_mode=EXCLUSIVE")
    return conn
