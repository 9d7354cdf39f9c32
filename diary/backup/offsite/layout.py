"""The files in the owner's folder. All are named `recall-…`, and no other file there is touched."""

import hmac
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from diary.files import replace_text

KEY, GUIDE, ATTACHMENTS = "recall-key.age", "recall-README.txt", "recall-attachments"
DRAFT = ".recall-copy.partial"
KEEP = ".keep"

# Sync programs add to a name at either end while a file arrives, and before its last dot after a conflict.
_STEM = re.compile(r"recall-(\d{5,9})-(\d{8}-\d{6})")
_COPY = re.compile(rf"{_STEM.pattern}\.zip\.age")
_ATTACHMENT = re.compile(r"[0-9a-f]{40}\.age")

_GUIDE = """\
This folder holds encrypted copies of a Recall diary. Keep all of it together.
The newest copy is {newest}.

To get everything back, install Recall and give it the passphrase:

    recall restore THIS-FOLDER

Without Recall, use age (https://age-encryption.org). It asks for the passphrase:

    age -d -i {key} -o ~/diary.zip {newest}

In the zip, recall.db is an SQLite database, with the diary in its table "entries".
recall-bundle.json lists each attachment's name, entry and file. Open one the same way:

    age -d -i {key} -o ~/photo.jpg {attachments}/FILE.age

For many, unlock the key once, and use -i ~/key.txt. Delete that file afterwards.

    age -d -o ~/key.txt {key}

Without {key} and the passphrase, nobody can open any of this.
"""


@dataclass(frozen=True, order=True)
class Copy:
    number: int
    """Rises with each copy, so that a wrong clock cannot make an old one pass for the newest."""
    at: datetime

    @property
    def name(self) -> str:
        return f"recall-{self.number:05}-{self.at.astimezone(UTC):%Y%m%d-%H%M%S}.zip.age"


def named(name: str) -> Copy | None:
    """Read a copy's file name, or return None if it is not one."""
    return max(_mentioned(name), default=None) if _COPY.fullmatch(name) else None


def copies(folder: Path) -> list[Copy]:
    """List the copies that are there, newest first."""
    return sorted(filter(None, (named(path.name) for path in folder.glob("recall-*.age"))), reverse=True)


def traces(folder: Path) -> list[Copy]:
    """List the copies that have a file under any name: also arriving, renamed in a conflict, or only in the cloud."""
    return [copy for path in folder.glob("*recall-*") if KEEP not in path.name for copy in _mentioned(path.name)]


def newest(folder: Path) -> Copy | None:
    """Return the newest copy, which may so far be known only from a guide or a trace."""
    announced = []
    for path in folder.glob(f"{Path(GUIDE).stem}*"):
        with suppress(FileNotFoundError):
            announced += _mentioned(path.read_text("utf-8", "replace"))
    return max([*traces(folder), *announced], default=None)


def file_of(folder: Path, copy: Copy) -> Path:
    """Return a copy's file. If a conflict has left it only under another name, that is the one."""
    path = folder / copy.name
    return path if path.exists() else min(folder.glob(f"{copy.name.removesuffix('.zip.age')}*.age"), default=path)


def is_evicted(path: Path) -> bool:
    """Whether iCloud has the file, and has left a stub in its place."""
    return not path.exists() and path.with_name(f".{path.name}.icloud").exists()


def wait_for(folder: Path) -> str:
    """Word how the files that have not arrived are got."""
    is_in_cloud = any(any(place.glob(".*.icloud")) for place in (folder, folder / ATTACHMENTS))
    return "Choose Download Now on the folder in the Finder" if is_in_cloud else "Let the folder finish syncing"


def keep(folder: Path, copy: Copy, why: str) -> None:
    """Exempt a copy from thinning. The mark is in the folder, so that it holds for the next machine too."""
    replace_text(
        folder / f"{copy.name}{KEEP}",
        f"Recall keeps {copy.name}, since {why}.\nDelete this note, and that copy is thinned out like the others.\n",
    )


def kept(folder: Path) -> list[Copy]:
    """List the copies that are exempt from thinning, newest first."""
    marked = {copy for path in folder.glob(f"*recall-*{KEEP}*") for copy in _mentioned(path.name)}
    return sorted(marked.intersection(traces(folder)), reverse=True)


def guide(copy: Copy, signature: str = "") -> str:
    return _GUIDE.format(newest=copy.name, key=KEY, attachments=ATTACHMENTS) + signature


def signature(copy: Copy, machine: str) -> str:
    """Word the guide's line by which a home that could record nothing knows its own copy."""
    return f"\nMachine {machine} made copy {copy.number} while its own disk was full or read-only.\n"


def attachment(recipient: str, sha256: str) -> str:
    """Name an attachment's file. Its own hash would let anybody who has the same photo see that it is here."""
    return f"{ATTACHMENTS}/{hmac.new(recipient.encode(), sha256.encode(), 'sha256').hexdigest()[:40]}.age"


def attachments(folder: Path) -> set[str]:
    names = (path.name for path in (folder / ATTACHMENTS).glob("*.age"))
    return {f"{ATTACHMENTS}/{name}" for name in names if _ATTACHMENT.fullmatch(name)}


def _mentioned(text: str) -> list[Copy]:
    found = []
    for number, time in _STEM.findall(text):
        with suppress(ValueError):
            found.append(Copy(int(number), datetime.strptime(time, "%Y%m%d-%H%M%S").replace(tzinfo=UTC)))
    return found
