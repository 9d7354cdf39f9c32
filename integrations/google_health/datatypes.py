"""The data types that Recall reads, and the metrics of each. Sleep records become a day's night and naps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from typing import Any

from integrations.google_health import oauth
from integrations.google_health.client import Client, Point
from integrations.google_health.oauth import GoogleError, Unavailable
from integrations.retrying import number

# What reading a record of an unexpected form raises.
MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError)
# Sleep records this close together are one broken night.
LONGEST_BREAK = timedelta(hours=3)
STAGES = {"DEEP": "sleep_deep", "LIGHT": "sleep_light", "REM": "sleep_rem"}
METRICS = ("sleep", "sleep_in_bed", "sleep_awake", *STAGES.values(), "nap")
ZONES = ("LIGHT", "MODERATE", "VIGOROUS", "PEAK")

_DAY = timedelta(1)


@dataclass(frozen=True)
class Reading:
    day: date
    values: dict[str, float | None]
    """None withdraws an earlier value: the record behind it was edited or deleted. An unknown one is left out."""
    details: dict[str, Any] = field(default_factory=dict)


def seconds(duration: str) -> float:
    return float(duration.removesuffix("s"))


@dataclass(frozen=True)
class Record:
    start: datetime
    end: datetime
    minutes: dict[str, float]
    """Empty while the night is in progress."""
    main: bool
    nap: bool
    timeline: list[dict[str, Any]]


def fetch(client: Client, first: date, last: date) -> Iterator[Reading]:
    records, unreadable = [], 0
    # With a day on each side, where the other part of a broken night may end.
    for point in _points(client, first - _DAY, last + _DAY):
        try:
            records.append(_record(point["sleep"]))
        except MALFORMED:
            unreadable += 1
    by_day = defaultdict(list)
    for sleep in _joined(_without_overlaps([record for record in records if record.minutes])):
        by_day[sleep[-1].end.date()].append(sleep)
    unfinished = {record.end.date() for record in records if not record.minutes}
    for day in (first + timedelta(n) for n in range((last - first).days + 1)):
        reading = _reading(day, by_day[day])
        # Only a sound reply that has other nights shows that a record is gone.
        if records and not unreadable and day not in unfinished:
            yield Reading(day, dict.fromkeys(METRICS) | reading.values, {"sleep": None} | reading.details)
        elif reading.values:
            yield reading
    if unreadable:
        raise GoogleError(f"{unreadable} of Google's records had an unknown form")


def _points(client: Client, first: date, last: date) -> list[Point]:
    try:
        return list(client.reconciled("sleep", "interval.civil_end_time", first, last))
    except GoogleError as error:
        if error.status != 400 or isinstance(error, Unavailable):
            raise
    # Google has at times refused every filter on sleep.
    points = []
    for point in client.newest_first("sleep"):
        points.append(point)
        # Whoever reads the record reports its form.
        with suppress(*MALFORMED):
            if "" < point["sleep"]["interval"]["endTime"] < str(first - _DAY):
                break
    return points


def _record(sleep: dict[str, Any]) -> Record:
    start, end = _local(sleep["interval"], "start"), _local(sleep["interval"], "end")
    metadata, minutes = sleep.get("metadata", {}), {}
    if summary := sleep.get("summary"):
        minutes = {
            "sleep": float(int(summary.get("minutesAsleep", 0))),
            "sleep_awake": float(int(summary.get("minutesAwake", 0))),
            "sleep_in_bed": float((end - start) // timedelta(minutes=1)),
        }
        # Rows can repeat, so they are keyed and never added.
        stages = {row.get("type"): float(int(row.get("minutes", 0))) for row in summary.get("stagesSummary", [])}
        if stages.keys() & STAGES:
            minutes |= {metric: stages.get(stage, 0.0) for stage, metric in STAGES.items()}
    timeline = [
        {
            "time": _local(stage, "start").isoformat(),
            "level": stage.get("type", "unknown").lower(),
            "seconds": round((_local(stage, "end") - _local(stage, "start")).total_seconds()),
        }
        for stage in sleep.get("stages", [])
    ]
    return Record(start, end, minutes, bool(metadata.get("mainSleep")), bool(metadata.get("nap")), timeline)


def _local(interval: dict[str, Any], edge: str) -> datetime:
    offset = timedelta(seconds=seconds(interval.get(f"{edge}UtcOffset", "0s")))
    return datetime.fromisoformat(interval[f"{edge}Time"]).astimezone(timezone(offset))


def _without_overlaps(records: list[Record]) -> list[Record]:
    """Keeps, of two records of the same hours, the main or else the longer one."""
    kept: list[Record] = []
    for record in sorted(records, key=lambda record: (not record.main, record.start - record.end)):
        if not any(record.start < other.end and other.start < record.end for other in kept):
            kept.append(record)
    return sorted(kept, key=lambda record: record.start)


def _joined(records: list[Record]) -> list[list[Record]]:
    sleeps: list[list[Record]] = []
    for record in records:
        before = sleeps[-1][-1] if sleeps else None
        if before and not (before.nap or record.nap) and record.start - before.end <= LONGEST_BREAK:
            sleeps[-1].append(record)
        else:
            sleeps.append([record])
    return sleeps


def _reading(day: date, sleeps: list[list[Record]]) -> Reading:
    def total(parts: list[Record], metric: str) -> float:
        return sum(part.minutes.get(metric, 0) for part in parts)

    def described(parts: list[Record]) -> dict[str, Any]:
        timeline = [stage for part in parts for stage in part.timeline]
        return {"start": parts[0].start.isoformat(), "end": parts[-1].end.isoformat(), "timeline": timeline}

    if not sleeps:
        return Reading(day, {})
    night = max(
        (parts for parts in sleeps if not parts[0].nap),
        key=lambda parts: (any(part.main for part in parts), total(parts, "sleep")),
        default=[],
    )
    naps = [parts for parts in sleeps if parts is not night]
    values: dict[str, float | None] = {metric: total(night, metric) for part in night for metric in part.minutes}
    if naps:
        values["nap"] = sum(total(parts, "sleep") for parts in naps)
    return Reading(day, values, {"sleep": (described(night) if night else {}) | {"naps": [*map(described, naps)]}})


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
    """Makes a reader of these fields that takes zero for a failed measurement."""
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
    DataType("sleep", oauth.SLEEP, fetch),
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
