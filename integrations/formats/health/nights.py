"""Sleeps from any number of devices and files, sorted into each day's night and naps."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

STAGES = {"deep": "sleep_deep", "light": "sleep_light", "rem": "sleep_rem"}

# Where the file does not say which sleep is the main one, a short one within these hours is a nap.
_DAYTIME = range(9, 21)
_LONGEST_NAP = timedelta(hours=3)


class Stage(NamedTuple):
    after: int
    """Seconds from the start of the sleep."""
    seconds: int
    level: str


@dataclass(eq=False)
class Sleep:
    start: datetime
    """On the sleeper's clock, as `end` is."""
    end: datetime
    day: date
    values: dict[str, float]
    timeline: Sequence[Stage] = ()
    main: bool | None = None
    device: str = ""

    def overlaps(self, other: "Sleep") -> bool:
        """By the clock on the wall, since a file without offsets gets the home zone's even on a journey."""
        start, end, other_start, other_end = (
            moment.replace(tzinfo=None) for moment in (self.start, self.end, other.start, other.end)
        )
        return start == other_start or (start < other_end and other_start < end)

    @property
    def is_nap(self) -> bool:
        if self.main is not None:
            return not self.main
        return self.end - self.start < _LONGEST_NAP and self.start.hour in _DAYTIME and self.end.hour in _DAYTIME

    def described(self) -> dict[str, Any]:
        timeline = [
            {"time": (self.start + timedelta(seconds=after)).isoformat(), "level": level, "seconds": seconds}
            for after, seconds, level in self.timeline
        ]
        return {"start": self.start.isoformat(), "end": self.end.isoformat(), "timeline": timeline}


@dataclass(frozen=True)
class Night:
    main: Sleep | None
    naps: Sequence[Sleep] = field(default_factory=list)

    @property
    def values(self) -> dict[str, float]:
        napped = sum(nap.values.get("sleep", 0) for nap in self.naps)
        return (self.main.values if self.main else {}) | ({"nap": napped} if napped else {})

    def described(self) -> dict[str, Any]:
        return (self.main.described() if self.main else {}) | {"naps": [nap.described() for nap in self.naps]}


def by_day(sleeps: Iterable[Sleep]) -> dict[date, Night]:
    """Of two records of the same hours, the main or else the longer one stays. A day's sleep is all one device's."""
    kept: dict[date, list[Sleep]] = defaultdict(list)
    for sleep in sorted(sleeps, key=_standing, reverse=True):
        near = (other for n in (-1, 0, 1) for other in kept.get(sleep.day + timedelta(n), ()))
        if not any(map(sleep.overlaps, near)):
            kept[sleep.day].append(sleep)
    nights = {}
    for day, found in kept.items():
        main = next((sleep for sleep in found if not sleep.is_nap), None)
        naps = [sleep for sleep in found if sleep is not main and sleep.device == (main or found[0]).device]
        nights[day] = Night(main, sorted(naps, key=lambda nap: nap.start))
    return nights


def _standing(sleep: Sleep) -> tuple[bool, float, float, int]:
    return bool(sleep.main), sleep.values.get("sleep", 0), sleep.values.get("sleep_in_bed", 0), len(sleep.values)
