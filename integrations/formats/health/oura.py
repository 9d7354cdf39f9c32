"""Oura's CSV files: the account's export, with a file for each kind of record, and the trends, with a row a day."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import islice

from integrations.formats.health.figures import Sleep, Tracked, by_day, possible
from integrations.formats.health.reading import Cells
from integrations.formats.records import Format, Options, Record, each_file, kinds_left_out
from integrations.formats.source import FormatError, Member, Source
from integrations.formats.table import Row, Table, find_table

# Each metric's columns: in the account's export, and in the trends of different years.
_SECONDS = {
    "sleep": ("total_sleep_duration", "total_sleep_time"),
    "sleep_in_bed": ("time_in_bed", "total_bedtime"),
    "sleep_awake": ("awake_time",),
    **{f"sleep_{stage}": (f"{stage}_sleep_duration", f"{stage}_sleep_time") for stage in ("deep", "light", "rem")},
}
_NIGHT = {
    **_SECONDS,
    "sleep_efficiency": ("efficiency", "sleep_efficiency"),
    "sleep_score": ("sleep_score",),
    "resting_hr": ("average_heart_rate", "average_resting_heart_rate"),
    "heart_rate_min": ("lowest_heart_rate", "lowest_resting_heart_rate"),
    "hrv": ("average_hrv",),
    "breathing_rate": ("average_breath", "respiratory_rate"),
}
_ACTIVITY = {
    "steps": ("steps",),
    "calories": ("total_calories", "total_burn"),
    "active_calories": ("active_calories", "activity_burn"),
}
_DAILY = {"skin_temp_change": ("temperature_deviation", "temperature_deviation_(°c)"), "vo2_max": ("vo2_max",)}
_NUMBERS = [column for columns in (_NIGHT | _ACTIVITY | _DAILY).values() for column in columns]
_NOTES = ("note", "notes", "comment", "comments")
_MAY_BE_ZERO = {"sleep_awake", "sleep_deep", "sleep_light", "sleep_rem", "skin_temp_change"}

# The columns that each kind of file is known by. The first that fits is taken.
_LAYOUTS = [
    ("period", {"day", "bedtime_start", "bedtime_end", "total_sleep_duration"}),
    ("workout", {"day", "activity", "start_datetime", "end_datetime"}),
    ("tag", {"start_day", "tag_type_code"}),
    ("pulse", {"timestamp", "bpm", "source"}),
    ("day", {"day", "steps", "active_calories", "id"}),
    ("day", {"day", "steps", "active_calories", "score"}),
    ("day", {"day", "score", "temperature_deviation"}),
    ("day", {"day", "spo2_percentage"}),
    ("day", {"day", "vo2_max", "id"}),
    ("score", {"day", "score"}),
]
# Trends with none of these are read as any sheet is, to the same figures.
_OWN = set(
    "bedtime_end lowest_resting_heart_rate temperature_deviation_(°c) readiness_score activity_score activity_burn "
    "total_burn".split()
)
_TRENDS = _OWN | set(
    "total_sleep_duration total_bedtime deep_sleep_duration rem_sleep_duration light_sleep_duration bedtime_start "
    "average_resting_heart_rate average_hrv".split()
)
_OTHER_FILES = re.compile(
    r"(?:oura_)?(?:daily(?:stress|resilience|\w*cardiovascularage)|daytimestress|ring(?:configuration|batterylevel)"
    r"|imported(?:heartrate|stepcount)|sleeptime|restmodeperiod|applicationdebugstate|rawlocation"
    r"|(?:session|temperature|timezone|tag)(?![a-z]))"
)
_SHORTEST_NIGHT = timedelta(hours=1)
_MINUTES_A_DAY = 1440


class Export:
    """Adds up the files of an export into records."""

    def __init__(self, options: Options) -> None:
        self._options, self._tracked = options, Tracked()
        self._figures = self._tracked.figures
        self._sleeps: list[Sleep] = []
        self._empty = Counter[str]()

    def file(self, member: Member) -> Iterator[Record]:
        if not (found := _layout(member)):
            self._tracked.unknown[member.path.name] += 1
            return
        kind, table = found
        takers: dict[str, Callable[[Cells, Row], None]] = {
            "trends": self._trend,
            "period": self._period,
            "day": self._day,
            "score": self._score,
            "workout": self._workout,
            "pulse": self._pulse,
            "tag": self._tag,
        }
        times = ("date", "day", "start_day", "timestamp", "bedtime_start", "bedtime_end", "start_datetime")
        cells = Cells(table, self._options, times, _NUMBERS)
        yield from cells.each_row(partial(takers[kind], cells))

    def records(self, place: str) -> Iterator[Record]:
        yield from self._tracked.records(place, by_day(self._sleeps))
        yield from kinds_left_out("since they are padding or guesses, not measurements", self._empty)

    def _trend(self, cells: Cells, row: Row) -> None:
        day, values = cells.day(row["date"]), _values(cells, row, _NIGHT)
        if values.get("sleep") and row["bedtime_start"] and row["bedtime_end"]:
            start, end = self._span(cells, row, "bedtime_start", "bedtime_end")
            self._sleeps.append(Sleep(start, end, day, values, main=True))
        else:
            self._state(day, {metric: value for metric, value in values.items() if value or "sleep" in values})
        self._day(cells, row)
        for column in (column for column in row.cells if row[column] and column not in _NUMBERS):
            if column in _NOTES:
                self._tracked.note(day, row[column])
            elif column not in ("date", "bedtime_start", "bedtime_end"):
                self._tracked.unknown[column] += 1

    def _period(self, cells: Cells, row: Row) -> None:
        day, kind = cells.day(row["day"]), row["type"].lower()
        values = {} if kind in ("deleted", "rest") else _values(cells, row, _NIGHT)
        if not values.get("sleep"):
            self._empty["rests and deleted sleeps"] += 1
            return
        start, end = self._span(cells, row, "bedtime_start", "bedtime_end")
        is_nap = kind == "late_nap" or end - start < _SHORTEST_NIGHT
        main = True if kind == "long_sleep" else False if is_nap else None
        # Oura counts an evening's nap towards the next day.
        self._sleeps.append(Sleep(start, end, day if main else end.date(), values, main=main))

    def _day(self, cells: Cells, row: Row) -> None:
        day, activity = cells.day(row["day"] or row["date"]), _values(cells, row, _ACTIVITY)
        # Such a day still has calories, from the body's size.
        if "steps" in row.cells and "steps" not in activity:
            self._empty["days without the ring"] += 1
        else:
            # The trends have these in minutes in some years and in seconds in others.
            levels = ("medium_activity_time", "high_activity_time") if row["day"] else ()
            if seconds := sum(cells.number(row[level]) or 0 for level in levels):
                activity["active_minutes"] = seconds / 60
            self._state(day, activity)
        self._state(day, _values(cells, row, _DAILY))
        # It is written as {"average": 96.5}.
        if average := cells.number(re.sub(r"(?i)[{}]|\W?average\W?\s*:", "", row["spo2_percentage"]).strip()):
            self._figures.state(day, "spo2", average)
        self._tracked.unknown["scores of readiness and activity"] += bool(row["score"])

    def _score(self, cells: Cells, row: Row) -> None:
        self._state(cells.day(row["day"]), _values(cells, row, {"sleep_score": ("score",)}))

    def _workout(self, cells: Cells, row: Row) -> None:
        start, end = (at.timestamp() for at in self._span(cells, row, "start_datetime", "end_datetime"))
        self._figures.add(cells.day(row["day"]), "workout_minutes", "", (end - start) / 60, start, end)
        self._tracked.unknown["details of workouts"] += 1

    def _pulse(self, cells: Cells, row: Row) -> None:
        if pulse := cells.number(row["bpm"]):
            at = cells.moment(row["timestamp"])
            at = at if at.utcoffset() else at.replace(tzinfo=UTC).astimezone(self._options.zone)
            self._figures.sample(at.date(), "heart_rate", "", pulse)

    def _tag(self, cells: Cells, row: Row) -> None:
        day, code = cells.day(row["start_day"]), re.sub(r"^tag_[a-z]+_", "", row["tag_type_code"].lower())
        name = row["custom_tag_name"] or code.replace("_", " ")
        if code == "sex" and not self._options.intimate:
            self._tracked.intimate[code] += 1
            return
        if code == "migraine":
            self._tracked.migraine(day)
        elif code == "period":
            self._tracked.bled(day, None)
        self._tracked.note(day, "\n\n".join(filter(None, [row["comment"], name and f"Tags: {name}"])))

    def _state(self, day: date, values: dict[str, float]) -> None:
        for metric, value in values.items():
            self._figures.state(day, metric, value)

    def _span(self, cells: Cells, row: Row, *columns: str) -> tuple[datetime, datetime]:
        moments = (cells.moment(row[column]) for column in columns)
        start, end = (at if at.tzinfo else at.replace(tzinfo=self._options.zone) for at in moments)
        if end < start:
            raise FormatError("It ends before it starts.")
        return start, end


def find(members: Sequence[Member]) -> list[Member]:
    """The files that are read, and the others of their export, which would pass for plain CSV."""
    data = {member for member in members if _layout(member)}
    folders = {member.path.parent for member in data}
    own = {
        path for folder in folders if folder.name == "App Data" for path in (folder, folder.parent / "Subscriptions")
    }
    return [
        member
        for member in members
        if member in data
        or member.path.parent in own
        or (member.path.parent in folders and member.suffix == ".csv" and _OTHER_FILES.match(member.path.stem))
    ]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    export = Export(options)
    yield from each_file(members, export.file)
    yield from export.records(members[0].place() if len(members) == 1 else source.path.name or "Oura")


def _layout(member: Member) -> tuple[str, Table] | None:
    name = re.sub(r"[^a-z]", "", member.path.stem.lower())

    def kind_of(columns: Sequence[str]) -> str:
        if "date" in columns:
            is_like = "oura" in name or len(_TRENDS.intersection(columns)) >= 3
            return "trends" if is_like and _OWN.intersection(columns) else ""
        kind = next((kind for kind, needed in _LAYOUTS if needed.issubset(columns)), "")
        # Anyone's sheet may have the columns of these two.
        if kind == "score" and "dailysleep" not in name and "deep_sleep" not in member.head:
            return ""
        return "" if kind == "pulse" and "heartrate" not in name else kind

    if not re.search(r"(?i)\bda(?:y|te)\b|start.day|bpm", member.head[:4000]):
        return None
    table = find_table(member, lambda columns: bool(kind_of(columns)))
    if not table or (kind_of(table.columns) == "trends" and not _is_in_seconds(table)):
        return None
    return kind_of(table.columns), table


def _is_in_seconds(table: Table) -> bool:
    """Whether the first nights are as Oura writes them. Someone's own sheet has hours or minutes."""
    with suppress(FormatError):
        cells = (row[column] for row in islice(table.rows(), 20) for column in _SECONDS["sleep"])
        nights = [re.sub(r"[.,]\d\d?$|[\s,.']", "", cell) for cell in cells if re.search("[1-9]", cell)]
        return not nights or any(re.fullmatch(r"\d{4,5}", night) and int(night) > _MINUTES_A_DAY for night in nights)
    return False


def _values(cells: Cells, row: Row, metrics: dict[str, tuple[str, ...]]) -> dict[str, float]:
    values = {}
    for metric, columns in metrics.items():
        value = cells.number(next(filter(None, map(row.__getitem__, columns)), ""))
        if value is not None and (value or metric in _MAY_BE_ZERO):
            values[metric] = possible(metric, value / 60 if metric in _SECONDS else value)
    return values


FORMAT = Format("oura", "Oura", find, read)
