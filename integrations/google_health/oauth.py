"""Google's OAuth for a desktop client, from consent to refresh, and Google's refusals with their remedies."""

import base64
import hashlib
import json
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, urlencode

import requests

from integrations import retrying

_PREFIX = "https://www.googleapis.com/auth/googlehealth."
SLEEP = f"{_PREFIX}sleep.readonly"
ACTIVITY = f"{_PREFIX}activity_and_fitness.readonly"
METRICS = f"{_PREFIX}health_metrics_and_measurements.readonly"
SCOPES = {SLEEP: "sleep", ACTIVITY: "activity", METRICS: "health metrics"}
SIGN_IN = "sign in again with `recall fitbit auth`"

_NO_PROFILE = f"this Google account has no Google Health profile; {SIGN_IN}, as the account that the tracker's app uses"
_RECONNECT = f"Google denies access; remove the app's access in your Google account, then {SIGN_IN}"
_FOR_EVERY_TYPE = {
    "ACCOUNT_NOT_LINKED": _NO_PROFILE,
    "DISALLOWED_OAUTH_SCOPES": f"the OAuth client is shared with another API; make one for Recall alone and {SIGN_IN}",
    "SERVICE_DISABLED": "the Google Health API is not enabled in your Cloud project; enable it there",
    "API_PRIVATE_PREVIEW_ACCESS_DENIED": "Google has not admitted your Cloud project to the Health API",
}
_FOR_ONE_TYPE = {
    "MISSING_OAUTH_SCOPE": f"permission was not granted; {SIGN_IN} and tick every box",
    "RESOURCE_PERMISSION_DENIED": _RECONNECT,
    "DATA_ACCESS_DENIED": _RECONNECT,
}


class GoogleError(Exception):
    """One data type failed. Others may still work."""

    def __init__(self, message: str, status: int = 0, most_days: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.most_days = most_days


class Unavailable(GoogleError):
    """No other request would fare better."""


def unreachable(error: requests.RequestException) -> Unavailable:
    return Unavailable(f"cannot reach Google ({type(error).__name__}); check the network")


def refusal(response: requests.Response) -> GoogleError:
    status = response.status_code
    error = _object((retrying.json_object(response) or {}).get("error"))
    details = list(map(_object, error["details"])) if isinstance(error.get("details"), list) else []
    metadata = {key: str(value) for detail in details for key, value in _object(detail.get("metadata")).items()}
    reasons = " ".join([*(str(detail.get("reason", "")) for detail in details), metadata.get("detailedReasons", "")])
    for kind, advice in ((Unavailable, _FOR_EVERY_TYPE), (GoogleError, _FOR_ONE_TYPE)):
        for reason, message in advice.items():
            if reason in reasons:
                return kind(message, status)
    if status == 401:
        return Unavailable(SIGN_IN, status)
    if status == 412:
        return Unavailable(_NO_PROFILE, status)
    if status == 403:
        return GoogleError(_RECONNECT, status)
    cause = reasons.strip() or error.get("status") or response.reason
    later = "; the next sync tries again" if status == 429 or status >= 500 else ""
    most_days = re.fullmatch(r"[0-9]{1,6}", metadata.get("maxDurationDays", ""))
    return GoogleError(
        f"Google answered {status} ({retrying.excerpt(cause)}){later}", status, int(most_days[0]) if most_days else None
    )


@dataclass(frozen=True)
class App:
    """The OAuth client that the owner registered."""

    client_id: str
    client_secret: str = field(repr=False)


@dataclass(frozen=True)
class Grant:
    app: App
    refresh_token: str = field(repr=False)
    scopes: list[str]
    lasts_seconds: int | None = None


@dataclass(frozen=True)
class Consent:
    """One attempt to sign in."""

    app: App
    redirect_uri: str
    base_url: str | None
    state: str = field(default_factory=secrets.token_urlsafe)
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(64), repr=False)

    def address(self) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).rstrip(b"=")
        query = {
            "client_id": self.app.client_id,
            "redirect_uri": self.redirect_uri,
            "response_type": "code",
            "scope": " ".join(SCOPES),
            "access_type": "offline",
            "prompt": "consent",  # without it, a second consent brings no refresh token
            "state": self.state,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        return f"{(self.base_url or 'https://accounts.google.com').rstrip('/')}/o/oauth2/v2/auth?{urlencode(query)}"

    def finish(self, answer: str) -> Grant:
        """Exchange the code for a grant. `answer` is the address that Google sent the browser to."""
        query = {name: values[0] for name, values in parse_qs(answer.strip().partition("?")[2]).items()}
        if "error" in query:
            raise Unavailable(f"Google did not grant access ({query['error'][:100]})")
        if "code" not in query or query.get("state") != self.state:
            raise Unavailable("that address is not the answer to this sign-in; start again, and paste all of it")
        form = {"code": query["code"], "code_verifier": self.verifier, "redirect_uri": self.redirect_uri}
        reply = _token(self.app, self.base_url, {"grant_type": "authorization_code", **form})
        if not _is_token(reply.get("refresh_token")):
            raise Unavailable(f"Google sent no lasting token; remove the app's access in your account, then {SIGN_IN}")
        scopes = [scope for scope in str(reply.get("scope", " ".join(SCOPES))).split() if scope in SCOPES]
        if not scopes:
            raise Unavailable(f"no kind of data was ticked; {SIGN_IN}")
        lasts = re.fullmatch(r"[0-9]{1,9}", str(reply.get("refresh_token_expires_in")))
        return Grant(self.app, reply["refresh_token"], scopes, int(lasts[0]) if lasts else None)


def read_app(content: bytes) -> App:
    """Read the OAuth client from the JSON file that the Cloud console offers for download."""
    try:
        data = json.loads(content)
        if "web" in data:
            raise Unavailable("that client is of type Web; create one of type Desktop app and download its file")
        app = App(data["installed"]["client_id"], data["installed"]["client_secret"])
        if not (_is_token(app.client_id) and _is_token(app.client_secret)):
            raise ValueError
        return app
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Unavailable("that is not the JSON file of a Desktop app client; download it from the console") from None


def access_token(grant: Grant, base_url: str | None) -> str:
    form = {"grant_type": "refresh_token", "refresh_token": grant.refresh_token}
    return str(_token(grant.app, base_url, form)["access_token"])


@contextmanager
def listening(answered: Callable[[str], None]) -> Iterator[str]:
    """Listen on loopback for the browser's return, and yield that address. `answered` gets the path and query."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if "state=" not in self.path:  # a browser asks for an icon too
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(b"You can close this tab and go back to the terminal.")
            answered(self.path)

        def log_message(self, format: str, *args: object) -> None:
            """Log nothing, since the request line holds the code."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _is_token(value: object) -> bool:
    """Tell whether a value can go into an address or a header."""
    return isinstance(value, str) and bool(re.fullmatch(r"[!-~]+", value))


def _token(app: App, base_url: str | None, form: dict[str, str]) -> dict[str, Any]:
    url = f"{(base_url or 'https://oauth2.googleapis.com').rstrip('/')}/token"
    form = form | {"client_id": app.client_id, "client_secret": app.client_secret}
    try:
        with retrying.session() as session:
            response = session.post(url, data=form, timeout=retrying.TIMEOUT)
    except requests.RequestException as error:
        raise unreachable(error) from None
    reply = retrying.json_object(response) or {}
    if response.ok and _is_token(reply.get("access_token")):
        return reply
    cause = retrying.excerpt(reply.get("error", response.reason))
    if cause == "invalid_grant":
        raise Unavailable(f"{SIGN_IN} (the sign-in has expired or was revoked)")
    if cause in ("invalid_client", "invalid_request"):
        raise Unavailable(f"Google refuses the OAuth client ({cause}); download its file anew and {SIGN_IN}")
    raise Unavailable(f"Google's sign-in service answered {response.status_code} ({cause})")
