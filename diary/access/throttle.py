"""Slows repeated failures down. Successes never pass through it, so nobody can be locked out."""

import threading
from collections import deque
from datetime import datetime, timedelta

FREE_FAILURES = 3
FIRST_DELAY = 0.25
LONGEST_DELAY = 4.0
MEMORY = timedelta(minutes=10)


class Throttle:
    def __init__(self) -> None:
        self._failures: deque[datetime] = deque(maxlen=32)
        self._lock = threading.Lock()

    def fail(self, now: datetime) -> float:
        """Record a failure, and return the seconds to hold its answer back."""
        with self._lock:
            self._failures.append(now)
            excess = sum(now - failure < MEMORY for failure in self._failures) - FREE_FAILURES
        return min(FIRST_DELAY * 2.0 ** (excess - 1), LONGEST_DELAY) if excess > 0 else 0.0
