"""Where an export goes: a new folder, zip or file that appears only when it is whole, or standard output."""

import os
import shutil
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import IO

from diary.errors import BadInput
from diary.files import scratch_folder
from diary.store import snapshots

STDOUT = Path("-")


@dataclass
class Destination:
    create: Callable[[str], AbstractContextManager[IO[bytes]]]
    single: bool
    """It takes one file, and so no attachments."""
    counts: Counter[str] = field(default_factory=Counter)
    left_out: list[str] = field(default_factory=list)
    remark: str = ""
    """What else its reader should know."""
    withheld: list[str] = field(default_factory=list)

    def write(self, name: str, parts: Iterable[str]) -> None:
        with self.create(name) as file:
            for part in parts:
                file.write(part.encode())

    def copy(self, name: str, source: Path | bytes | None, called: str) -> None:
        """Copy an attachment, unless it is missing or damaged. None stands for one that its reader may not have."""
        if source is None and not self.single:
            self.withheld.append(called)
            return
        if (
            self.single
            or source is None
            or (isinstance(source, Path) and not snapshots.intact(source.name, source.parent))
        ):
            self.left_out.append(called)
            return
        with source.open("rb") if isinstance(source, Path) else BytesIO(source) as original, self.create(name) as file:
            shutil.copyfileobj(original, file)
        self.counts["attachment"] += 1


@contextmanager
def opened(path: Path, *, single: bool) -> Iterator[Destination]:
    if path == STDOUT:
        yield Destination(lambda name: nullcontext(sys.stdout.buffer), single=True)
        sys.stdout.buffer.flush()
        return
    as_folder = not single and path.suffix.lower() != ".zip"
    unfinished = f".recall-export-{zlib.crc32(os.fsencode(path.resolve())):08x}"
    if path.exists() and not (as_folder and path.is_dir() and all(each.name == unfinished for each in path.iterdir())):
        raise BadInput(f"{path} exists, and an export overwrites nothing. Choose a new name.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder((path if path.is_dir() else path.parent) / unfinished) as scratch:
        partial = scratch / "export"
        if as_folder:
            partial.mkdir(mode=0o700)
            yield Destination(lambda name: _create(partial / name), single=False)
        elif single:
            yield Destination(lambda name: _create(partial), single=True)
        else:
            with zipfile.ZipFile(partial, "x", zipfile.ZIP_DEFLATED) as archive:
                yield Destination(lambda name: archive.open(name, "w", force_zip64=True), single=False)
        # An empty folder that is there stays, since it may be someone's working directory.
        for made in list(partial.iterdir()) if path.is_dir() else [partial]:
            made.rename(path if made == partial else path / made.name)


def _create(path: Path) -> IO[bytes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("xb")
