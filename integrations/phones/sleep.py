"""The records of sleep that phones send, and the nights that they make."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Literal

from pydantic import AwareDatetime, FiniteFloat, TypeAdapter, ValidationError

from integrations.formats.health.apple import Segments
from integrations.formats.health.figures import STAGES, Night, Sleep, by_day
from integrations.formats.source import FormatError

METRICS = ("sleep", "sleep_in_bed", "sleep_awake", *STAGES.values(), "nap")
LONGEST = timedelta(days=1)
MOST_RECORDS = 2_000
"""That end on one day."""

Level = Literal["in_bed", "awake", "asleep", "light", "deep", "rem"]

_APPLE_NAMES = {
    "in_bed": "InBed",
    "awake": "Awake",
    "asleep": "Asleep",
    "light": "AsleepCore",
    "deep": "AsleepDeep",
    "rem": "AsleepREM",
}
_SHORTEST_NIGHT_MINUTES = 180


@dataclass(frozen=True)
class Record:
    """A segment at one level, a `session` with its stages, or a `summary` with its minutes."""

    device: str
    start: AwareDatetime
    """With a fixed offset, as `end` is. A summary that gives no hours starts where it ends."""
    end: AwareDatetime
    kind: Level | Literal["session", "summary"]
    stages: list[tuple[int, int, Level]] = field(default_factory=list)
    """Each one's start and end, in seconds from the start of the session."""
    minutes: dict[str, FiniteFloat] = field(default_factory=dict)

    def revises(self, other: "Record") -> bool:
        """Tells whether both are one device's word on the same time."""
        overlap = self.start == other.start or (self.start < other.end and other.start < self.end)
        if not overlap or _layer(self) != _layer(other):
            return False
        # A summary of several devices names none.
        return self.device == other.device or (self.kind == "summary" and not (self.device and other.device))

    def is_end_of(self, other: "Record") -> bool:
        """Tells whether this is only the part of `other` that came after midnight."""
        midnight = self.end.replace(hour=0, minute=0, second=0, microsecond=0)
        return self.end == other.end and other.start < midnight <= self.start and self.revises(other)


_STORED = TypeAdapter(list[Record])


def merge(
    stored: Mapping[date, list[Record]], new: Iterable[Record], cut_before: date | None
) -> dict[date, list[Record]]:
    """Returns the records by the day that they end on, with each new one in place of those that it revises.

    On days before `cut_before`, the app may have cut a record at the midnight where its export began.
    """
    kept = defaultdict(list, {day: list(records) for day, records in stored.items()})
    added: dict[date, list[Record]] = defaultdict(list)
    # The longest last, since of two sessions of the same hours in one request it is the one that stays.
    for record in sorted(new, key=lambda record: record.end - record.start):
        day = record.end.date()
        if cut_before and day < cut_before and any(map(record.is_end_of, kept[day])):
            continue
        # Segments that come together may overlap: an app can write a whole night and also its stages.
        for records in (kept, added) if record.kind in ("session", "summary") else (kept,):
            for near in (day + timedelta(n) for n in (-1, 0, 1)):
                records[near] = [other for other in records[near] if not record.revises(other)]
        added[day].append(record)
    return {day: sorted(kept[day] + added[day], key=_order) for day in kept.keys() | added.keys()}


def days(records: Sequence[Record]) -> dict[date, tuple[dict[str, float], dict[str, Any] | None]]:
    """Returns each day's minutes, and its night and naps described. They are all one device's."""
    found: dict[date, tuple[dict[str, float], dict[str, Any] | None]] = {}
    nights = by_day(_sleeps(records))
    for day, night in nights.items():
        found[day] = {metric: round(value, 2) for metric, value in night.values.items()}, night.described()
    untimed = (record for record in records if record.kind == "summary" and record.start == record.end)
    for record in sorted(untimed, key=lambda record: record.minutes.get("sleep", 0)):
        if not nights.get(record.end.date(), Night(None)).main:
            found[record.end.date()] = record.minutes, None
    return found


def dump(records: list[Record]) -> Any:
    return _STORED.dump_python(records, mode="json", exclude_defaults=True)


def load(stored: object) -> list[Record]:
    """Reads what `dump` gave. An import can store anything, and what has another form counts as no records."""
    try:
        return _STORED.validate_python(stored)
    except ValidationError:
        return []


def _layer(record: Record) -> str:
    return record.kind if record.kind in ("in_bed", "session", "summary") else "segment"


def _order(record: Record) -> tuple[object, ...]:
    return record.start, record.end, record.device, record.kind


def _sleeps(records: Iterable[Record]) -> Iterator[Sleep]:
    # An iPhone's time in bed goes with its watch's stages. A session has both, and borrows from no other app.
    groups: dict[str | None, Segments] = defaultdict(Segments)
    for record in records:
        if record.kind == "summary":
            if record.start < record.end:
                yield Sleep(record.start, record.end, record.end.date(), dict(record.minutes), device=record.device)
            continue
        with suppress(FormatError, OverflowError):
            _add(groups[record.device if record.kind == "session" else None], record)
    for segments in groups.values():
        for night in segments.nights().values():
            if main := night.main:
                # An app without stages counts waking as sleep, so its longer night must not win.
                if main.values.keys() & STAGES.values() and main.values["sleep"] >= _SHORTEST_NIGHT_MINUTES:
                    main.main = True
                yield main
            yield from night.naps


def _add(segments: Segments, record: Record) -> None:
    segments.add(record.device, _APPLE_NAMES.get(record.kind, "InBed"), record.start, record.end)
    for first, last, level in record.stages:
        start, end = (record.start + timedelta(seconds=seconds) for seconds in (first, last))
        # The clocks may have changed in the night, and it ends by the new time.
        segments.add(record.device, _APPLE_NAMES[level], start, end.astimezone(record.end.tzinfo))
