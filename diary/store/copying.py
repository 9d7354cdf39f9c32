"""A consistent copy of the database, taken while others may be using it, and telling a sound file from a damaged."""

import sqlite3
from contextlib import closing
from pathlib import Path

from diary.errors import StoreError
from diary.files import private_folder
from diary.store.database import BUSY_SECONDS, explained
from diary.words import one_line


def snapshot(database: Path, target: Path, *, quick: bool = False) -> None:
    """`target` appears only once it is whole and verified. With `quick`, indexes are not compared with their tables."""
    partial = private_folder(target.parent) / f"{target.name}.partial"
    try:
        with explained(database), closing(reading(database)) as source:
            copy(source, partial)
        if found := damage(partial, quick=quick):
            raise StoreError(
                f"{database} is damaged ({found}). `recall backup list` shows what `recall restore` can bring back."
            )
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def copy(source: sqlite3.Connection, target: Path) -> None:
    """Into one file that needs no log beside it."""
    target.unlink(missing_ok=True)
    target.touch(mode=0o600)
    with closing(sqlite3.connect(target)) as conn:
        source.backup(conn)
        conn.execute("PRAGMA journal_mode=DELETE")


def damage(database: Path, *, quick: bool = False) -> str | None:
    """The first fault in the file, if it has one."""
    with explained(database):
        try:
            with closing(reading(database)) as conn:
                (verdict,) = conn.execute(f"PRAGMA {'quick' if quick else 'integrity'}_check(1)").fetchone()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            verdict = str(error)
    return None if verdict == "ok" else one_line(verdict, 120)


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def reading(database: Path) -> sqlite3.Connection:
    """A connection that neither creates the file nor changes a byte of it."""
    # Closing a writable connection would fold a leftover log into the file; a read-only one would leave a new log.
    mode = "ro" if database.with_name(f"{database.name}-wal").exists() else "rw"
    return sqlite3.connect(f"{database.absolute().as_uri()}?mode={mode}", uri=True, timeout=BUSY_SECONDS)
