"""The daily snapshot, upkeep and encrypted copy, seen to by whichever process gets there first."""

import logging
import os
import subprocess
import sys
from datetime import UTC

from filelock import Timeout

from diary.access.caller import OWNER
from diary.backup.offsite import state
from diary.backup.snapshot import LOCK, Taken, listed, take_locked
from diary.errors import RecallError
from diary.home import Home
from diary.store.snapshots import stamp_of

log = logging.getLogger(__name__)

# A server looks for a due snapshot this long after it starts, and then every RETRY_SECONDS.
FIRST_PAUSE_SECONDS = 10.0
RETRY_SECONDS = 3600.0


def take_if_due(home: Home) -> Taken | None:
    """See to this UTC day's snapshot, upkeep and encrypted copy. Returns the snapshot, if this call took it."""
    # Every command loads this module, and upkeep loads every feature.
    from diary.backup import upkeep
    from diary.backup.offsite import copies

    if not (_is_due(home) or upkeep.is_due(home) or state.load(home.config_file)):
        return None
    try:
        with home.db.lock(LOCK).acquire(blocking=False):
            try:
                taken = take_locked(home) if _is_due(home) else None
                upkeep.try_daily(home)
            finally:
                if (known := copies.status(home, OWNER)) and copies.is_due(known, home.clock()):
                    copies.make_locked(home, known)
            return taken
    except Timeout:
        return None


def try_daily(home: Home) -> bool:
    """See to what is due, and return whether that went well. A failure is logged."""
    try:
        if taken := take_if_due(home):
            taken.require_sound()
    except (RecallError, OSError) as error:
        log.warning("The daily backup failed: %s", error)
        return False
    return True


def start_if_due(home: Home) -> None:
    """Start a due backup in its own process, so that a command need not wait. A new diary gets an hour first."""
    stamp, now = stamp_of(home.db.path), home.clock().timestamp()
    try:
        begun = stamp.exists()
        if begun and (failure := stamp.read_text("utf-8", "replace")):
            log.warning("The daily backup failed: %s", failure)
        known = None if home.db.moved_to() else state.load(home.config_file)
        if known and known.problem:
            log.warning("The last encrypted copy failed: %s", known.problem)
        if not (_is_due(home) or (known and known.is_due(home.clock()))):
            return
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


def _is_due(home: Home) -> bool:
    today = home.clock().astimezone(UTC).date()
    done = any(
        each.at.date() == today for each in listed(home.config_file) if each.kind not in ("replaced", "set-aside")
    )
    return not done and home.db.path.exists()
