"""Chooses the folder and its passphrase, or stops the copies."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from diary.access.caller import Caller
from diary.backup import snapshot
from diary.backup.offsite import age, copies, layout, state
from diary.backup.offsite.state import State
from diary.config import ConfigFile
from diary.errors import BadInput
from diary.files import sole_draft, written_through
from diary.home import Home
from diary.store import database

PASSPHRASE_MIN, PASSPHRASE_MAX = 12, 1_000


class WrongPassphrase(BadInput):
    pass


def set_up(home: Home, caller: Caller, folder: Path, passphrase: str, new_passphrase: str | None = None) -> State:
    """Keep daily copies in `folder`, and make the first. A folder that this diary has used keeps its key and copies."""
    caller.require_privilege("set up backups")
    home.db.require_local()
    require_place(home.config_file, folder)
    if new_passphrase is not None:
        _require_usable(new_passphrase)
    with home.db.lock(snapshot.LOCK):
        known, ours = state.load(home.config_file), (database.get(home.db, state.RECIPIENTS) or "").split()
        if is_in_use(folder):
            # A snapshot from before the setup does not know the folder, but its home does.
            identity = _unlock_own(folder, passphrase, [*ours, known.recipient] if known else ours)
        elif known and known.folder == folder:
            raise BadInput(
                f"{folder} had this diary's copies, and has none now. Mount it. "
                "To begin anew there, run `recall backup stop` first."
            )
        else:
            _require_usable(new_passphrase := new_passphrase or passphrase)
            identity = age.new_identity()
        recipient = age.recipient_of(identity)
        newest = layout.newest(folder)
        if newest and known and known.recipient == recipient and (recipient not in ours or newest.name > known.newest):
            layout.keep(folder, newest, "the next copy is of another machine's diary, or of a much earlier state")
        with home.db.write() as conn:
            database.put(conn, state.RECIPIENTS, " ".join(sorted({*ours, recipient})))
        if new_passphrase:
            _write_key(folder, age.lock(identity, new_passphrase))
        return copies.make_locked(home, adopt(home.config_file, folder, recipient))


def require_place(config_file: ConfigFile, folder: Path) -> None:
    """Refuse a path that cannot be the folder, which takes no passphrase to tell."""
    if folder.resolve().is_relative_to(config_file.folder.resolve()):
        raise BadInput(f"{folder} is inside Recall's own folder, and would be lost with it. Choose one elsewhere.")
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise BadInput(f"{nearest} is a file, or a link to nothing. Name a folder, or mount it.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise BadInput(f"This account cannot write to {nearest}. Give it that right, or choose another folder.")


def adopt(config_file: ConfigFile, folder: Path, recipient: str) -> State:
    """Make this home the one that adds to a folder, from its newest copy on."""
    known, key = state.load(config_file), hashlib.sha256((folder / layout.KEY).read_bytes()).hexdigest()
    found = State(folder, recipient, key, machine=os.urandom(4).hex())
    if newest := layout.newest(folder):
        path = folder / newest.name
        found = replace(found, newest=newest.name, size=path.stat().st_size if path.exists() else 0)
    if known and (known.recipient, known.newest) == (recipient, found.newest):
        found = replace(found, copied_at=known.copied_at, entries=known.entries, unused_since=known.unused_since)
    return state.save(config_file, found)


def stop(home: Home, caller: Caller) -> State | None:
    """Make no more copies, and return the state that ends. The folder stays as it is."""
    caller.require_privilege("stop the backups")
    with home.db.lock(snapshot.LOCK):
        known = state.load(home.config_file)
        for path in state.files(home.config_file):
            path.unlink(missing_ok=True)
    return known


def is_in_use(folder: Path) -> bool:
    """Whether the folder has its passphrase already, even if little of it has arrived."""
    return any(folder.glob(f"*{Path(layout.KEY).stem}*")) or bool(layout.newest(folder) or layout.attachments(folder))


def shares_disk(config_file: ConfigFile, folder: Path) -> bool:
    return folder.stat().st_dev == config_file.folder.stat().st_dev


def unlock(folder: Path, passphrase: str) -> str:
    """Return the folder's private key."""
    key = folder / layout.KEY
    try:
        identity = age.unlock(key.read_bytes(), passphrase) if passphrase.isprintable() else None
    except (FileNotFoundError, age.Unreadable):
        raise BadInput(
            f"{key} is missing or damaged, and no copy opens without it. Nothing was changed. "
            f"{layout.wait_for(folder)}, or put that file back."
        ) from None
    if not identity:
        raise WrongPassphrase(f"The passphrase is wrong for {folder}. Nothing was changed.")
    return identity


def _unlock_own(folder: Path, passphrase: str, ours: list[str]) -> str:
    """Return the private key of a folder in use, unless its copies are of another diary, which ours would push out."""
    try:
        identity = unlock(folder, passphrase)
    except WrongPassphrase as error:
        raise BadInput(
            f"{error} To change it, give the present one with --new-passphrase. If it is forgotten, "
            "or the copies are another diary's, choose another folder."
        ) from None
    if age.recipient_of(identity) not in ours:
        raise BadInput(
            f"{folder} holds the copies of another diary, so nothing was changed. "
            f"`recall restore {folder}` brings that one here. For this one, choose another folder."
        )
    return identity


def _require_usable(passphrase: str) -> None:
    if not PASSPHRASE_MIN <= len(passphrase) <= PASSPHRASE_MAX or not passphrase.isprintable():
        raise BadInput(
            f"The passphrase must have {PASSPHRASE_MIN} to {PASSPHRASE_MAX:,} printable characters, since whoever "
            "has the folder can keep guessing. A few random words do well."
        )


def _write_key(folder: Path, locked: bytes) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with sole_draft(folder / layout.DRAFT) as draft:
        with written_through(draft) as file:
            file.write(locked)
        if draft.read_bytes() != locked:
            raise BadInput(f"The key did not read back from {folder}. Check that disk.")
        draft.replace(folder / layout.KEY)
