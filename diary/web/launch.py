"""From a terminal to a signed-in browser: finding this diary's server or running one, and the one-time link."""

import secrets
import threading
import webbrowser
from urllib.parse import urlsplit

import requests

from diary.access import web_sessions
from diary.home import Home

HOST = "127.0.0.1"
PROBE_SECONDS = 5


def local_base(home: Home, port: int) -> str:
    return f"http://{HOST}:{port}{urlsplit(home.config.o_auth_base_url or '').path}"


def link(home: Home, base: str, *, ask: bool = False) -> str:
    """With `ask`, opening it is not enough: a button must be pressed."""
    return f"{base}/app/enter?token={web_sessions.invite(home.gate)}{'&ask=1' * ask}"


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
    """In a thread, since some browsers hold their caller until they close."""
    thread = threading.Thread(target=webbrowser.open, args=(url,), name="browser", daemon=True)
    thread.start()
    return thread
