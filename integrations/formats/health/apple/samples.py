"""What the records of an Apple Health export add up to."""

import html
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta

from integrations.formats.dates import zone_named
from integrations.formats.errors import FormatError, shown
from integrations.formats.health.apple.markup import Element
from integrations.formats.health.apple.quantities import QUANTITIES, Quantity
from integrations.formats.health.apple.sleep import Segments
from integrations.formats.health.figures import dated, device_name
from integrations.formats.health.items import number, text
from integrations.formats.health.tracking import FLOWS, Tracked
from integrations.formats.records import Options, Record, Remark

_CATEGORY = "HKCategoryTypeIdentifier"
_SEVERITIES = {"Mild": 1, "Moderate": 2, "Severe": 3}
_SYMPTOMS = {
    "IntermenstrualBleeding": "spotting",
    "AbdominalCramps": "cramps",
    "LowerBackPain": "backache",
    "BreastPain": "tender_breasts",
    "PelvicPain": "pelvic_pain",
    "HotFlashes": "hot_flashes",
    "MoodChanges": "mood_changes",
    **{name: name.lower() for name in "Headache Nausea Vomiting Dizziness Fatigue Bloating Fever Acne".split()},
}
_INTIMATE = {"SexualActivity": "sex", "CervicalMucusQuality": "mucus"}
_DAILY = {"MenstrualFlow", *_SYMPTOMS, *_INTIMATE}
_SUMMARY = {"activeEnergyBurned": "ActiveEnergyBurned", "appleExerciseTime": "AppleExerciseTime"}
_LONGEST_DAYS = 31


class Samples:
    def __init__(self, options: Options) -> None:
        self._options, self._tracked, self._segments = options, Tracked(), Segments()
        self._figures = self._tracked.figures
        # UTC is a server's zone, not a person's, so the phone's offset is the better guess.
        self._zone = None if re.fullmatch(r"(Etc/)?(UTC|GMT)", options.zone.key) else options.zone
        self._moved = 0

    def take(self, element: Element) -> None:
        kind = element.attributes.get("type", "")
        if element.name == "Record" and (quantity := QUANTITIES.get(kind)):
            self._quantity(element, quantity)
        elif element.name == "Record":
            self._category(element, text(element.attributes, "type").removeprefix(_CATEGORY))
        elif element.name == "Workout":
            self._workout(element)
        elif element.name == "ActivitySummary":
            self._summary(element.attributes)
        elif element.name not in ("ExportDate", "Correlation"):
            self._tracked.unknown["your date of birth and the like" if element.name == "Me" else element.name] += 1

    def records(self, place: str) -> Iterator[Record]:
        yield from self._tracked.records(place, self._segments.nights())
        if self._moved:
            yield Remark(
                f"Times were read in your zone, {self._zone}, which puts {self._moved:,} of them on another day than "
                "the file shows. Apple writes every time with the offset that the phone had at the export."
            )

    def _quantity(self, element: Element, quantity: Quantity) -> None:
        written = number(element.attributes.get("value"))
        if written is None:
            raise FormatError("It has no value.")
        value, metric = quantity.converted(written, element.attributes.get("unit")), quantity.metric
        start, end = _span(element)
        # A night's temperature belongs to the day of waking.
        day = self._local(end if metric == "skin_temp" else start, element).date()
        if quantity.daily == "total":
            self._figures.add(day, metric, _device(element), value, start.timestamp(), end.timestamp())
        elif quantity.daily == "mean":
            self._figures.sample(day, metric, _device(element), value)
        else:
            self._figures.state(day, metric, value, rank=end.timestamp())

    def _category(self, element: Element, kind: str) -> None:
        tracked, value = self._tracked, element.attributes.get("value", "")
        if kind == "SleepAnalysis":
            start, end = (self._local(moment, element) for moment in _span(element))
            self._segments.add(_device(element), value, start, end)
        elif kind not in _DAILY:
            tracked.unknown[re.sub(r"^HK\w*?Type(?:Identifier)?", "", kind[:100])] += 1
        elif kind in _INTIMATE and not self._options.intimate:
            tracked.intimate[kind] += 1
        elif value.endswith(("None", "NotPresent")):
            tracked.absent[kind] += 1
        elif kind == "MenstrualFlow":
            self._flow(element, value)
        else:
            self._symptom(element, (_SYMPTOMS | _INTIMATE)[kind], value)

    def _flow(self, element: Element, value: str) -> None:
        flow = re.sub("^HKCategoryValue(?:MenstrualFlow|VaginalBleeding)", "", value).lower()
        if flow not in (*FLOWS, "unspecified"):
            raise FormatError(f"{shown(value)} is not a kind of flow.")
        marked = element.metadata.get("HKMenstrualCycleStart")
        for index, day in enumerate(self._days(element)):
            first = None if marked is None else marked.lower() in ("1", "true", "yes") and not index
            self._tracked.bled(day, FLOWS.get(flow), first=first)

    def _symptom(self, element: Element, metric: str, value: str) -> None:
        days = self._days(element)
        if metric == "mucus":
            metric += "_" + re.sub(r"\W", "", value.rpartition("Quality")[2].lower())[:20]
        for day in days:
            self._tracked.had(day, metric.rstrip("_"))
            if metric == "headache" and (level := _SEVERITIES.get(value.removeprefix("HKCategoryValueSeverity"))):
                self._figures.state(day, "headache_severity", level, rank=level)
        if metric == "headache":
            start, end = (moment.timestamp() for moment in _span(element))
            self._figures.add(days[0], "headache_duration", _device(element), (end - start) / 60, start, end)

    def _workout(self, element: Element) -> None:
        start, end = _span(element)
        length = number(element.attributes.get("duration"))
        unit = {"min": 1, "s": 1 / 60, "hr": 60}.get(element.attributes.get("durationUnit", "min"))
        minutes = length * unit if length is not None and unit else (end - start) / timedelta(minutes=1)
        day = self._local(start, element).date()
        self._figures.add(day, "workout_minutes", _device(element), minutes, start.timestamp(), end.timestamp())
        self._tracked.unknown["details of workouts"] += 1

    def _summary(self, attributes: dict[str, str]) -> None:
        """The Activity rings, for which Apple has already merged the devices. Zeros are padding."""
        written = text(attributes, "dateComponents")
        try:
            day = dated(date.fromisoformat(written))
        except ValueError:
            raise FormatError(f"Cannot read {shown(written)} as a date.") from None
        for key, kind in _SUMMARY.items():
            quantity = QUANTITIES[f"HKQuantityTypeIdentifier{kind}"]
            if value := number(attributes.get(key)):
                unit = attributes.get(f"{key}Unit", next(iter(quantity.units)))
                self._figures.state(day, quantity.metric, quantity.converted(value, unit))

    def _days(self, element: Element) -> list[date]:
        start, end = _span(element)
        # A whole day is written as its midnight, which no zone may move.
        if start.time() != time() or "HKTimeZone" in element.metadata:
            start, end = self._local(start, element), self._local(end, element)
        more = max(((end - timedelta(seconds=1)).date() - start.date()).days, 0)
        if more >= _LONGEST_DAYS:
            raise FormatError(f"It spans more than {_LONGEST_DAYS} days.")
        return [start.date() + timedelta(n) for n in range(more + 1)]

    def _local(self, moment: datetime, element: Element) -> datetime:
        if element.metadata and (own := zone_named(element.metadata.get("HKTimeZone", "")[:60])):
            return moment.astimezone(own)
        local = moment.astimezone(self._zone) if self._zone else moment
        self._moved += local.day != moment.day
        return local


def _span(element: Element) -> tuple[datetime, datetime]:
    first = text(element.attributes, "startDate")
    last = element.attributes.get("endDate", first)
    start = _moment(first)
    end = start if last == first else _moment(last)
    if end < start:
        raise FormatError("It ends before it starts.")
    return start, end


def _moment(written: str) -> datetime:
    try:
        moment = datetime.fromisoformat(written[:19] + written[19:].replace(" ", ""))
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise FormatError(f"Cannot read {shown(written)} as a time with an offset, such as 2026-03-05 14:07:00 +0100.")
    return dated(moment)


def _device(element: Element) -> str:
    return device_name(html.unescape(element.attributes.get("sourceName", "")[:200]))
