"""Fitbit's sleep, which one export may hold as JSON and again as CSV, with stages and scores in files apart."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from integrations.formats.dates import clock
from integrations.formats.errors import FormatError, shown
from integrations.formats.health import nights
from integrations.formats.health.cells import Cells
from integrations.formats.health.figures import Figures, dated, possible
from integrations.formats.health.items import Item, number, part, text
from integrations.formats.health.nights import STAGES, Night, Sleep, Stage
from integrations.formats.table import Row

_JSON = {
    "minutesAsleep": "sleep",
    "minutesAwake": "sleep_awake",
    "timeInBed": "sleep_in_bed",
    "efficiency": "sleep_efficiency",
}
_CSV = {"minutes_asleep": "sleep", "minutes_awake": "sleep_awake", "minutes_in_sleep_period": "sleep_in_bed"}
_LEVELS = {"wake": "awake"} | {level: level for level in (*STAGES, "awake", "asleep", "restless")}
CSV_NUMBERS = tuple(_CSV)


class Sleeps:
    def __init__(self, zone: ZoneInfo) -> None:
        self._zone = zone
        self._sleeps: dict[object, Sleep] = {}
        self._stages: dict[str, dict[int, tuple[int, str]]] = defaultdict(dict)
        self._scores: list[tuple[str, date, float]] = []

    def log(self, item: Item) -> None:
        start, end = (self._on_the_wall(text(item, key)) for key in ("startTime", "endTime"))
        values = {metric: number(item.get(key)) for key, metric in _JSON.items()}
        levels = part(item, "levels")
        summary = part(levels, "summary")
        values |= {metric: number(part(summary, level).get("minutes")) for level, metric in STAGES.items()}
        day = self._on_the_wall(text(item, "dateOfSleep")).date() if item.get("dateOfSleep") else end.date()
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
        """A score goes to `figures`: on the day of the sleep that has its id, else on the day it was written."""
        for key, stages in self._stages.items():
            if sleep := self._sleeps.get(key):
                _add_stages(sleep, stages)
        found = nights.by_day(self._sleeps.values())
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

    def _on_the_wall(self, written: str) -> datetime:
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
            and abs(after := int((self._on_the_wall(text(stage, "dateTime")) - start).total_seconds())) <= 2 * 86_400
        ]


def utc(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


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
    """A spreadsheet rounds long ids to one and the same 1E+18."""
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
