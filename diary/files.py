"""Files that only their owner may read."""

import os
import tempfile
from pathlib import Path


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    make_private(path)
    return path


def make_private(path: Path) -> None:
    """Take away the rights of group and others, if the path exists and has any."""
    if path.exists() and (mode := path.stat().st_mode) & 0o077:
        path.chmod(mode & 0o700)


def replace_text(path: Path, text: str) -> None:
    """Swap in new content so that a crash leaves the old or the new, never a part. Follows a symlink."""
    target = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)
