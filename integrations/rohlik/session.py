"""A login: begun by the first request, renewed once when it lapses, and ended on close."""

import threading
from contextlib import suppress
from typing import Any

from integrations.rohlik.account import Login
from integrations.rohlik.errors import NoAnswer, Rejected, ShopError, TurnedAway
from integrations.rohlik.shapes import unreadable
from integrations.rohlik.wire import FS, Credentials, Request, Wire

LAPSED = (401, 403)
# A client that is closing us will not wait long.
LOGOUT_SECONDS = 2.0


class Session:
    """Requests go out one at a time, which is what paces them and lets threads share the cookies."""

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._wire = Wire(credentials)
        self._lock = threading.RLock()
        self._login: Login | None = None

    def login(self) -> Login:
        with self._lock:
            self._login = self._login or self._log_in()
            return self._login

    def send(self, request: Request) -> Any:
        """Repeats the request if the shop turned it down for a lapsed login, and for no other cause."""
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
                reply = self._wire.send(request)
            except Rejected as error:
                if error.status in LAPSED:
                    self._drop(still_valid=error.status != 401)
                raise
        if request.method == "GET" and reply.status == 202 and reply.data is None:
            raise NoAnswer("The shop sent no data (status 202). Look for an e-mail from it to confirm, then try again.")
        return reply.data

    def renew_if_lapsed(self) -> bool:
        """For replies that a visitor would get too. Says whether the login is a new one."""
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
                self._wire.send(Request("POST", f"{FS}/logout", timeout=LOGOUT_SECONDS))
        self._login = None
        self._wire.forget()

    def _log_in(self) -> Login:
        body = {"email": self.credentials.email, "password": self.credentials.password, "name": ""}
        try:
            reply = self._wire.send(Request("POST", f"{FS}/login", body=body))
        except Rejected as error:
            if error.status != 401:
                raise TurnedAway(f"The login failed. {error} Check rohlikBaseUrl and the account.") from None
            raise TurnedAway(
                f"Wrong e-mail or password. {error} Correct rohlikUsername and rohlikPassword in config.json "
                "before trying again."
            ) from None
        if reply.status == 202:
            raise TurnedAway(
                "The shop wants this login confirmed: open the link in the e-mail it has sent, then try again. "
                "If none came, log in once in a private browser window."
            )
        login = Login.read(reply.data)
        if login.user_id is None:
            raise unreadable("the login names no user")
        return login
