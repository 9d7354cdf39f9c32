"""Restores from the encrypted copies. A copy and its attachments are checked whole before the home is touched."""

import json
import os
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from io import BytesIO
from pathlib import Path

from diary.access.caller import Caller
from diary.backup import bundle, restore
from diary.backup.offsite import age, layout, sandbox, setup, state
from diary.config import ConfigFile
from diary.errors import BadInput
from diary.files import private_folder, written_through
from diary.store.snapshots import ATTACHMENTS, SHA256
from diary.words import counted


def is_source(path: Path) -> bool:
    return path.is_dir() or path.suffix == ".age"


def locate(source: Path) -> Path:
    """Return the copy that a path stands for: itself, or a folder's newest."""
    if not source.is_dir():
        return source
    if not (newest := layout.newest(source)):
        below = [key.parent for key in source.glob(f"*/{layout.KEY}")]
        advice = f"Did you mean {below[0]}?" if below else "Mount it, or let it finish syncing."
        raise BadInput(f"{source} holds no copy made by `recall backup setup`, so nothing was changed. {advice}")
    return layout.file_of(source, newest)


def restore_copy(
    config_file: ConfigFile,
    caller: Caller,
    copy: Path,
    now: datetime,
    opener: restore.Opener,
    *,
    passphrase: str,
    skip_missing: bool = False,
    **options: bool,
) -> restore.Report:
    """Restore an encrypted copy, and carry on the daily copies in its folder. `options` are `restore_backup`'s."""
    caller.require_privilege("restore a backup")
    folder, identity = copy.parent, setup.unlock(copy.parent, passphrase)
    is_sound = cache(partial(_is_sound, folder, identity))
    try:
        needed = _needed(copy, identity)
    except age.Unreadable:
        raise _refusal(copy, f"{copy} is missing, cut short or damaged", identity, is_sound) from None
    if (lacking := sorted(each for each in needed if not is_sound(each))) and not skip_missing:
        first = folder / layout.attachment(age.recipient_of(identity), lacking[0])
        fault = f"{copy.name} needs {counted(len(lacking), 'attachment')} that did not open, such as {first}"
        raise _refusal(copy, fault, identity, is_sound, " --skip-missing restores all the rest.")
    report = restore.restore_backup(
        config_file,
        caller,
        copy,
        now,
        opener,
        guards=None,
        unpack=partial(_unpack, copy, identity, needed - set(lacking)),
        **options,
    )
    if not (folder / layout.GUIDE).exists():
        report.notes.append(f"{layout.GUIDE} is missing, so nothing tells whether a newer copy is still to arrive.")
    if others := [path for each in layout.kept(folder) if (path := layout.file_of(folder, each)) != copy]:
        report.notes.append(
            f"An earlier copy may have much that this one lacks. To look, run `recall restore {others[0]} --dry-run`."
        )
    if not options.get("dry_run"):
        report.notes.append(_carry_on(config_file, copy, age.recipient_of(identity), report.entries))
    return report


def _needed(copy: Path, identity: str) -> set[str]:
    """Decrypt a copy in memory, and return the hashes of the attachments that were stored with it."""
    age.decrypt(copy, identity, (plain := BytesIO()).write)
    try:
        with zipfile.ZipFile(plain) as archive:
            listed = json.loads(archive.read(bundle.MANIFEST))["attachments"]
        return {each["sha256"] for each in listed if each["file"] and SHA256.fullmatch(each["sha256"])}
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError):
        raise BadInput(f"{copy} is not a copy of a diary. Name its folder, or a `recall-*.zip.age` in it.") from None


def _is_sound(folder: Path, identity: str, sha256: str) -> bool:
    try:
        return age.decrypt(folder / layout.attachment(age.recipient_of(identity), sha256), identity) == sha256
    except age.Unreadable:
        return False


def _refusal(copy: Path, fault: str, identity: str, is_sound: Callable[[str], bool], more: str = "") -> BadInput:
    """Word why a copy cannot be restored, and name the newest other one that can."""
    other = "No other copy there is whole."
    for path in (copy.with_name(each.name) for each in layout.copies(copy.parent) if each.name != copy.name):
        with suppress(age.Unreadable, BadInput):
            if all(map(is_sound, _needed(path, identity))):
                other = f"Or take the newest whole copy: `recall restore {path}`."
                break
    return BadInput(f"{fault}, so nothing was changed. {layout.wait_for(copy.parent)}, and try again. {other}{more}")


def _unpack(copy: Path, identity: str, hashes: set[str], into: Path) -> None:
    recipient, archive = age.recipient_of(identity), into / "copy.zip"
    files = {copy: archive} | {
        copy.parent / layout.attachment(recipient, sha256): private_folder(into / ATTACHMENTS) / sha256
        for sha256 in hashes
    }
    for source, target in files.items():
        try:
            with written_through(target) as file:
                age.decrypt(source, identity, file.write)
        except age.Unreadable:
            raise BadInput(f"{source} changed while it was read, so nothing was restored. Try again.") from None
    bundle.unpack(archive, into)
    archive.unlink()


def _carry_on(config_file: ConfigFile, copy: Path, recipient: str, entries: int) -> str:
    """Send the daily copies to the folder, unless this home has one already. Returns a note for the owner."""
    known, folder = state.load(config_file), copy.parent
    if known and known.recipient and known.folder != folder:
        return f"The daily encrypted copies still go to {known.folder}."
    if not os.access(folder, os.W_OK):
        return f"{folder} is read-only. `recall backup setup FOLDER` starts the daily encrypted copies again."
    if (newest := layout.newest(folder)) and layout.file_of(folder, newest) != copy:
        # There may be no room, and the diary is restored all the same.
        with suppress(OSError):
            layout.keep(folder, newest, "an earlier copy was restored, and the next ones lack what came after that")
    adopted, restored = setup.adopt(config_file, folder, recipient), layout.named(copy.name)
    copied_at = adopted.copied_at or (restored.at if restored else None)
    state.save(config_file, replace(adopted, entries=entries, copied_at=copied_at))
    unsynced = " It is on the diary's disk, so keep it synced." if setup.shares_disk(config_file, folder) else ""
    said = f"The daily encrypted copies carry on in {folder}.{unsynced} `recall backup stop` ends that."
    return " ".join(filter(None, [said, sandbox.advice(config_file, folder)]))
