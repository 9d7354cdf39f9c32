"""Open-Meteo: places by name, and the weather of local days.

The service cuts days at today's UTC offset whatever the date, so hours are fetched in GMT and grouped here.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from statistics import fmean
from typing import Any
from zoneinfo import ZoneInfo

import requests

from integrations import retrying

HOSTS = {
    "forecast": "https://api.open-meteo.com",
    "archive": "https://archive-api.open-meteo.com",
    "search": "https://geocoding-api.open-meteo.com",
}
VARIABLES = ("temperature_2m", "pressure_msl", "relative_humidity_2m", "precipitation", "weather_code")
# Well clear of both the forecast's oldest days and the archive's newest, either of which may be null.
RECENT_DAYS = 45
DAYS_A_REQUEST = 366
# A mean or an extreme from fewer hours would pass for the whole day's.
ENOUGH_HOURS = 21
PAUSES = (0, 1, 3)
MOST_NAMES, PLACES_SHOWN = 100, 5

_DAY = timedelta(1)

Weather = dict[date, dict[str, float]]


class WeatherError(Exception):
    pass


@dataclass(frozen=True)
class Place:
    name: str
    latitude: float
    longitude: float


class OpenMeteo:
    def __init__(self, base_url: str | None = None) -> None:
        self._base_url = base_url
        self._session = retrying.session()

    def places(self, name: str) -> list[Place]:
        """Looks up "Town" or "Town, Region", and returns the likeliest places first."""
        # The service takes `count` towns of that name, and only then drops those of other regions.
        reply = self._get("search", {"name": name, "count": MOST_NAMES, "language": "en"})
        with _known_form():
            return [
                Place(
                    ", ".join(found[key] for key in ("name", "admin1", "country") if found.get(key)),
                    float(found.get("latitude", 0)),
                    float(found.get("longitude", 0)),
                )
                for found in reply.get("results", [])[:PLACES_SHOWN]
            ]

    def days(self, place: Place, zone: ZoneInfo, first: date, last: date, today: date) -> Iterator[Weather]:
        """Yields each reply's days, newest first, so that a failing archive does not cost the forecast."""
        recent = max(first, today - timedelta(RECENT_DAYS))
        yield self._span("forecast", place, zone, recent, last)
        end = recent - _DAY
        while end >= first:
            start = max(first, end - timedelta(DAYS_A_REQUEST - 1))
            yield self._span("archive", place, zone, start, end)
            end = start - _DAY

    def _span(self, endpoint: str, place: Place, zone: ZoneInfo, first: date, last: date) -> Weather:
        query = {
            # Two decimals are as fine as the weather grid, and do not give a house away.
            "latitude": f"{place.latitude:.2f}",
            "longitude": f"{place.longitude:.2f}",
            "hourly": ",".join(VARIABLES),
            "timezone": "GMT",
            # A day each way for the zone, and one more so that both ends of a pressure change are from one model.
            "start_date": str(first - 2 * _DAY),
            "end_date": str(last + _DAY),
        }
        reply = self._get(endpoint, query)
        with _known_form():
            return {day: values for day, values in _local_days(reply, zone).items() if first <= day <= last and values}

    def _get(self, endpoint: str, query: dict[str, Any]) -> dict[str, Any]:
        url = f"{(self._base_url or HOSTS[endpoint]).rstrip('/')}/v1/{endpoint}"
        # A fault in mid-stream ends a 200 reply with plain text, which the session cannot tell from success.
        for pause in PAUSES:
            time.sleep(pause)
            try:
                response = self._session.get(url, params=query, timeout=retrying.TIMEOUT)
            except requests.RequestException as error:
                raise WeatherError(f"cannot reach Open-Meteo ({type(error).__name__}); check the network") from None
            body = retrying.json_object(response)
            if not response.ok:
                reason = (body or {}).get("reason", response.reason)
                raise WeatherError(f"Open-Meteo answered {response.status_code} ({retrying.excerpt(reason)})")
            if body is not None:
                return body
        raise WeatherError("Open-Meteo's reply broke off; try again later")


@contextmanager
def _known_form() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise WeatherError("Open-Meteo sent a reply of an unknown form") from None


def _local_days(reply: dict[str, Any], zone: ZoneInfo) -> Weather:
    hourly, offset = reply["hourly"], timedelta(seconds=reply.get("utc_offset_seconds", 0))
    instants = [datetime.fromisoformat(label).replace(tzinfo=UTC) - offset for label in hourly["time"]]
    hours: dict[date, dict[str, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    for name in VARIABLES:
        # Precipitation is the total of the hour before its timestamp.
        shift = timedelta(hours=name == "precipitation")
        for instant, value in zip(instants, hourly.get(name) or [], strict=False):
            hours[(instant - shift).astimezone(zone).date()][name].append(retrying.number(value))
    days = {day: _summed_up(series) for day, series in hours.items()}
    for day, values in days.items():
        if "pressure" in values and "pressure" in days.get(day - _DAY, {}):
            values["pressure_change"] = round(values["pressure"] - days[day - _DAY]["pressure"], 1)
    return days


def _summed_up(series: dict[str, list[float | None]]) -> dict[str, float]:
    figures: list[tuple[str, str, Callable[[list[float]], float]]] = [
        ("temperature_min", "temperature_2m", min),
        ("temperature_max", "temperature_2m", max),
        ("pressure", "pressure_msl", fmean),
        ("humidity", "relative_humidity_2m", fmean),
        ("weather_code", "weather_code", max),
        ("precipitation", "precipitation", sum),
    ]
    values = {}
    for metric, variable, combine in figures:
        known = [value for value in series[variable] if value is not None]
        # One missing hour may have held the whole day's rain.
        if len(known) >= ENOUGH_HOURS and (metric != "precipitation" or None not in series[variable]):
            values[metric] = round(combine(known), 1)
    return values
