"""A night's hours and stages, read from a day's details."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from diary.health.days import HealthDay

LONGEST = timedelta(hours=36)

_MALFORMED = (KeyError, TypeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Stage:
    level: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Night:
    start: datetime
    end: datetime
    stages: list[Stage]


def of(day: HealthDay) -> Night | None:
    """Details come from other programs too, so whatever has another form is passed over."""
    body: Any = day.details.get("sleep")
    with suppress(*_MALFORMED):
        start, end = datetime.fromisoformat(body["start"]), datetime.fromisoformat(body["end"])
        if timedelta() < end - start <= LONGEST and abs((end.date() - day.day).days) <= 1:
            timeline = body.get("timeline")
            stages = (_stage(item, start, end) for item in (timeline if isinstance(timeline, list) else []))
            return Night(start, end, sorted(filter(None, stages), key=lambda stage: stage.start))
    return None


def _stage(item: Any, first: datetime, last: datetime) -> Stage | None:
    with suppress(*_MALFORMED):
        began = datetime.fromisoformat(item["time"])
        start, end = max(began, first), min(began + timedelta(seconds=item["seconds"]), last)
        if start < end:
            return Stage(str(item["level"]), start, end)
    return None
