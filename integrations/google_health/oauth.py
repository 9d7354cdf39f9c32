"""Google's OAuth for a desktop client: the consent address, the code exchange and the refresh."""

import base64
import hashlib
import json
import re
import secrets
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlencode

import requests

from integrations import retrying
from integrations.google_health.errors import SIGN_IN, Unavailable, unreachable

_PREFIX = "https://www.googleapis.com/auth/googlehealth."
SLEEP = f"{_PREFIX}sleep.readonly"
ACTIVITY = f"{_PREFIX}activity_and_fitness.readonly"
METRICS = f"{_PREFIX}health_metrics_and_measurements.readonly"
SCOPES = {SLEEP: "sleep", ACTIVITY: "activity", METRICS: "health metrics"}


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
        """`answer` is the address that Google sent the browser to."""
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
    """From the JSON file that the Cloud console offers for download."""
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


def _is_token(value: object) -> bool:
    """Whether it can go into an address or a header."""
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
