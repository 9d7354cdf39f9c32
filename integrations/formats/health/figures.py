"""Samples from several devices, in any order, brought down to one figure for each day and metric."""

import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from typing import Any, TypeVar

from integrations.formats.errors import FormatError
from integrations.formats.health.nights import Night
from integrations.formats.records import Measured

YEARS = range(1900, 2200)

_Day = TypeVar("_Day", bound=date)
_EPOCH = date(1970, 1, 1).toordinal()
# Wide on purpose: they catch a wrong unit or a shifted column, not an unusual body.
_POSSIBLE = {
    **dict.fromkeys(("heart_rate", "resting_hr", "walking_hr"), (15, 350)),
    **dict.fromkeys(("spo2", "spo2_min", "spo2_max"), (30, 100)),
    **dict.fromkeys(("basal_temperature", "body_temperature"), (25, 46)),
    **dict.fromkeys(("sleep_score", "sleep_efficiency", "body_fat"), (0, 100)),
    **dict.fromkeys(("sleep", "sleep_in_bed", "sleep_awake", "sleep_deep", "sleep_light", "sleep_rem"), (0, 2880)),
    "body_mass": (0.2, 700),
    "steps": (0, 500_000),
}
_ANY = (0, 1_000_000)
_RANGES = {"heart_rate": ("heart_rate_min", "heart_rate_max"), "spo2": ("spo2_min", "spo2_max")}


def possible(metric: str, value: float) -> float:
    low, high = _POSSIBLE.get(metric, _ANY)
    if not low <= value <= high:
        raise FormatError(f"{value:g} is not a possible value of {metric}, which is from {low:,} to {high:,}.")
    return value


def dated(day: _Day) -> _Day:
    if day.year not in YEARS:
        raise FormatError(f"The year {day.year} cannot be right.")
    return day


@lru_cache(256)
def device_name(written: str) -> str:
    """One watch is written with either kind of apostrophe and of space."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", written).casefold()))


class Figures:
    """`trust` weighs a device's total when the day's device is chosen."""

    def __init__(self, trust: Callable[[str], float] = lambda device: 1) -> None:
        self._trust = trust
        self._stated: dict[date, dict[str, tuple[float, float]]] = defaultdict(dict)
        self._samples: dict[tuple[date, str, str], list[float]] = {}
        # Start, end and amount in 12 bytes, since an export has millions and any of them may be a repeat.
        self._amounts: dict[tuple[date, str, str], array[float]] = defaultdict(lambda: array("f"))

    def state(self, day: date, metric: str, value: float, rank: float = 0) -> None:
        """A figure for the whole day. The highest rank stands, then the last, and any of them before samples."""
        stated = (rank, possible(metric, value))
        if rank >= self._stated[day].get(metric, stated)[0]:
            self._stated[day][metric] = stated

    def sample(self, day: date, metric: str, device: str, value: float) -> None:
        """For the day's mean, which is that of the device with the most samples."""
        possible(metric, value)
        if (seen := self._samples.get((day, metric, device))) is None:
            self._samples[day, metric, device] = [1, value, value, value]
            return
        seen[0] += 1
        seen[1] += value
        if value < seen[2]:
            seen[2] = value
        elif value > seen[3]:
            seen[3] = value

    def add(self, day: date, metric: str, device: str, value: float, start: float, end: float) -> None:
        """For the day's total, which is one device's. A day of zeros is one on which nothing was worn."""
        if possible(metric, value):
            midnight = (day.toordinal() - _EPOCH) * 86_400
            self._amounts[day, metric, device].extend((start - midnight, end - midnight, value))

    def measured(self, place: str, nights: Mapping[date, Night] | None = None) -> Iterator[Measured]:
        days, nights = self._settled(), nights or {}
        for day in sorted(days.keys() | nights.keys()):
            values = days[day] | (nights[day].values if day in nights else {})
            details: dict[str, Any] = {"sleep": nights[day].described()} if day in nights else {}
            if values:
                yield Measured(f"{place}, {day}", day, {name: round(v, 2) for name, v in values.items()}, details)

    def _settled(self) -> dict[date, dict[str, float]]:
        days: dict[date, dict[str, float]] = defaultdict(dict)
        totals = [(key, _total(amounts)) for key, amounts in self._amounts.items()]
        for (day, metric, _), total in sorted(totals, key=lambda pair: (pair[1] * self._trust(pair[0][2]), pair[0])):
            days[day][metric] = total
        for (day, metric, _), (count, total, low, high) in sorted(self._samples.items(), key=lambda pair: pair[1]):
            if metric not in self._stated.get(day, ()):
                days[day][metric] = total / count
                for name, value in zip(_RANGES.get(metric, ()), (low, high), strict=False):
                    if count > 1:
                        days[day][name] = value
        for day, stated in self._stated.items():
            days[day] |= {metric: value for metric, (_, value) in stated.items()}
        return days


def _total(amounts: "array[float]") -> float:
    """No stretch of time counts twice: of an amount that overlaps earlier ones, only the share of the rest is added."""
    total, reached, before = 0.0, float("-inf"), None
    rows = zip(amounts[::3], amounts[1::3], amounts[2::3], strict=True)
    for start, end, value in sorted(rows, key=lambda row: (row[0], -row[1], -row[2])):
        if (start, end) != before:
            total += value if start >= reached or end <= start else value * max(end - reached, 0) / (end - start)
        reached, before = max(reached, end), (start, end)
    return total
