"""Add the health tables, and adopt the original's health, cycle and migraine rows.

Each health row is also kept whole, as a detail of kind `original`, so that JSON which cannot be read is not lost.
A table with a row that has no readable date stays in the file under its `original_` name.
"""

import hashlib
import json
import logging
import math
from collections import defaultdict
from datetime import UTC, date, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

log = logging.getLogger(__name__)

TABLES = """
CREATE TABLE health_values (
    day DATE NOT NULL, metric TEXT NOT NULL, source TEXT NOT NULL, value FLOAT, saved_at TEXT NOT NULL,
    PRIMARY KEY (day, metric, source)
) WITHOUT ROWID;
CREATE TABLE health_details (
    day DATE NOT NULL, kind TEXT NOT NULL, source TEXT NOT NULL, body TEXT, saved_at TEXT NOT NULL,
    PRIMARY KEY (day, kind, source)
);
CREATE TABLE health_logs (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL, kind TEXT NOT NULL, day DATE NOT NULL,
    until DATE, time TEXT, attack TEXT, metric TEXT, value FLOAT, scale INTEGER, medication TEXT, notes TEXT,
    source TEXT NOT NULL, saved_at TEXT NOT NULL, removed_at TEXT, UNIQUE (uid)
);
CREATE INDEX health_logs_by_kind ON health_logs (kind, day);
CREATE TABLE health_days (id INTEGER NOT NULL PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE health_forecasts (
    id INTEGER NOT NULL PRIMARY KEY, issued_on DATE NOT NULL, issued_at TEXT NOT NULL, day DATE NOT NULL,
    level TEXT NOT NULL, probability FLOAT NOT NULL, base_rate FLOAT NOT NULL, reasons TEXT NOT NULL
);
CREATE INDEX health_forecasts_by_day ON health_forecasts (day, issued_on);
CREATE TABLE health_syncs (
    service TEXT NOT NULL PRIMARY KEY, tried_at TEXT NOT NULL, synced_at TEXT, problem TEXT, warning TEXT
)
"""
FIELDS = {
    "sleep_json": {"efficiency": "sleep_efficiency", "score": "sleep_score"},
    "heart_json": {"resting_hr": "resting_hr"},
    "activity_json": {name: name for name in ("steps", "active_minutes", "calories", "floors")}
    | {"distance_km": "distance"},
    "spo2_json": {"avg": "spo2", "min": "spo2_min", "max": "spo2_max"},
    "weather_json": {
        "temp_min": "temperature_min",
        "temp_max": "temperature_max",
        "precipitation_mm": "precipitation",
        "weather_code": "weather_code",
        # Measured at ground level, so it must never join the sea-level series.
        "pressure_avg": "ground_pressure",
    },
}
STAGES = {"deep": "sleep_deep", "light": "sleep_light", "rem": "sleep_rem", "wake": "sleep_awake"}
NEVER_ZERO = ("resting_hr", "spo2", "spo2_min", "spo2_max", "sleep_in_bed", "sleep_efficiency", "sleep_score")


def upgrade() -> None:
    conn = op.get_bind()
    for statement in TABLES.split(";"):
        conn.exec_driver_sql(statement)
    present = sa.inspect(conn).get_table_names()
    texts = defaultdict(list)
    for name, adopt in (("health_data", _health), ("cycle_starts", _period), ("migraine_log", _migraine)):
        table = f"original_{name}"
        if table not in present:
            continue
        rows, days = conn.exec_driver_sql(f"SELECT * FROM {table} ORDER BY rowid").mappings().all(), set()
        for row in rows:
            if (day := _day(row["date"])) and day not in days:
                days.add(day)
                texts[day].append(adopt(conn, day, dict(row)))
        if len(days) == len(rows):
            op.drop_table(table)
        else:
            log.warning("%d rows have an unreadable or repeated date. They stay in %s.", len(rows) - len(days), table)
    for day, parts in texts.items():
        _add(conn, "health_days", id=day.toordinal(), text="\n".join(parts).strip())
    if texts:
        conn.exec_driver_sql("DELETE FROM settings WHERE key = 'index_filled'")


def _health(conn: sa.Connection, day: date, row: dict[str, Any]) -> str:
    place = {"day": str(day), "source": "original", "saved_at": _instant(row.get("synced_at"), day)}
    parsed = {column: _object(row.get(column)) for column in FIELDS}
    values = {metric: _number(parsed[column].get(key)) for column in FIELDS for key, metric in FIELDS[column].items()}
    night = parsed["sleep_json"]
    values["sleep_in_bed"] = (_number(night.get("duration_ms")) or 0) / 60_000
    stages = {metric: _number(_object(night.get("stages")).get(key)) for key, metric in STAGES.items()}
    # Four zeros mean that the night had no stages.
    if asleep := sum(stages[metric] or 0 for metric in ("sleep_deep", "sleep_light", "sleep_rem")):
        values |= stages | {"sleep": asleep}
    for metric, value in values.items():
        if value is not None and (value or metric not in NEVER_ZERO):
            _add(conn, "health_values", metric=metric, value=value, **place)
    if night.get("start_time") and night.get("end_time"):
        body = {"start": night["start_time"], "end": night["end_time"], "timeline": night.get("timeline") or []}
        _add(conn, "health_details", kind="sleep", body=json.dumps(body), **place)
    whole = {column: value for column, value in row.items() if column != "embedding"}
    _add(conn, "health_details", kind="original", body=json.dumps(whole, default=repr), **place)
    return str(row.get("summary") or "")


def _period(conn: sa.Connection, day: date, row: dict[str, Any]) -> str:
    _log(conn, "period", day, row, notes=row.get("notes"))
    return f"Period started. {row.get('notes') or ''}"


def _migraine(conn: sa.Connection, day: date, row: dict[str, Any]) -> str:
    severity, notes = _number(row.get("severity")), row.get("notes")
    if severity is None and row.get("severity"):
        notes = f"{notes or ''} (severity: {row['severity']})".strip()
    # No scale: the original's script counted to 3 and its tool to 10, and nothing says which wrote a row.
    _log(conn, "migraine", day, row, value=severity, medication=row.get("medication"), notes=notes)
    return f"Migraine. {row.get('medication') or ''} {notes or ''}"


def _log(conn: sa.Connection, kind: str, day: date, row: dict[str, Any], **fields: object) -> None:
    # Two machines that adopt the same log must arrive at the same uid, and at two if their words differ.
    content = hashlib.sha256(repr(sorted(fields.items())).encode()).hexdigest()[:12]
    identity = {"uid": f"original-{kind}-{day}-{content}", "kind": kind, "day": str(day), "source": "original"}
    _add(conn, "health_logs", **identity, saved_at=_instant(row.get("created_at"), day), **fields)


def _add(conn: sa.Connection, table: str, /, **values: object) -> None:
    conn.execute(sa.table(table, *map(sa.column, values)).insert().values(values))


def _object(value: object) -> dict[str, Any]:
    try:
        parsed = json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _day(text: object) -> date | None:
    try:
        day = datetime.strptime(str(text).strip()[:10], "%Y-%m-%d").date()
    except ValueError:
        return None
    return day if 1900 <= day.year < 2999 else None


def _instant(text: object, day: date) -> str:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        moment = datetime(day.year, day.month, day.day)
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")
