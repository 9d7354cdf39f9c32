"""Files that only their owner may read."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(path)
    return path


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder, then remove it. Its name is fixed, so the next run clears what a killed one left."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode=0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def make_private(path: Path) -> None:
    """Take away the rights of group and others, if the path exists and has any."""
    if path.exists() and (mode := path.stat().st_mode) & 0o077:
        path.chmod(mode & 0o700)


def replace_text(path: Path, text: str) -> None:
    """Replace a file's text so that a crash leaves the old or the new, never a part. Follows a symlink."""
    target = path.resolve()
    with sole_draft(target.with_name(f".{target.name}.{os.urandom(4).hex()}")) as draft:
        with written_through(draft) as file:
            file.write(text.encode())
        draft.replace(target)


@contextmanager
def sole_draft(path: Path) -> Iterator[Path]:
    """Yield a new, empty file, and remove it afterwards unless it was renamed. Nobody else may use the name."""
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def written_through(path: Path) -> Iterator[BinaryIO]:
    """Open a private file for writing, and sync it to the disk when the block ends."""
    path.touch(mode=0o600)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
