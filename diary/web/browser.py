"""What passes between server and browser beside a page: addresses, cookies, form tokens and protective headers."""

import base64
import hashlib
import hmac
import json
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from urllib.parse import urlencode, urlsplit

from starlette.requests import Request
from starlette.responses import Response

from diary import addresses
from diary.server import site

ROOT = "/app"
SESSION, NOTICE, GUEST = "session", "notice", "guest"

_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' blob:; media-src 'self'; "
    "form-action 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "X-Frame-Options": "DENY",
}
_OWN_PATH = re.compile(r"(/[\w-]*)+(\?[\w%&=+.~*-]*)?(#[\w-]*)?", re.ASCII)

REMEMBERED = 200


@dataclass(frozen=True)
class Notice:
    """What the page after a form says. It travels in a cookie, so it never quotes the diary."""

    words: str
    undo: str = ""
    """The path of the action that takes it back."""
    saved_draft: str = ""
    """The draft that the browser may now forget."""


def url(request: Request, path: str, **query: object) -> str:
    """The address of `path`, which is below /app. Empty query values are left out."""
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
    return f"{request.scope['root_path']}{ROOT}{path}{'?' if given else ''}{given}"


def here(request: Request) -> str:
    """This request's path below /app, with its query."""
    query = urlencode(request.query_params.multi_items())
    return own_path(site.path_of(request).removeprefix(ROOT) + (f"?{query}" if query else ""))


def own_path(wanted: str, otherwise: str = "/") -> str:
    """`wanted` if it is the path of one of these pages, else `otherwise`. A form cannot redirect elsewhere."""
    return wanted if len(wanted) < 4000 and _OWN_PATH.fullmatch(wanted) else otherwise


def protected(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def cookie(request: Request, kind: str) -> str:
    return request.cookies.get(_cookie_name(request, kind), "")


def set_cookie(request: Request, response: Response, kind: str, value: str, life: timedelta) -> None:
    """Set a cookie for /app only, which keeps it from /mcp, /api and the gateway. A life of zero removes it."""
    response.set_cookie(
        _cookie_name(request, kind),
        value,
        max_age=int(life.total_seconds()),
        path=url(request, ""),
        secure=_over_https(request),
        httponly=True,
        samesite="lax",
    )


def form_token(request: Request, kind: str = SESSION) -> str:
    return signature(cookie(request, kind), "form")


def from_own_page(request: Request) -> bool:
    """Whether the browser says that our own page sent this. Unlike a cookie, it tells this host's ports apart."""
    return request.headers.get("sec-fetch-site", "same-origin") == "same-origin"


def from_own_device(request: Request) -> bool:
    """Whether our own page sent this, or the device did, as it does for its Share menu. No other site can."""
    return from_own_page(request) or request.headers["sec-fetch-site"] == "none"


def is_genuine(request: Request, token: str, kind: str = SESSION) -> bool:
    return bool(cookie(request, kind)) and from_own_page(request) and _same(token, form_token(request, kind))


def leave_notice(request: Request, response: Response, notice: Notice) -> None:
    packed = base64.b16encode(json.dumps(asdict(notice)).encode()).decode()
    signed = f"{packed}.{signature(cookie(request, SESSION), packed)}"
    set_cookie(request, response, NOTICE, signed, timedelta(minutes=5))


def notice_left(request: Request) -> Notice | None:
    packed, _, signed = cookie(request, NOTICE).partition(".")
    if not _same(signed, signature(cookie(request, SESSION), packed)):
        return None
    return Notice(**json.loads(base64.b16decode(packed)))


def signature(key: str, text: str) -> str:
    return hmac.new(key.encode(), text.encode(), "sha256").hexdigest()


@dataclass
class _Submission:
    lock: threading.Lock = field(default_factory=threading.Lock)
    response: Response | None = None


class RepeatedForms:
    """Acts once on a form that is sent twice, by a double click or a retry."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: dict[bytes, _Submission] = {}

    def once(self, form: Mapping[str, str], act: Callable[[], Response]) -> Response:
        """Run `act`, or return its earlier response to the same fields. What raised an error may be tried again."""
        key = hashlib.sha256(ascii(sorted(form.items())).encode()).digest()
        with self._lock:
            submission = self._recent.setdefault(key, _Submission())
            if len(self._recent) > REMEMBERED:
                del self._recent[next(iter(self._recent))]
        with submission.lock:
            submission.response = submission.response or act()
            return submission.response


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), wanted.encode())


def _cookie_name(request: Request, kind: str) -> str:
    # Cookies ignore ports, and two diaries on one machine must not sign each other out.
    port = urlsplit(site.own_origin(request) or "").port
    return f"recall_{kind}_{port}" if port else f"recall_{kind}"


def _over_https(request: Request) -> bool:
    """Whether the browser uses HTTPS. A proxy on another machine is not believed, so the public address counts too."""
    local = addresses.is_loopback(urlsplit(site.own_origin(request) or "").hostname)
    public = site.config_of(request).o_auth_base_url or ""
    return request.scope["scheme"] == "https" or (public.startswith("https:") and not local)
