"""The SQLite that Recall brings with it, and the one place that opens connections.

Python's own `sqlite3` is banned. It may be older than 3.51.3, where a checkpoint beside another process's write can
corrupt the file (the WAL-reset bug), and two SQLites in one process cancel each other's locks.
Without a key, SQLCipher is plain SQLite. Its errors carry primary result codes only.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlite3 as _driver  # noqa: TID251 (sqlcipher3 has the same interface, but no types)
else:
    from sqlcipher3 import dbapi2 as _driver

dbapi = _driver

sqlite_version = dbapi.sqlite_version

Connection = dbapi.Connection
Error = dbapi.Error
DatabaseError = dbapi.DatabaseError
IntegrityError = dbapi.IntegrityError
OperationalError = dbapi.OperationalError

SQLITE_OK, SQLITE_DENY = dbapi.SQLITE_OK, dbapi.SQLITE_DENY
SQLITE_BUSY, SQLITE_LOCKED = dbapi.SQLITE_BUSY, dbapi.SQLITE_LOCKED
SQLITE_INSERT, SQLITE_UPDATE, SQLITE_DELETE = dbapi.SQLITE_INSERT, dbapi.SQLITE_UPDATE, dbapi.SQLITE_DELETE

# None of these reads the file, so a damaged one still opens. On macOS a plain fsync leaves the data in the drive's
# cache. By default this build has `synchronous=FULL`, and would hold a VACUUM's whole copy in memory.
_PRAGMAS = ("fullfsync=ON", "checkpoint_fullfsync=ON", "secure_delete=ON", "temp_store=FILE")
# An error of `Connection.backup` has no code, only SQLite's fixed words for it.
_CODES_BY_WORDS = {
    "database or disk is full": "SQLITE_FULL",
    "attempt to write a readonly database": "SQLITE_READONLY",
    "unable to open database file": "SQLITE_CANTOPEN",
    "disk I/O error": "SQLITE_IOERR",
    "database is locked": "SQLITE_BUSY",
    "database disk image is malformed": "SQLITE_CORRUPT",
    "file is not a database": "SQLITE_NOTADB",
}


def code_of(error: BaseException | None) -> str:
    """Return the name of an error's result code, such as SQLITE_FULL. It is empty if there is none."""
    return getattr(error, "sqlite_errorname", "") or _CODES_BY_WORDS.get(str(error), "")


def connect(database: Path | str, **options: Any) -> Connection:
    """Open a connection whose commits survive a power cut, and which overwrites what it deletes."""
    conn: Connection = dbapi.connect(str(database), **options)
    for pragma in _PRAGMAS:
        conn.execute(f"PRAGMA {pragma}")
    return conn
