"""Paced requests to the shop, under a login that the first one begins and that is renewed once when it lapses."""

import math
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import requests

from integrations.rohlik.errors import NoAnswer, Rejected, ShopError, TurnedAway
from integrations.rohlik.models import Login
from integrations.rohlik.shapes import plain, unreadable, without_nulls

FS = "/services/frontend-service"
ORDERS = "/api/v3/orders"
USER_AGENT = f"Recall/{version('recall-diary')} (self-hosted diary; personal use)"

# In seconds: how long a request may take, and the least time between two. Submit and pay wait longer.
TIMEOUT = 15.0
GAP = 0.12
# Ten quick reads of orders have been enough for a 429.
ORDERS_GAP = 0.75
LONGEST_PAUSE = 900

LAPSED = (401, 403)
# A client that is closing us will not wait long.
LOGOUT_SECONDS = 2.0


@dataclass(frozen=True)
class Credentials:
    base_url: str
    email: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, Any] | None = None
    body: Any = None
    timeout: float | None = None


class PacedClient:
    """Sends one paced request at a time, and turns a failing reply into an error. It never repeats a request."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._http = requests.Session()
        self._http.headers.update({"Accept": "application/json", "User-Agent": USER_AGENT})
        self._last = self._last_orders = self._paused_until = -math.inf

    def send(self, request: Request) -> tuple[int, Any]:
        """Returns the status, and the body without the wrapping that `FS` paths add."""
        response = self._exchange(request)
        try:
            body = without_nulls(response.json()) if response.content.strip() else None
        except (ValueError, RecursionError):
            self._check(response, response.status_code, None)
            if _is_page(response):
                raise unreadable("it is not JSON") from None
            # A change may be answered with a bare word. Whoever needs more than that fails to read it.
            return response.status_code, response.text
        inner = body.get("status") if isinstance(body, dict) else None
        # Only an integer is a status code, and it can be an error inside an HTTP 200.
        status = inner if type(inner) is int and inner >= 200 and response.status_code < 300 else response.status_code
        self._check(response, status, body)
        return status, body.get("data") if request.path.startswith(FS) and isinstance(body, dict) else body

    def forget(self) -> None:
        """Drop the cookies and the connections."""
        self._http.cookies.clear()
        self._http.close()

    def _exchange(self, request: Request) -> requests.Response:
        if (left := self._paused_until - time.monotonic()) > 0:
            raise _too_many(left)
        orders, base = request.path.startswith(ORDERS), self._credentials.base_url
        ready = max(self._last + GAP, self._last_orders + ORDERS_GAP if orders else -math.inf)
        time.sleep(max(ready - time.monotonic(), 0))
        timeout = request.timeout or TIMEOUT
        try:
            # Following a redirect would send the password, or an order, a second time and to another place.
            return self._http.request(
                request.method,
                base + request.path,
                params=request.query,
                json=request.body,
                timeout=timeout,
                allow_redirects=False,
            )
        except requests.Timeout:
            raise NoAnswer(f"The shop timed out: no answer within {timeout:g} seconds.") from None
        except requests.RequestException as error:
            raise NoAnswer(
                f"The connection to {base} failed ({type(error).__name__}). Check the network and rohlikBaseUrl."
            ) from None
        finally:
            self._last = time.monotonic()
            if orders:
                self._last_orders = self._last

    def _check(self, response: requests.Response, status: int, body: object) -> None:
        if status == 429:
            asked = response.headers.get("Retry-After", "")
            pause = min(int(asked), LONGEST_PAUSE) if asked.isdecimal() else 0
            self._paused_until = time.monotonic() + pause
            raise _too_many(pause or 30)
        if response.headers.get("cf-mitigated") == "challenge" or (status == 403 and _is_page(response)):
            raise TurnedAway(
                "Cloudflare, which guards the shop, answered with a browser challenge. Your login details are not "
                "the cause: it does this to rented servers. Try later, or run Recall on a home connection."
            )
        if status >= 500 or status == 408:
            reason = self._reason(body)
            raise NoAnswer(f"The shop had a server error (status {status}){f': {reason}' if reason else ''}.")
        if status >= 400:
            raise Rejected(status, self._reason(body))
        if status >= 300:
            raise NoAnswer(f"The shop answered with a redirect (status {status}). Check rohlikBaseUrl, with its www.")

    def _reason(self, body: object) -> str:
        messages = body.get("messages") if isinstance(body, dict) else None
        if not isinstance(messages, list):
            return ""
        said = " ".join(str(message.get("content", "")) for message in messages if isinstance(message, dict))
        return plain(said.replace(self._credentials.password, "***")).rstrip(".")


class Session:
    """A login. Requests go out one at a time, which paces them and lets threads share the cookies."""

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._client = PacedClient(credentials)
        self._lock = threading.RLock()
        self._login: Login | None = None

    def login(self) -> Login:
        with self._lock:
            self._login = self._login or self._log_in()
            return self._login

    def send(self, request: Request) -> Any:
        """Send a request. It is repeated if the shop turned it down for a lapsed login, and for no other cause."""
        with self._lock:
            for _ in range(2):
                try:
                    return self.send_once(request)
                except Rejected as error:
                    if error.status not in LAPSED:
                        raise
                    refusal = error
        raise TurnedAway(f"{refusal} A new login did not help. Check the account on the shop's website.")

    def send_once(self, request: Request) -> Any:
        with self._lock:
            self.login()
            try:
                status, data = self._client.send(request)
            except Rejected as error:
                if error.status in LAPSED:
                    self._drop(still_valid=error.status != 401)
                raise
        if request.method == "GET" and status == 202 and data is None:
            raise NoAnswer("The shop sent no data (status 202). Look for an e-mail from it to confirm, then try again.")
        return data

    def renew_if_lapsed(self) -> bool:
        """Log in again if the shop takes us for an anonymous visitor. Returns whether the login is a new one."""
        with self._lock:
            before = self.login()
            now = self.user()
            if now and now.user_id is None:
                self._drop(still_valid=False)
            return self.login() is not before

    def user(self) -> Login | None:
        """Whom the shop takes us for now. None if it has no such request."""
        try:
            return Login.read(self.send(Request("GET", f"{FS}/user")))
        except Rejected as error:
            if error.status != 404:
                raise
            return None

    def close(self) -> None:
        if self._lock.acquire(timeout=LOGOUT_SECONDS):
            try:
                self._drop(still_valid=self._login is not None)
            finally:
                self._lock.release()

    def _drop(self, *, still_valid: bool) -> None:
        if still_valid:
            with suppress(ShopError):
                self._client.send(Request("POST", f"{FS}/logout", timeout=LOGOUT_SECONDS))
        self._login = None
        self._client.forget()

    def _log_in(self) -> Login:
        body = {"email": self.credentials.email, "password": self.credentials.password, "name": ""}
        try:
            status, data = self._client.send(Request("POST", f"{FS}/login", body=body))
        except Rejected as error:
            if error.status != 401:
                raise TurnedAway(f"The login failed. {error} Check rohlikBaseUrl and the account.") from None
            raise TurnedAway(
                f"Wrong e-mail or password. {error} Correct rohlikUsername and rohlikPassword in config.json "
                "before trying again."
            ) from None
        if status == 202:
            raise TurnedAway(
                "The shop wants this login confirmed: open the link in the e-mail it has sent, then try again. "
                "If none came, log in once in a private browser window."
            )
        login = Login.read(data)
        if login.user_id is None:
            raise unreadable("the login names no user")
        return login


def _is_page(response: requests.Response) -> bool:
    return response.content.lstrip().startswith(b"<")


def _too_many(seconds: float) -> TurnedAway:
    return TurnedAway(
        f"The shop is limiting requests (429, too many). Wait {math.ceil(seconds)} seconds before the next call."
    )
