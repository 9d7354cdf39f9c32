"""The installable app: its manifest, icons, service worker and offline page, and what it sends and is sent."""

import base64
import hashlib
import json
import os
from dataclasses import replace
from importlib.resources import files

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from diary.errors import Refused
from diary.web import browser, delivery, forms, rendering
from diary.web.pages import PageRoute, page
from diary.web.request import PageRequest

# Files that are shared before the service worker runs travel back in a page, which must stay small enough to open.
SHARED_BYTES = 30_000_000

_FILES = files("diary.web")
_ICONS = {"192": (192, "any"), "512": (512, "any"), "maskable": (512, "maskable")}
_PAPER = "#f7f3ea"
_SHARED_PARTS = "title", "text", "url"


class ShareRoute(PageRoute):
    """Takes a form that another app made. That has no token, so the handler must change nothing."""

    def _answer(self, http: Request, posted: forms.Posted) -> Response:
        title, text, address = (posted.fields.get(name, "").strip() for name in _SHARED_PARTS)
        # Apps often repeat the title or the address in the text.
        parts = "" if title in text else title, text, "" if address in text else address
        return super()._answer(http, replace(posted, fields={"content": "\n\n".join(filter(None, parts))}))

    def _check(self, request: PageRequest, token: str) -> None:
        if not browser.from_own_device(request.http):
            raise Refused("Another site cannot share to the diary. Use your device’s Share menu.")
        if not request.can_write:
            raise Refused("Nothing can be written while you view the diary as someone else.")


def routes() -> list[Route]:
    # The first four need no sign-in, and are the same for every diary.
    return [
        Route(f"{browser.ROOT}/manifest.webmanifest", manifest),
        Route(f"{browser.ROOT}/static/icon-{{icon}}.png", icon),
        Route(f"{browser.ROOT}/worker.js", worker),
        Route(f"{browser.ROOT}/offline", offline),
        page("/outbox", outbox),
        ShareRoute("/share", share, "POST", owner_only=False, while_viewing=False),
    ]


def manifest(request: Request) -> Response:
    start = browser.url(request, "/")
    icons = [
        {"src": f"{start}static/icon-{name}.png", "type": "image/png", "sizes": f"{side}x{side}", "purpose": purpose}
        for name, (side, purpose) in _ICONS.items()
    ]
    shared_files = [{"name": "files", "accept": ["image/*", "audio/*", "video/*"]}]
    fields = {
        "name": "Recall",
        "short_name": "Recall",
        "description": "Your diary",
        "id": start,
        "start_url": start,
        "scope": start,
        "display": "standalone",
        "background_color": _PAPER,
        "theme_color": _PAPER,
        "icons": icons,
        "share_target": {
            "action": f"{start}share",
            "method": "POST",
            "enctype": "multipart/form-data",
            "params": {name: name for name in _SHARED_PARTS} | {"files": shared_files},
        },
    }
    return browser.protected(JSONResponse(fields, media_type="application/manifest+json"))


def icon(request: Request) -> Response:
    if (name := request.path_params["icon"]) not in _ICONS:
        raise HTTPException(404, "There is no such file.")
    picture = (_FILES / "app" / f"icon-{name}.png").read_bytes()
    return Response(picture, headers={"Cache-Control": "max-age=86400"}, media_type="image/png")


def worker(request: Request) -> Response:
    """Serve the service worker. Its text changes with all that it caches, which makes a browser fetch that anew."""
    shell = ["/offline", *map(rendering.path, ("css", "js", "svg"))]
    # The page names the other files by their hashes.
    version = hashlib.sha256(offline(request).body).hexdigest()[:12]
    sources = ((_FILES / name).read_text("utf-8") for name in ("static/outbox.js", "app/worker.js"))
    script = "\n".join([f'const VERSION = "{version}", SHELL = {json.dumps(shell)};', *sources])
    return browser.protected(Response(script, media_type="text/javascript"))


def offline(request: Request) -> Response:
    return browser.protected(rendering.render(request, "offline.html", 200, {"offline": True}))


def outbox(request: PageRequest) -> Response:
    """Tell a script whose items it may send, and with which token. With `receipt`, tell whether that form arrived."""
    if not request.can_write:
        return JSONResponse({"viewing": True})
    if receipt := request.text("receipt"):
        return JSONResponse({"received": delivery.was_received(request, receipt)})
    writer = {"secret": request.draft_key, "who": rendering.who(request.caller), "owner": request.caller.privileged}
    return JSONResponse(writer | {"token": request.form_token})


def share(request: PageRequest) -> Response:
    """Offer what was shared in a form. The service worker does this instead, once it runs."""
    fits = sum(each.file.seek(0, os.SEEK_END) for each in request.files) <= SHARED_BYTES
    packed = []
    for each in request.files if fits else ():
        each.file.seek(0)
        packed.append((each.name, base64.b64encode(each.file.read()).decode()))
    return request.render("share.html", files=packed, too_large=not fits)
