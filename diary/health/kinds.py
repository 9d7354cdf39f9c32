"""Measured days, the owner's logs and issued forecasts as kinds of record. All are the owner's alone."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, Self

from pydantic import model_validator
from sqlalchemy import ColumnElement, Connection, Row, false, func, select, update

from diary.access import activity
from diary.health import days, imports, logs, summary, values
from diary.health.migraine.forecast import Level
from diary.health.sync.exchange import Number, WireDay, WireLog
from diary.kinds.import_run import Reading, Undoer
from diary.kinds.kind import Kind, View
from diary.kinds.lines import Day, Line, Moment, Text, Wire
from diary.search import index
from diary.store.database import one_of
from diary.store.tables import health_days, health_details, health_forecasts, health_logs, health_values

_fill_days = partial(imports.store_days, overwrite=False)


class LogLine(WireLog):
    kind: logs.Kind  # type: ignore[assignment]
    metric: Text | None = None
    medication: Text | None = None
    notes: Text | None = None

    @model_validator(mode="after")
    def _has_figure(self) -> Self:
        if self.kind == "metric" and (not self.metric or self.value is None):
            raise ValueError("a metric's log needs metric and value")
        return self


class ForecastLine(Wire):
    issued_on: Day
    issued_at: Moment
    day: Day
    level: Level
    probability: Number
    base_rate: Number
    reasons: list[Text]


class MeasuredDays(Kind):
    name, noun, table, parts = summary.KIND, "measured day", health_days, [health_values, health_details]
    pages = {name: "/day/{}"}
    searchable = summary.SEARCHABLE
    lines = {"measured": WireDay}

    def document(self, row: Row[Any]) -> index.Document:
        return summary.document(row.id, row.text)

    def export(self, view: View) -> Iterator[Line]:
        for item in values.changed_since(view.conn) if view.caller.privileged else ():
            figures, details = (
                {name: value for name, value in sorted(part.items()) if value is not None}
                for part in (item.values, item.details)
            )
            if figures or details:
                activity.read(self.name, item.day)
                yield {
                    "type": "measured",
                    "day": item.day,
                    "source": item.source,
                    "values": figures,
                    "details": details,
                }

    def read(self, reading: Reading, line: WireDay) -> None:
        reading.run.queue(_fill_days, values.DayValues(**dict(line)))

    def undoers(self) -> Mapping[str, Undoer]:
        return {"day": imports.undo_days}

    def untracked(self, conn: Connection) -> set[tuple[object, ...]]:
        measured = select(*health_values.c["day", "source"]).where(health_values.c.source != "owner").distinct()
        return {*map(tuple, conn.execute(measured))}


class Logs(Kind):
    name, noun, table = "log", "health log", health_logs
    searchable, shows_use = false(), False  # their words are in their days' documents
    wording = ()  # news is a row of its own
    lines = {"log": LogLine}
    trash_nouns = {"health_notes": "removed health note"}

    def export(self, view: View) -> Iterator[Line]:
        for log in logs.where(view.conn) if view.caller.privileged else ():
            activity.read(summary.KIND, log.day)
            yield {"type": "log"} | {name: value for name, value in vars(log).items() if name != "id"}

    def read(self, reading: Reading, line: LogLine) -> None:
        reading.run.queue(imports.store_logs, logs.Log(**dict(line)))

    def undoers(self) -> Mapping[str, Undoer]:
        return {"log": imports.undo_logs}

    def deleted(self, conn: Connection) -> ColumnElement[bool]:
        return ~logs.LIVE

    def in_trash(self, conn: Connection, limit: int | None) -> Sequence[int]:
        worded = func.coalesce(*health_logs.c["notes", "medication"]).is_not(None)
        return conn.scalars(select(health_logs.c.id).where(~logs.LIVE, worded).limit(limit)).all()

    def empty_trash(self, conn: Connection, ids: Sequence[int], now: datetime) -> None:
        """Erase their words. The rows stay, or a sync with another machine would bring the logs back."""
        conn.execute(update(health_logs).where(one_of(health_logs.c.id, ids)).values(notes=None, medication=None))

    def trash(self, conn: Connection, ids: Collection[int], now: datetime) -> None:
        found = logs.where(conn, removed := one_of(health_logs.c.id, ids))
        touched = days.reached_by(conn, found)
        conn.execute(update(health_logs).where(removed).values(removed_at=now))
        for log in found:
            if log.metric:
                values.follow_log(conn, log, now)
        summary.refresh(conn, touched | days.reached_by(conn, found), now.date())


class Forecasts(Kind):
    name, noun, table = "forecast", "forecast", health_forecasts
    searchable, stamp, identity = false(), "day", ("day", "issued_at", "probability", "reasons")
    lines = {"forecast": ForecastLine}

    def export(self, view: View) -> Iterator[Line]:
        return (line | {"reasons": json.loads(line["reasons"])} for line in super().export(view))

    def read(self, reading: Reading, line: ForecastLine) -> None:
        reading.run.queue(self.store, dict(line) | {"reasons": json.dumps(line.reasons)})
