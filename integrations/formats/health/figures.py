"""Brings samples, sleeps and cycle logs from several devices down to daily figures, nights, periods and attacks."""

import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

from integrations.formats.records import Measured, Migraine, Period, Record, Writing, kinds_left_out
from integrations.formats.source import FormatError

STAGES = {"deep": "sleep_deep", "light": "sleep_light", "rem": "sleep_rem"}

# Where the file does not say which sleep is the main one, a short one within these hours is a nap.
_DAYTIME = range(9, 21)
_LONGEST_NAP = timedelta(hours=3)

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
    "skin_temp_change": (-30, 30),
    "body_mass": (0.2, 700),
    "steps": (0, 500_000),
}
_ANY = (0, 1_000_000)
_RANGES = {"heart_rate": ("heart_rate_min", "heart_rate_max"), "spo2": ("spo2_min", "spo2_max")}

FLOWS = {"light": 1, "medium": 2, "heavy": 3, "very_heavy": 4}

# One day without bleeding may pass inside a period.
_LONGEST_STEP = 2
_LONGEST_PERIOD = 10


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
        """Whether the two overlap in local time. A file without offsets gets the home zone's even on a journey."""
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
    """Sort sleeps into each day's night and naps, all of one device. Of two that overlap, the main or longer stays."""
    kept: dict[date, list[Sleep]] = defaultdict(list)
    for sleep in sorted(sleeps, key=_rank, reverse=True):
        near = (other for n in (-1, 0, 1) for other in kept.get(sleep.day + timedelta(n), ()))
        if not any(map(sleep.overlaps, near)):
            kept[sleep.day].append(sleep)
    nights = {}
    for day, found in kept.items():
        main = next((sleep for sleep in found if not sleep.is_nap), None)
        naps = [sleep for sleep in found if sleep is not main and sleep.device == (main or found[0]).device]
        nights[day] = Night(main, sorted(naps, key=lambda nap: nap.start))
    return nights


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
    """A device's name in letters and digits only, since one watch is written with either apostrophe and space."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", written).casefold()))


class Figures:
    """Collects values, and gives one for each day and metric. `trust` weighs a device's total against others'."""

    def __init__(self, trust: Callable[[str], float] = lambda device: 1) -> None:
        self._trust = trust
        self._stated: dict[date, dict[str, tuple[float, float]]] = defaultdict(dict)
        self._samples: dict[tuple[date, str, str], tuple[int, float, float, float]] = {}
        # Start, end and amount in 12 bytes, since an export has millions and any of them may be a repeat.
        self._amounts: dict[tuple[date, str, str], array[float]] = defaultdict(lambda: array("f"))

    def state(self, day: date, metric: str, value: float, rank: float = 0) -> None:
        """Set a whole day's figure. The highest rank stands, then the last, and any of them before samples."""
        stated = (rank, possible(metric, value))
        if rank >= self._stated[day].get(metric, stated)[0]:
            self._stated[day][metric] = stated

    def sample(self, day: date, metric: str, device: str, value: float) -> None:
        """Add a sample to the day's mean, which is that of the device with the most samples."""
        possible(metric, value)
        count, total, low, high = self._samples.get((day, metric, device), (0, 0, value, value))
        self._samples[day, metric, device] = count + 1, total + value, min(low, value), max(high, value)

    def add(self, day: date, metric: str, device: str, value: float, start: float, end: float) -> None:
        """Add an amount to the day's total, which is one device's. Zeros are skipped: nothing may have been worn."""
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


@dataclass
class Tracked:
    """Collects what cycle trackers log day by day, and gives periods, attacks, figures and notes."""

    figures: Figures = field(default_factory=Figures)
    absent: Counter[str] = field(default_factory=Counter)
    intimate: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    _bleeding: dict[date, bool | None] = field(default_factory=dict)
    _migraines: dict[date, bool] = field(default_factory=dict)
    _notes: dict[date, list[str]] = field(default_factory=lambda: defaultdict(list))

    def bled(self, day: date, flow: int | None, *, first: bool | None = None) -> None:
        """Note a day of menstrual bleeding. `first` is the app's word on whether it began a cycle."""
        self._bleeding[day] = self._bleeding.get(day) or first
        if flow:
            self.figures.state(day, "menstrual_flow", flow, rank=flow)

    def had(self, day: date, symptom: str) -> None:
        self.figures.state(day, symptom, 1)

    def migraine(self, day: date, *, aura: bool = False) -> None:
        self._migraines[day] = aura or self._migraines.get(day, False)

    def note(self, day: date, text: str) -> None:
        if text.strip() and text not in self._notes[day]:
            self._notes[day].append(text)

    def records(self, place: str, nights: Mapping[date, Night] | None = None) -> Iterator[Record]:
        yield from self.figures.measured(place, nights)
        for days in _runs(self._bleeding, self._continues_period):
            yield Period(f"{place}, {days[0]}", days[0], days[-1] if days[1:] else None)
        for days in _runs(self._migraines, lambda attack, day: (day - attack[-1]).days == 1):
            notes = "With aura" if any(self._migraines[day] for day in days) else None
            yield Migraine(f"{place}, {days[0]}", days[0], days[-1] if days[1:] else None, notes=notes)
        # An entry for each note, so that one more note in a later export does not bring the others again.
        for day, texts in sorted(self._notes.items()):
            yield from (Writing(f"{place}, {day}", day, text, private=True) for text in texts)
        yield from kinds_left_out("since they say that there was none", self.absent)
        yield from kinds_left_out("unless you add --intimate", self.intimate)
        yield from kinds_left_out("since Recall has no place for them", self.unknown)

    def _continues_period(self, period: list[date], day: date) -> bool:
        follows, soon = (day - period[-1]).days <= _LONGEST_STEP, (day - period[0]).days <= _LONGEST_PERIOD
        # Two apps may each mark a first day, and some never mark one.
        first = self._bleeding[day]
        return (follows and (soon or not first)) or (soon and first is False)


def _runs(days: Iterable[date], continues: Callable[[list[date], date], bool]) -> list[list[date]]:
    """Sort the days, and split them wherever one does not continue the run before it."""
    runs: list[list[date]] = []
    for day in sorted(days):
        if not (runs and continues(runs[-1], day)):
            runs.append([])
        runs[-1].append(day)
    return runs


def _rank(sleep: Sleep) -> tuple[bool, float, float, int]:
    return bool(sleep.main), sleep.values.get("sleep", 0), sleep.values.get("sleep_in_bed", 0), len(sleep.values)


def _total(amounts: "array[float]") -> float:
    """Sum the amounts. Of one that overlaps earlier ones in time, only the share of the rest is added."""
    total, reached, before = 0.0, float("-inf"), None
    rows = zip(amounts[::3], amounts[1::3], amounts[2::3], strict=True)
    for start, end, value in sorted(rows, key=lambda row: (row[0], -row[1], -row[2])):
        if (start, end) != before:
            total += value if start >= reached or end <= start else value * max(end - reached, 0) / (end - start)
        reached, before = max(reached, end), (start, end)
    return total
