"""Sleep records, put together into each day's night and naps."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from typing import Any

from integrations.google_health.client import Client, Point
from integrations.google_health.errors import GoogleError, Unavailable
from integrations.google_health.readings import MALFORMED, Reading, seconds

# Records this close together are one broken night.
LONGEST_BREAK = timedelta(hours=3)
STAGES = {"DEEP": "sleep_deep", "LIGHT": "sleep_light", "REM": "sleep_rem"}
METRICS = ("sleep", "sleep_in_bed", "sleep_awake", *STAGES.values(), "nap")

_DAY = timedelta(1)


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
    # From the day before, where the first part of a broken night may have ended.
    for point in _points(client, first - _DAY, last):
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
    """Of two records of the same hours, the main or else the longer one stays."""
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
