"""Open-Meteo's forecast, archive and geocoding, and a webhook that takes notifications."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tests.standins.scripted import Scripted

PRAGUE = ZoneInfo("Europe/Prague")
CALM = {
    "temperature_2m": 5.0,
    "pressure_msl": 1015.0,
    "surface_pressure": 990.0,
    "relative_humidity_2m": 70,
    "precipitation": 0.0,
    "weather_code": 3,
}
PLACES = [
    {"name": "Brno", "latitude": 49.19522, "longitude": 16.60796, "admin1": "South Moravian", "country": "Czechia"},
    {"name": "Brno", "latitude": 49.81, "longitude": 13.66, "country": "Czechia"},
    {"name": "Greenwich", "latitude": 51.48},
    *({"name": "Lhota", "latitude": 49 + n / 100, "longitude": 15, "admin1": "Vysocina"} for n in range(40)),
    {"name": "Lhota", "latitude": 49.17, "longitude": 17.6, "admin1": "Zlin", "country": "Czechia"},
]


class OpenMeteo(Scripted):
    def __init__(self, clock):
        super().__init__()
        self.clock, self.zone = clock, PRAGUE
        self.days = {}
        """For a local day, each variable's value: a number, None, or a function of the local hour."""
        self.archive_bias = 0

    def answer(self, request):
        query = request.query
        if request.path == "/v1/search":
            name, _, region = (part.strip() for part in query["name"].partition(","))
            if not 1 <= (count := int(query.get("count", 10))) <= 100:
                return 400, {"error": True, "reason": "Parameter count must be between 1 and 100."}
            named = [place for place in PLACES if place["name"].lower().startswith(name.lower())][:count]
            found = [place for place in named if region in ("", place.get("admin1"), place.get("country"))]
            return 200, {"generationtime_ms": 0.7} | ({"results": found} if found else {})
        today, archive = self.clock().astimezone(UTC).date(), request.path == "/v1/archive"
        oldest, newest = (date(1940, 1, 1), today) if archive else (today - timedelta(93), today + timedelta(15))
        first, last = date.fromisoformat(query["start_date"]), date.fromisoformat(query["end_date"])
        names = query["hourly"].split(",")
        if not oldest <= first <= last <= newest:
            return 400, {"error": True, "reason": f"Parameter 'start_date' is out of range from {oldest} to {newest}"}
        if set(names) - set(CALM) or abs(float(query["latitude"])) > 90 or abs(float(query["longitude"])) > 180:
            return 400, {"error": True, "reason": "Cannot initialize from invalid value"}
        # One offset for the whole reply: the one in force now.
        offset = self.clock().astimezone(ZoneInfo(query.get("timezone", "GMT"))).utcoffset()
        labels = [datetime.combine(first, time()) + timedelta(hours=n) for n in range(24 * ((last - first).days + 1))]
        # The archive's newest days are not filled yet, and the forecast's oldest are gone.
        filled = (oldest, today - timedelta(3)) if archive else (today - timedelta(60), newest)
        hourly = {"time": [label.isoformat(timespec="minutes") for label in labels]}
        for name in names:
            hourly[name] = [
                self._value(name, label.replace(tzinfo=UTC) - offset, archive)
                if filled[0] <= label.date() <= filled[1]
                else None
                for label in labels
            ]
        return 200, {"latitude": 50.08, "utc_offset_seconds": int(offset.total_seconds()), "hourly": hourly}

    def _value(self, name, instant, archive):
        local = instant.astimezone(self.zone)
        value = self.days.get(local.date(), {}).get(name, CALM[name])
        value = value(local.hour) if callable(value) else value
        return value + self.archive_bias if archive and name == "pressure_msl" and value else value


class Webhook(Scripted):
    def answer(self, request):
        return 200, {}
