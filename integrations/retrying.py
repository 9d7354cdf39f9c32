"""An HTTP session that backs off and tries again, for requests that are safe to repeat."""

import logging
import math
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import Retry

TIMEOUT = (10, 60)

# Its warning at each retry has the whole address, with the owner's coordinates.
logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)


def session() -> requests.Session:
    retry = Retry(
        total=4,
        connect=2,
        read=1,
        status_forcelist=(429, 500, 502, 503, 504),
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


def json_object(response: requests.Response) -> dict[str, Any] | None:
    """None for any other body: errors come as HTML too."""
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def number(value: object) -> float | None:
    """Services send numbers as text too, and say "unknown" with null or "NaN"."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    parsed = float(value)
    return parsed if math.isfinite(parsed) else None


def excerpt(said: object) -> str:
    """A service's own words, as one short line that can be stored and shown."""
    return "".join(char if char.isprintable() else " " for char in str(said)[:200])
