"""Copies, checks and replaces the database file while others may be using it."""

import logging
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from diary.errors import Damaged, StoreError
from diary.files import private_folder, sole_draft
from diary.store import integrity, replacement, sqlite3, wal
from diary.store.database import BUSY_SECONDS, explained, job_lock, require_bytes
from diary.store.tables import INDEX_PREFIX
from diary.words import one_line

log = logging.getLogger(__name__)

SIDE_FILES = ("-wal", "-shm", "-journal")
REWRITTEN = "-rewritten"

# Fewer than any of our databases has, so that the first step is never the last.
_PAGES_A_STEP = 16


def side_files(database: Path) -> list[Path]:
    """List the files that SQLite may keep beside a database."""
    return [database.with_name(database.name + suffix) for suffix in SIDE_FILES]


def snapshot(
    database: Path,
    target: Path,
    *,
    quick: bool = False,
    index: bool = True,
    connect: Callable[[], sqlite3.Connection] | None = None,
) -> None:
    """Copy a database to `target`, which appears only once verified.

    `quick` skips the check of SQL indexes. Without `index`, the search index is left out.
    """
    with sole_draft(private_folder(target.parent) / f"{target.name}.partial") as partial:
        with explained(database), closing(connect() if connect else reading(database)) as source:
            copy(source, partial)
        # Before the rewrite too, which would hide damage that the database still has.
        if not (found := damage(partial, quick=quick)) and not index:
            _drop_index(partial)
            found = damage(partial, quick=True)
        if found:
            raise Damaged(database, found)
        partial.replace(target)


def rewrite(copy: Path) -> None:
    """Rewrite a file that nobody else uses, without its free space. A plain VACUUM needs room on the system's disk."""
    with sole_draft(copy.with_name(copy.name + REWRITTEN)) as new:
        with explained(copy), closing(sqlite3.connect(copy)) as conn:
            conn.execute("VACUUM INTO ?", (str(new),))
        new.replace(copy)


def _drop_index(copy: Path) -> None:
    """Take the search index out of a copy. Only the schema is edited, so a damaged index goes too."""
    with explained(copy), closing(sqlite3.connect(copy)) as conn, conn:
        conn.execute("PRAGMA writable_schema=ON")
        conn.execute("DELETE FROM sqlite_master WHERE tbl_name GLOB ?", (f"{INDEX_PREFIX}*",))
    rewrite(copy)


def copy(source: sqlite3.Connection, target: Path) -> None:
    """Copy an open database into one file that needs no WAL beside it."""
    target.unlink(missing_ok=True)
    target.touch(mode=0o600)
    with closing(sqlite3.connect(target)) as conn:
        source.backup(conn)
        conn.execute("PRAGMA journal_mode=DELETE")


def damage(database: Path, *, quick: bool = False) -> str | None:
    """Return the file's first fault, if any. The search index can be rebuilt, so its faults do not count."""
    try:
        require_sound_wal(database)
        with explained(database), closing(reading(database)) as conn:
            verdict = integrity.verdict(conn, quick=quick)
    except Damaged as error:
        return error.fault
    return None if verdict == "ok" or integrity.is_index_fault(verdict) else one_line(verdict, 120)


def require_sound_wal(database: Path) -> None:
    """Raise `Damaged` if the WAL fails its checksums, and warn if it is short. Call it before connecting."""
    replacement.put_back(database)
    state, file = wal.state(database), wal.path_of(database)
    if state == "damaged":
        raise Damaged(database, f"the latest writes, in {file.name}, fail their checksum")
    if state == "short":
        log.warning(
            "%s is cut short or gone, as in a copy made while Recall was running, so the latest writes may be missing. "
            "Look over what you wrote last: `recall backup list` shows whether a backup may have it.",
            file,
        )


def reading(database: Path) -> sqlite3.Connection:
    """Open a connection that neither creates the file nor changes a byte of it."""
    replacement.put_back(database)
    require_bytes(database)
    # Closing a writable connection would fold a leftover WAL into the file; a read-only one would leave a new WAL.
    mode = "ro" if wal.path_of(database).exists() else "rw"
    return replacement.connect(database, mode, timeout=BUSY_SECONDS)


def overwrite(database: Path, new: Path, once_locked: Callable[[], None]) -> None:
    """Replace every page in one transaction, which other connections see like any other.

    `once_locked` runs when nobody can write any more, and the old content can still be read. It may change `new`:
    SQLite then starts the copy again, without letting go of the lock.
    """
    pending = [once_locked]

    def after_step(status: int, _remaining: int, _total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StoreError(f"Another program has held {database} for {BUSY_SECONDS} seconds. Close it and try again.")
        if pending:
            pending.pop()()

    with (
        explained(database),
        closing(sqlite3.connect(database, timeout=BUSY_SECONDS)) as target,
        closing(sqlite3.connect(new)) as source,
    ):
        target.execute("PRAGMA synchronous=FULL")
        target.execute("PRAGMA journal_mode=WAL")
        source.backup(target, pages=_PAGES_A_STEP, progress=after_step)


def match_page_size(new: Path, database: Path) -> None:
    """Give `new` the page size of `database`. A file in WAL mode can be overwritten with no other."""
    with explained(new), closing(sqlite3.connect(database)) as target, closing(sqlite3.connect(new)) as source:
        (size,) = target.execute("PRAGMA page_size").fetchone()
        if source.execute("PRAGMA page_size").fetchone() != (size,):
            source.executescript(f"PRAGMA journal_mode=DELETE; PRAGMA page_size={int(size)}; VACUUM")


def set_aside_for(database: Path, new: Path, kept: Path) -> bool:
    """Move a damaged database to `kept`, and `new` into its place. Returns whether there was any to keep."""
    with closing(sqlite3.connect(new)) as conn:
        conn.execute("PRAGMA journal_mode=WAL")
    # A process that starts now would otherwise find no file, and make an empty one.
    with job_lock(database, "migrate"), replacement.released(database):
        real = database.resolve()
        found = [suffix for suffix in ("", *SIDE_FILES) if real.with_name(real.name + suffix).exists()]
        for suffix in found:
            shutil.move(real.with_name(real.name + suffix), private_folder(kept.parent) / (kept.name + suffix))
        if found:
            kept.touch(mode=0o600)
        shutil.move(new, real)
    return bool(found)


def put_back(database: Path, kept: Path) -> None:
    """Undo a `set_aside_for` that was killed before the new file was in place. The WAL goes first, as it went last."""
    with job_lock(database, "migrate"):
        for suffix in (*SIDE_FILES, ""):
            source, target = Path(f"{kept}{suffix}"), Path(f"{database.resolve()}{suffix}")
            if source.exists() and not target.exists():
                shutil.move(source, target)
