"""The owner's place, and syncing its weather."""

import re
from datetime import date, timedelta

from pydantic import ValidationError

from diary import limits
from diary.access.caller import Caller
from diary.config import Location, spelling
from diary.errors import BadInput, quoted
from diary.health import attacks, measurements
from diary.health.migraine import forecast
from diary.health.sync import status
from diary.health.sync.source import Service
from diary.health.values import DayValues
from diary.home import Home
from integrations.open_meteo import OpenMeteo, Place, WeatherError

SOURCE = "open_meteo"
FIRST_SYNC_DAYS = 30

_COORDINATES = re.compile(r"([-+]?\d+(?:\.\d+)?)\s*(?:[,; ])\s*([-+]?\d+(?:\.\d+)?)")


def place(home: Home, caller: Caller) -> Place | None:
    caller.require_privilege("see the owner's place")
    location = home.config.location
    return Place("home", location.latitude, location.longitude) if location else None


def set_place(home: Home, caller: Caller, typed: str) -> list[Place]:
    """Saves a place given by name or coordinates. Returns it, and then others of that name."""
    caller.require_privilege("set the owner's place")
    limits.check_label(typed, "place")
    if match := _COORDINATES.fullmatch(typed.strip()):
        found = [Place(f"{match[1]}, {match[2]}", float(match[1]), float(match[2]))]
    elif re.fullmatch(r"[-+\d\s.;]*,[-+\d\s.,;]*", typed):
        raise BadInput(f"Cannot read {quoted(typed)} as coordinates. Use decimal points, as in 50.08,14.42.")
    else:
        try:
            found = OpenMeteo(home.config.weather_base_url).places(typed.strip())
        except WeatherError as error:
            raise BadInput(f"Cannot look the place up: {error}.") from None
    if not found:
        raise BadInput(f"No place is named {quoted(typed)}. Try a nearby town, or coordinates such as 50.08,14.42.")
    try:
        location = Location(latitude=round(found[0].latitude, 2), longitude=round(found[0].longitude, 2))
    except ValidationError:
        raise BadInput("Give the latitude (-90 to 90) first, then the longitude (-180 to 180).") from None
    with home.config_file.edit() as config:
        config[spelling(config, "location")] = location.model_dump()
    return found


def sync(home: Home, caller: Caller, days: int | None = None) -> status.Outcome:
    """Reads past and coming weather. Without `days`, the first sync reaches back to the first migraine."""
    where, now = place(home, caller), home.now()
    if where is None:
        raise BadInput("No place is set. Run `recall weather sync --place NAME`, or give coordinates as the name.")
    today, changed, problem = now.date(), set[date](), None
    last = today + timedelta(forecast.DAYS_AHEAD)
    with home.db.lock("weather"):
        wanted = status.first_day(today, _days_wanted(home, today) if days is None else days)
        first = status.begin(home, [SOURCE], wanted)[SOURCE]
        try:
            for reply in OpenMeteo(home.config.weather_base_url).days(where, home.home_zone(), first, last, today):
                changed |= measurements.save(
                    home, caller, [DayValues(day, SOURCE, found) for day, found in reply.items()]
                )
                if not reply:
                    problem = "Open-Meteo sent no values; the next sync tries again"
        except WeatherError as error:
            problem = str(error)
        if not problem:
            status.advance(home, {SOURCE: today}, today)
            status.finish(home, [SOURCE])
    status.record(home, caller, status.WEATHER, problem)
    if changed:
        forecast.keep_current(home, caller)
    return status.Outcome(first, last, changed, problem)


def _days_wanted(home: Home, today: date) -> int:
    with home.db.read() as conn:
        if any(known.service == status.WEATHER for known in status.load(conn)):
            return status.UNSETTLED_DAYS
        began = min(attacks.known_days(conn, today), default=today)
    return min(max((today - began).days + 1, FIRST_SYNC_DAYS), status.MOST_DAYS)


SERVICE = Service(status.WEATHER, lambda home, caller: place(home, caller) is not None, sync)
