"""Taking a snapshot: when asked, and once a day by whichever process gets there first."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from filelock import Timeout

from diary.access.caller import Caller
from diary.config import ConfigFile
from diary.errors import RecallError
from diary.home import Home
from diary.store import snapshots
from diary.store.snapshots import Snapshot

log = logging.getLogger(__name__)

LOCK = "backup"
FIRST_PAUSE_SECONDS = 10.0
RETRY_SECONDS = 3600.0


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


def take_if_due(home: Home) -> Taken | None:
    """None if this day, in UTC, has its snapshot, or another process is at work on it. The day's upkeep follows."""
    from diary.transfer import upkeep

    if not _is_due(home) and not upkeep.is_due(home):
        return None
    try:
        with home.db.lock(LOCK).acquire(blocking=False):
            taken = take_locked(home) if _is_due(home) else None
            upkeep.try_daily(home)
            return taken
    except Timeout:
        return None


def try_daily(home: Home) -> None:
    try:
        take_if_due(home)
    except (RecallError, OSError) as error:
        log.warning("The daily backup failed: %s", error)


def keep_daily(home: Home) -> None:
    """For a server, as long as its process lives."""

    def work() -> None:
        time.sleep(FIRST_PAUSE_SECONDS)
        while True:
            try_daily(home)
            time.sleep(RETRY_SECONDS)

    threading.Thread(target=work, name="recall-backup", daemon=True).start()


def start_if_due(home: Home) -> None:
    """For a command, which ends without waiting for it. The first hour of a new diary is left alone."""
    stamp, now = stamp_of(home.db.path), home.clock().timestamp()
    try:
        if not _is_due(home):
            return
        begun = stamp.exists()
        if begun and (failure := stamp.read_text("utf-8", "replace")):
            log.warning("The daily backup failed: %s", failure)
        if begun and 0 <= now - stamp.stat().st_mtime < RETRY_SECONDS:
            return
        stamp.touch(mode=0o600)
        os.utime(stamp, (now, now))
        if begun:
            subprocess.Popen(
                [sys.executable, "-P", "-m", "diary", "backup", "--if-due"],
                env=os.environ | {"RECALL_HOME": str(home.config_file.folder)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
    except OSError as error:
        log.warning("The daily backup could not start: %s.", error.strerror)


def stamp_of(database: Path) -> Path:
    """Its time is the last attempt's, and its text is why that failed."""
    return database.with_name(f"{database.name}.backup.stamp")


def _is_due(home: Home) -> bool:
    today = home.clock().astimezone(UTC).date()
    done = any(
        each.at.date() == today for each in listed(home.config_file) if each.kind not in ("replaced", "set-aside")
    )
    return not done and home.db.path.exists()


def take_locked(home: Home) -> Taken:
    """For whoever holds `LOCK`."""
    backups, now = folder(home.config_file), home.clock()
    with _remembering_failure(stamp_of(home.db.path)):
        # First, too: what an interrupted run left may be why the disk is full.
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
        stamp.touch(mode=0o600)
        stamp.write_text(str(error), "utf-8")
        raise
    if stamp.exists():
        stamp.write_text("")
