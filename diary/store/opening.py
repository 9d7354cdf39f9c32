"""Open a database file: tell whose it is, back it up, and bring it to the newest schema."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from diary.errors import StoreError
from diary.files import make_private
from diary.store import copying, integrity, read_only, snapshots, sqlite3
from diary.store.copying import reading, require_sound_wal, side_files
from diary.store.database import BUSY_SECONDS, Database, driver, explained, job_lock, repair_folder, require_bytes

log = logging.getLogger(__name__)

MIGRATIONS = Path(__file__).with_name("migrations")
# Read from the file names, because importing Alembic would slow every start.
REVISIONS = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
APPLICATION_ID = int.from_bytes(b"Rcll")

EMPTY, ORIGINAL = "empty", "original"
_ORIGINAL_COLUMNS = {"id", "created_at", "content", "tags", "conversation_id", "source"}
_NEWEST_ORIGINAL = 7
_PLANS_RESTRICTED_SINCE = "0012"


class NewerDatabase(StoreError):
    pass


class ForeignDatabase(StoreError):
    pass


def open_database(
    path: Path,
    backups: Path,
    home_zone: Callable[[], str],
    now: datetime,
    remote: Callable[[], str | None] = lambda: None,
) -> Database:
    """Create or upgrade the database as needed, with a backup first, and open it."""
    database = Database(path, REVISIONS[-1], remote)
    if path.exists():
        require_sound_wal(path)
    if (found := identify(path)) == EMPTY:
        _require_first_run(path, backups)
    if found != REVISIONS[-1]:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with job_lock(path, "migrate"):
            found = identify(path)
            if found != REVISIONS[-1]:
                zone = home_zone()
                if found == EMPTY:
                    _migrate(database, zone)
                else:
                    _upgrade(database, found, zone, snapshots.take_before_upgrade(path, backups, now, found))
                    snapshots.prune(backups, now)
    for file in (path, *side_files(path)):
        make_private(file)
    return database


def opened(path: Path) -> closing[Database]:
    """Open a file of the newest schema for one `with` block, without a check, a backup or an upgrade."""
    return closing(Database(path, REVISIONS[-1]))


@contextmanager
def opened_read_only(path: Path, home_zone: str) -> Iterator[Database]:
    """Open a database without writing to its disk. An earlier schema is read from an upgraded, temporary copy."""
    require_sound_wal(path)
    require_bytes(path)
    if identify(path, read_only.connect) == REVISIONS[-1]:
        with closing(Database(path, REVISIONS[-1], read_only=True)) as database:
            yield database
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copying.snapshot(path, copy, quick=True, connect=partial(read_only.connect, path))
        upgrade_copy(copy, home_zone)
        with opened_read_only(copy, home_zone) as database:
            yield database


def upgrade_copy(path: Path, home_zone: str, revision: str = REVISIONS[-1]) -> None:
    """Upgrade a scratch copy to `revision`, unless it is there or past it. It takes no lock and no backup."""
    if identify(path) not in REVISIONS[REVISIONS.index(revision) :]:
        with opened(path) as database:
            _migrate(database, home_zone, revision)


def upgrade_notes(conn: Connection, found: str) -> list[str]:
    """Tell the owner how many plans are open after an upgrade from the schema `found`."""
    if found in REVISIONS[REVISIONS.index(_PLANS_RESTRICTED_SINCE) :]:
        return []
    plans = conn.exec_driver_sql(
        "SELECT count(*) FROM day_notes WHERE kind = 'plan' AND NOT restricted AND scope IS NULL"
    ).scalar_one()
    some = "1 plan is" if plans == 1 else f"{plans:,} plans are"
    advice = "New plans are restricted; `recall restrict --plans` hides the stored ones."
    return [f"{some} open to coding agents. {advice}"] if plans else []


def identify(path: Path, connect: Callable[[Path], sqlite3.Connection] = reading) -> str:
    """Return the file's revision, `ORIGINAL` or `EMPTY`. Any other file is refused, with every byte as it was."""
    if not path.exists():
        return EMPTY
    with explained(path), closing(connect(path)) as conn:
        conn.execute("BEGIN")
        (application,) = conn.execute("PRAGMA application_id").fetchone()
        if application == APPLICATION_ID:
            revision: str = conn.execute("SELECT version_num FROM alembic_version").fetchone()[0]
            if revision not in REVISIONS:
                raise NewerDatabase(f"{path} was written by a newer Recall, and was left untouched. Upgrade Recall.")
            return revision
        (version,) = conn.execute("PRAGMA user_version").fetchone()
        if not application and not version and not conn.execute("SELECT 1 FROM sqlite_master").fetchone():
            return EMPTY
        columns = {row[1] for row in conn.execute("PRAGMA table_info(entries)")}
    if application or not columns >= _ORIGINAL_COLUMNS:
        raise ForeignDatabase(
            f"{path} belongs to another program, and was left untouched. Set RECALL_HOME to another folder."
        )
    if version > _NEWEST_ORIGINAL:
        raise NewerDatabase(
            f"{path} has schema {version} of the original Recall, newer than the {_NEWEST_ORIGINAL} known here, "
            "and was left untouched. Upgrade Recall, or set RECALL_HOME to another folder."
        )
    return ORIGINAL


def _require_first_run(path: Path, backups: Path) -> None:
    """Refuse to start an empty diary where one was lost. It would destroy the WAL, and push the snapshots out."""
    if repair_folder(path).exists():
        raise StoreError(f"{path} is away for a repair that has not ended. Run `recall repair`.")
    traces = [backups] if snapshots.listed(backups) else []
    traces += {file.parent for file in snapshots.hashed_files(backups.parent / snapshots.ATTACHMENTS)}
    traces += filter(Path.exists, [snapshots.stamp_of(path)])
    # The file is looked at last, since another process that starts now may have made it, and these with it.
    leftovers = list(filter(Path.exists, side_files(path.resolve())))
    traces += [] if path.exists() else leftovers
    if traces and identify(path) == EMPTY:
        advice = (
            "it has backups: see `recall backup list` and `recall restore`"
            if backups in traces
            else "there was a diary here, and it has no backup. Put the file back, or run `recall restore FILE` "
            "with a copy from elsewhere"
        )
        raise StoreError(
            f"{path} is gone or empty, but {advice}. "
            f"To start a new diary instead, move away {', '.join(map(str, traces))}."
        )


def _upgrade(database: Database, found: str, home_zone: str, copy: Path) -> None:
    try:
        _migrate(database, home_zone)
    except StoreError:
        # Nothing has changed, and every client that starts would add another copy.
        copy.unlink()
        raise
    log.warning("Upgraded %s. A copy of it as it was is in %s.", database.path, copy)
    with database.read() as conn:
        for note in upgrade_notes(conn, found):
            log.warning("%s", note)


def _create(path: Path) -> None:
    """Create the file with its header already in it, so that an empty file is always a diary that was cut off."""
    new = path.with_name(f"{path.name}.new")
    for stale in (new, *side_files(new)):
        stale.unlink(missing_ok=True)
    new.touch(mode=0o600)
    _set_modes(new)
    new.replace(path)


def _set_modes(path: Path) -> None:
    with explained(path), closing(sqlite3.connect(path, timeout=BUSY_SECONDS)) as raw:
        # It takes effect only in a new file. See `upkeep.compact`.
        raw.execute("PRAGMA auto_vacuum=INCREMENTAL")
        raw.execute("PRAGMA journal_mode=WAL")


def _migrate(database: Database, home_zone: str, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    if not database.path.exists():
        _create(database.path.resolve())
    original = identify(database.path) == ORIGINAL
    _set_modes(database.path)
    with database.unchecked(write=True) as conn:
        if original:
            integrity.decode_originals(driver(conn))
        config = Config(attributes={"connection": conn, "home_zone": home_zone})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, revision)
        conn.exec_driver_sql(f"PRAGMA application_id={APPLICATION_ID}")
