"""An entry's files, for whoever may read the entry."""

from pathlib import PurePath

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from diary.errors import NotFound
from diary.journal import attachments
from diary.journal.attachments import Attachment
from diary.web.pages import page
from diary.web.request import PageRequest

# Types in which no browser runs anything. All others, SVG and PDF among them, are downloads.
_INLINE = {
    **{kind: f"image/{kind}" for kind in ("avif", "gif", "jpeg", "png", "webp")},
    **{kind: f"audio/{kind}" for kind in ("aac", "flac", "ogg", "wav")},
    **{kind: f"video/{kind}" for kind in ("mp4", "webm")},
    "jpg": "image/jpeg",
    "m4a": "audio/mp4",
    "mp3": "audio/mpeg",
    "opus": "audio/ogg",
    "mov": "video/quicktime",
}
_POLICY = "default-src 'none'; media-src 'self'; frame-ancestors 'none'; sandbox allow-downloads allow-same-origin"


def routes() -> list[Route]:
    return [page("/attachment/{id}", send)]


def inline_type(file: Attachment) -> str | None:
    return _INLINE.get(PurePath(file.name).suffix.lower().removeprefix("."))


def send(request: PageRequest) -> Response:
    file = attachments.get(request.home, request.caller, request.number("id"))
    if not (path := attachments.path(request.home, file.sha256)).is_file():
        raise NotFound(f"The file of attachment #{file.id} is missing. A backup may have it.")
    kind = inline_type(file)
    return FileResponse(
        path,
        headers={"Content-Security-Policy": _POLICY},
        media_type=kind or "application/octet-stream",
        filename=file.name,
        content_disposition_type="inline" if kind else "attachment",
    )
