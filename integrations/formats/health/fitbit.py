"""Fitbit's own export and Google Takeout: thousands of JSON and CSV files, or any one of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache, partial
from typing import Literal
from zoneinfo import ZoneInfo

from integrations.formats.dates import clock
from integrations.formats.health.figures import (
    STAGES,
    Figures,
    Night,
    Sleep,
    Stage,
    by_day,
    dated,
    device_name,
    possible,
)
from integrations.formats.health.reading import Cells, Item, each_item, number, part, text
from integrations.formats.records import Format, Options, Period, Record, Remark, Skipped, each_file, kinds_left_out
from integrations.formats.source import FormatError, Member, Source, shown
from integrations.formats.table import Row, Table, column_name, find_table

_SOURCED = ("timestamp", "data_source")
_JSON_KEYS = {
    "sleep": ("dateOfSleep", "startTime"),
    "resting_heart_rate": ("dateTime", "date", "error"),
    "heart_rate": ("dateTime", "bpm"),
}
_JSON_NAMES = (*_JSON_KEYS, "steps", "distance", "very_active_minutes", "moderately_active_minutes")
_ROOT = re.compile(r"(?:^|/)(?:Takeout[^/]*/(?:Fitbit|Google Health)|MyFitbitData)/")
_INSIDE_ROOT = re.compile(r"(?:Global Export Data|Your Profile|(?<![^/])[^/]+_GoogleData)/")

_JSON = {
    "minutesAsleep": "sleep",
    "minutesAwake": "sleep_awake",
    "timeInBed": "sleep_in_bed",
    "efficiency": "sleep_efficiency",
}
_CSV = {"minutes_asleep": "sleep", "minutes_awake": "sleep_awake", "minutes_in_sleep_period": "sleep_in_bed"}
_LEVELS = {"wake": "awake"} | {level: level for level in (*STAGES, "awake", "asleep", "restless")}
CSV_NUMBERS = tuple(_CSV)

# The JSON files, in which Fitbit has already merged the devices.
_MERGED = "~"
_PHONE = re.compile(r"phone|healthconnect|mobile|healthkit")
_MOMENT = re.compile(r"(\d\d/\d\d/\d\d(?:\d\d)?)(?: (\d\d:\d\d)(?::([0-5]\d))?)?", re.ASCII)
_CENTIMETRES, _METRES_OR_GRAMS = 100_000, 1000
# What `Minute SpO2` holds when the sensor has no reading.
_NO_SPO2 = 50

_UNNAMED = (
    "Only its name can tell what this Fitbit series counts. If it is steps or distance, begin the name with that word."
)


@dataclass(frozen=True)
class Layout:
    """A kind of CSV file. Its first column here is the one with the time."""

    kind: Literal["day", "total", "mean", "sleeps", "stages", "scores", "cycles", "profile"]
    columns: Sequence[str]
    metrics: Mapping[str, str]
    """By column."""
    name: str = ""
    """How the file's name must begin, if other files have these columns too."""


def _layout(kind: Literal["day", "total", "mean"], *needed: str, name: str = "", **metrics: str) -> Layout:
    return Layout(kind, (*needed, next(iter(metrics))), metrics, name)


_PULSES = _layout("mean", *_SOURCED, beats_per_minute="heart_rate")
_RESTING = _layout("day", "timestamp", name="daily_resting_heart_rate", beats_per_minute="resting_hr")
_LAYOUTS = [
    _RESTING,
    _PULSES,
    _layout("total", *_SOURCED, steps="steps"),
    _layout("total", *_SOURCED, name="distance", distance="distance"),
    _layout("total", *_SOURCED, floors="floors"),
    _layout("mean", *_SOURCED, weight_grams="body_mass"),
    _layout("mean", "timestamp", name="minute_spo2", value="spo2"),
    _layout("day", "timestamp", "lower_bound", average_value="spo2", lower_bound="spo2_min", upper_bound="spo2_max"),
    _layout(
        "day",
        *_SOURCED,
        name="daily_oxygen_saturation",
        average_percentage="spo2",
        lower_bound_percentage="spo2_min",
        upper_bound_percentage="spo2_max",
    ),
    _layout("day", "timestamp", "nremhr", rmssd="hrv"),
    _layout(
        "day",
        *_SOURCED,
        average_heart_rate_variability_milliseconds="hrv",
        deep_sleep_root_mean_square_of_successive_differences_milliseconds="hrv_deep",
    ),
    _layout("day", "timestamp", daily_respiratory_rate="breathing_rate"),
    _layout("day", *_SOURCED, name="daily_respiratory_rate", breaths_per_minute="breathing_rate"),
    Layout("sleeps", ("sleep_start", "sleep_end", "sleep_id", "minutes_asleep"), {}),
    Layout("stages", ("sleep_stage_start", "sleep_stage_end", "sleep_id", "sleep_stage_type"), {}),
    Layout("scores", ("timestamp", "sleep_log_entry_id", "overall_score"), {"overall_score": "sleep_score"}),
    Layout("scores", ("score_time", "sleep_id", "overall_score"), {"overall_score": "sleep_score"}),
    Layout("cycles", ("period_start_date", "period_end_date", "period_source"), {}),
    Layout("cycles", ("period_start_date", "period_end_date"), {}, "menstrual_health_cycles"),
    Layout("profile", ("timezone",), {}, "profile"),
]


def of_export(members: Sequence[Member]) -> set[Member]:
    """The files under an export's root, most of which would pass for plain CSV."""
    found = {member for member in members if _ROOT.search(str(member.path))}
    paths = {member: str(member.path) for member in members if member not in found}
    roots = {path[: match.start()] for path in paths.values() if (match := _INSIDE_ROOT.search(path))}
    for member, path in paths.items():
        inside = any(path.startswith(root) and "/" in path[len(root) :] for root in roots)
        # Someone's own folder may hold a part of an export beside other things.
        if _INSIDE_ROOT.search(path) or (inside and _is_root(member)):
            found.add(member)
    return found


def json_kind(member: Member) -> str | None:
    """The name that Fitbit gives such a file, or `unnamed` for a series whose name no longer says of what."""
    head = member.head.strip()
    stem = column_name(member.path.stem)
    named = next((name for name in _JSON_NAMES if re.match(rf"{name}(?:_\d|\W|$)", stem)), None)
    if head.startswith("["):
        for kind, keys in _JSON_KEYS.items():
            if all(f'"{key}"' in head for key in keys):
                return kind
        if re.search(r'"dateTime"\s*:\s*"\d\d/\d\d/\d\d \d', head) and '"value"' in head:
            return named or ("steps" if "steps" in stem else "unnamed")
    return named if re.fullmatch(r"[a-z_]+-\d{4}-\d\d-\d\d\.json", member.path.name) else None


def csv_kind(member: Member) -> tuple[Layout, Table] | None:
    if member.head.lstrip()[:2] in ("[{", "[\n", "[\r", "{\n", '{"'):
        return None
    name = column_name(member.path.stem)
    layouts = [layout for layout in _LAYOUTS if name.startswith(layout.name)]

    def fitting(columns: Sequence[str]) -> Layout | None:
        return next((layout for layout in layouts if all(column in columns for column in layout.columns)), None)

    table = find_table(member, lambda columns: fitting(columns) is not None)
    if not table or not (layout := fitting(table.columns)):
        return None
    if layout is _PULSES and not name.startswith("heart_rate"):
        # The daily resting rate has the same columns, and only midnights.
        times = re.findall(r"(?<!\d)\d\d?:\d\d(?::\d\d)?", member.head)
        layout = _PULSES if any(time.strip("0:") for time in times) else _RESTING
    return layout, table


def family(member: Member) -> str:
    """A file's name without its dates."""
    return re.sub(r"(?<![\s_-])(?:[\s_-]*+\d{4}-\d\d.*|[\s_-]++\d++$)", "", member.path.stem) or member.path.name


class Sleeps:
    """Collects sleep, which one export may hold as JSON and again as CSV, with stages and scores in files apart."""

    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._sleeps: dict[object, Sleep] = {}
        self._stages: dict[str, dict[int, tuple[int, str]]] = defaultdict(dict)
        self._scores: list[tuple[str, date, float]] = []

    def log(self, item: Item) -> None:
        start, end = (self._local_time(text(item, key)) for key in ("startTime", "endTime"))
        values = {metric: number(item.get(key)) for key, metric in _JSON.items()}
        levels = part(item, "levels")
        summary = part(levels, "summary")
        values |= {metric: number(part(summary, level).get("minutes")) for level, metric in STAGES.items()}
        day = self._local_time(text(item, "dateOfSleep")).date() if item.get("dateOfSleep") else end.date()
        sleep, main = _sleep(start, end, day, values), item.get("mainSleep", item.get("isMainSleep"))
        sleep.main = main if isinstance(main, bool) else None
        # The night is worth more than its timeline.
        with suppress(FormatError):
            sleep.timeline = self._timeline(levels.get("data"), start)
        self._sleeps[str(item["logId"]) if isinstance(item.get("logId"), int | str) else start] = sleep

    def row(self, cells: Cells, row: Row) -> None:
        start, end = (
            self._shifted(cells, row[f"sleep_{edge}"], row[f"{edge}_utc_offset"]) for edge in ("start", "end")
        )
        values = {metric: cells.number(row[column]) for column, metric in _CSV.items()}
        self._sleeps[_id(row["sleep_id"]) or start] = _sleep(start, end, end.date(), values)

    def stage(self, cells: Cells, row: Row) -> None:
        start, end = (int(utc(cells.moment(row[f"sleep_stage_{edge}"])).timestamp()) for edge in ("start", "end"))
        if (level := _LEVELS.get(row["sleep_stage_type"].lower())) is None:
            raise FormatError(f"{shown(row['sleep_stage_type'])} is not a stage of sleep.")
        if not 0 <= end - start <= 86_400:
            raise FormatError("It ends before it starts, or more than a day later.")
        self._stages[_id(row["sleep_id"])][start] = (end - start, level)

    def score(self, cells: Cells, row: Row) -> None:
        score = cells.number(row["overall_score"])
        if score is not None and score > 0:
            if "score_time" in row.cells:
                day = self._shifted(cells, row["score_time"], row["score_utc_offset"]).date()
            else:
                day = cells.day(row["timestamp"])
            self._scores.append(
                (_id(row["sleep_log_entry_id"] or row["sleep_id"]), day, possible("sleep_score", score))
            )

    def nights(self, figures: Figures) -> dict[date, Night]:
        """Each day's night. Scores go to `figures`: on their sleep's day if it is known, else on their own."""
        for key, stages in self._stages.items():
            if sleep := self._sleeps.get(key):
                _add_stages(sleep, stages)
        found = by_day(self._sleeps.values())
        for key, day, score in self._scores:
            if (sleep := self._sleeps.get(key)) is None:
                figures.state(day, "sleep_score", score)
            elif (night := found.get(sleep.day)) and night.main and night.main.overlaps(sleep):
                figures.state(sleep.day, "sleep_score", score, rank=1)
        for sleep in self._sleeps.values():
            # The record that gave way may be the one with the stages.
            main = found[sleep.day].main if sleep.day in found else None
            if main and main.overlaps(sleep) and main.values["sleep"] == sleep.values["sleep"]:
                main.values = sleep.values | main.values
        return found

    def _local_time(self, written: str) -> datetime:
        try:
            moment = dated(datetime.fromisoformat(written))
        except ValueError:
            raise FormatError(f"Cannot read {shown(written)} as a time.") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=self._zone)

    def _shifted(self, cells: Cells, written: str, offset: str) -> datetime:
        return utc(cells.moment(written)).astimezone(_offset(offset) if offset else self._zone)

    def _timeline(self, data: object, start: datetime) -> list[Stage]:
        return [
            Stage(after, int(seconds), level)
            for stage in (data if isinstance(data, list) else [])
            if isinstance(stage, dict)
            and (level := _LEVELS.get(text(stage, "level")))
            and 0 < (seconds := number(stage.get("seconds")) or 0) <= 86_400
            and abs(after := int((self._local_time(text(stage, "dateTime")) - start).total_seconds())) <= 2 * 86_400
        ]


def utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Export:
    """Adds up the files of an export into records."""

    def __init__(self, zone: ZoneInfo, options: Options) -> None:
        self._zone, self._options = zone, options
        # A phone counts only where the tracker saw less than half as much, and so was not worn for most of the day.
        self._figures = Figures(trust=lambda device: 1 if _PHONE.search(device) else 2.1 if device == _MERGED else 2)
        self._sleeps = Sleeps(zone)
        self._active: dict[date, dict[str, float]] = defaultdict(dict)
        self._periods: dict[date, Period] = {}
        self._empty = Counter[str]()
        self.used_zone = False

    def take_json(self, member: Member, kind: str) -> Iterator[Skipped]:
        takers: dict[str, Callable[[Item], None]] = {
            "sleep": self._sleeps.log,
            "resting_heart_rate": self._resting,
            "heart_rate": self._pulse,
            "steps": partial(self._amount, "steps", 1),
            "distance": partial(self._amount, "distance", _CENTIMETRES),
        }
        self.used_zone |= kind in ("heart_rate", "steps", "distance")
        return each_item(member, takers.get(kind) or partial(self._active_minutes, kind))

    def take_csv(self, layout: Layout, table: Table) -> Iterator[Skipped]:
        times = layout.columns[: 2 if layout.kind in ("sleeps", "stages", "cycles") else 1]
        cells = Cells(table, self._options, times, (*layout.metrics, *CSV_NUMBERS))
        takers: dict[str, Callable[[Cells, Row], None]] = {
            "day": partial(self._day, layout),
            "sleeps": self._sleeps.row,
            "stages": self._sleeps.stage,
            "scores": self._sleeps.score,
            "cycles": self._cycle,
        }
        self.used_zone |= layout.kind not in takers
        return cells.each_row(partial(takers.get(layout.kind) or partial(self._sample, layout), cells))

    def records(self, place: str) -> Iterator[Record]:
        for day, levels in self._active.items():
            if total := sum(levels.values()):
                self._figures.state(day, "active_minutes", min(total, 1440))
            else:
                self._empty["days without active minutes"] += 1
        yield from self._figures.measured(place, self._sleeps.nights(self._figures))
        yield from (period for _, period in sorted(self._periods.items()))
        yield from kinds_left_out("since they are padding or guesses, not measurements", self._empty)

    def _resting(self, item: Item) -> None:
        reading = part(item, "value")
        if value := number(reading.get("value")):
            written = text(reading, "date") if reading.get("date") else text(item, "dateTime")
            self._figures.state(_moment(written, UTC)[0], "resting_hr", value)
        else:
            self._empty["days without a resting heart rate"] += 1

    def _pulse(self, item: Item) -> None:
        if value := number(part(item, "value").get("bpm")):
            day, _ = _moment(text(item, "dateTime"), self._zone)
            self._figures.sample(day, "heart_rate", _MERGED, value)

    def _amount(self, metric: str, per: int, item: Item) -> None:
        if (value := number(item.get("value"))) is None:
            raise FormatError("It has no value.")
        if value:
            day, instant = _moment(text(item, "dateTime"), self._zone)
            self._figures.add(day, metric, _MERGED, value / per, instant, instant)

    def _active_minutes(self, level: str, item: Item) -> None:
        day, _ = _moment(text(item, "dateTime"), UTC)
        self._active[day][level] = possible("active_minutes", number(item.get("value")) or 0)

    def _day(self, layout: Layout, cells: Cells, row: Row) -> None:
        moment = utc(cells.moment(row["timestamp"], timed=False))
        # Midnight in UTC stands for the local date, in whatever offset it is written.
        day = (moment if moment.timestamp() % 86_400 else moment.astimezone(UTC)).date()
        for column, metric in layout.metrics.items():
            if (value := cells.number(row[column])) and value != -1:
                self._figures.state(day, metric, value)

    def _sample(self, layout: Layout, cells: Cells, row: Row) -> None:
        ((column, metric),) = layout.metrics.items()
        value = cells.number(row[column])
        if value and metric == "spo2" and value == _NO_SPO2:
            self._empty["minutes without SpO2"] += 1
        elif value:
            moment = utc(cells.moment(row["timestamp"]))
            day, device = moment.astimezone(self._zone).date(), device_name(row["data_source"][:200])
            value /= _METRES_OR_GRAMS if metric in ("distance", "body_mass") else 1
            if layout.kind == "total":
                # Rows of one minute that name no device may be from two.
                instant = moment.timestamp() if device else moment.timestamp() // 60 * 60
                self._figures.add(day, metric, device, value, instant, instant)
            else:
                self._figures.sample(day, metric, device, value)

    def _cycle(self, cells: Cells, row: Row) -> None:
        first, last = row["period_start_date"], row["period_end_date"]
        if not first or re.search("(?i)predict|estimat|forecast", row["period_source"]):
            self._empty["cycles without a logged period"] += 1
            return
        period = Period(row.place, cells.day(first), cells.day(last) if last else None)
        if period.last and period.last < period.first:
            raise FormatError("It ends before it starts.")
        self._periods[period.first] = period


def find(members: Sequence[Member]) -> list[Member]:
    found = of_export(members)
    found.update(member for member in members if member not in found and _is_data(member))
    return [member for member in members if member in found or (found and _profile_zone(member))]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    zone = next(filter(None, map(_profile_zone, members)), None)
    export, others = Export(zone or options.zone, options), Counter[str]()

    def file(member: Member) -> Iterator[Record]:
        kind = json_kind(member)
        if kind == "unnamed" and len(members) == 1:
            raise FormatError(_UNNAMED)
        if kind and kind != "unnamed":
            yield from export.take_json(member, kind)
        elif not kind and (found := csv_kind(member)):
            if found[0].kind != "profile":
                yield from export.take_csv(*found)
        else:
            others[family(member)] += 1

    yield from each_file(members, file)
    yield from export.records(members[0].place() if len(members) == 1 else source.path.name or "Fitbit")
    yield from kinds_left_out("of the export's files", others)
    if zone:
        yield Remark(f"Of your Fitbit profile, only the time zone was used: {zone}.")
    elif export.used_zone:
        yield Remark(f"No Fitbit profile names a time zone, so days were counted in yours: {options.zone}.")


def _is_root(member: Member) -> bool:
    return not {"Fitbit", "Google Health"}.isdisjoint((member.source.path.resolve().name, *member.path.parts))


def _sleep(start: datetime, end: datetime, day: date, values: dict[str, float | None]) -> Sleep:
    if end < start:
        raise FormatError("It ends before it starts.")
    if not values["sleep"]:
        raise FormatError("It has no minutes asleep.")
    known = {metric: possible(metric, value) for metric, value in values.items() if value is not None and value != -1}
    possible("sleep", values["sleep"])
    return Sleep(start, end, day, known)


def _add_stages(sleep: Sleep, stages: dict[int, tuple[int, str]]) -> None:
    began = int(sleep.start.timestamp())
    sleep.timeline = [Stage(start - began, *stages[start]) for start in sorted(stages) if abs(start - began) < 172_800]
    for _, seconds, level in sleep.timeline:
        if level in STAGES:
            sleep.values[STAGES[level]] = sleep.values.get(STAGES[level], 0) + seconds / 60


def _id(written: str) -> str:
    """A sleep's id, or an empty one if a spreadsheet has rounded it: all long ids become the same 1E+18."""
    return "" if "e+" in written.lower() else written


def _offset(written: str) -> tzinfo:
    sign, rest = (-1, written.lstrip("'")[1:]) if written.lstrip("'").startswith("-") else (1, written.lstrip("'+"))
    if written == "Z":
        return UTC
    try:
        length = clock(re.sub(r"^(\d\d)(\d\d)$", r"\1:\2", rest))
    except FormatError:
        raise FormatError(f"Cannot read {shown(written)} as an offset from UTC, such as +02:00.") from None
    return timezone(sign * timedelta(hours=length.hour, minutes=length.minute))


def _moment(written: str, zone: tzinfo) -> tuple[date, float]:
    """The day in `zone`, and the instant, of a time in UTC. A date alone is that day anywhere."""
    with suppress(ValueError):
        if match := _MOMENT.fullmatch(written):
            day, instant = _minute(match[1], match[2] or "00:00", zone if match[2] else UTC)
            return day, instant + int(match[3] or 0)
    raise FormatError(f"Cannot read {shown(written)} as a date. Fitbit writes MM/DD/YY HH:MM:SS.")


@lru_cache(64)
def _minute(written: str, clock: str, zone: tzinfo) -> tuple[date, float]:
    month, day, year = written.split("/")
    moment = dated(datetime.fromisoformat(f"{year if year[2:] else '20' + year}-{month}-{day}T{clock}Z"))
    return moment.astimezone(zone).date(), moment.timestamp()


def _is_data(member: Member) -> bool:
    return bool(json_kind(member) or ((found := csv_kind(member)) and found[0].kind != "profile"))


def _profile_zone(member: Member) -> ZoneInfo | None:
    if member.path.name.lower().startswith("profile") and (found := csv_kind(member)):
        with suppress(FormatError, KeyError, ValueError, OSError):
            return next((ZoneInfo(row["timezone"][:60]) for row in found[1].rows()), None)
    return None


FORMAT = Format("fitbit", "Fitbit", find, read)
