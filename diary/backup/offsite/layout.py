"""The files in the owner's folder. All are named `recall-…`, and no other file there is touched."""

import hmac
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

KEY, GUIDE, ATTACHMENTS = "recall-key.age", "recall-README.txt", "recall-attachments"
DRAFT = ".recall-copy.partial"

_COPY = re.compile(r"recall-(\d{5,9})-(\d{8}-\d{6})\.zip\.age")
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
    if found := _COPY.fullmatch(name):
        with suppress(ValueError):
            return Copy(int(found[1]), datetime.strptime(found[2], "%Y%m%d-%H%M%S").replace(tzinfo=UTC))
    return None


def copies(folder: Path) -> list[Copy]:
    """List the copies that are there, newest first."""
    return sorted(filter(None, (named(path.name) for path in folder.glob("recall-*.age"))), reverse=True)


def newest(folder: Path) -> Copy | None:
    """Return the newest copy, which may so far be known only from the guide."""
    announced = []
    with suppress(FileNotFoundError):
        announced = [named(each[0]) for each in _COPY.finditer((folder / GUIDE).read_text("utf-8", "replace"))]
    return max(filter(None, [*copies(folder), *announced]), default=None)


def guide(copy: Copy) -> str:
    return _GUIDE.format(newest=copy.name, key=KEY, attachments=ATTACHMENTS)


def attachment(recipient: str, sha256: str) -> str:
    """Name an attachment's file. Its own hash would let anybody who has the same photo see that it is here."""
    return f"{ATTACHMENTS}/{hmac.new(recipient.encode(), sha256.encode(), 'sha256').hexdigest()[:40]}.age"


def attachments(folder: Path) -> set[str]:
    names = (path.name for path in (folder / ATTACHMENTS).glob("*.age"))
    return {f"{ATTACHMENTS}/{name}" for name in names if _ATTACHMENT.fullmatch(name)}
