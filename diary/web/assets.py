"""The stylesheet, script and icon. They hold nothing of the diary, and the sign-in page needs them."""

import hashlib
from functools import cache
from importlib.resources import files

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def routes() -> list[Route]:
    return [Route("/app/static/recall.{suffix}", asset)]


def asset(request: Request) -> Response:
    if (suffix := request.path_params["suffix"]) not in _TYPES:
        raise HTTPException(404, "There is no such file.")
    headers = {"Cache-Control": "max-age=31536000, immutable", "X-Content-Type-Options": "nosniff"}
    return Response(_joined(suffix), headers=headers, media_type=_TYPES[suffix])


@cache
def path(suffix: str) -> str:
    """It changes with the content, so that a browser may keep the file for good."""
    return f"/static/recall.{suffix}?v={hashlib.sha256(_joined(suffix)).hexdigest()[:12]}"


@cache
def _joined(suffix: str) -> bytes:
    """All the files of one type in `static/`, with `base` first."""
    found = [file for file in (files("diary.web") / "static").iterdir() if file.name.endswith(f".{suffix}")]
    found.sort(key=lambda file: (not file.name.startswith("base."), file.name))
    return b"\n".join(file.read_bytes() for file in found)
