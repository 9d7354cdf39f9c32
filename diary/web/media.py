"""An entry's files: sending them and their thumbnails, and adding, captioning and removing them."""

from starlette.responses import FileResponse, Response
from starlette.routing import Route

from diary.errors import BadInput, NotFound
from diary.journal import attaching, attachments, photos
from diary.journal.attachments import MEDIUM, THUMBNAIL_SIZES
from diary.web.pages import action, page
from diary.web.request import PageRequest
from diary.words import counted

_POLICY = {
    "Content-Security-Policy": (
        "default-src 'none'; img-src 'self'; media-src 'self'; frame-ancestors 'none'; "
        "sandbox allow-downloads allow-same-origin"
    )
}
_NOT_IN_BROWSERS = None, "image/heic", "image/heif", "image/tiff"


def routes() -> list[Route]:
    return [
        page("/attachment/{id}", send),
        page("/attachment/{id}/thumbnail", thumbnail),
        action("/entry/{id}/attach", attach),
        action("/attachment/{id}/caption", caption),
        action("/attachment/{id}/remove", remove),
        action("/attachment/{id}/restore", restore),
    ]


def send(request: PageRequest) -> Response:
    file = attachments.get(request.home, request.caller, request.number("id"))
    if not (path := attachments.path(request.home, file.sha256)).is_file():
        raise NotFound(f"The file of attachment #{file.id} is missing. A backup may have it.")
    return FileResponse(
        path,
        headers=_POLICY,
        media_type=file.media_type or "application/octet-stream",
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
    nouns = {file.noun for file in added}
    words = f"Added {counted(len(added), nouns.pop() if len(nouns) == 1 else 'file')}."
    return request.redirect(f"/entry/{request.number('id')}", words)


def caption(request: PageRequest) -> Response:
    file = attaching.set_caption(request.home, request.caller, request.number("id"), request.text("content"))
    return request.redirect(f"/entry/{file.entry_id}", "The caption is saved.")


def remove(request: PageRequest) -> Response:
    file = attaching.remove(request.home, request.caller, request.number("id"))
    undo = f"/attachment/{file.id}/restore"
    return request.redirect(f"/entry/{file.entry_id}", f"The {file.noun} is removed.", undo=undo)


def restore(request: PageRequest) -> Response:
    file = attaching.put_back(request.home, request.caller, request.number("id"))
    return request.redirect(f"/entry/{file.entry_id}", f"The {file.noun} is back.")
