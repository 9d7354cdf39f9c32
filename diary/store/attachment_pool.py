"""The backups' copies of attachments: one for each file, shared by every snapshot that names it."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from diary.files import private_folder, written_through


def intact(sha256: str, *folders: Path) -> Path | None:
    """The first of the folders' files of this name that has the bytes which the name promises."""
    for path in (folder / sha256 for folder in folders):
        # A bad sector reads as an error.
        with suppress(OSError), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                return path
    return None


def copy(source: Path, target: Path) -> None:
    """Copy a file under another name, which appears only once it is whole. A hard link would share any damage."""
    partial = private_folder(target.parent) / f"{target.name}.{os.getpid()}.partial"
    try:
        with source.open("rb") as original, written_through(partial) as file:
            shutil.copyfileobj(original, file)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def secure(sha256: str, live: Path, pool: Path) -> bool:
    """Give the pool a sound copy of its own, if the live file is sound. Returns whether that is."""
    if not intact(sha256, live):
        return False
    if not intact(sha256, pool) or (pool / sha256).samefile(live / sha256):
        copy(live / sha256, pool / sha256)
    return True


def retire(sha256: str, live: Path, pool: Path) -> None:
    """Take a live file away, and leave the best copy that there is in the pool."""
    if intact(sha256, pool):
        (live / sha256).unlink(missing_ok=True)
    elif (live / sha256).exists():
        copy(live / sha256, pool / sha256)
        (live / sha256).unlink()
