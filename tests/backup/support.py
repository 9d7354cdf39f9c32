"""What the tests of backups share."""

import io
from contextlib import closing

from diary.access.caller import OWNER
from diary.backup.restore import restore_backup
from diary.backup.snapshot import take
from diary.config import ConfigFile
from diary.journal import attachments
from diary.startup import open_home
from diary.store import sqlite3
from tests.support import Clock


def snapshot(home):
    return take(home, OWNER).snapshot.path


def restore(folder, source, **options):
    return restore_backup(ConfigFile(folder), OWNER, source, Clock()(), open_home, **options)


def attach(home, entry_id, data, name="photo.jpg"):
    sha256, size = attachments.keep(home, io.BytesIO(data))
    with home.db.write() as conn:
        attachments.add(conn, entry_id, name, sha256, size)
    return attachments.path(home, sha256)


def sql(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as conn, conn:
        return conn.execute(statement, parameters).fetchall()


def texts(path):
    return [text for (text,) in sql(path, "SELECT content FROM entries ORDER BY id")]


def spoil(path, table="entries"):
    """Write over the first page of one table."""
    sql(path, "PRAGMA wal_checkpoint(TRUNCATE)")
    ((page,),) = sql(path, "SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
