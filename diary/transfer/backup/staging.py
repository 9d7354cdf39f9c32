"""A scratch copy of a backup, verified, upgraded and indexed before a restore touches the diary."""

import shutil
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from diary.errors import BadInput
from diary.home import Home
from diary.store import cells, copying, opening, sqlite3, write_log
from diary.store.database import Database, driver, explained
from diary.store.tables import entries, metadata
from diary.transfer.backup import bundle, bundle_config

Opener = Callable[[Path], Home]
"""Opens a home folder with its index complete."""


def fetch(source: Path, unpacked: Path, new: Path) -> bundle_config.Arrival | None:
    """Copy the database to `new`. A bundle is unpacked, and its settings are returned."""
    with source.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"PK"):
        bundle.unpack(source, unpacked)
        (unpacked / bundle.DATABASE).rename(new)
        return bundle_config.read(unpacked)
    if start != b"SQLite format 3\0":
        raise BadInput(f"{source} is neither a database nor a bundle. For entries in a file, use `recall import`.")
    # Without a log beside it the file is whole, and this way it may be on a read-only disk.
    if not any(map(Path.exists, copying.side_files(source))):
        new.touch(mode=0o600)
        shutil.copyfile(source, new)
        return None
    if write_log.state(source) == "damaged":
        raise BadInput(
            f"{write_log.beside(source)}, which has its latest writes, is damaged, so nothing was changed. "
            "Try another backup, or move that file away to go without them."
        )
    with explained(source), closing(copying.reading(source)) as conn:
        copying.copy(conn, new)
    return None


def prepare(source: Path, new: Path, zone: str, now: datetime, opener: Opener) -> tuple[str, int, list[str]]:
    """Returns what `opening.identify` made of it before the upgrade, how many entries it has, and what was mended."""
    if found := copying.damage(new):
        raise BadInput(f"{source} is damaged ({found}), so nothing was changed. Try an earlier backup.")
    try:
        kind = opening.identify(new)
        if kind == opening.EMPTY:
            raise opening.ForeignDatabase
        opening.upgrade_copy(new, zone)
        with closing(Database(new, opening.REVISIONS[-1])) as db, db.write() as conn:
            notes = cells.mend(driver(conn), now)
        with closing(opener(new.parent)) as home, home.db.read() as conn:
            for table in metadata.tables.values():
                conn.execute(select(table).limit(0))
            return kind, count_entries(conn), notes
    except opening.NewerDatabase:
        raise BadInput(f"{source} was written by a newer Recall. Upgrade Recall.") from None
    except (opening.ForeignDatabase, DBAPIError, sqlite3.Error, UnicodeDecodeError):
        raise BadInput(f"{source} is not a diary that this Recall knows, so nothing was changed.") from None


def count_entries(conn: Connection) -> int:
    """Without those in the trash."""
    return conn.scalar(select(func.count()).where(entries.c.trashed_at.is_(None))) or 0
