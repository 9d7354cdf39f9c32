"""A metric's samples on one day, and the day's figure. Phones resend, revise and split, so samples are kept."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time
from operator import attrgetter
from statistics import fmean
from typing import Any, NamedTuple

from pydantic import FiniteFloat, TypeAdapter, ValidationError

# What covers a day in every zone, from UTC+14 to UTC-12.
WHOLE_DAY = 50 * 3600
# For one metric and day: a reading each second of the longest day.
MOST_SAMPLES = 90_000
MOST_DEVICES = 20
# An iPhone's sample of steps covers up to ten minutes, so starts as close as this may be of the same walk.
NEAR_SECONDS = 600

TOTALS = frozenset(
    "steps distance floors active_minutes active_calories calories workout_minutes headache_duration".split()
)
MEANS = frozenset(
    "heart_rate hrv hrv_sdnn spo2 breathing_rate skin_temp_change blood_pressure_systolic "
    "blood_pressure_diastolic".split()
)
PEAKS = frozenset({"menstrual_flow", "headache_severity"})
"""Of a metric in none of these sets, the day's last sample stands."""
_RANGED = ("heart_rate", "spo2")


class Sample(NamedTuple):
    start: int
    """In seconds since 1970."""
    seconds: int
    value: FiniteFloat
    merged: bool = False
    """The phone has already settled its devices for this time, so the sample goes with those of any device."""
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None


Series = dict[str, list[Sample]]
"""By device. What the phone merged from several is under the empty name."""

_STORED = TypeAdapter(Series)


def whole_day(day: date, value: float) -> Sample:
    """Makes a sample that stands for all of a day. It is the same one from whatever zone it is sent."""
    return Sample(int(datetime.combine(day, time(), UTC).timestamp()) - 14 * 3600, WHOLE_DAY, value, merged=True)


def merge(stored: Mapping[date, Series], new: Mapping[date, Series], *, never_lower: bool) -> dict[date, Series]:
    """Returns the days that `new` reaches. A sample replaces its device's earlier one for the same time.

    One that was merged from several devices also replaces the merged one that named only the first of them to sync.
    """
    # After a journey the same hour comes under another date. It stays where it was.
    days = {sample[:2]: day for day, series in stored.items() for samples in series.values() for sample in samples}
    merged: dict[date, dict[str, dict[tuple[int, int], Sample]]] = {}
    for sent_day, series in new.items():
        for device, samples in sorted(series.items()):
            for sample in samples:
                day = days.get(sample[:2], sent_day)
                if day not in merged:
                    merged[day] = {name: {one[:2]: one for one in its} for name, its in stored.get(day, {}).items()}
                if sample.merged and not device and not never_lower:
                    for its in merged[day].values():
                        if (earlier := its.get(sample[:2])) and earlier.merged:
                            del its[sample[:2]]
                known = merged[day].setdefault(device, {})
                if not never_lower or sample.value >= known.get(sample[:2], sample).value:
                    known[sample[:2]] = sample
    return {
        day: {device: [known[key] for key in sorted(known)] for device, known in series.items() if known}
        for day, series in merged.items()
    }


def fits(series: Series) -> bool:
    return len(series) <= MOST_DEVICES and sum(map(len, series.values())) <= MOST_SAMPLES


def figures(metric: str, series: Series) -> dict[str, float]:
    """Works out a day's figure, with its low and high if it has them.

    A total or a mean is of one device's samples, together with those that the phone has merged.
    """
    series = _with_lone_merged(series)
    every = [sample for samples in series.values() for sample in samples]
    by_device = [
        [sample for other, samples in series.items() for sample in samples if other == device or sample.merged]
        for device in sorted(series)
    ]
    if not every:
        return {}
    if metric in TOTALS:
        found = {metric: max(map(_total, by_device))}
    elif metric in MEANS:
        found = _mean(metric, max(map(_readings, by_device), key=lambda kept: (_is_whole(kept[0]), len(kept))))
    else:
        found = {metric: max(reversed(every), key=attrgetter("value" if metric in PEAKS else "start")).value}
    return {name: round(value, 2) for name, value in found.items()}


def condensed(metric: str, day: date, series: Series) -> Series:
    """Replaces a day's samples with one that gives the same figures."""
    if not (found := figures(metric, series)):
        return {}
    return {
        "": [whole_day(day, found[metric])._replace(low=found.get(f"{metric}_min"), high=found.get(f"{metric}_max"))]
    }


def dump(series: Series) -> dict[str, list[tuple[Any, ...]]]:
    """Returns the series as JSON, without the fields that a sample leaves at their defaults."""
    return {
        device: [sample[: 6 if sample.low is not None else 4 if sample.merged else 3] for sample in samples]
        for device, samples in series.items()
    }


def load(stored: object) -> Series:
    """Reads what `dump` gave. An import can store anything, and what has another form counts as no samples."""
    try:
        return {device: samples for device, samples in _STORED.validate_python(stored).items() if samples}
    except ValidationError:
        return {}


def _with_lone_merged(series: Series) -> Series:
    """Takes a sample of unknown length as merged if others like it are, and no other device has one near it.

    The phone's buckets name the devices that they drew on, so an afternoon without the watch has only the phone's name.
    """
    if not any(sample.merged and sample.seconds == 1 for sample in series.get("", ())):
        return series
    found = {}
    for device, samples in series.items():
        rivals = sorted(one.start for name, its in series.items() if name != device for one in its if not one.merged)
        found[device] = [
            sample._replace(merged=True) if sample.seconds == 1 and not _any_near(rivals, sample.start) else sample
            for sample in samples
        ]
    return found


def _any_near(starts: list[int], start: int) -> bool:
    return bisect_left(starts, start - NEAR_SECONDS) < bisect_right(starts, start + NEAR_SECONDS)


def _total(samples: Iterable[Sample]) -> float:
    """Returns the largest sum of samples that do not overlap, so that a day is never added to its own hours."""
    ends: list[int] = []
    best = [0.0]
    for sample in sorted(samples, key=lambda sample: sample.start + sample.seconds):
        best.append(max(best[-1], best[bisect_right(ends, sample.start)] + sample.value))
        ends.append(sample.start + sample.seconds)
    return best[-1]


def _is_whole(sample: Sample) -> bool:
    return sample.seconds == WHOLE_DAY


def _readings(samples: list[Sample]) -> list[Sample]:
    """Returns the phone's own mean of the day if there is one, or else one sample for each time."""
    by_length = defaultdict[bool, dict[int, Sample]](dict)
    for sample in samples:
        by_length[_is_whole(sample)][sample.start] = sample
    return list((by_length[True] or by_length[False]).values())


def _mean(metric: str, samples: list[Sample]) -> dict[str, float]:
    found = {metric: fmean(sample.value for sample in samples)}
    if metric in _RANGED and (samples[1:] or samples[0].low is not None):
        found[f"{metric}_min"] = min(sample.low or sample.value for sample in samples)
        found[f"{metric}_max"] = max(sample.high or sample.value for sample in samples)
    return found
