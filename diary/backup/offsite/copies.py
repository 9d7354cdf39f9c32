"""Makes an encrypted copy, thins the older ones, and tells of a failure. It needs only the public key."""

import hashlib
import logging
import os
import shutil
import tempfile
import zlib
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import func, select

from diary.access.caller import Caller
from diary.backup import bundle, snapshot
from diary.backup.offsite import age, layout, sandbox, state
from diary.backup.offsite.layout import Copy
from diary.backup.offsite.state import State
from diary.errors import RecallError, StoreError, of_system
from diary.files import replace_text, scratch_folder, sole_draft
from diary.home import Home
from diary.store import database, opening, read_only, snapshots
from diary.store.snapshots import Snapshot
from diary.store.tables import attachments, entries

log = logging.getLogger(__name__)

NOTIFY_EVERY = timedelta(days=1)
MANY_ENTRIES = 10
"""Losing half the diary is taken for an accident if that is this many entries, or all of them."""


def status(home: Home, caller: Caller) -> State | None:
    """Return where the copies go and how the last one went, without a look at the folder, which may be slow."""
    caller.require_privilege("see the backups")
    return None if home.config.remote else state.load(home.config_file)


def make(home: Home, caller: Caller, *, if_due: bool = False) -> State | None:
    """Make a copy now, if a folder is set up."""
    with ExitStack() as held:
        try:
            held.enter_context(home.db.lock(snapshot.LOCK))
        except OSError:
            # A read-only disk takes no lock.
            if not home.db.read_only:
                raise
        known = status(home, caller)
        return make_locked(home, known) if known and (not if_due or is_due(known, home.clock())) else None


def make_locked(home: Home, known: State) -> State:
    """Make a copy, and return the new state. A failure is recorded and sent before it is raised. Hold the lock."""
    try:
        if found := folder_fault(known):
            raise StoreError(found)
        with scratch_folder(_staging(home)) as stage:
            return _make(home, _caught_up(known), stage)
    except (RecallError, OSError) as error:
        problem = _worded(error, home, known.folder)
    if known.recipient:
        with suppress(OSError):
            state.save(home.config_file, replace(state.load(home.config_file) or known, problem=problem))
    _notify(home, known)
    raise StoreError(f"No encrypted copy was made: {problem}")


def is_due(known: State, now: datetime) -> bool:
    """Whether today has no copy in the folder, or the last try failed."""
    return bool(fault(known)) or _caught_up(known).is_due(now)


def fault(known: State) -> str | None:
    """Look at the folder, and say why it cannot take a copy, or has lost the last one."""
    try:
        if found := folder_fault(known):
            return found
        known = _caught_up(known)
        last = known.folder / known.newest
        is_there = layout.is_evicted(last) or (last.is_file() and last.stat().st_size == known.size)
        return None if is_there else f"{last} is gone or cut short."
    except OSError as error:
        return of_system(error)


def folder_fault(known: State) -> str | None:
    """Say why the folder must not be written to. Only the owner can mend that."""
    if not known.recipient:
        return known.problem
    key, setup = known.folder / layout.KEY, f"`recall backup setup {known.folder}`"
    if not (key.is_file() or layout.is_evicted(key)):
        return f"{known.folder} is not mounted, or has lost {layout.KEY}. Mount it, or put that file back."
    if key.is_file() and hashlib.sha256(key.read_bytes()).hexdigest() != known.key_sha256:
        return f"{key} has changed, so the copies may not open. Check it with {setup}."
    # Two machines taking turns would leave it to chance which diary a restore brings.
    newest, ours = layout.newest(known.folder), layout.named(_caught_up(known).newest)
    if newest and not (ours and newest <= ours):
        return (
            f"Another machine has made a copy in {known.folder}. Run {setup} on the one that has your diary, "
            "and `recall backup stop` on the other."
        )
    return None


def _caught_up(known: State) -> State:
    """Add to the state a copy that this home made and could not record."""
    with suppress(OSError):
        copy, guide = layout.newest(known.folder), (known.folder / layout.GUIDE).read_text("utf-8", "replace")
        if copy and copy.name != known.newest and layout.signature(copy, known.machine) in guide:
            size = path.stat().st_size if (path := known.folder / copy.name).exists() else 0
            return replace(known, newest=copy.name, size=size, copied_at=copy.at, problem=None)
    return known


def _staging(home: Home) -> Path:
    """Choose where the copy is prepared: in the home if it has room, else in memory, else with temporary files.

    Never in the owner's folder, where a sync program would send the plain text off.
    """
    own, spare = snapshot.staging_of(home.db.path), f"recall-{zlib.crc32(bytes(home.db.path)):08x}.staging"
    places = [own, Path("/dev/shm", spare)]
    with suppress(FileNotFoundError):
        places.append(Path(tempfile.gettempdir(), spare))
    for place in places:
        shutil.rmtree(place, ignore_errors=True)  # what a killed run left
    # The database is there twice while its index is dropped.
    needed = 2 * home.db.path.stat().st_size + read_only.FULL_BYTES
    usable = (place for place in places[home.db.read_only :] if not read_only.is_unwritable(place.parent))
    return next((place for place in usable if shutil.disk_usage(place.parent).free > needed), own)


def _make(home: Home, known: State, stage: Path) -> State:
    """Write the attachments, then the copy that needs them, then the guide that announces it."""
    folder, now, last = known.folder, home.clock().astimezone(UTC), layout.named(known.newest)
    copy = Copy(last.number + 1 if last else 1, now.replace(microsecond=0))
    garbled = snapshot.stage(home, staged := stage / bundle.DATABASE)
    with opening.opened(staged) as db, db.read() as conn:
        rows = conn.execute(select(attachments).order_by(attachments.c.id)).all()
        count = conn.scalar(select(func.count()).select_from(entries)) or 0
        recipients = (database.get(conn, state.RECIPIENTS) or "").split()
    names = {sha256: layout.attachment(known.recipient, sha256) for sha256 in snapshots.attachments_of(staged)}
    stored = {sha256: name for sha256, name in names.items() if _store(home, known, sha256, folder / name)}
    listed = [
        {"name": row.name, "entry": row.entry_id, "file": stored.get(row.sha256), "sha256": row.sha256} for row in rows
    ]
    files = {bundle.DATABASE: staged} | bundle.with_credentials(home.config_file, stage)
    bundle.write(stage / "copy.zip", files, now, attachments=listed)
    unused = {
        name: known.unused_since.get(name, copy.number) for name in layout.attachments(folder) - {*names.values()}
    }
    with sole_draft(folder / layout.DRAFT) as draft:
        age.encrypt(stage / "copy.zip", draft, known.recipient)
        made = replace(known, newest=copy.name, size=draft.stat().st_size, entries=count, unused_since=unused)
        before = max(layout.traces(folder), default=None)
        if before and (why := _break(known, made, same_diary=known.recipient in recipients)):
            layout.keep(folder, before, why)
            log.warning("%s is kept for good, since %s. `recall restore` brings it back.", folder / before.name, why)
        # Claimed first, or after a crash it would look like another machine's.
        signature = "" if _record(home, made) else layout.signature(copy, known.machine)
        if signature:
            replace_text(folder / layout.GUIDE, layout.guide(copy, signature))
        draft.replace(folder / copy.name)
    replace_text(folder / layout.GUIDE, layout.guide(copy, signature))
    _record(home, known := replace(made, copied_at=copy.at, problem=None))
    if known.recipient not in recipients:
        with suppress(StoreError), home.db.write() as conn:
            database.put(conn, state.RECIPIENTS, " ".join([*recipients, known.recipient]))
    if not garbled:
        try:
            _thin(known, now)
        except OSError as error:
            log.warning("Older encrypted copies could not be removed: %s", of_system(error))
    return known


def _break(before: State, after: State, *, same_diary: bool) -> str | None:
    """Say why the copies from now on cannot stand in for the one before, if they cannot."""
    if not same_diary:
        return "the next copy is of another diary, or of a much earlier state"
    lost = before.entries - after.entries
    if (lost >= max(after.entries, MANY_ENTRIES)) or (lost > 0 and not after.entries) or after.size < before.size / 2:
        return "the next copy has half as much or less"
    return None


def _record(home: Home, known: State) -> bool:
    """Save the state, and return whether that worked. A full disk must not stop the copy."""
    try:
        state.save(home.config_file, known)
    except OSError:
        return False
    return True


def _store(home: Home, known: State, sha256: str, target: Path) -> bool:
    """Encrypt an attachment into the folder, unless it is there. False if it is neither there nor sound here."""
    if layout.is_evicted(target):
        return True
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
    thinned = sorted({*layout.copies(known.folder)} - {*layout.kept(known.folder)}, reverse=True)
    present = [Snapshot(known.folder / each.name, "snapshot", each.at, 0) for each in thinned]
    for each in snapshots.surplus(present, now):
        each.path.unlink(missing_ok=True)
    oldest = min((each.number for each in layout.traces(known.folder)), default=0)
    for name, number in known.unused_since.items():
        if number <= oldest:
            (known.folder / name).unlink(missing_ok=True)


def _worded(error: RecallError | OSError, home: Home, folder: Path) -> str:
    said = str(error)
    if isinstance(error, OSError):
        said = of_system(error) if error.filename else f"While copying to {folder}: {of_system(error)}"
    return " ".join(filter(None, [said, sandbox.advice(home.config_file, folder)]))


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
