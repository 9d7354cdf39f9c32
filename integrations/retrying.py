"""An HTTP session that backs off and tries again, for requests that are safe to repeat."""

import logging
import math
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

TIMEOUT = (10, 60)
_SERVER_FAULTS = (500, 502, 503, 504)

# Its warning at each retry has the whole address, with the owner's coordinates.
logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)


class _RetryExcept429(Retry):
    RETRY_AFTER_STATUS_CODES = frozenset({503})


def session(*, retry_429: bool = True) -> requests.Session:
    """Makes a session that retries. A client that keeps its own pace turns `retry_429` off."""
    retry = (Retry if retry_429 else _RetryExcept429)(
        total=4,
        connect=2,
        read=1,
        status_forcelist=(429, *_SERVER_FAULTS) if retry_429 else _SERVER_FAULTS,
        allowed_methods=None,
        backoff_factor=0.5,
        backoff_jitter=0.5,
        retry_after_max=60,
        raise_on_status=False,
    )
    made = requests.Session()
    # Without an auth of its own, a session lets ~/.netrc replace the Authorization header.
    made.auth = lambda request: request
    for scheme in ("http://", "https://"):
        made.mount(scheme, HTTPAdapter(max_retries=retry))
    return made


def retry_after(response: requests.Response) -> float | None:
    """Returns the seconds that a reply asks to wait, if it says."""
    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", ""))
    except (InvalidHeader, ValueError, OverflowError):
        return None


def json_object(response: requests.Response) -> dict[str, Any] | None:
    """Returns the body if it is a JSON object, else None: errors come as HTML too."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def number(value: object) -> float | None:
    """Reads a number, which services also send as text. Null and "NaN" give None."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    parsed = float(value)
    return parsed if math.isfinite(parsed) else None


def excerpt(said: object) -> str:
    """Returns a service's own words as one short line that can be stored and shown."""
    return "".join(char if char.isprintable() else " " for char in str(said)[:200])
