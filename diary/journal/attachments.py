"""Photos and other files of an entry. Whoever may read the entry may list them.

A file is named by its SHA-256 and never changes, so a backup can share it.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from filelock import FileLock
from sqlalchemy import ColumnElement, Connection, insert, or_, select, true, update

from diary import words
from diary.access.caller import Caller, visible
from diary.errors import BadInput, NotFound
from diary.files import private_folder, sole_draft, written_through
from diary.home import Home
from diary.journal import embeds, media_types
from diary.store import database
from diary.store.database import one_of
from diary.store.snapshots import ATTACHMENTS, SHA256
from diary.store.tables import attachments, entries

LARGEST_BYTES = 4_000_000_000
NAME_BYTES = 255
THUMBNAILS = "thumbnails"
SMALL, MEDIUM, LARGE, FULL = THUMBNAIL_SIZES = 400, 800, 1600, 4096
"""The longer side, in pixels, of the copies that are kept of a photo once they are asked for."""

_THUMBNAIL = re.compile(r"[0-9a-f]{64}-\d+\.jpg|[0-9a-f]{16}\.partial")
_RELEASED = "released_attachments"
_PRESENT = attachments.c.removed_at.is_(None)
_NAMED_AS_PICTURE = or_(*(attachments.c.name.ilike(f"%.{ending}") for ending in media_types.PICTURE_ENDINGS))
IS_PHOTO = _PRESENT & (attachments.c.sniffed.startswith("image/") | attachments.c.sniffed.is_(None) & _NAMED_AS_PICTURE)


@dataclass(frozen=True)
class Attachment:
    id: int
    entry_id: int
    name: str
    sha256: str
    size: int
    sniffed: str | None = None
    removed_at: datetime | None = None
    withdrawn: bool = False
    """The owner removed it, or has hidden or moved its entry since, so nobody else knows of it."""
    caption: str = ""
    as_original: bool = True
    """Whether the caller who loaded it may have it untouched. `sharing` has what others get."""

    @property
    def media_type(self) -> str | None:
        """Its type, if it is a picture, a sound or a film."""
        return self.sniffed or media_types.by_name(self.name)

    @property
    def kind(self) -> str:
        """`image`, `audio`, `video` or `file`."""
        return (self.media_type or "file").partition("/")[0]

    @property
    def noun(self) -> str:
        return embeds.NOUNS.get(self.kind, "file")


def path(home: Home, sha256: str) -> Path:
    return home.config_file.folder / ATTACHMENTS / sha256


def thumbnail_path(home: Home, sha256: str, size: int) -> Path:
    return home.config_file.folder / THUMBNAILS / f"{sha256}-{size}.jpg"


def thumbnails_in(folder: Path) -> list[Path]:
    """The thumbnails of the home at `folder`, with any that were left unfinished."""
    return [file for file in (folder / THUMBNAILS).glob("*") if _THUMBNAIL.fullmatch(file.name)]


def drop_stray_thumbnails(home: Home) -> None:
    """Delete the thumbnails whose originals are gone, as a restore or a crash leaves them."""
    for file in thumbnails_in(home.config_file.folder):
        if not path(home, file.name.partition("-")[0]).exists():
            file.unlink(missing_ok=True)


def in_use(home: Home) -> FileLock:
    """The files' lock. Hold it from `keep` until `add` commits, or `drop_released` could delete the new file."""
    return home.db.lock(ATTACHMENTS)


def check(name: str, size: int) -> None:
    if not name.strip(". ") or not name.isprintable() or set(name) & set("/\\") or len(name.encode()) > NAME_BYTES:
        raise BadInput("Its name cannot be a file's name.")
    if size > LARGEST_BYTES:
        raise BadInput(f"It is over the limit of {LARGEST_BYTES // 10**9} GB for an attachment.")


def keep(home: Home, source: IO[bytes]) -> tuple[str, int]:
    """Put the bytes safely on disk. Returns their SHA-256 and size."""
    digest = hashlib.sha256()
    with sole_draft(private_folder(home.config_file.folder / ATTACHMENTS) / "incoming.partial") as new:
        with written_through(new) as file:
            while chunk := source.read(1 << 20):
                digest.update(chunk)
                file.write(chunk)
            size = file.tell()
        new.replace(path(home, digest.hexdigest()))
    return digest.hexdigest(), size


def sniff(home: Home, sha256: str) -> str | None:
    with path(home, sha256).open("rb") as file:
        return media_types.sniff(file.read(media_types.HEAD_BYTES))


def add(conn: Connection, entry_id: int, name: str, sha256: str, size: int, sniffed: str | None = None) -> int:
    row = {"entry_id": entry_id, "name": name, "sha256": sha256, "size": size, "sniffed": sniffed}
    return int(conn.execute(insert(attachments), row).lastrowid)


def mark_removed(conn: Connection, attachment_id: int, at: datetime | None, by_owner: bool = False) -> None:
    """Take a file off its entry, or with None put it back."""
    conn.execute(update(attachments).where(attachments.c.id == attachment_id).values(removed_at=at, withdrawn=by_owner))


def counted(files: Iterable[Attachment]) -> str:
    """Such as `2 photos and 1 voice note`."""
    return " and ".join(words.counted(count, noun) for noun, count in Counter(file.noun for file in files).items())


def of_entries(
    home: Home, caller: Caller, entry_ids: Iterable[int], *, removed_too: bool = False
) -> dict[int, list[Attachment]]:
    """The attachments by entry id. An entry without any has no key."""
    with home.db.read() as conn:
        return by_entry(conn, caller, entry_ids, removed_too=removed_too)


def by_entry(
    conn: Connection, caller: Caller, entry_ids: Iterable[int], *, removed_too: bool = False
) -> dict[int, list[Attachment]]:
    found = defaultdict(list)
    for attachment in _matching(
        conn, caller, one_of(attachments.c.entry_id, entry_ids), true() if removed_too else _PRESENT
    ):
        found[attachment.entry_id].append(attachment)
    return dict(found)


def get(home: Home, caller: Caller, attachment_id: int) -> Attachment:
    with home.db.read() as conn:
        return load(conn, caller, attachment_id)


def load(conn: Connection, caller: Caller, attachment_id: int, *, removed: bool = False) -> Attachment:
    wanted = one_of(attachments.c.id, [attachment_id]), ~_PRESENT if removed else _PRESENT
    for attachment in _matching(conn, caller, *wanted):
        return attachment
    raise NotFound(f"Attachment #{attachment_id} was not found.")


def linked_by(link: str, files: Iterable[Attachment]) -> Attachment | None:
    """The one of an entry's files that a link in its text means."""
    by_name = {file.name: file for file in files}
    return by_name.get(embeds.meant(link, by_name) or "")


def release(conn: Connection, hashes: Iterable[str]) -> None:
    """Mark files for `drop_released`. Call it as their rows are deleted, so that a crash cannot leave them behind."""
    database.put(conn, _RELEASED, " ".join({*_released(conn), *hashes}) or None)


def drop_released(home: Home) -> None:
    """Delete those of the released files that no entry has any more."""
    if not database.get(home.db, _RELEASED):
        return
    with in_use(home), home.db.write() as conn:
        released = _released(conn)
        used = conn.scalars(select(attachments.c.sha256).where(one_of(attachments.c.sha256, released)))
        for sha256 in released - set(used):
            path(home, sha256).unlink(missing_ok=True)
            for size in THUMBNAIL_SIZES:
                thumbnail_path(home, sha256, size).unlink(missing_ok=True)
        database.put(conn, _RELEASED, None)


def _released(conn: Connection) -> set[str]:
    """The hashes marked for deletion. They are validated, since they become paths and a backup may be anyone's."""
    return set(SHA256.findall(database.get(conn, _RELEASED) or ""))


def _matching(conn: Connection, caller: Caller, *where: ColumnElement[bool]) -> list[Attachment]:
    seen = visible(caller, entries, caller.reach()), true() if caller.privileged else ~attachments.c.withdrawn
    rows = conn.execute(select(attachments).join(entries).where(*where, *seen).order_by(attachments.c.id)).all()
    if not rows:
        return []
    names = defaultdict(list)
    for row in rows:
        names[row.entry_id].append(row.name)
    texts = conn.execute(select(entries.c.id, entries.c.content).where(one_of(entries.c.id, names)))
    captions = {number: embeds.captions(text, names[number]) for number, text in texts}
    return [
        Attachment(**row._asdict(), caption=captions[row.entry_id].get(row.name, ""), as_original=caller.privileged)
        for row in rows
    ]
