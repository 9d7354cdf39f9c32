"""Photos and other files of an entry. Whoever may read the entry may read them.

A file is named by its SHA-256 and never changes, so a backup can share it.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from unicodedata import normalize

from filelock import FileLock
from sqlalchemy import ColumnElement, Connection, insert, select

from diary.access.caller import Caller, visible
from diary.errors import BadInput, NotFound
from diary.files import private_folder, sole_draft, written_through
from diary.home import Home
from diary.store import database
from diary.store.database import one_of
from diary.store.snapshots import ATTACHMENTS, SHA256
from diary.store.tables import attachments, entries
from integrations.formats.records import name_with_folders

LARGEST_BYTES = 4_000_000_000
NAME_BYTES = 255
_RELEASED = "released_attachments"


@dataclass(frozen=True)
class Attachment:
    id: int
    entry_id: int
    name: str
    sha256: str
    size: int


def path(home: Home, sha256: str) -> Path:
    return home.config_file.folder / ATTACHMENTS / sha256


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


def add(conn: Connection, entry_id: int, name: str, sha256: str, size: int) -> int:
    row = {"entry_id": entry_id, "name": name, "sha256": sha256, "size": size}
    return int(conn.execute(insert(attachments), row).lastrowid)


def of_entries(home: Home, caller: Caller, entry_ids: Iterable[int]) -> dict[int, list[Attachment]]:
    """The attachments by entry id. An entry without any has no key."""
    with home.db.read() as conn:
        return by_entry(conn, caller, entry_ids)


def by_entry(conn: Connection, caller: Caller, entry_ids: Iterable[int]) -> dict[int, list[Attachment]]:
    found = defaultdict(list)
    for attachment in _matching(conn, caller, one_of(attachments.c.entry_id, entry_ids)):
        found[attachment.entry_id].append(attachment)
    return dict(found)


def get(home: Home, caller: Caller, attachment_id: int) -> Attachment:
    with home.db.read() as conn:
        for attachment in _matching(conn, caller, one_of(attachments.c.id, [attachment_id])):
            return attachment
    raise NotFound(f"Attachment #{attachment_id} was not found.")


def linked_by(link: str, files: Iterable[Attachment]) -> Attachment | None:
    """The one of an entry's files that a link in its text means."""
    by_name, link = {normalize("NFC", file.name): file for file in files}, normalize("NFC", link)
    return by_name.get(name_with_folders(link)) or by_name.get(link.rpartition("/")[2])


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
        database.put(conn, _RELEASED, None)


def _released(conn: Connection) -> set[str]:
    """The hashes marked for deletion. They are validated, since they become paths and a backup may be anyone's."""
    return set(SHA256.findall(database.get(conn, _RELEASED) or ""))


def _matching(conn: Connection, caller: Caller, where: ColumnElement[bool]) -> list[Attachment]:
    query = select(attachments).join(entries).where(where, visible(caller, entries, caller.reach()))
    return [Attachment(**row) for row in conn.execute(query.order_by(attachments.c.id)).mappings()]
