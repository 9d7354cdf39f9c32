"""Reads a posted form, with its files."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from itertools import chain, repeat

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request

from diary import limits
from diary.journal.uploads import Upload
from diary.server.middleware import BODY_BYTES

FIELDS = 64


@dataclass(frozen=True)
class Allowance:
    """How much a form with files may hold, and what to say of one that holds more."""

    files: int
    size: int
    refusal: str


# A few files too many are read, so that the refusal can give the text back.
ATTACHMENTS = Allowance(
    4 * limits.FILES,
    limits.UPLOAD_BYTES,
    f"Nothing was saved: that is over the limit of {limits.FILES} files and {limits.UPLOAD_BYTES // 10**6} MB at once, "
    f"and {limits.FILE_BYTES // 10**6} MB for one. Go back, and send less.",
)


@dataclass(frozen=True)
class Posted:
    fields: dict[str, str] = field(default_factory=dict)
    files: list[Upload] = field(default_factory=list)
    """Each with the `captions` field of the same rank."""
    refusal: str = ""
    """Why the form was not read."""

    @property
    def signature(self) -> str:
        """Tells these files from others that the same form was sent with."""
        return repr([(each.name, each.file.seek(0, os.SEEK_END), each.caption) for each in self.files])


def is_multipart(http: Request) -> bool:
    return http.headers.get("content-type", "").startswith("multipart/form-data")


@asynccontextmanager
async def posted(http: Request, *, large: bool, allowance: Allowance = ATTACHMENTS) -> AsyncIterator[Posted]:
    """Yield the form, whose files last until the block ends. Only a sender who is known may post a `large` one."""
    if large:
        http.state.allow_body(allowance.size + BODY_BYTES)
    try:
        most = allowance.files
        form = await http.form(max_files=most, max_fields=FIELDS + most * is_multipart(http), max_part_size=BODY_BYTES)
    except HTTPException as error:
        if not (is_multipart(http) and (error.status_code == 413 or "Too many files" in error.detail)):
            raise
        yield Posted(refusal=allowance.refusal)
        return
    try:
        # Browsers send every line break as CRLF.
        fields = {name: value.replace("\r\n", "\n") for name, value in form.items() if isinstance(value, str)}
        # A picker with nothing in it is sent as a file without a name.
        sent = (each for _, each in form.multi_items())
        chosen = [each for each in sent if isinstance(each, UploadFile) and (each.filename or each.size)]
        captions = chain((each for each in form.getlist("captions") if isinstance(each, str)), repeat(""))
        yield Posted(fields, [Upload(each.filename or "", each.file, next(captions)) for each in chosen])
    finally:
        await form.close()
