"""The data types that Recall reads, and the metrics that each yields."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from integrations.google_health import oauth, sleep
from integrations.google_health.client import Client, Point
from integrations.google_health.errors import GoogleError
from integrations.google_health.readings import MALFORMED, Reading, seconds
from integrations.retrying import number

ZONES = ("LIGHT", "MODERATE", "VIGOROUS", "PEAK")

Fetch = Callable[[Client, date, date], Iterator[Reading]]
Read = Callable[[dict[str, Any]], dict[str, float | None]]


@dataclass(frozen=True)
class DataType:
    label: str
    scope: str
    fetch: Fetch


def _daily(label: str, kind: str, read: Read) -> DataType:
    def fetch(client: Client, first: date, last: date) -> Iterator[Reading]:
        return _readings(client.reconciled(kind, "date", first, last), kind, read, first, last)

    return DataType(label, oauth.METRICS, fetch)


def _total(label: str, kind: str, read: Read, most_days: int = 90) -> DataType:
    def fetch(client: Client, first: date, last: date) -> Iterator[Reading]:
        return _readings(client.rolled_up(kind, first, last, most_days), kind, read, first, last)

    return DataType(label, oauth.ACTIVITY, fetch)


def _readings(points: Iterable[Point], kind: str, read: Read, first: date, last: date) -> Iterator[Reading]:
    head, *rest = kind.split("-")
    key, unreadable = head + "".join(map(str.capitalize, rest)), 0
    for point in points:
        try:
            if not (body := point.get(key)):
                continue
            day = date(**(point.get("civilStartTime") or body)["date"])
            values = read(body)
        except MALFORMED:
            unreadable += 1
            continue
        if first <= day <= last:
            yield Reading(day, {metric: round(value, 2) for metric, value in values.items() if value is not None})
    if unreadable:
        raise GoogleError(f"{unreadable} of Google's records had an unknown form")


def _vitals(**fields: str) -> Read:
    """No living body reads zero: that is a failed measurement."""
    return lambda body: {metric: number(body.get(field)) or None for metric, field in fields.items()}


def _count(metric: str, field: str, per: float = 1) -> Read:
    return lambda body: {metric: None if (value := number(body.get(field))) is None else value / per}


def _skin(body: dict[str, Any]) -> dict[str, float | None]:
    nightly, usual = (number(body.get(f"{name}TemperatureCelsius")) for name in ("nightly", "baseline"))
    return {"skin_temp": nightly or None, "skin_temp_change": nightly - usual if nightly and usual else None}


def _zone_limits(body: dict[str, Any]) -> dict[str, float | None]:
    zones = {zone.get("heartRateZoneType"): zone.get("minBeatsPerMinute") for zone in body.get("heartRateZones", [])}
    return {f"zone_{zone.lower()}_from": number(zones.get(zone)) for zone in ZONES}


def _zone_times(body: dict[str, Any]) -> dict[str, float | None]:
    zones = {zone.get("heartRateZone"): zone.get("duration", "0s") for zone in body.get("timeInHeartRateZones", [])}
    return {f"zone_{zone.lower()}": number(seconds(zones.get(zone, "0s")) / 60) for zone in ZONES if zones}


def _zone_minutes(body: dict[str, Any]) -> dict[str, float | None]:
    zones = ("FatBurn", "Cardio", "Peak")
    return {"active_zone_minutes": sum(int(body.get(f"sumIn{zone}HeartZone", 0)) for zone in zones)}


def _active_minutes(body: dict[str, Any]) -> dict[str, float | None]:
    rows = body.get("activeMinutesRollupByActivityLevel", [])
    levels = {row.get("activityLevel"): int(row.get("activeMinutesSum", 0)) for row in rows}
    return {"active_minutes": levels.get("MODERATE", 0) + levels.get("VIGOROUS", 0) if levels else None}


_HRV = _vitals(
    hrv="averageHeartRateVariabilityMilliseconds",
    hrv_deep="deepSleepRootMeanSquareOfSuccessiveDifferencesMilliseconds",
)
_SPO2 = _vitals(spo2="averagePercentage", spo2_min="lowerBoundPercentage", spo2_max="upperBoundPercentage")

DATA_TYPES = [
    DataType("sleep", oauth.SLEEP, sleep.fetch),
    _daily("resting heart rate", "daily-resting-heart-rate", _vitals(resting_hr="beatsPerMinute")),
    _daily("HRV", "daily-heart-rate-variability", _HRV),
    _daily("SpO2", "daily-oxygen-saturation", _SPO2),
    _daily("breathing rate", "daily-respiratory-rate", _vitals(breathing_rate="breathsPerMinute")),
    _daily("skin temperature", "daily-sleep-temperature-derivations", _skin),
    _daily("heart zone limits", "daily-heart-rate-zones", _zone_limits),
    _total("time in heart zones", "time-in-heart-rate-zone", _zone_times),
    _total("active zone minutes", "active-zone-minutes", _zone_minutes),
    _total("steps", "steps", _count("steps", "countSum")),
    _total("distance", "distance", _count("distance", "millimetersSum", per=1e6)),
    _total("floors", "floors", _count("floors", "countSum")),
    _total("active minutes", "active-minutes", _active_minutes, most_days=14),
    _total("calories", "total-calories", _count("calories", "kcalSum"), most_days=14),
]
