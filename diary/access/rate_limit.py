"""Slows repeated failures down, and caps attempts by strangers."""

import ipaddress
import math
import threading
from collections import deque
from datetime import datetime, timedelta

from diary.errors import Refused
from diary.words import counted

FREE_FAILURES = 3
FIRST_DELAY = 0.25
LONGEST_DELAY = 4.0
MEMORY = timedelta(minutes=10)

WINDOW = timedelta(minutes=15)


class Throttle:
    """Slows repeated failures down. Successes never pass through it, so nobody can be locked out."""

    def __init__(self) -> None:
        self._failures: deque[datetime] = deque(maxlen=32)
        self._lock = threading.Lock()

    def fail(self, now: datetime) -> float:
        """Record a failure, and return the seconds to hold its answer back."""
        with self._lock:
            self._failures.append(now)
            excess = sum(now - failure < MEMORY for failure in self._failures) - FREE_FAILURES
        return min(FIRST_DELAY * 2.0 ** (excess - 1), LONGEST_DELAY) if excess > 0 else 0.0


class TooMany(Refused):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        super().__init__(f"Too many attempts. Try again in {counted(math.ceil(self.seconds / 60), 'minute')}.")


class RateLimit:
    """Caps attempts by strangers, for each address and for all together, in bounded memory."""

    def __init__(self, each: int, together: int) -> None:
        self._each, self._together = each, together
        self._attempts: list[tuple[str, datetime]] = []
        self._lock = threading.Lock()

    def take(self, address: str, now: datetime) -> None:
        """Count an attempt, or raise `TooMany`. Call it beforehand, so that parallel ones cannot slip past."""
        source = _network(address)
        with self._lock:
            self._attempts = [(by, at) for by, at in self._attempts if now - at < WINDOW]
            own = [attempt for attempt in self._attempts if attempt[0] == source]
            for attempts, most in ((own, self._each), (self._attempts, self._together)):
                if len(attempts) >= most:
                    raise TooMany(attempts[0][1] + WINDOW - now)
            self._attempts.append((source, now))

    def refund(self, address: str, taken_at: datetime) -> None:
        with self._lock:
            if (attempt := (_network(address), taken_at)) in self._attempts:
                self._attempts.remove(attempt)


def _network(address: str) -> str:
    """Return what an address is counted under. One IPv6 subscriber has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
