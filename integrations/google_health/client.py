"""Requests to the Health API: tokens, pages, ranges and pace."""

import time
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import requests

from integrations import retrying
from integrations.google_health import oauth
from integrations.google_health.oauth import GoogleError, Unavailable, refusal, unreachable

# Google allows 300 requests a minute. These go at once, and no minute then has more than 150 others.
BURST = 140
# Google's rate for unverified apps. It holds after the burst, or from the first 429.
PACE_SECONDS = 0.4
# The waits after a 429 that names none. The last outlasts the minute that the quota is counted in.
QUOTA_WAITS = (5, 60)
LONGEST_WAIT = 120
# So many requests in a row that waiting does not help show that the whole quota is spent.
MOST_REFUSED = 3

Point = dict[str, Any]

_DAY = timedelta(1)
_QUOTA_SPENT = "Google answered 429, since its quota is spent; the next sync goes on from where this one stopped"


class Client:
    def __init__(self, grant: oauth.Grant, base_url: str | None = None) -> None:
        self._grant = grant
        self._base_url = base_url
        self._session = retrying.session(retry_429=False)
        self._token: str | None = None
        self._burst = BURST
        self._refused = 0

    def check_identity(self) -> None:
        """Raises if the account has no health profile, since consent succeeds for any Google account."""
        self._call("GET", "identity")

    def reconciled(self, kind: str, field: str, first: date, last: date) -> Iterator[Point]:
        """Yields the points of all sources merged, so that a phone's and a watch's records are not counted twice."""
        member = f"{kind.replace('-', '_')}.{field}"
        query = {"filter": f'{member} >= "{first}" AND {member} < "{last + _DAY}"'}
        return self._pages("GET", f"dataTypes/{kind}/dataPoints:reconcile", query, "dataPoints")

    def newest_first(self, kind: str) -> Iterator[Point]:
        return self._pages("GET", f"dataTypes/{kind}/dataPoints", {}, "dataPoints")

    def rolled_up(self, kind: str, first: date, last: date, most_days: int) -> Iterator[Point]:
        while last >= first:
            start = max(first, last - timedelta(most_days - 1))
            body = {"range": {"start": _civil(start), "end": _civil(last + _DAY)}, "windowSizeDays": 1}
            try:
                yield from self._pages("POST", f"dataTypes/{kind}/dataPoints:dailyRollUp", body, "rollupDataPoints")
            except GoogleError as error:
                if not error.most_days or error.most_days >= most_days:
                    raise
                most_days = error.most_days
            else:
                last = start - _DAY

    def _pages(self, method: str, path: str, request: dict[str, Any], key: str) -> Iterator[Point]:
        seen = set()
        while True:
            reply = self._call(method, path, request)
            points, token = reply.get(key) or [], reply.get("nextPageToken") or ""
            if not (isinstance(points, list) and isinstance(token, str) and token.isascii()):
                raise GoogleError("Google's reply has an unknown form")
            yield from points
            if not token:
                return
            if token in seen:
                raise GoogleError("Google sends the same page over and over")
            seen.add(token)
            request = request | {"pageToken": token}

    def _call(self, method: str, path: str, request: dict[str, Any] | None = None) -> dict[str, Any]:
        response = self._paced(method, path, request)
        if response.status_code == 401:
            self._token = None
            response = self._paced(method, path, request)
        if not response.ok:
            raise refusal(response)
        if (reply := retrying.json_object(response)) is None:
            raise GoogleError("Google's reply is not JSON; the next sync tries again")
        return reply

    def _paced(self, method: str, path: str, request: dict[str, Any] | None) -> requests.Response:
        """Sends a request within the quota, and after a 429 waits and sends it again."""
        self._burst -= 1
        if self._burst < 0:
            time.sleep(PACE_SECONDS)
        response = self._send(method, path, request)
        for usual in QUOTA_WAITS:
            if response.status_code != 429:
                break
            self._burst, wait = 0, retrying.retry_after(response) or usual
            if wait > LONGEST_WAIT:
                raise Unavailable(_QUOTA_SPENT, 429)
            time.sleep(wait)
            response = self._send(method, path, request)
        self._refused = self._refused + 1 if response.status_code == 429 else 0
        if self._refused >= MOST_REFUSED:
            raise Unavailable(_QUOTA_SPENT, 429)
        return response

    def _send(self, method: str, path: str, request: dict[str, Any] | None) -> requests.Response:
        self._token = self._token or oauth.access_token(self._grant, self._base_url)
        try:
            return self._session.request(
                method,
                f"{(self._base_url or 'https://health.googleapis.com').rstrip('/')}/v4/users/me/{path}",
                params=request if method == "GET" else None,
                json=request if method == "POST" else None,
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=retrying.TIMEOUT,
            )
        except requests.RequestException as error:
            raise unreachable(error) from None


def _civil(day: date) -> dict[str, Any]:
    return {"date": {"year": day.year, "month": day.month, "day": day.day}}
