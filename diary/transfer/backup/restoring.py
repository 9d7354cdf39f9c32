"""Puts a backup in the diary's place. What it replaces is kept, and servers may keep running."""

from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection

from diary.access.caller import Caller
from diary.clock import machine_zone
from diary.config import ConfigFile
from diary.errors import BadInput
from diary.files import private_folder, scratch_folder
from diary.search import index
from diary.store import attachment_pool, copying, opening, settings, snapshots, swapping
from diary.store.database import Database, job_lock
from diary.store.snapshots import ATTACHMENTS
from diary.transfer.backup import (
    bundle,
    bundle_config,
    carry_over,
    credentials,
    safeguards,
    staging,
    taking,
    withdrawals,
)


@dataclass
class Report:
    source: Path
    entries: int = 0
    attachments: int = 0
    lost_attachments: list[str] = field(default_factory=list)
    replaced: Path | None = None
    """Where the database that was there is kept."""
    since: dict[str, dict[str, int]] = field(default_factory=dict)
    """How many records were hidden, deleted, erased or rejected after the backup, and how many are set aside."""
    notes: list[str] = field(default_factory=list)


def restore(
    config_file: ConfigFile,
    caller: Caller,
    source: Path,
    now: datetime,
    opener: staging.Opener,
    *,
    with_access: bool = False,
    undelete: bool = False,
    dry_run: bool = False,
    guards: safeguards.Safeguards | None = None,
) -> Report:
    """`guards` come from a repair, which knows more than the damaged file or any backup would tell.

    That file is then set aside for good, whatever the integrity check makes of it.
    """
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
    with (
        job_lock(database, "import"),
        job_lock(database, taking.LOCK),
        scratch_folder(taking.staging_of(database)) as scratch,
    ):
        new = private_folder(scratch / "home") / bundle.DATABASE
        arrival = staging.fetch(source, private_folder(scratch / "bundle"), new)
        zone = (arrival and arrival.config.timezone) or config.timezone or machine_zone()
        kind, report.entries, report.notes = staging.prepare(source, new, zone, now, opener)
        if kind == opening.ORIGINAL and not config.secret_hashes:
            report.notes.append(
                "The original kept its secrets in config.json, and this diary has none, so every client sees "
                "everything. Copy that config here, or run `recall secret set`."
            )
        places = config_file.folder, scratch / "bundle", pool, source.parent
        folders = [place / ATTACHMENTS for place in places]
        files = {name: attachment_pool.intact(name, *folders) for name in snapshots.attachments_of(new)}
        report.lost_attachments = sorted(name for name, path in files.items() if not path)
        report.attachments = len(files) - len(report.lost_attachments)

        def withdraw(conn: Connection, known: safeguards.Safeguards | None) -> None:
            if known:
                since = withdrawals.repeat(conn, known.standings, known.last_ids, now, undelete=undelete)
                report.since = since.counts
                report.notes += since.lines(undeleted=undelete)
                report.entries = staging.count_entries(conn)
            report.notes += opening.upgrade_notes(conn, kind)

        if dry_run:
            if _is_sound(database):
                with closing(Database(new, opening.REVISIONS[-1])) as db, db.write() as conn:
                    withdraw(conn, safeguards.of_file(database, current=True))
            return report

        snapshots.remove_unfinished(pool)
        sound = not guards and _is_sound(database)
        if sound:
            opening.open_database(database, pool, lambda: zone, now).close()
            swapping.match_page_size(new, database)
        trusting, has_authenticator = with_access, False

        def safeguard() -> None:
            nonlocal trusting, has_authenticator
            known = guards or safeguards.find(database, pool, scratch, zone, now, sound=sound)
            unused = not (config.secret_hashes or config.o_auth_passphrase_hash or (known and known.has_access_rules))
            # A bundle that arrives in a home without any access rules is a move to a new machine.
            trusting |= bool(arrival) and unused and (sound or not database.exists())
            with closing(Database(new, opening.REVISIONS[-1])) as db, db.write() as conn:
                report.notes += carry_over.apply(conn, known, trusting=trusting)
                withdraw(conn, known)
                has_authenticator = bool(settings.get(conn, credentials.AUTHENTICATOR))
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
                    attachment_pool.copy(path, attached / name)
            if sound:
                # Before writers have to wait.
                snapshots.pool_attachments(database, pool)
                swapping.overwrite(database, new, keep_and_safeguard)
            else:
                safeguard()
                kept = snapshots.new_path(pool, now, "set-aside")
                report.replaced = kept if swapping.set_aside_for(database, new, kept) else None
            if sound and report.replaced:
                # These stay in the pool, for as long as the replaced database does.
                for name in snapshots.attachments_of(report.replaced) - set(files):
                    attachment_pool.retire(name, attached, pool / ATTACHMENTS)
        if arrival:
            beside = report.replaced or snapshots.new_path(pool, now, "replaced")
            report.notes += bundle_config.settle(config_file, arrival, beside, trusting=trusting)
            report.notes += bundle_config.to_set_again(config_file, arrival, has_authenticator=has_authenticator)
    return report


def _is_sound(database: Path) -> bool:
    """Whether it can be overwritten where it is. Another program's database is refused."""
    if not database.exists() or copying.damage(database):
        return False
    try:
        return opening.identify(database) != opening.EMPTY
    except opening.NewerDatabase:
        return False
