"""The agenda's reminders and events."""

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
    op.get_bind().exec_driver_sql(SCHEMA)
