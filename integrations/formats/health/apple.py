"""Apple Health's export: one XML file of every sample, under a name that is translated."""

import html
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from functools import lru_cache
from typing import Literal, NamedTuple

from integrations.formats.dates import zone_named
from integrations.formats.health import figures
from integrations.formats.health.figures import FLOWS, STAGES, Night, Sleep, Stage, Tracked, dated, device_name
from integrations.formats.health.reading import number, text
from integrations.formats.records import Format, Options, Record, Remark, Skipped, each_file, kinds_left_out
from integrations.formats.source import FormatError, Member, Source, shown

ROOT = "HealthData"
CHUNK_CHARS = 1_000_000

_CHILDREN = set(
    "MetadataEntry HeartRateVariabilityMetadataList InstantaneousBeatsPerMinute WorkoutEvent WorkoutStatistics "
    "WorkoutRoute WorkoutActivity FileReference Location SensitivityPoint SensitivityTest RightEye LeftEye "
    "Attachment".split()
)
_NAME = re.compile(r"/?[\w:.-]*")
_ATTRIBUTE = re.compile(r"""(?<!\s)\s++([\w:.-]++)\s*=\s*("[^"]*"|'[^']*')""")
_TAG = re.compile(rf"[\w:.-]++(?>(?:{_ATTRIBUTE.pattern})*)\s*(?P<empty>/?)>")

_RATE = {"count/min": 1, "bpm": 1, "count/s": 60}
_ENERGY = {"kcal": 1, "Cal": 1, "kJ": 1 / 4.184}
_DEGREES = {"degC": 1, "degF": 1 / 1.8}
_MASS = {"kg": 1, "g": 0.001, "lb": 0.45359237, "st": 6.35029318}
_LENGTH = {"km": 1, "m": 0.001, "mi": 1.609344, "yd": 0.0009144, "ft": 0.0003048}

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

_CATEGORY = "HKCategoryTypeIdentifier"
_SEVERITIES = {"Mild": 1, "Moderate": 2, "Severe": 3}
_INTIMATE = {"SexualActivity": "sex", "CervicalMucusQuality": "mucus"}
_SUMMARY = {"activeEnergyBurned": "ActiveEnergyBurned", "appleExerciseTime": "AppleExerciseTime"}
_LONGEST_DAYS = 31

_BESIDE = {"export_cda.xml", "electrocardiograms", "workout-routes", "clinical-records"}


@dataclass(slots=True)
class Element:
    name: str
    line: int
    attributes: dict[str, str]
    metadata: dict[str, str]


def is_export(head: str) -> bool:
    start = re.sub(r"(?s)<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)", "", head) if ROOT in head else ""
    return re.match(rf"\s*<(?:!DOCTYPE\s+)?{ROOT}\b", start) is not None


def elements(member: Member) -> Iterator[Element | Skipped]:
    """Yield the children of the root, each with its metadata, less the repeated records inside a `Correlation`.

    An XML parser stops for good at the first fault, and Apple's own files have several: a broken DTD, control
    characters and doubled attributes. So the text is cut at each `<`, which no value may hold. Entities are never
    expanded.
    """
    held: Element | None = None
    began = ended = repeats = False
    for line, piece in _pieces(member):
        name = "Record" if piece.startswith("Record ") else match[0] if (match := _NAME.match(piece[:40])) else ""
        if name in _CHILDREN:
            if name == "MetadataEntry" and held and (entry := _parsed(piece)):
                held.metadata[entry[0].get("key", "")] = entry[0].get("value", "")
        elif name in (ROOT, f"/{ROOT}"):
            began, ended = True, name != ROOT or piece.rstrip().endswith("/>")
        elif not began or not name:
            continue
        elif name[0] == "/":
            repeats = repeats and name != "/Correlation"
            if held and name[1:] == held.name:
                yield held
                held = None
        elif not (repeats and name == "Record"):
            if held:
                yield held
            held, parsed = None, _parsed(piece)
            repeats = name == "Correlation" and not (parsed and parsed[1])
            if not parsed:
                yield Skipped(member.place(f"line {line}"), f"This {name} is not well-formed XML.")
            elif parsed[1]:
                yield Element(name, line, parsed[0], {})
            else:
                held = Element(name, line, parsed[0], {})
    if held:
        yield held
    if not ended:
        yield Skipped(member.place("at its end"), "The file is cut short. Export it again for the rest.")


@dataclass(frozen=True)
class Quantity:
    """How one of Apple's quantity types becomes a daily figure."""

    metric: str
    daily: Literal["total", "mean", "last"]
    units: Mapping[str, float]
    """What each is worth in the metric's own unit."""

    def converted(self, value: float, unit: str | None) -> float:
        if unit is None and len(set(self.units.values())) == 1:
            unit = next(iter(self.units))
        if unit is None or unit not in self.units:
            raise FormatError(f"The unit {shown(unit or '')} is not one of {', '.join(self.units)}.")
        if unit == "degF":
            value -= 32
        # A percentage is usually written as a fraction.
        return value * 100 if unit == "%" and value <= 1 else value * self.units[unit]


QUANTITIES = {
    f"HKQuantityTypeIdentifier{name}": quantity
    for name, quantity in {
        "StepCount": Quantity("steps", "total", {"count": 1}),
        "DistanceWalkingRunning": Quantity("distance", "total", _LENGTH),
        "FlightsClimbed": Quantity("floors", "total", {"count": 1}),
        "AppleExerciseTime": Quantity("active_minutes", "total", {"min": 1, "s": 1 / 60, "hr": 60}),
        "ActiveEnergyBurned": Quantity("active_calories", "total", _ENERGY),
        "HeartRate": Quantity("heart_rate", "mean", _RATE),
        "RestingHeartRate": Quantity("resting_hr", "last", _RATE),
        "WalkingHeartRateAverage": Quantity("walking_hr", "last", _RATE),
        "HeartRateVariabilitySDNN": Quantity("hrv_sdnn", "mean", {"ms": 1, "s": 1000}),
        "VO2Max": Quantity("vo2_max", "last", dict.fromkeys(("mL/min·kg", "ml/kg*min", "mL/kg·min", "mL/min/kg"), 1)),
        "OxygenSaturation": Quantity("spo2", "mean", {"%": 1}),
        "RespiratoryRate": Quantity("breathing_rate", "mean", _RATE),
        "BloodPressureSystolic": Quantity("blood_pressure_systolic", "mean", {"mmHg": 1, "kPa": 7.50062}),
        "BloodPressureDiastolic": Quantity("blood_pressure_diastolic", "mean", {"mmHg": 1, "kPa": 7.50062}),
        "BodyMass": Quantity("body_mass", "last", _MASS),
        "BodyFatPercentage": Quantity("body_fat", "last", {"%": 1}),
        "BodyTemperature": Quantity("body_temperature", "last", _DEGREES),
        "BasalBodyTemperature": Quantity("basal_temperature", "last", _DEGREES),
        "AppleSleepingWristTemperature": Quantity("skin_temp", "last", _DEGREES),
    }.items()
}


class _Segment(NamedTuple):
    start: int
    end: int
    level: str
    start_offset: int
    end_offset: int


class Segments:
    """Collects Apple's segments of sleep, and puts them together into nights."""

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
        """Each day's night. Time in bed is not sleep: it may be the phone's beside the watch's, or all there is."""
        found, beds = figures.by_day(self._sleeps(in_bed=False)), figures.by_day(self._sleeps(in_bed=True))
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
_DAILY = {"MenstrualFlow", *_SYMPTOMS, *_INTIMATE}


class Samples:
    """Adds up the elements of an export into records."""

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
        """Take a day's Activity rings, for which Apple has already merged the devices. Zeros are padding."""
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


def find(members: Sequence[Member]) -> list[Member]:
    """The exports and the files beside them, since an electrocardiogram would pass for a plain CSV."""
    exports = {member for member in members if is_export(member.head)}
    folders = {member.path.parent.parts for member in exports}
    return [
        member
        for member in members
        if member in exports or any(_beside(member, folder) in _BESIDE for folder in folders)
    ]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    samples, exports = Samples(options), [member for member in members if is_export(member.head)]
    yield from each_file(exports, lambda member: _take(member, samples))
    yield from samples.records(exports[0].place())
    others = (part for member in members if member not in exports for part in _BESIDE.intersection(member.path.parts))
    yield from kinds_left_out("of the export's files", Counter(others))


def _pieces(member: Member) -> Iterator[tuple[int, str]]:
    """What follows each `<` outside a comment, after the number of its line."""
    line, rest, comment = 1, "", False
    with member.open_text() as file:
        while (chunk := file.read(CHUNK_CHARS)) or rest:
            pieces = (rest + chunk).split("<")
            rest = pieces.pop() if chunk else ""
            if len(rest) > CHUNK_CHARS:
                line += rest.count("\n", CHUNK_CHARS)
                rest = rest[:CHUNK_CHARS]
            for piece in pieces:
                if comment or piece.startswith("!--"):
                    comment = "-->" not in piece
                else:
                    yield line, piece
                line += piece.count("\n")


def _parsed(piece: str) -> tuple[dict[str, str], bool] | None:
    """The attributes, and whether the tag closes itself."""
    parts = piece.split('"')
    # A file has few shapes of tag, so each is checked once.
    frame = '""'.join(parts[::2])
    if len(frame) < 400 and "'" not in frame and (shape := _shape(frame)):
        return dict(zip(shape[0], parts[1::2], strict=False)), shape[1]
    if not (tag := _TAG.match(piece)):
        return None
    pairs = _ATTRIBUTE.findall(tag[0])
    names = _names([name for name, _ in pairs])
    return {name: value[1:-1] for name, (_, value) in zip(names, pairs, strict=True)}, bool(tag["empty"])


@lru_cache(1024)
def _shape(frame: str) -> tuple[list[str], bool] | None:
    tag = _TAG.match(frame)
    return (_names([name for name, _ in _ATTRIBUTE.findall(tag[0])]), bool(tag["empty"])) if tag else None


def _names(written: list[str]) -> list[str]:
    """Correct a tag's attribute names: iOS 16 wrote `startDate` a second time where it meant `endDate`."""
    if written.count("startDate") == 2:
        written[written.index("startDate", written.index("startDate") + 1)] = "" if "endDate" in written else "endDate"
    return written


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
    """The minutes spent at these levels. An app may write a whole night and its stages, so overlaps count once."""
    seconds, reached = 0, group[0].start
    for segment in group:
        if segment.level in levels and segment.end > reached:
            seconds += segment.end - max(segment.start, reached)
            reached = segment.end
    return seconds / 60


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


def _beside(member: Member, folder: tuple[str, ...]) -> str:
    parts = member.path.parts
    return parts[len(folder)] if parts[: len(folder)] == folder and len(parts) > len(folder) else ""


def _take(member: Member, samples: Samples) -> Iterator[Skipped]:
    for element in elements(member):
        if isinstance(element, Skipped):
            yield element
            continue
        try:
            samples.take(element)
        except FormatError as error:
            yield Skipped(member.place(f"line {element.line}"), str(error))


FORMAT = Format("apple_health", "Apple Health", find, read)
