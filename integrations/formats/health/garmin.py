"""Garmin's account export: JSON lists of days, nights, weights and activities in `DI_CONNECT`, or any one of them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from integrations.formats.dates import Dates
from integrations.formats.health.figures import Figures, Sleep, by_day, dated, possible
from integrations.formats.health.reading import Item, each_item, number, part
from integrations.formats.records import Format, Options, Record, each_file, kinds_left_out
from integrations.formats.source import FormatError, Member, Source, shown

# Each kind of file, by its name and by the keys that it has.
_KINDS = {
    "summarizedActivities": ("summarizedActivitiesExport",),
    "sleepData": ("calendarDate", "sleepStartTimestampGMT"),
    "UDSFile": ("calendarDate", "(?:totalSteps|totalKilocalories)"),
    "healthStatusData": ("calendarDate", "metrics"),
    "userBioMetrics": ("calendarDate", "metaData", "weight"),
    "MetricsMaxMetData": ("calendarDate", "vo2MaxValue", "maxMet"),
}
_FOLDER = re.compile(r"DI_[A-Z_]+|DI-Connect-[\w-]+|IT_[A-Z_]+|customer_data")
# Each key's metric, and how many of its units make one of the metric's.
_DAY = {
    "totalSteps": ("steps", 1),
    "totalDistanceMeters": ("distance", 1000),
    "floorsAscendedInMeters": ("floors", 3.048),
    "totalKilocalories": ("calories", 1),
    "activeKilocalories": ("active_calories", 1),
    "minHeartRate": ("heart_rate_min", 1),
    "maxHeartRate": ("heart_rate_max", 1),
    "averageSpo2Value": ("spo2", 1),
    "lowestSpo2Value": ("spo2_min", 1),
}
_STAGES = {"deepSleepSeconds": "sleep_deep", "lightSleepSeconds": "sleep_light", "remSleepSeconds": "sleep_rem"}


class Export:
    """Adds up the files of an export into records."""

    def __init__(self, zone: tzinfo) -> None:
        self._home, self._figures = zone, Figures()
        self._zones: dict[date, tzinfo] = {}
        self._sleeps: list[Sleep] = []
        self._empty, self._unknown = Counter[str](), Counter[str]()

    def file(self, member: Member) -> Iterator[Record]:
        takers: dict[str, Callable[[Item], None]] = {
            "UDSFile": self._summary,
            "sleepData": self._sleep,
            "healthStatusData": self._status,
            "userBioMetrics": self._weight,
            "MetricsMaxMetData": lambda item: self._state(_day(item), "vo2_max", _positive(item, "vo2MaxValue")),
        }
        if (kind := _kind(member)) in takers:
            yield from each_item(member, takers[kind])
        elif kind:
            yield from each_item(member, self._activity, r'"summarizedActivitiesExport"\s*:\s*\[')
        else:
            # By folder, since a file's name may have the account's address in it.
            folders = [name for name in member.path.parts if _FOLDER.fullmatch(name)]
            self._unknown[f"other files in {folders[-1]}"] += 1

    def records(self, place: str) -> Iterator[Record]:
        yield from self._figures.measured(place, by_day(map(self._local, self._sleeps)))
        yield from kinds_left_out("since they are padding or guesses, not measurements", self._empty)
        yield from kinds_left_out("since Recall has no place for them", self._unknown)

    def _summary(self, item: Item) -> None:
        day = _day(item)
        with suppress(FormatError, ValueError):
            offset = _moment(item, "wellnessStartTimeLocal") - _moment(item, "wellnessStartTimeGmt")
            self._zones[day] = timezone(offset)
        # Such a day still has calories, from the body's size, and last week's resting rate.
        if not any(_positive(item, key) for key in ("totalSteps", "minHeartRate", "currentDayRestingHeartRate")):
            self._empty["days without the watch"] += 1
            return
        for key, (metric, per) in _DAY.items():
            self._state(day, metric, _positive(item, key) / per)
        resting = _positive(item, "currentDayRestingHeartRate") or _positive(item, "restingHeartRate")
        self._state(day, "resting_hr", resting)
        active = _positive(item, "moderateIntensityMinutes") + _positive(item, "vigorousIntensityMinutes")
        self._state(day, "active_minutes", active)
        self._unknown["days of stress and Body Battery"] += bool(item.get("allDayStress") or item.get("bodyBattery"))

    def _sleep(self, item: Item) -> None:
        for nap in _objects(item, "napList"):
            start, end = _span(nap, "nap")
            minutes = possible("sleep", _positive(nap, "napTimeSec") / 60 or (end - start).total_seconds() / 60)
            self._sleeps.append(Sleep(start, end, end.date(), {"sleep": minutes}, main=False))
        stages = {metric: _positive(item, key) / 60 for key, metric in _STAGES.items() if item.get(key) is not None}
        # For a night without the watch, Garmin writes the usual hours of sleep.
        if not sum(stages.values()) and "MANUAL" not in str(item.get("sleepWindowConfirmationType")):
            self._empty["nights without the watch"] += not item.get("napList")
            return
        day, (start, end), oxygen = _day(item), _span(item, "sleep"), part(item, "spo2SleepSummary")
        values = {
            "sleep": sum(stages.values()) if {"sleep_deep", "sleep_light"} <= stages.keys() else 0,
            "sleep_in_bed": (end - start).total_seconds() / 60,
            "sleep_score": _positive(part(item, "sleepScores"), "overallScore"),
            "breathing_rate": _positive(item, "averageRespiration"),
            "spo2": _positive(oxygen, "averageSPO2"),
            "spo2_min": _positive(oxygen, "lowestSPO2"),
        }
        values = {metric: value for metric, value in values.items() if value}
        if "sleep" in values:
            values |= stages
            if item.get("awakeSleepSeconds") is not None:
                values["sleep_awake"] = _positive(item, "awakeSleepSeconds") / 60
        self._sleeps.append(Sleep(start, end, day, {name: possible(name, v) for name, v in values.items()}, main=True))

    def _status(self, item: Item) -> None:
        for reading in _objects(item, "metrics"):
            if reading.get("type") == "HRV":
                self._state(_day(item), "hrv", _positive(reading, "value"))

    def _weight(self, item: Item) -> None:
        weighing = part(item, "weight")
        for metric, value in (
            ("body_mass", _positive(weighing, "weight") / 1000),
            ("body_fat", _positive(weighing, "bodyFat")),
        ):
            if value:
                self._state(_day(part(item, "metaData")), metric, value)

    def _activity(self, item: Item) -> None:
        start, seconds = _moment(item, "startTimeLocal"), _positive(item, "duration") / 1000
        # The legs of a triathlon come beside the whole, and overlap it.
        began = start.timestamp()
        self._figures.add(start.date(), "workout_minutes", "", seconds / 60, began, began + seconds)
        self._unknown["details of workouts"] += 1

    def _state(self, day: date, metric: str, value: float) -> None:
        if value:
            self._figures.state(day, metric, value)

    def _local(self, sleep: Sleep) -> Sleep:
        """Put a sleep on the wearer's clock, which only the day's summary tells."""
        start, end = (at.astimezone(self._zones.get(sleep.day, self._home)) for at in (sleep.start, sleep.end))
        return replace(sleep, start=start, end=end, day=sleep.day if sleep.main else end.date())


def find(members: Sequence[Member]) -> list[Member]:
    data = {member for member in members if _kind(member)}
    return [member for member in members if member in data or (data and any(map(_FOLDER.fullmatch, member.path.parts)))]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    export = Export(options.zone)
    yield from each_file(members, export.file)
    yield from export.records(members[0].place() if len(members) == 1 else source.path.name or "Garmin")


def _kind(member: Member) -> str:
    if member.suffix == ".fit" or not member.head.lstrip().startswith("["):
        return ""
    if named := next((kind for kind in _KINDS if member.suffix == ".json" and kind in member.path.name), ""):
        return named
    # Other files of an export repeat these keys, so only one that was taken out and renamed is known by them.
    if any(map(_FOLDER.fullmatch, member.path.parts)):
        return ""
    return next((kind for kind, keys in _KINDS.items() if all(re.search(f'"{key}"', member.head) for key in keys)), "")


def _positive(item: Item, key: str) -> float:
    """A number, or 0 where there is none. Garmin writes -1 and -2 for that."""
    return max(number(item.get(key)) or 0, 0)


def _objects(item: Item, key: str) -> list[Item]:
    return [each for each in item[key] if isinstance(each, dict)] if isinstance(item.get(key), list) else []


def _day(item: Item) -> date:
    return _moment(item, "calendarDate").date()


def _span(item: Item, name: str) -> tuple[datetime, datetime]:
    start, end = (_moment(item, f"{name}{edge}TimestampGMT") for edge in ("Start", "End"))
    if end < start:
        raise FormatError("It ends before it starts.")
    return start, end


def _moment(item: Item, key: str) -> datetime:
    """Read a time as if in UTC: ISO, milliseconds, or in older exports `{"date": "Sep 2, 2019 12:00:00 AM"}`."""
    written = item[key].get("date") if isinstance(item.get(key), dict) else item.get(key)
    if written is None:
        raise FormatError(f"It has no {key}.")
    if re.fullmatch(r"\d{12,13}(?:\.0)?", written := str(written)):
        return dated(datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=float(written)))
    if not re.match(r"\s*(?:\d{4}|[A-Za-z])", written):
        raise FormatError(f"Cannot read {shown(written)} as a date. Write it as 2026-03-05.")
    at = dated(Dates().moment(written))
    at = at if isinstance(at, datetime) else datetime(at.year, at.month, at.day)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


FORMAT = Format("garmin", "Garmin", find, read)
