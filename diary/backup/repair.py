"""Makes a sound database of a damaged one: every row that can be read, and the rest from the newest backup.

Damage to the header or the search index loses nothing. A damaged value comes from the backup. Failing that, a date
becomes 1970-01-01, a time becomes the present, and a row with garbled JSON is left out.
"""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from diary import records
from diary.access.caller import Caller
from diary.backup import restore, safeguards, snapshot
from diary.clock import machine_zone
from diary.config import ConfigFile
from diary.errors import Damaged, StoreError
from diary.files import scratch_folder
from diary.store import copying, expiry, opening, salvage, snapshots, sqlite3
from diary.store.database import explained, job_lock, repair_folder
from diary.store.snapshots import Snapshot
from diary.store.tables import LOGINS, api_keys

# Made again from other tables, or ended by any restore.
_NO_LOSS = {"web_sessions", "upload_links", *(table.name for kind in records.KINDS for table in kind.derived)}
# A gap in one of these may hide a revocation.
_CREDENTIALS = {table.name for table in (api_keys, *LOGINS)}


@dataclass(frozen=True)
class Repair:
    fault: str
    gaps: list[str]
    """The tables that could not be read whole."""
    readable: bool
    """Whether any row could."""
    backup: Snapshot | None
    wal_damaged: bool
    restored: restore.Report


def repair_database(config_file: ConfigFile, caller: Caller, now: datetime, opener: restore.Opener) -> Repair | None:
    """Repair the database, or return None if it is sound. Servers refuse writes meanwhile, which would be lost."""
    caller.require_privilege("repair the diary")
    config = config_file.current()
    database = config_file.resolve(config.database_path)
    with _alone(config_file, database, now):
        if not database.exists():
            raise StoreError(
                f"There is no {database}. `recall backup list` shows what `recall restore` can bring back."
            )
        if not (fault := _fault(database)):
            return None
        with scratch_folder(repair_folder(database)) as folder, explained(database):
            base, copy = folder / "repaired.db", folder / "damaged.db"
            backup, zone = _newest_sound(config_file, base, now), config.timezone or machine_zone()
            wal_sound = salvage.readable_copy(database, copy)
            _require_ours(database, copy)
            laid, notes = safeguards.salvage(copy, base, wal_sound, zone, now, backup.path if backup else None)
            if not (laid.readable or backup):
                raise StoreError(
                    f"Nothing in {database} can be read, and there is no sound backup, so nothing was changed. "
                    "`recall restore FILE` takes a bundle from elsewhere. To begin a new diary, move the file away."
                )
            with opening.opened(base) as db, db.read() as conn:
                guards = safeguards.read(conn, current=wal_sound and not laid.gaps.keys() & _CREDENTIALS)
            restored = restore.restore_backup(config_file, caller, base, now, opener, guards=guards)
            restored.notes += notes
    gaps = [name for name in laid.gaps if name not in _NO_LOSS]
    return Repair(fault, gaps, laid.readable, backup, not wal_sound, restored)


@contextmanager
def _alone(config_file: ConfigFile, database: Path, now: datetime) -> Iterator[None]:
    """Hold the repair lock, and clear away a repair that was killed."""
    with job_lock(database, "repair") if database.parent.exists() else nullcontext():
        if repair_folder(database).exists() and not database.exists():
            for newest in [each for each in snapshot.listed(config_file) if each.at <= now + expiry.LEAP][:1]:
                if newest.kind == "set-aside":
                    copying.put_back(database, newest.path)
        shutil.rmtree(repair_folder(database), ignore_errors=True)
        yield


def _fault(database: Path) -> str | None:
    with suppress(Damaged):
        copying.require_sound_wal(database)
        opening.identify(database)  # refuses another program's file, or a newer Recall's
    return salvage.fault(database)


def _require_ours(database: Path, copy: Path) -> None:
    """Refuse a database of the original or of a newer Recall, whose rows may not fit and would be left out."""
    with suppress(*salvage.UNREADABLE), closing(salvage.opened(copy)) as db:
        revisions = "SELECT 1 FROM alembic_version WHERE version_num GLOB '[0-9][0-9][0-9][0-9]' AND version_num > ?"
        if db.execute(revisions, opening.REVISIONS[-1:]).fetchone():
            raise StoreError(f"{database} was written by a newer Recall, and was left untouched. Upgrade Recall.")
    try:
        original = opening.identify(copy) == opening.ORIGINAL
    except (StoreError, *salvage.UNREADABLE):
        return
    if original:
        raise StoreError(
            f"{database} is still in the format of the original Recall, which cannot be repaired here, so nothing was "
            "changed. Save it to a new file with `.recover` in the `sqlite3` shell, and give that to `recall restore`."
        )


def _newest_sound(config_file: ConfigFile, target: Path, now: datetime) -> Snapshot | None:
    for each in snapshots.fallbacks(snapshot.folder(config_file), now):
        with suppress(Damaged, sqlite3.Error):
            copying.snapshot(each.path, target)
            return each
    return None
