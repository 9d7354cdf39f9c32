"""`setup.json`: which files setup has changed and how they were, so that it can give them back."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from diary.agents.setup.catalog import Place
from diary.agents.setup.documents import Document
from diary.clock import system_clock
from diary.errors import ConfigError
from diary.files import private_folder, replace_text

MANIFEST_FILE, BACKUPS = "setup.json", "agent-backups"


class Record(BaseModel):
    place: Place
    backup: str | None = None
    """The file before setup first changed it. None if there was no file."""
    written: str | None = None
    """A digest of what setup last saved, for as long as nobody else has changed the file."""
    replaced: Any = None
    """The owner's own server entry, where ours took its place."""
    folders: list[Path] = []
    """Those made for the file, the deepest first."""


class Manifest(BaseModel):
    records: list[Record] = []
    secret: str | None = None
    """A digest of the hooks' secret, if setup saved that file."""

    @property
    def places(self) -> list[Place]:
        return [record.place for record in self.records]

    @property
    def projects(self) -> list[Path]:
        return [place.project for place in self.places if place.project]

    def find(self, place: Place) -> Record | None:
        return next((record for record in self.records if record.place == place), None)

    def sharing(self, place: Place) -> list[Record]:
        """Return the records of other agents in the same file, such as a project's AGENTS.md."""
        target = place.path.resolve()
        return [each for each in self.records if each.place != place and each.place.path.resolve() == target]


def read_manifest(folder: Path) -> Manifest:
    try:
        return Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
    except FileNotFoundError:
        return Manifest()
    except ValidationError:
        raise ConfigError(
            f"{folder / MANIFEST_FILE} is damaged. Delete it: setup still knows its own entries in agents' files."
        ) from None


@contextmanager
def edit_manifest(folder: Path, *, dry_run: bool = False) -> Iterator[Manifest]:
    """Lock and yield the manifest. It is saved after a failure too, since some files may have changed by then."""
    if dry_run:
        yield read_manifest(folder)
        return
    with FileLock(private_folder(folder) / "setup.lock", mode=0o600):
        manifest = read_manifest(folder)
        try:
            yield manifest
        finally:
            if manifest == Manifest():
                (folder / MANIFEST_FILE).unlink(missing_ok=True)
            else:
                replace_text(folder / MANIFEST_FILE, manifest.model_dump_json(indent=2) + "\n")


def back_up(folder: Path, name: str, raw: str) -> str:
    """Save a copy, and return its name. It goes in the home folder: beside a project's file it would be committed."""
    prefix = f"{name.lstrip('.')}-{system_clock():%Y%m%d-%H%M%S}-"
    with tempfile.NamedTemporaryFile(
        dir=private_folder(folder / BACKUPS), prefix=prefix, suffix=".bak", delete=False
    ) as file:
        file.write(raw.encode())
    return Path(file.name).name


def original(folder: Path, record: Record) -> Document | None:
    """Return a file as it was before setup changed it. None if its backup is gone."""
    if record.backup is None:
        return Document(None)
    found = Document.read(folder / BACKUPS / record.backup)
    return None if found.raw is None else found
