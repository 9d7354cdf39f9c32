"""Takes a snapshot, and prunes the older ones."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from diary.access.caller import Caller
from diary.config import ConfigFile
from diary.errors import RecallError
from diary.home import Home
from diary.store import snapshots
from diary.store.snapshots import Snapshot

LOCK = "backup"


@dataclass(frozen=True)
class Taken:
    snapshot: Snapshot
    pruned: list[Snapshot]


def folder(config_file: ConfigFile) -> Path:
    return config_file.folder / snapshots.FOLDER


def listed(config_file: ConfigFile) -> list[Snapshot]:
    """It needs no database, since that may be what is broken."""
    return snapshots.listed(folder(config_file))


def take(home: Home, caller: Caller) -> Taken:
    caller.require_privilege("take a backup")
    with home.db.lock(LOCK):
        return take_locked(home)


def keep_aside(home: Home, caller: Caller) -> Path:
    """Before a change that deletes for good. It is kept as long as a database that a restore replaced."""
    caller.require_privilege("take a backup")
    with home.db.lock(LOCK):
        return snapshots.take(home.db.path, folder(home.config_file), home.clock(), "replaced", quick=True)


def staging_of(database: Path) -> Path:
    """Where a restore works, while it holds `LOCK`."""
    return database.with_name(f"{database.name}.restoring")


def take_locked(home: Home) -> Taken:
    """For whoever holds `LOCK`."""
    backups, now = folder(home.config_file), home.clock()
    with _remembering_failure(snapshots.stamp_of(home.db.path)):
        # First, too: what an interrupted run left may be why the disk is full.
        shutil.rmtree(staging_of(home.db.path), ignore_errors=True)
        snapshots.tidy(backups)
        path = snapshots.take(home.db.path, backups, now)
        taken = next(each for each in snapshots.listed(backups) if each.path == path)
        if pruned := snapshots.prune(backups, now):
            snapshots.tidy(backups)
    return Taken(taken, pruned)


@contextmanager
def _remembering_failure(stamp: Path) -> Iterator[None]:
    """Nobody watches a backup in the background, so the next command tells."""
    try:
        yield
    except (RecallError, OSError) as error:
        with suppress(OSError):
            stamp.touch(mode=0o600)
            stamp.write_text(str(error), "utf-8")
        raise
    if stamp.exists():
        stamp.write_text("")
