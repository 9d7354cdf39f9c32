"""The agenda's reminders and events, and summaries of a month and a year that others may read."""

from alembic import op

revision = "0018"
down_revision = "0017"

SCHEMA = """
CREATE TABLE agenda_items (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    reopen BOOLEAN NOT NULL DEFAULT 0,
    by_guest BOOLEAN NOT NULL,
    day DATE NOT NULL,
    time TEXT,
    repeat TEXT,
    saved_at TEXT NOT NULL,
    imported_at TEXT,
    trashed_at TEXT,
    marks JSON NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (uid)
)
"""


def upgrade() -> None:
    run = op.get_bind().exec_driver_sql
    run(SCHEMA)
    # A looser CHECK changes no stored row, so SQLite allows editing it in place. Copying the table would cascade.
    version = run("PRAGMA schema_version").scalar_one()
    run("PRAGMA writable_schema=ON")
    run(
        "UPDATE sqlite_master SET sql = replace(sql, ?, ?) WHERE type = 'table' AND name = 'day_notes'",
        ("kind IN ('plan', 'summary')", "kind IN ('plan', 'summary', 'month summary', 'year summary')"),
    )
    run(f"PRAGMA schema_version={version + 1}")
    run("PRAGMA writable_schema=RESET")
