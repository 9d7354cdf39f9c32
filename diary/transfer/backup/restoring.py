"""Puts a backup in the diary's place. A copy of it is verified, upgraded and indexed before the diary is touched."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from diary.access.caller import Caller
from diary.access.gate import AUTH_CONFIGURED, GUARDED
from diary.clock import machine_zone
from diary.config import Config, ConfigFile
from diary.errors import BadInput, StoreError
from diary.files import private_folder
from diary.home import Home
from diary.store import copying, opening, settings, snapshots, swapping
from diary.store.database import Database, explained, job_lock
from diary.store.snapshots import ATTACHMENTS
from diary.store.tables import entries, metadata
from diary.transfer.backup import bundle, bundle_config, carry_over, taking
from diary.transfer.backup.carry_over import Standing

Opener = Callable[[Path], Home]
"""Opens a home folder with its index complete."""


@dataclass
class Report:
    source: Path
    entries: int = 0
    attachments: int = 0
    lost_attachments: list[str] = field(default_factory=list)
    replaced: Path | None = None
    """Where the database that was there is kept."""
    notes: list[str] = field(default_factory=list)


def restore(
    config_file: ConfigFile,
    caller: Caller,
    source: Path,
    now: datetime,
    opener: Opener,
    *,
    with_access: bool = False,
    dry_run: bool = False,
) -> Report:
    caller.require_privilege("restore a backup")
    config, report = config_file.current(), Report(source)
    database, pool = config_file.resolve(config.database_path), taking.folder(config_file)
    if not source.is_file():
        raise BadInput(f"{source} is not a file. `recall backup list` shows the backups.")
    if database.exists() and source.samefile(database):
        raise BadInput(f"{source} is the diary's own database. `recall backup list` shows the backups.")
    if config.remote and not dry_run:
        raise BadInput(
            f"Nothing was restored: this machine's diary is on {config.remote.url}. "
            "Restore there, or run `recall setup --local` to use the local diary again."
        )
    private_folder(config_file.folder)
    database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # An import that is under way would end up half in each database.
    with job_lock(database, "import"), job_lock(database, taking.LOCK), _scratch(staging_of(database)) as staging:
        new = private_folder(staging / "home") / bundle.DATABASE
        arrival = _fetch(source, private_folder(staging / "bundle"), new)
        zone = (arrival and arrival.config.timezone) or config.timezone or machine_zone()
        _prepare(source, new, zone, opener, report, had_secrets=bool(config.secret_hashes))
        places = staging / "bundle", config_file.folder, pool, source.parent
        files = {
            name: bundle.intact(name, *(p / ATTACHMENTS for p in places)) for name in snapshots.attachments_of(new)
        }
        report.lost_attachments = sorted(name for name, path in files.items() if not path)
        report.attachments = len(files) - len(report.lost_attachments)
        if dry_run:
            return report

        sound = _is_sound(database)
        if sound:
            opening.open_database(database, pool, lambda: zone, now).close()
            swapping.match_page_size(new, database)
        trusting = with_access

        def safeguard() -> None:
            nonlocal trusting
            known = _standing(database, pool, staging, zone)
            unused = not (config.secret_hashes or config.o_auth_passphrase_hash or (known and known.has_access_rules))
            # A bundle that arrives in a home without any access rules is a move to a new machine.
            trusting |= bool(arrival) and unused and (sound or not database.exists())
            with closing(Database(new, opening.REVISIONS[-1])) as db, db.write() as conn:
                report.notes += carry_over.apply(conn, known, trusting=trusting)
                report.notes += _close(conn, [config, *([arrival.config] if arrival else [])])
                # Every id and list that a running server holds in memory for search is void.
                settings.put(conn, "index_epoch", uuid4().hex)

        def keep_and_safeguard() -> None:
            report.replaced = snapshots.take(database, pool, now, "replaced", quick=True)
            safeguard()

        attached = config_file.folder / ATTACHMENTS
        with job_lock(database, ATTACHMENTS):
            for name, path in files.items():
                if path and path != attached / name:
                    snapshots.link(path, attached / name)
            if sound:
                swapping.overwrite(database, new, keep_and_safeguard)
            else:
                safeguard()
                kept = snapshots.new_path(pool, now, "set-aside")
                report.replaced = kept if swapping.set_aside_for(database, new, kept) else None
            if sound and report.replaced:
                # These stay in the pool, for as long as the replaced database does.
                for name in snapshots.attachments_of(report.replaced) - set(files):
                    (attached / name).unlink(missing_ok=True)
        if arrival:
            beside = report.replaced or snapshots.new_path(pool, now, "replaced")
            report.notes += bundle_config.settle(config_file, arrival, beside, trusting=trusting)
    return report


def staging_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.restoring")


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield private_folder(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _fetch(source: Path, unpacked: Path, new: Path) -> bundle_config.Arrival | None:
    with source.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"PK"):
        bundle.unpack(source, unpacked)
        (unpacked / bundle.DATABASE).rename(new)
        return bundle_config.read(unpacked)
    if start != b"SQLite format 3\0":
        raise BadInput(f"{source} is neither a database nor a bundle. For entries in a file, use `recall import`.")
    # Without a log beside it the file is whole, and this way it may be on a read-only disk.
    logged = any(source.with_name(source.name + suffix).exists() for suffix in swapping.SIDE_FILES)
    if not logged:
        new.touch(mode=0o600)
        shutil.copyfile(source, new)
        return None
    with explained(source), closing(copying.reading(source)) as conn:
        copying.copy(conn, new)
    return None


def _prepare(source: Path, new: Path, zone: str, opener: Opener, report: Report, *, had_secrets: bool) -> None:
    if found := copying.damage(new):
        raise BadInput(f"{source} is damaged ({found}), so nothing was changed. Try an earlier backup.")
    try:
        kind = opening.identify(new)
        if kind == opening.EMPTY:
            raise opening.ForeignDatabase
        opening.upgrade_copy(new, zone)
        with closing(opener(new.parent)) as home, home.db.read() as conn:
            for table in metadata.tables.values():
                conn.execute(select(table).limit(0))
            report.entries = conn.scalar(select(func.count()).where(entries.c.trashed_at.is_(None))) or 0
    except opening.NewerDatabase:
        raise BadInput(f"{source} was written by a newer Recall. Upgrade Recall.") from None
    except (opening.ForeignDatabase, DBAPIError, sqlite3.Error):
        raise BadInput(f"{source} is not a diary that this Recall knows, so nothing was changed.") from None
    if kind == opening.ORIGINAL and not had_secrets:
        report.notes.append(
            "The original kept its secrets in config.json, and this diary has none, so every client sees everything. "
            "Copy that config here, or run `recall secret set`."
        )


def _is_sound(database: Path) -> bool:
    """Whether it can be overwritten where it is. Another program's database is refused."""
    if not _has_bytes(database) or copying.damage(database):
        return False
    try:
        return opening.identify(database) != opening.EMPTY
    except opening.NewerDatabase:
        return False


def _has_bytes(database: Path) -> bool:
    """Opening an empty file would make SQLite delete the log beside it, which may be all that is left."""
    return database.exists() and database.stat().st_size > 0


def _standing(database: Path, pool: Path, staging: Path, zone: str) -> Standing | None:
    """From the present database if that much of it can be read, unless it is a blank made in a lost one's place."""
    present = _read(database, current=True) if _has_bytes(database) else None
    if present and not present.blank:
        return present
    copy = staging / "witness.db"
    for each in snapshots.listed(pool):
        if each.kind != "set-aside":
            with suppress(StoreError, DBAPIError, sqlite3.Error):
                copying.snapshot(each.path, copy, quick=True)
                opening.upgrade_copy(copy, zone)
                if (earlier := _read(copy, current=False)) and not earlier.blank:
                    return earlier
    return present


def _read(database: Path, *, current: bool) -> Standing | None:
    try:
        with closing(Database(database, opening.REVISIONS[-1])) as db, db.read() as conn:
            return carry_over.read(conn, current=current)
    except (StoreError, DBAPIError, sqlite3.Error, ValueError):
        return None


def _close(conn: Connection, configs: list[Config]) -> list[str]:
    """Running servers have recorded the config's secrets once, and would not do it again."""
    if any(config.o_auth_passphrase_hash for config in configs):
        settings.put(conn, AUTH_CONFIGURED, "yes")
    if any(config.secret_hashes for config in configs):
        settings.put(conn, GUARDED, "yes")
    elif settings.get(conn, GUARDED):
        return ["This diary had secrets and the config has none, so every client is refused. Run `recall secret set`."]
    return []
