"""Android's Health Connect export: an SQLite file with a table for each kind of record, from any number of apps."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from integrations.formats import documents
from integrations.formats.health.apple import Segments
from integrations.formats.health.figures import STAGES, Sleep, Tracked, by_day, dated
from integrations.formats.health.reading import number
from integrations.formats.records import Format, Options, Record, Skipped, each_file
from integrations.formats.source import FormatError, Member, Source, shown

# Each table's metric, its column, and how many of that column's units make one of the metric's.
_TOTALS = {
    "steps": ("steps", "count", 1),
    "distance": ("distance", "distance", 1000),
    "floors_climbed": ("floors", "floors", 1),
    "active_calories_burned": ("active_calories", "energy", 1000),
    "total_calories_burned": ("calories", "energy", 1000),
    "exercise_session": ("workout_minutes", "end_time - start_time", 60_000),
}
_READINGS = [
    ("resting_heart_rate", "resting_hr", "beats_per_minute", 1),
    ("heart_rate_variability_rmssd", "hrv", "heart_rate_variability_millis", 1),
    ("oxygen_saturation", "spo2", "percentage", 1),
    ("respiratory_rate", "breathing_rate", "rate", 1),
    ("blood_pressure", "blood_pressure_systolic", "systolic", 1),
    ("blood_pressure", "blood_pressure_diastolic", "diastolic", 1),
    ("weight", "body_mass", "weight", 1000),
    ("body_fat", "body_fat", "percentage", 1),
    ("body_temperature", "body_temperature", "temperature", 1),
    ("basal_body_temperature", "basal_temperature", "temperature", 1),
    ("vo2_max", "vo2_max", "vo2_milliliters_per_minute_kilogram", 1),
]
# As from Apple Health, the day's last reading of these stands, and the others are averaged.
_LAST = {"resting_hr", "body_mass", "body_fat", "body_temperature", "basal_temperature", "vo2_max"}
_SERIES = {
    "heart_rate": ("heart_rate", "beats_per_minute", "heart_rate_record_series_table"),
    "skin_temperature": ("skin_temp_change", "delta", "skin_temperature_delta_table"),
}
_MARKS = {"intermenstrual_bleeding": "spotting", "sexual_activity": "sex", "cervical_mucus": "mucus"}
_LEVELS = {1: "Awake", 2: "Asleep", 3: "Awake", 4: "AsleepCore", 5: "AsleepDeep", 6: "AsleepREM", 7: "Awake"}
_INSTANT, _INTERVAL = "time, zone_offset", "start_time, start_zone_offset, end_time, end_zone_offset"
_SUFFIX = "_record_table"
_SHORTEST_NIGHT_MINUTES = 180
_LONGEST_PERIOD_DAYS = 31


class Export:
    """Adds up the tables of an export into records. Each app is a device of its own."""

    def __init__(self, options: Options) -> None:
        self._options, self._tracked = options, Tracked()
        self._figures = self._tracked.figures
        self._segments: dict[object, Segments] = defaultdict(Segments)

    def file(self, member: Member) -> Iterator[Record]:
        with documents.database(member) as conn:
            # Only plain tables, since a view could run for ever.
            listed = conn.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0")
            tables, read = {str(name) for (name,) in listed}, set[str]()
            for name, columns, joined, take in self._queries(conn, "sleep_stages_table" in tables):
                if not {name + _SUFFIX, joined or name + _SUFFIX} <= tables:
                    continue
                read.add(name + _SUFFIX)
                join = f"JOIN {joined} ON parent_key = record.row_id" if joined else ""
                try:
                    rows = conn.execute(
                        f"SELECT record.rowid, app_info_id, {columns} FROM {name}{_SUFFIX} record {join}"
                    )
                except documents.OperationalError as error:
                    yield Skipped(member.place(name), f"This version's table cannot be read: {error}.")
                    continue
                for row_id, app, *row in rows:
                    try:
                        take(str(app), *row)
                    except FormatError as error:
                        yield Skipped(member.place(f"{name}, row {row_id}"), str(error))
            for table in sorted(name for name in tables - read if name.endswith(_SUFFIX) and name.isidentifier()):
                (count,) = conn.execute(f"SELECT count(*) FROM {table}").fetchone()
                self._tracked.unknown[table.removesuffix(_SUFFIX)] += count

    def records(self, place: str) -> Iterator[Record]:
        return self._tracked.records(place, by_day(self._sleeps()))

    def _queries(
        self, conn: documents.Connection, has_stages: bool
    ) -> Iterator[tuple[str, str, str, Callable[..., None]]]:
        """Each table's name, the columns to select, the table of its samples if any, and what takes a row."""
        for name, (metric, column, per) in _TOTALS.items():
            yield name, f"{column}, {_INTERVAL}", "", partial(self._total, metric, per)
        for name, metric, column, per in _READINGS:
            yield name, f"{column}, {_INSTANT}", "", partial(self._reading, metric, per)
        for name, (metric, column, samples) in _SERIES.items():
            yield name, f"{column}, epoch_millis, start_zone_offset", samples, partial(self._reading, metric, 1)
        for name, metric in _MARKS.items():
            yield name, _INSTANT, "", partial(self._mark, metric)
        yield "menstruation_flow", f"flow, {_INSTANT}", "", self._flow
        yield "menstruation_period", _INTERVAL, "", self._period
        stages = defaultdict[object, list[Any]](list)
        query = "SELECT parent_key, stage_start_time, stage_end_time, stage_type FROM sleep_stages_table ORDER BY 2"
        for session, *stage in conn.execute(query) if has_stages else ():
            stages[session].append(stage)
        yield "sleep_session", f"row_id, {_INTERVAL}", "", partial(self._session, stages)

    def _total(self, metric: str, per: int, app: str, value: object, *interval: object) -> None:
        start, end = self._span(*interval)
        # Two apps may each have a different workout of the day.
        app = "" if metric == "workout_minutes" else app
        self._figures.add(start.date(), metric, app, (number(value) or 0) / per, start.timestamp(), end.timestamp())

    def _reading(self, metric: str, per: int, app: str, written: object, *instant: object) -> None:
        value, at = number(written), self._moment(*instant)
        if value is None or not (value or metric == "skin_temp_change"):
            self._tracked.absent[f"{metric} of 0"] += 1
        elif metric in _LAST:
            self._figures.state(at.date(), metric, value / per, rank=at.timestamp())
        else:
            self._figures.sample(at.date(), metric, app, value / per)

    def _mark(self, metric: str, app: str, *instant: object) -> None:
        if metric == "spotting" or self._options.intimate:
            self._tracked.had(self._moment(*instant).date(), metric)
        else:
            self._tracked.intimate[metric] += 1

    def _flow(self, app: str, flow: object, *instant: object) -> None:
        # Apps write 0, for unknown, also where there was no flow.
        if flow in (1, 2, 3):
            self._tracked.bled(self._moment(*instant).date(), int(number(flow) or 0))
        else:
            self._tracked.unknown["days of unknown flow"] += 1

    def _period(self, app: str, *interval: object) -> None:
        start, end = self._span(*interval)
        more = max(((end - timedelta(seconds=1)).date() - start.date()).days, 0)
        if more >= _LONGEST_PERIOD_DAYS:
            raise FormatError(f"It spans more than {_LONGEST_PERIOD_DAYS} days.")
        for after in range(more + 1):
            self._tracked.bled(start.date() + timedelta(after), None)

    def _session(self, stages: dict[object, list[Any]], app: str, key: object, *interval: object) -> None:
        (start, end), segments = self._span(*interval), self._segments[app]
        known = [
            (max(self._moment(first, interval[1]), start), min(self._moment(last, interval[3]), end), _LEVELS[code])
            for first, last, code in stages[key]
            if code in _LEVELS
        ]
        # An app that names no stage of sleep means the rest of the session by it.
        if all(level == "Awake" for *_, level in known):
            gaps = zip([start, *(stage[1] for stage in known)], [*(stage[0] for stage in known), end], strict=True)
            known += [(first, last, "Asleep") for first, last in gaps]
        for first, last, level in [(start, end, "InBed"), *known]:
            if first < last:
                segments.add(app, level, first, last)

    def _sleeps(self) -> Iterator[Sleep]:
        for night in (night for segments in self._segments.values() for night in segments.nights().values()):
            if main := night.main:
                # An app without stages counts waking as sleep, so its longer night must not win.
                if main.values.keys() & STAGES.values() and main.values["sleep"] >= _SHORTEST_NIGHT_MINUTES:
                    main.main = True
                yield main
            yield from night.naps

    def _span(self, *interval: object) -> tuple[datetime, datetime]:
        start, end = self._moment(*interval[:2]), self._moment(*interval[2:])
        if end < start:
            raise FormatError("It ends before it starts.")
        return start, end

    def _moment(self, *instant: Any) -> datetime:
        """Read milliseconds and an offset in seconds, which the writer's clock had."""
        millis, offset = instant
        try:
            zone = self._options.zone if offset is None else timezone(timedelta(seconds=offset))
            return dated(datetime.fromtimestamp(millis / 1000, zone))
        except (TypeError, ValueError, OverflowError, OSError):
            raise FormatError(f"Cannot read {shown(millis)} with the offset {shown(offset)} as a time.") from None


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    export = Export(options)
    yield from each_file(members, export.file)
    yield from export.records(members[0].place())


FORMAT = Format.by_file(
    "health_connect", "Health Connect", lambda member: documents.has_table(member, rf"\w+{_SUFFIX}"), read
)
