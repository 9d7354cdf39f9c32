"""A consistent copy of the database, taken while others may be using it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from diary.errors import StoreError
from diary.files import private_folder
from diary.store.database import BUSY_SECONDS, explained


def snapshot(database: Path, target: Path) -> None:
    """`target` appears only once it is whole and verified."""
    partial = private_folder(target.parent) / f"{target.name}.partial"
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with (
            explained(database),
            closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as source,
            closing(sqlite3.connect(partial)) as copy,
        ):
            source.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
            (verdict,) = copy.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise StoreError(f"{database} is damaged ({verdict}). Keep a copy of it, then put a backup in its place.")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
