"""From a terminal to a signed-in browser: finding this diary's server or running one, and the one-time link."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit

import requests
from starlette.requests import Request

from diary.access import web_sessions
from diary.home import Home

HOST = "127.0.0.1"
PROBE_SECONDS = 5
_SOCKETS = Path("/proc/net/tcp")


def local_base(home: Home, port: int) -> str:
    return f"http://{HOST}:{port}{urlsplit(home.config.o_auth_base_url or '').path}"


def link(home: Home, base: str, *, ask: bool = False, for_browser: bool = False) -> str:
    """Makes a one-time link. With `ask`, opening it is not enough: a button must be pressed.

    On Linux a browser gets it as an argument, which every account can read. So one `for_browser` works only from ours.
    """
    local = for_browser and _SOCKETS.exists() and _has_browser()
    return f"{base}/app/enter?token={web_sessions.invite(home.gate, local=local)}{'&ask=1' if ask else ''}"


def from_own_account(request: Request) -> bool:
    """Whether Linux lists the request's socket as this account's or root's, who relays for WSL."""
    # With that header, `client` is whatever the header says.
    if not request.client or request.client.host != HOST or "x-forwarded-for" in request.headers:
        return False
    host = f"{int.from_bytes(socket.inet_aton(HOST), sys.byteorder):08X}"
    established = [f"{host}:{request.client.port:04X}", f"{host}:{request.scope['server'][1]:04X}", "01"]
    rows = map(str.split, _SOCKETS.read_text().splitlines() if _SOCKETS.exists() else ())
    return any(row[1:4] == established and int(row[7]) in (os.geteuid(), 0) for row in rows)


def _has_browser() -> bool:
    try:
        return bool(webbrowser.get())
    except webbrowser.Error:
        return False


def is_served(home: Home, port: int) -> bool:
    """Whether this diary's server has the port. Any other program there must not be handed a link."""
    challenge = secrets.token_hex(16)
    wanted = web_sessions.server_proof(home.gate, challenge, port).encode()
    with requests.Session() as session:
        session.trust_env = False
        try:
            url = f"{local_base(home, port)}/app/proof?challenge={challenge}"
            answer = session.get(url, timeout=PROBE_SECONDS, allow_redirects=False, stream=True)
            return next(answer.iter_content(len(wanted)), b"") == wanted
        except requests.RequestException:
            return False


def open_browser(url: str) -> threading.Thread:
    """Open the URL in a thread, since some browsers hold their caller until they close."""
    thread = threading.Thread(target=webbrowser.open, args=(url,), name="browser", daemon=True)
    thread.start()
    return thread
