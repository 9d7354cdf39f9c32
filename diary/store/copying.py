"""A consistent copy of the database, taken while others may be using it, and telling a sound file from a damaged."""

import logging
from contextlib import closing
from pathlib import Path

from diary.errors import Damaged
from diary.files import private_folder
from diary.store import hard_links, integrity, sqlite3, write_log
from diary.store.database import BUSY_SECONDS, explained, require_bytes
from diary.words import one_line

log = logging.getLogger(__name__)

SIDE_FILES = ("-wal", "-shm", "-journal")


def side_files(database: Path) -> list[Path]:
    """Those that SQLite may keep beside it."""
    return [database.with_name(database.name + suffix) for suffix in SIDE_FILES]


def snapshot(database: Path, target: Path, *, quick: bool = False) -> None:
    """`target` appears only once it is whole and verified. With `quick`, indexes are not compared with their tables."""
    partial = private_folder(target.parent) / f"{target.name}.partial"
    try:
        with explained(database), closing(reading(database)) as source:
            copy(source, partial)
        if found := damage(partial, quick=quick):
            raise Damaged(database, found)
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
    """The first fault in the file, if it has one. The search index is rebuilt where it fails, so it does not count."""
    try:
        require_sound_log(database)
        with explained(database), closing(reading(database)) as conn:
            verdict = integrity.verdict(conn, quick=quick)
    except Damaged as error:
        return error.fault
    return None if verdict == "ok" or integrity.is_index_fault(verdict) else one_line(verdict, 120)


def require_sound_log(database: Path) -> None:
    """Ask before any connection."""
    hard_links.put_back(database)
    state, file = write_log.state(database), write_log.beside(database)
    if state == "damaged":
        raise Damaged(database, f"the latest writes, in {file.name}, fail their checksum")
    if state == "short":
        log.warning(
            "%s is cut short or gone, as in a copy made while Recall was running, so the latest writes may be missing. "
            "Look over what you wrote last: `recall backup list` shows whether a backup may have it.",
            file,
        )


def reading(database: Path) -> sqlite3.Connection:
    """A connection that neither creates the file nor changes a byte of it."""
    hard_links.put_back(database)
    require_bytes(database)
    # Closing a writable connection would fold a leftover log into the file; a read-only one would leave a new log.
    mode = "ro" if write_log.beside(database).exists() else "rw"
    return hard_links.connect(database, mode, timeout=BUSY_SECONDS)
