"""An entry's files: sending them and their thumbnails, and adding, captioning and removing them."""

import re
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from diary.errors import BadInput
from diary.journal import attaching, attachments, photos, sharing
from diary.journal.attachments import MEDIUM, THUMBNAIL_SIZES, Attachment
from diary.journal.entry import Entry
from diary.web.pages import action, page
from diary.web.request import PageRequest

_POLICY = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self'; media-src 'self'; frame-ancestors 'none'; "
        "sandbox allow-downloads allow-same-origin"
    )
}
_NOT_IN_BROWSERS = None, "image/heic", "image/heif", "image/tiff"
_ANY = "application/octet-stream"


@dataclass(frozen=True)
class Managed:
    file: Attachment
    taken: datetime | None
    offered: bool
    """Whether to offer `taken` as the entry's date."""


def routes() -> list[Route]:
    return [
        page("/attachment/{id}", send),
        page("/attachment/{id}/thumbnail", thumbnail),
        action("/entry/{id}/attach", attach),
        action("/attachment/{id}/caption", caption),
        action("/attachment/{id}/remove", remove),
        action("/attachment/{id}/restore", restore),
    ]


def managed(request: PageRequest, entry: Entry) -> list[Managed]:
    """An entry's files for the `manage` macro, with those that can be put back."""
    files = attachments.of_entries(request.home, request.caller, [entry.id], removed_too=True).get(entry.id, [])
    dates = (None if file.removed_at else photos.taken(request.home, file) for file in files)
    return [Managed(file, taken, photos.is_other_day(entry, taken)) for file, taken in zip(files, dates, strict=True)]


def send(request: PageRequest) -> Response:
    file = attachments.get(request.home, request.caller, request.number("id"))
    source = sharing.source(request.home, file)
    if isinstance(source, bytes):
        return _copy(request, file, source)
    return FileResponse(
        source,
        headers=_POLICY,
        media_type=file.media_type or _ANY,
        filename=file.name,
        content_disposition_type="attachment" if file.media_type in _NOT_IN_BROWSERS else "inline",
    )


def thumbnail(request: PageRequest) -> Response:
    file, size = attachments.get(request.home, request.caller, request.number("id")), request.number("size", MEDIUM)
    if size not in THUMBNAIL_SIZES:
        raise BadInput(f"size must be one of {', '.join(map(str, THUMBNAIL_SIZES))}.")
    return Response(photos.jpeg(request.home, file, size), headers=_POLICY, media_type="image/jpeg")


def attach(request: PageRequest) -> Response:
    added = attaching.add(request.home, request.caller, request.number("id"), request.files)
    return request.redirect(f"/entry/{request.number('id')}", f"Added {attachments.counted(added)}.")


def caption(request: PageRequest) -> Response:
    file = attaching.set_caption(request.home, request.caller, request.number("id"), request.text("caption"))
    return request.redirect(f"/entry/{file.entry_id}", "The caption is saved.")


def remove(request: PageRequest) -> Response:
    file = attaching.remove(request.home, request.caller, request.number("id"))
    undo = f"/attachment/{file.id}/restore"
    return request.redirect(f"/entry/{file.entry_id}", f"The {file.noun} is removed.", undo=undo)


def restore(request: PageRequest) -> Response:
    file = attaching.put_back(request.home, request.caller, request.number("id"))
    return request.redirect(f"/entry/{file.entry_id}", f"The {file.noun} is back.")


def _copy(request: PageRequest, file: Attachment, data: bytes) -> Response:
    """Send a lesser reader's copy, or the range that is asked for: Safari plays no sound without that."""
    kind = "image/jpeg" if file.kind == "image" else file.media_type
    disposition = f"{'inline' if kind else 'attachment'}; filename*=utf-8''{quote(sharing.name(file))}"
    headers = _POLICY | {"Content-Disposition": disposition, "Accept-Ranges": "bytes"}
    asked = re.fullmatch(r"bytes=(\d{1,15})-(\d{0,15})", request.http.headers.get("range", ""))
    if asked and (part := data[int(asked[1]) : int(asked[2] or len(data)) + 1]):
        headers["Content-Range"] = f"bytes {int(asked[1])}-{int(asked[1]) + len(part) - 1}/{len(data)}"
        return Response(part, 206, headers, kind or _ANY)
    return Response(data, 200, headers, kind or _ANY)
