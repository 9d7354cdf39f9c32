"""Apple's segments of sleep, put together into nights."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta, timezone
from typing import NamedTuple

from integrations.formats.errors import FormatError, shown
from integrations.formats.health import nights
from integrations.formats.health.nights import STAGES, Night, Sleep, Stage

_LEVELS = {
    "InBed": "in_bed",
    "Awake": "awake",
    "Asleep": "asleep",
    "AsleepUnspecified": "asleep",
    "AsleepCore": "light",
    "AsleepDeep": "deep",
    "AsleepREM": "rem",
}
_CODES = list(dict.fromkeys(_LEVELS.values()))
_DAY_SECONDS = 86_400
# Segments this close together are one broken night.
_LONGEST_BREAK = 3 * 3600


class _Segment(NamedTuple):
    start: int
    end: int
    level: str
    start_offset: int
    end_offset: int


class Segments:
    def __init__(self) -> None:
        self._packed: dict[tuple[str, bool], dict[int, array[int]]] = defaultdict(dict)

    def add(self, device: str, value: str, start: datetime, end: datetime) -> None:
        level = _LEVELS.get(value.removeprefix("HKCategoryValueSleepAnalysis"))
        if level is None:
            raise FormatError(f"{shown(value)} is not a kind of sleep.")
        first, last = int(start.timestamp()), int(end.timestamp())
        if last - first > _DAY_SECONDS:
            raise FormatError("This stretch of sleep is longer than a day.")
        offsets = (int((moment.utcoffset() or timedelta()).total_seconds()) for moment in (start, end))
        packed = self._packed[device, level == "in_bed"].setdefault(first // _DAY_SECONDS, array("q"))
        packed.extend((first, last, _CODES.index(level), *offsets))

    def nights(self) -> dict[date, Night]:
        """Time in bed is not sleep. It may be the phone's beside the watch's sleep, or all that a day has."""
        found, beds = nights.by_day(self._sleeps(in_bed=False)), nights.by_day(self._sleeps(in_bed=True))
        for day, bed in ((day, night.main) for day, night in beds.items() if night.main):
            night = found.get(day, Night(None))
            if night.main is None:
                found[day] = Night(bed, night.naps)
            elif night.main.overlaps(bed) and bed.values["sleep_in_bed"] >= night.main.values["sleep"]:
                night.main.values |= bed.values
        return found

    def _sleeps(self, *, in_bed: bool) -> Iterator[Sleep]:
        for (device, _), days in sorted(pair for pair in self._packed.items() if pair[0][1] == in_bed):
            for group in _grouped(segment for _, packed in sorted(days.items()) for segment in _unpacked(packed)):
                if sleep := _sleep(device, group):
                    yield sleep


def _unpacked(packed: "array[int]") -> list[_Segment]:
    rows = {(packed[n], packed[n + 1], packed[n + 2]): packed[n + 3 : n + 5] for n in range(0, len(packed), 5)}
    return [_Segment(start, end, _CODES[code], *offsets) for (start, end, code), offsets in sorted(rows.items())]


def _grouped(segments: Iterable[_Segment]) -> Iterator[list[_Segment]]:
    group: list[_Segment] = []
    reached = 0
    for segment in segments:
        if group and (segment.start - reached > _LONGEST_BREAK or segment.start - group[0].start >= _DAY_SECONDS):
            yield group
            group = []
        reached = max(reached, segment.end) if group else segment.end
        group.append(segment)
    if group:
        yield group


def _sleep(device: str, group: list[_Segment]) -> Sleep | None:
    levels = {segment.level for segment in group}
    values = {"sleep_in_bed": _minutes(group, "in_bed")} if "in_bed" in levels else {}
    if not values:
        values["sleep"] = _minutes(group, "asleep", *STAGES)
    if not any(values.values()):
        return None
    if "awake" in levels:
        values["sleep_awake"] = _minutes(group, "awake")
    values |= {metric: _minutes(group, level) for level, metric in STAGES.items() if level in levels}
    first, last = group[0], max(group, key=lambda segment: segment.end)
    start = datetime.fromtimestamp(first.start, timezone(timedelta(seconds=first.start_offset)))
    end = datetime.fromtimestamp(last.end, timezone(timedelta(seconds=last.end_offset)))
    timeline = [Stage(s.start - first.start, s.end - s.start, s.level) for s in group if s.level != "in_bed"]
    return Sleep(start, end, end.date(), values, timeline, device=device)


def _minutes(group: list[_Segment], *levels: str) -> float:
    """An app may write a whole night and also its stages, so overlaps count once."""
    seconds, reached = 0, group[0].start
    for segment in group:
        if segment.level in levels and segment.end > reached:
            seconds += segment.end - max(segment.start, reached)
            reached = segment.end
    return seconds / 60
