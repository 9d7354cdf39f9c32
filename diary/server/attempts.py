"""Failed tries at a form that asks for a passphrase. Each such form counts its own."""

import logging
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import Response

from diary.access.rate_limit import RateLimit, TooMany
from diary.errors import Refused
from diary.server import site

log = logging.getLogger(__name__)

FAILURES_EACH, FAILURES_TOGETHER = 10, 100


class Attempts:
    def __init__(self, name: str) -> None:
        self._name = name
        self._limit = RateLimit(FAILURES_EACH, FAILURES_TOGETHER)

    def make(self, request: Request, attempt: Callable[[], Response], ask: Callable[[int, str], Response]) -> Response:
        """If `attempt` is refused, or there have been too many, `ask` shows the form again with a status and why."""
        address, now = site.address_of(request), site.home_of(request).clock()
        try:
            self._limit.take(address, now)
            response = attempt()
        except TooMany as error:
            response = ask(429, str(error))
            response.headers["Retry-After"] = str(error.seconds)
        except Refused as error:
            log.warning("A %s from %r failed.", self._name, address)
            response = ask(403, str(error))
        else:
            self._limit.refund(address, now)
        return response
