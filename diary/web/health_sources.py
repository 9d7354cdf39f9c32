"""The Sources tab of Health: how each source stands, and setting up a phone."""

from urllib.parse import urlsplit

from markupsafe import Markup
from starlette.responses import Response
from starlette.routing import Route

from diary import addresses
from diary.access import admission, keys
from diary.health.sync import push
from diary.server import site
from diary.web.pages import action, page
from diary.web.request import PageRequest

PATH = "/health/sources"


def routes() -> list[Route]:
    return [
        page(PATH, view, owner_only=True),
        action(f"{PATH}/key", make_key, owner_only=True),
        action(f"{PATH}/retire", retire, owner_only=True),
    ]


def view(request: PageRequest, token: str | None = None) -> Response:
    # It loads the clients of every service.
    from diary.health.sync import sources

    address = site.base_url(request.http) + push.PATH
    parts, now = urlsplit(address), request.home.clock()
    loopback = addresses.is_loopback(parts.hostname)
    states = [state for state in sources.states(request.home, request.caller) if state.in_use or state.retired]
    return request.render(
        "health/sources.html",
        tab="sources",
        states=[(state, bool(state.status and state.status.notice(now))) for state in states],
        notices=[],
        apps=sources.apps(),
        address=address,
        loopback=loopback,
        unencrypted=parts.scheme == "http" and not loopback,
        address_code=None if loopback else _qr_code(address, "The address"),
        header=token and f"Bearer {token}",
        header_code=token and _qr_code(f"Bearer {token}", "The header's value"),
        first_key=admission.is_open(request.home.gate),
    )


def make_key(request: PageRequest) -> Response:
    """Makes a push key and shows it in this reply alone. A redirect would carry it in a cookie."""
    return view(request, keys.create(request.home.gate, "phone", "push")[1])


def retire(request: PageRequest) -> Response:
    from diary.health.sync import sources

    source = sources.retire(request.home, request.caller, request.text("source"))
    return request.redirect(PATH, f"{source.name} is retired. Its days are kept.")


def _qr_code(text: str, label: str) -> Markup:
    import segno

    code = segno.make_qr(text, error="m")
    return Markup(
        code.svg_inline(scale=4, light="#fff", omitsize=True, svgclass="qr-code", title=f"{label} as a QR code")
    )
