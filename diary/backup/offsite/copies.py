"""Makes an encrypted copy, thins the older ones, and tells of a failure. It needs only the public key."""

import errno
import hashlib
import logging
import os
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import select

from diary.access.caller import Caller
from diary.backup import bundle, snapshot
from diary.backup.offsite import age, layout, state
from diary.backup.offsite.layout import Copy
from diary.backup.offsite.state import State
from diary.errors import RecallError, StoreError, of_system
from diary.files import replace_text, scratch_folder, sole_draft
from diary.home import Home
from diary.store import opening, snapshots
from diary.store.snapshots import Snapshot
from diary.store.tables import attachments

log = logging.getLogger(__name__)

NOTIFY_EVERY = timedelta(days=1)


def status(home: Home, caller: Caller) -> State | None:
    """Return where the copies go and how the last one went, without a look at the folder, which may be slow."""
    caller.require_privilege("see the backups")
    return None if home.config.remote else state.load(home.config_file)


def make(home: Home, caller: Caller) -> State | None:
    """Make a copy now, if a folder is set up."""
    with home.db.lock(snapshot.LOCK):
        known = status(home, caller)
        return known and make_locked(home, known)


def make_locked(home: Home, known: State) -> State:
    """Make a copy, and return the new state. A failure is recorded and sent before it is raised. Hold the lock."""
    try:
        if found := folder_fault(known):
            raise StoreError(found)
        with scratch_folder(snapshot.staging_of(home.db.path)) as stage:
            return _make(home, known, stage)
    except (RecallError, OSError) as error:
        problem = _worded(error, known.folder)
    if known.recipient:
        with suppress(OSError):
            state.save(home.config_file, replace(state.load(home.config_file) or known, problem=problem))
    _notify(home, known)
    raise StoreError(f"No encrypted copy was made: {problem}")


def fault(known: State) -> str | None:
    """Look at the folder, and say why it cannot take a copy, or has lost the last one."""
    try:
        if found := folder_fault(known):
            return found
        last = known.folder / known.newest
        return None if last.is_file() and last.stat().st_size == known.size else f"{last} is gone or cut short."
    except OSError as error:
        return of_system(error)


def folder_fault(known: State) -> str | None:
    """Say why the folder must not be written to. Only the owner can mend that."""
    if not known.recipient:
        return known.problem
    key, setup = known.folder / layout.KEY, f"`recall backup setup {known.folder}`"
    if not key.is_file():
        return f"{known.folder} is not mounted, or has lost {layout.KEY}. Mount it, or put that file back."
    if hashlib.sha256(key.read_bytes()).hexdigest() != known.key_sha256:
        return f"{key} has changed, so the copies may not open. Check it with {setup}."
    # Two machines taking turns would leave it to chance which diary a restore brings.
    if (newest := layout.newest(known.folder)) and not ((ours := layout.named(known.newest)) and newest <= ours):
        return (
            f"Another machine has made a copy in {known.folder}. Run {setup} on the one that has your diary, "
            "and `recall backup stop` on the other."
        )
    return None


def _make(home: Home, known: State, stage: Path) -> State:
    """Write the attachments, then the copy that needs them, then the guide that announces it."""
    folder, now, last = known.folder, home.clock().astimezone(UTC), layout.named(known.newest)
    copy = Copy(last.number + 1 if last else 1, now.replace(microsecond=0))
    garbled = snapshot.stage(home, database := stage / bundle.DATABASE)
    with opening.opened(database) as db, db.read() as conn:
        rows = conn.execute(select(attachments).order_by(attachments.c.id)).all()
    names = {sha256: layout.attachment(known.recipient, sha256) for sha256 in snapshots.attachments_of(database)}
    stored = {sha256: name for sha256, name in names.items() if _store(home, known, sha256, folder / name)}
    listed = [
        {"name": row.name, "entry": row.entry_id, "file": stored.get(row.sha256), "sha256": row.sha256} for row in rows
    ]
    files = {bundle.DATABASE: database} | bundle.with_credentials(home.config_file, stage)
    bundle.write(stage / "copy.zip", files, now, attachments=listed)
    unused = {
        name: known.unused_since.get(name, copy.number) for name in layout.attachments(folder) - {*names.values()}
    }
    with sole_draft(folder / layout.DRAFT) as draft:
        age.encrypt(stage / "copy.zip", draft, known.recipient)
        # Claimed first, or after a crash it would look like another machine's.
        known = replace(known, newest=copy.name, size=draft.stat().st_size, unused_since=unused)
        state.save(home.config_file, known)
        draft.replace(folder / copy.name)
    replace_text(folder / layout.GUIDE, layout.guide(copy))
    known = state.save(home.config_file, replace(known, copied_at=copy.at, problem=None))
    if not garbled:
        try:
            _thin(known, now)
        except OSError as error:
            log.warning("Older encrypted copies could not be removed: %s", of_system(error))
    return known


def _store(home: Home, known: State, sha256: str, target: Path) -> bool:
    """Encrypt an attachment into the folder, unless it is there. False if it is neither there nor sound here."""
    places = [place / snapshots.ATTACHMENTS for place in (home.config_file.folder, snapshot.folder(home.config_file))]
    with suppress(FileNotFoundError):
        found, live = target.stat(), places[0] / sha256
        # Only a file that has changed is opened, since a sync client may have to download it for that.
        changed = not known.copied_at or found.st_mtime > known.copied_at.timestamp()
        if found.st_size > age.payload_bytes(live.stat().st_size) and (not changed or age.is_whole(target, live)):
            return True
    if not (source := snapshots.intact(sha256, *places)):
        return target.exists()
    target.parent.mkdir(mode=0o700, exist_ok=True)
    with sole_draft(known.folder / layout.DRAFT) as draft:
        age.encrypt(source, draft, known.recipient)
        draft.replace(target)
    return True


def _thin(known: State, now: datetime) -> None:
    """Keep the copies that would be kept as snapshots, and the attachments that any of them may need."""
    present = [Snapshot(known.folder / each.name, "snapshot", each.at, 0) for each in layout.copies(known.folder)]
    for each in snapshots.surplus(present, now):
        each.path.unlink(missing_ok=True)
    oldest = min((each.number for each in layout.copies(known.folder)), default=0)
    for name, number in known.unused_since.items():
        if number <= oldest:
            (known.folder / name).unlink(missing_ok=True)


def _worded(error: RecallError | OSError, folder: Path) -> str:
    if isinstance(error, RecallError):
        return str(error)
    if error.errno == errno.EROFS and "INVOCATION_ID" in os.environ:
        return f"{of_system(error)} A systemd unit needs ReadWritePaths=-{folder}."
    return of_system(error) if error.filename else f"While copying to {folder}: {of_system(error)}"


def _notify(home: Home, known: State) -> None:
    """Tell `notifyUrls` of a failure, once a day. An empty file's time records that, so it works on a full disk."""
    stamp, now = home.config_file.folder / state.NOTIFIED, home.clock().timestamp()
    if not home.config.notify_urls:
        return
    from apprise import Apprise, NotifyFormat

    with suppress(OSError):
        if stamp.exists() and 0 <= now - stamp.stat().st_mtime < NOTIFY_EVERY.total_seconds():
            return
        last = f"The last good one is of {known.copied_at:%Y-%m-%d}." if known.copied_at else "There is none yet."
        text = f"The encrypted copy of your diary failed. {last} `recall doctor` says why."
        sent = [
            Apprise(url).notify(text, "Backup failed", body_format=NotifyFormat.TEXT) for url in home.config.notify_urls
        ]
        if any(sent):
            stamp.touch(mode=0o600)
            os.utime(stamp, (now, now))
