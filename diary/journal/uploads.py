"""Files on their way to an entry: their limits, their names, and keeping them until the entry has them."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import PurePosixPath
from typing import IO
from unicodedata import normalize

from sqlalchemy import Connection

from diary import limits
from diary.errors import BadInput, RecallError, StoreError, quoted
from diary.home import Home
from diary.journal import attachments, embeds, media_types, photos

_STEM_BYTES = 200


@dataclass(frozen=True)
class Upload:
    name: str
    file: IO[bytes]
    caption: str = ""


@dataclass(frozen=True)
class Kept:
    """An upload that is on disk, and that no entry has yet."""

    name: str
    sha256: str
    size: int
    sniffed: str | None
    caption: str


def check_count(files: int) -> None:
    if files > limits.FILES:
        raise BadInput(f"Nothing was saved: that is over the limit of {limits.FILES} files at once.")


def check(uploads: Sequence[Upload]) -> None:
    """Refuse all of the files if one is past a limit or is a picture that cannot be read."""
    check_count(len(uploads))
    for upload in uploads:
        try:
            _check(upload)
        except BadInput as error:
            raise BadInput(f"Nothing was saved, because of {quoted(upload.name)}. {error}") from None


@contextmanager
def kept(home: Home, uploads: Sequence[Upload]) -> Iterator[list[Kept]]:
    """Check the files and put them on disk, for a transaction inside the block to `add`. If that fails, they go."""
    if not uploads:
        yield []
        return
    check(uploads)
    files: list[Kept] = []
    try:
        with attachments.in_use(home):
            for upload in uploads:
                files.append(_keep(home, upload))
            yield named_apart(files, ())
    except BaseException:
        with suppress(RecallError):
            with home.db.write() as conn:
                attachments.release(conn, (file.sha256 for file in files))
            attachments.drop_released(home)
        raise


def named_apart(files: Sequence[Kept], taken: Collection[str]) -> list[Kept]:
    """Number the names that are in use. A phone calls every new photo image.jpg."""
    used, named = set(taken), []
    for file in files:
        path = PurePosixPath(file.name)
        numbered = (f"{path.stem}-{number}{path.suffix}" for number in count(2))
        used.add(name := next(each for each in chain([file.name], numbered) if each not in used))
        named.append(replace(file, name=name))
    return named


def described(text: str, files: Sequence[Kept]) -> str:
    """The text with the files' captions. Where there are no words, it names every file."""
    blank = limits.is_blank(text)
    wordless = blank or embeds.are_all(text)
    added = [embeds.markdown(file.name, file.caption) for file in files if wordless or file.caption.strip()]
    return "\n\n".join(added if blank else [text, *added]) if added else text


def add(conn: Connection, entry_id: int, files: Sequence[Kept]) -> None:
    for file in files:
        attachments.add(conn, entry_id, file.name, file.sha256, file.size, file.sniffed)


def _keep(home: Home, upload: Upload) -> Kept:
    upload.file.seek(0)
    try:
        sha256, size = attachments.keep(home, upload.file)
    except OSError as error:
        raise StoreError(f"Nothing was saved: a file could not be stored ({error.strerror}). Check the disk.") from None
    return Kept(_plain(upload.name), sha256, size, attachments.sniff(home, sha256), upload.caption)


def _check(upload: Upload) -> None:
    limits.check_caption(upload.caption)
    if not (size := upload.file.seek(0, os.SEEK_END)):
        raise BadInput("It is empty.")
    if size > limits.FILE_BYTES:
        raise BadInput(f"It is over the limit of {limits.FILE_BYTES // 10**6} MB for a file.")
    upload.file.seek(0)
    kind = media_types.sniff(upload.file.read(media_types.HEAD_BYTES)) or media_types.by_name(upload.name) or ""
    if kind.startswith("image/"):
        photos.check(upload.file)


def _plain(name: str) -> str:
    """A name that `attachments.check` accepts, without the folders that some browsers send."""
    last = normalize("NFC", name).replace("\\", "/").rpartition("/")[2]
    path = PurePosixPath("".join(each if each.isprintable() else " " for each in last).strip(". ") or "file")
    return path.stem.encode()[:_STEM_BYTES].decode(errors="ignore") + path.suffix[:10]
