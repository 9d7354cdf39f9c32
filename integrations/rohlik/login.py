"""The one login that every call of a process shares."""

import threading

from integrations.rohlik.session import Session
from integrations.rohlik.shop import Shop
from integrations.rohlik.wire import Credentials


class SharedLogin:
    """The shop answers repeated logins with 429, and lists every one that was never ended."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shop: Shop | None = None

    def shop(self, credentials: Credentials) -> Shop:
        with self._lock:
            if self._shop and self._shop.session.credentials != credentials:
                self._shop.session.close()
                self._shop = None
            self._shop = self._shop or Shop(Session(credentials))
            return self._shop

    def close(self) -> None:
        if self._shop:
            self._shop.session.close()


SHARED = SharedLogin()
