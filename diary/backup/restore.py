"""Puts a backup in the diary's place. What it replaces is kept, and servers may keep running.

Servers' writes wait for up to two minutes. Attachments are also sought in an `attachments/` folder beside the file, and
missing ones are reported. No checkout code or entry id is used twice. So that a restore knows what was erased, erasing
leaves a tombstone with an id and a time, but no text.
"""

import shutil
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError

from diary.access import web_sessions
from diary.access.caller import Caller
from diary.backup import bundle, bundle_config, carry_over, safeguards, snapshot
from diary.clock import machine_zone
from diary.config import ConfigFile
from diary.errors import BadInput
from diary.files import private_folder, scratch_folder
from diary.home import Home
from diary.search import index
from diary.store import copying, integrity, opening, snapshots, sqlite3, wal
from diary.store.database import driver, explained, get, job_lock
from diary.store.snapshots import ATTACHMENTS
from diary.store.tables import entries, metadata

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
    since: carry_over.Counts = field(default_factory=dict)
    """How many records were hidden, deleted, erased or rejected after the backup, and how many are set aside."""
    notes: list[str] = field(default_factory=list)


def restore_backup(
    config_file: ConfigFile,
    caller: Caller,
    source: Path,
    now: datetime,
    opener: Opener,
    *,
    with_access: bool = False,
    undelete: bool = False,
    dry_run: bool = False,
    guards: safeguards.Safeguards | None = None,
    unpack: Callable[[Path], None] | None = None,
) -> Report:
    """Put a snapshot or bundle in the diary's place, and keep what it replaces.

    `guards` come from a repair, which knows more than the damaged file or any backup would tell. That file is then set
    aside for good, whatever the integrity check makes of it. `unpack` lays an encrypted `source` out as a bundle.
    """
    caller.require_privilege("restore a backup")
    config, report = config_file.current(), Report(source)
    database, pool = config_file.resolve(config.database_path), snapshot.folder(config_file)
    if not source.is_file():
        raise BadInput(f"{source} is not a file or a mounted folder. `recall backup list` shows the backups.")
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
    with (
        job_lock(database, "import"),
        job_lock(database, snapshot.LOCK),
        scratch_folder(snapshot.staging_of(database)) as scratch,
    ):
        new = private_folder(scratch / "home") / bundle.DATABASE
        arrival = _fetch(source, private_folder(scratch / "bundle"), new, unpack)
        zone = (arrival and arrival.config.timezone) or config.timezone or machine_zone()
        kind, report.entries, report.notes = _prepare(source, new, zone, now, opener)
        if kind == opening.ORIGINAL and not config.secret_hashes:
            report.notes.append(
                "The original kept its secrets in config.json, and this diary has none, so every client sees "
                "everything. Copy that config here, or run `recall secret set`."
            )
        places = config_file.folder, scratch / "bundle", pool, source.parent
        folders = [place / ATTACHMENTS for place in places]
        files = {name: snapshots.intact(name, *folders) for name in snapshots.attachments_of(new)}
        report.lost_attachments = sorted(name for name, path in files.items() if not path)
        report.attachments = len(files) - len(report.lost_attachments)

        def withdraw(conn: Connection, known: safeguards.Safeguards | None) -> None:
            if known:
                report.since = carry_over.repeat(conn, known.standings, known.last_ids, now, undelete=undelete)
                report.notes += carry_over.worded(report.since, undeleted=undelete)
                report.entries = _count_entries(conn)
            report.notes += opening.upgrade_notes(conn, kind)

        if dry_run:
            if _is_sound(database):
                with opening.opened(new) as db, db.write() as conn:
                    withdraw(conn, safeguards.of_file(database, current=True))
            return report

        snapshots.remove_unfinished(pool)
        sound = not guards and _is_sound(database)
        if sound:
            opening.open_database(database, pool, lambda: zone, now).close()
            copying.match_page_size(new, database)
        trusting, has_authenticator = with_access, False

        def safeguard() -> None:
            nonlocal trusting, has_authenticator
            known = guards or safeguards.find(database, pool, scratch, zone, now, sound=sound)
            unused = not (config.secret_hashes or config.o_auth_passphrase_hash or (known and known.has_access_rules))
            # A bundle that arrives in a home without any access rules is a move to a new machine.
            trusting |= bool(arrival) and unused and (sound or not database.exists())
            with opening.opened(new) as db, db.write() as conn:
                report.notes += carry_over.apply(conn, known, trusting=trusting)
                withdraw(conn, known)
                has_authenticator = bool(get(conn, web_sessions.SEED))
                report.notes += carry_over.keep_closed(conn, [config, *([arrival.config] if arrival else [])])
                # Every id and list that a running server holds in memory for search is void.
                index.new_epoch(conn)

        def keep_and_safeguard() -> None:
            report.replaced = snapshots.take(database, pool, now, "replaced", quick=True)
            safeguard()

        attached = config_file.folder / ATTACHMENTS
        with job_lock(database, ATTACHMENTS):
            for name, path in files.items():
                if path and path != attached / name:
                    snapshots.copy(path, attached / name)
            if sound:
                # Before writers have to wait.
                snapshots.pool_attachments(database, pool)
                copying.overwrite(database, new, keep_and_safeguard)
            else:
                safeguard()
                kept = snapshots.new_path(pool, now, "set-aside")
                report.replaced = kept if copying.set_aside_for(database, new, kept) else None
            if sound and report.replaced:
                # These stay in the pool, for as long as the replaced database does.
                for name in snapshots.attachments_of(report.replaced) - set(files):
                    snapshots.retire(name, attached, pool / ATTACHMENTS)
        if arrival:
            beside = report.replaced or snapshots.new_path(pool, now, "replaced")
            report.notes += bundle_config.settle(config_file, arrival, beside, trusting=trusting)
            report.notes += bundle_config.to_set_again(config_file, arrival, has_authenticator=has_authenticator)
    return report


def _fetch(
    source: Path, unpacked: Path, new: Path, unpack: Callable[[Path], None] | None
) -> bundle_config.Arrival | None:
    """Copy the database to `new`. A bundle is unpacked, and its settings are returned."""
    with source.open("rb") as file:
        start = file.read(16)
    if unpack or start.startswith(b"PK"):
        (unpack or partial(bundle.unpack, source))(unpacked)
        (unpacked / bundle.DATABASE).rename(new)
        return bundle_config.read(unpacked)
    if start != b"SQLite format 3\0":
        raise BadInput(f"{source} is neither a database nor a bundle. For entries in a file, use `recall import`.")
    # Without a WAL beside it the file is whole, and this way it may be on a read-only disk.
    if not any(map(Path.exists, copying.side_files(source))):
        new.touch(mode=0o600)
        shutil.copyfile(source, new)
        return None
    if wal.state(source) == "damaged":
        raise BadInput(
            f"{wal.path_of(source)}, which has its latest writes, is damaged, so nothing was changed. "
            "Try another backup, or move that file away to go without them."
        )
    with explained(source), closing(copying.reading(source)) as conn:
        copying.copy(conn, new)
    return None


def _prepare(source: Path, new: Path, zone: str, now: datetime, opener: Opener) -> tuple[str, int, list[str]]:
    """Verify, upgrade and index the copy. Returns the schema that it had, its count of entries, and what was mended."""
    if found := copying.damage(new):
        raise BadInput(f"{source} is damaged ({found}), so nothing was changed. Try an earlier backup.")
    try:
        kind = opening.identify(new)
        if kind == opening.EMPTY:
            raise opening.ForeignDatabase
        opening.upgrade_copy(new, zone)
        with opening.opened(new) as db, db.write() as conn:
            notes = integrity.mend(driver(conn), now)
        with closing(opener(new.parent)) as home, home.db.read() as conn:
            for table in metadata.tables.values():
                conn.execute(select(table).limit(0))
            return kind, _count_entries(conn), notes
    except opening.NewerDatabase:
        raise BadInput(f"{source} was written by a newer Recall. Upgrade Recall.") from None
    except (opening.ForeignDatabase, DBAPIError, sqlite3.Error, UnicodeDecodeError):
        raise BadInput(f"{source} is not a diary that this Recall knows, so nothing was changed.") from None


def _count_entries(conn: Connection) -> int:
    """Count the entries that are not in the trash."""
    return conn.scalar(select(func.count()).where(entries.c.trashed_at.is_(None))) or 0


def _is_sound(database: Path) -> bool:
    """Whether the database can be overwritten where it is. Another program's is refused."""
    if not database.exists() or copying.damage(database):
        return False
    try:
        return opening.identify(database) != opening.EMPTY
    except opening.NewerDatabase:
        return False
