"""A form that is sent twice, by a double click or a retry, is acted on once."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from starlette.responses import Response

REMEMBERED = 200


@dataclass
class _Sending:
    lock: threading.Lock = field(default_factory=threading.Lock)
    response: Response | None = None


class Repeats:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: dict[bytes, _Sending] = {}

    def once(self, form: Mapping[str, str], act: Callable[[], Response]) -> Response:
        """The form's fields tell its session and its showing apart. What raised an error may be tried again."""
        key = hashlib.sha256(ascii(sorted(form.items())).encode()).digest()
        with self._lock:
            sending = self._recent.setdefault(key, _Sending())
            if len(self._recent) > REMEMBERED:
                del self._recent[next(iter(self._recent))]
        with sending.lock:
            sending.response = sending.response or act()
            return sending.response
