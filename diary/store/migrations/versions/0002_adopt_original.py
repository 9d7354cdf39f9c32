"""Move the original Recall's entries, calendar and keys into our tables, and shut its scripts out.

Its OAuth, health, cycle and migraine tables stay as `original_*`, with every row and column as it was.
Columns are read by name, because each of its eight schema versions has a different set.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from alembic import context, op

from diary.errors import StoreError

revision = "0002"
down_revision = "0001"

# The scripts begin with CREATE TABLE IF NOT EXISTS. A view keeps the name taken, and every write to it fails.
RETIRED_NAMES = ("calendar", "health_data", "cycle_starts", "migraine_log")
RISK_LINE = re.compile(r"^[^\w\n]*Migraine risk:.*\n?", re.MULTILINE)


def upgrade() -> None:
    conn = op.get_bind()
    zone = ZoneInfo(context.config.attributes["home_zone"])
    present = sa.inspect(conn).get_table_names()
    for table, adopt in (("entries", _entries), ("calendar", _calendar), ("api_keys", _api_keys)):
        if f"original_{table}" not in present:
            continue
        try:
            adopt(conn, zone)
        except (ValueError, TypeError) as error:
            raise StoreError(
                f"The original's table `{table}` has a date that cannot be read ({error}). "
                "Nothing was changed: correct it with sqlite3 and start again."
            ) from None
        if table != "calendar":
            _carry_next_id(conn, table)
        op.drop_table(f"original_{table}")
    for name in RETIRED_NAMES:
        conn.exec_driver_sql(f"CREATE VIEW {name} AS SELECT 'The original Recall cannot use this file' AS notice")
    # Above all of the original's versions, so that its server does not try to upgrade the file.
    conn.exec_driver_sql("PRAGMA user_version=1000")


def _entries(conn: sa.Connection, zone: ZoneInfo) -> None:
    for row in _rows(conn, "original_entries"):
        local = _moment(row["created_at"]).astimezone(zone)
        pinned = row.get("pinned") or row.get("foundational")
        tags = row["tags"] or ""
        scope, restricted = _audience(row)
        _insert(
            conn,
            "entries",
            id=row["id"],
            at=_instant(row["created_at"]),
            utc_offset=(local.utcoffset() or timedelta()) // timedelta(seconds=1),
            day=local.date().isoformat(),
            scope=scope,
            restricted=restricted,
            pinned_tier=min(max(row.get("tier") or 0, 0), 2) if pinned else None,
            foundational=bool(row.get("foundational")),
            saved_at=_instant(row["created_at"]),
            conversation_id=row["conversation_id"],
            source=row["source"],
            tags=tags,
            content=row["content"] or "",
        )
        for tag in {unicodedata.normalize("NFC", " ".join(tag.split()).casefold()) for tag in tags.split(",")} - {""}:
            _insert(conn, "entry_tags", entry_id=row["id"], tag=tag)


def _calendar(conn: sa.Connection, zone: ZoneInfo) -> None:
    notes: dict[tuple[str, str, str | None, bool], tuple[str, str]] = {}

    def keep(key: tuple[str, str, str | None, bool], text: str | None, saved_at: str) -> None:
        if text and text.strip():
            # SQLite lets rows with a null scope repeat under a unique key, so the original may have several.
            notes[key] = (f"{notes[key][0]}\n{text}" if key in notes else text, saved_at)

    for row in _rows(conn, "original_calendar"):
        day, saved_at = date.fromisoformat(row["date"]).isoformat(), _instant(row["updated_at"])
        audience = _audience(row)
        plans = row["plans"] or ""
        # Its forecast wrote the risk and the cycle day into plans that coding agents read.
        if risks := RISK_LINE.findall(plans):
            keep((day, "forecast", None, True), "".join(risks).strip(), saved_at)
            plans = RISK_LINE.sub("", plans).strip()
        keep((day, "plan", *audience), plans, saved_at)
        keep((day, "summary", *audience), row["summary"], saved_at)
    for (day, kind, scope, restricted), (text, saved_at) in notes.items():
        _insert(conn, "day_notes", day=day, kind=kind, scope=scope, restricted=restricted, saved_at=saved_at, text=text)


def _api_keys(conn: sa.Connection, zone: ZoneInfo) -> None:
    for row in _rows(conn, "original_api_keys"):
        _insert(
            conn,
            "api_keys",
            id=row["id"],
            name=row["name"],
            key_hash=row["key_hash"],
            created_at=_instant(row["created_at"]),
            last_used=_instant(row["last_used"]) if row["last_used"] else None,
            revoked=bool(row["revoked"]),
        )


def _audience(row: dict[str, Any]) -> tuple[str | None, bool]:
    """An empty scope is no scope, but coding agents never saw such a row."""
    return row.get("scope") or None, bool(row.get("restricted")) or row.get("scope") == ""


def _carry_next_id(conn: sa.Connection, table: str) -> None:
    """The id of a row that was deleted is not given out again: other entries may quote it."""
    last = conn.exec_driver_sql(
        "SELECT max(seq) FROM sqlite_sequence WHERE name IN (?, ?)", (table, f"original_{table}")
    ).scalar()
    if last:
        conn.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table,))
        _insert(conn, "sqlite_sequence", name=table, seq=last)


def _rows(conn: sa.Connection, table: str) -> Iterator[dict[str, Any]]:
    return map(dict, conn.exec_driver_sql(f"SELECT * FROM {table} ORDER BY rowid").mappings())


def _insert(conn: sa.Connection, table: str, /, **values: object) -> None:
    marks = ", ".join("?" * len(values))
    conn.exec_driver_sql(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", tuple(values.values()))


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _instant(text: str) -> str:
    return _moment(text).astimezone(UTC).isoformat(timespec="microseconds")
