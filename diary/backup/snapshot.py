"""Takes a snapshot, verifies its attachments, and prunes the older ones."""

import shutil
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sqlalchemy import select

from diary.access.caller import Caller
from diary.config import ConfigFile
from diary.errors import RecallError, StoreError
from diary.home import Home
from diary.store import copying, integrity, snapshots
from diary.store.snapshots import ATTACHMENTS, Snapshot
from diary.store.tables import attachments
from diary.words import counted

LOCK = "backup"


@dataclass(frozen=True)
class Taken:
    snapshot: Snapshot
    pruned: list[Snapshot]
    mended: list[str]
    """The attachments that were damaged or missing, and were put right from the backups' copies."""
    damaged: dict[str, str]
    """Those of which no copy is sound: by hash, the name and the entry."""

    garbled: str | None
    """What is wrong with a value in the database, which SQLite's own check passes."""

    @property
    def fault(self) -> str | None:
        """Why the snapshot is not verified, if it is not."""
        if self.garbled:
            return f"The database was saved, but {self.garbled}, so no older backup was removed. Run `recall repair`."
        if not self.damaged:
            return None
        listed = "; ".join(f"{name}, at {ATTACHMENTS}/{sha256}" for sha256, name in islice(self.damaged.items(), 5))
        return (
            f"The database was saved, without {counted(len(self.damaged), 'attachment')} with no sound copy: {listed}. "
            "Put the original there, or delete the damaged file to accept the loss."
        )

    def require_sound(self) -> None:
        if self.fault:
            raise StoreError(self.fault)


def folder(config_file: ConfigFile) -> Path:
    return config_file.folder / snapshots.FOLDER


def listed(config_file: ConfigFile) -> list[Snapshot]:
    """List the snapshots, without opening the database, since that may be what is broken."""
    return snapshots.listed(folder(config_file))


def take(home: Home, caller: Caller) -> Taken:
    caller.require_privilege("take a backup")
    with home.db.lock(LOCK):
        return take_locked(home)


def keep_aside(home: Home, caller: Caller) -> Path:
    """Take a snapshot before a change that deletes for good. It stays as long as one that a restore replaced."""
    caller.require_privilege("take a backup")
    with home.db.lock(LOCK):
        return snapshots.take(home.db.path, folder(home.config_file), home.clock(), "replaced", quick=True)


def staging_of(database: Path) -> Path:
    """Return the folder where a restore or a bundle is prepared, under `LOCK`."""
    return database.with_name(f"{database.name}.restoring")


def stage(home: Home, target: Path) -> str | None:
    """Copy the database as for a snapshot, but to any disk. Returns what is garbled in it, if anything."""
    copying.snapshot(home.db.path, target, index=False, connect=home.db.connect)
    with closing(copying.reading(target)) as conn:
        return integrity.fault(conn)


def take_elsewhere(home: Home, target: Path) -> Taken:
    """Take a snapshot on another disk, and write nothing in the home. `mended` are sound only in the pool."""
    garbled, live = stage(home, target), home.config_file.folder / ATTACHMENTS
    unsound = [name for name in snapshots.attachments_of(target) if not snapshots.intact(name, live)]
    pooled = [name for name in unsound if snapshots.intact(name, folder(home.config_file) / ATTACHMENTS)]
    damaged = {name: called for name in unsound if name not in pooled and (called := _describe(home, name))}
    return Taken(Snapshot(target, "snapshot", home.clock(), target.stat().st_size), [], pooled, damaged, garbled)


def take_locked(home: Home) -> Taken:
    """Take and verify a snapshot, and prune the older ones. Hold `LOCK`."""
    backups, now, stamp = folder(home.config_file), home.clock(), snapshots.stamp_of(home.db.path)
    try:
        # First, too: what an interrupted run left may be why the disk is full.
        shutil.rmtree(staging_of(home.db.path), ignore_errors=True)
        snapshots.tidy(backups)
        path = snapshots.take(home.db.path, backups, now)
        taken = next(each for each in snapshots.listed(backups) if each.path == path)
        with closing(copying.reading(path)) as conn:
            garbled = integrity.fault(conn)
        if pruned := [] if garbled else snapshots.prune(backups, now):
            snapshots.tidy(backups)
        done = Taken(taken, pruned, *_verify_attachments(home, path), garbled)
    except (RecallError, OSError) as error:
        _note_failure(stamp, str(error))
        raise
    if stamp.exists():
        stamp.write_text("")
    # A file that is gone for good is no reason to warn at every command.
    live = home.config_file.folder / ATTACHMENTS
    if done.fault and (garbled or any((live / sha256).exists() for sha256 in done.damaged)):
        _note_failure(stamp, done.fault)
    return done


def _verify_attachments(home: Home, snapshot: Path) -> tuple[list[str], dict[str, str]]:
    """Check both copies of each against its hash, and mend either from the other."""
    live, pool = home.config_file.folder / ATTACHMENTS, folder(home.config_file) / ATTACHMENTS
    mended, damaged = [], {}
    for sha256 in sorted(snapshots.attachments_of(snapshot)):
        if snapshots.secure(sha256, live, pool):
            continue
        # It may have been let go since the snapshot, and must not come back then.
        with home.db.lock(ATTACHMENTS):
            used = _describe(home, sha256)
            if used and (sound := snapshots.intact(sha256, pool)):
                snapshots.copy(sound, live / sha256)
                mended.append(sha256)
            elif used:
                damaged[sha256] = used
    return mended, damaged


def _describe(home: Home, sha256: str) -> str | None:
    """Name an attachment and its entry, unless no entry has it any more."""
    with home.db.read() as conn:
        used = conn.execute(select(attachments).where(attachments.c.sha256 == sha256)).first()
    return f"{used.name} of entry #{used.entry_id}" if used else None


def _note_failure(stamp: Path, why: str) -> None:
    """Store why a backup failed, for the next command to tell. Nobody watches one in the background."""
    with suppress(OSError):
        stamp.touch(mode=0o600)
        stamp.write_text(why, "utf-8")
