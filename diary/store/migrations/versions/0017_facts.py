"""Facts about the writer and others, each with the day from which it holds."""

from alembic import op

revision = "0017"
down_revision = "0016"

SCHEMA = """
CREATE TABLE facts (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    reopen BOOLEAN NOT NULL DEFAULT 0,
    trashed_at TEXT,
    saved_at TEXT NOT NULL,
    by_owner BOOLEAN NOT NULL,
    subject TEXT NOT NULL,
    fact TEXT NOT NULL,
    value TEXT NOT NULL,
    since TEXT NOT NULL,
    until TEXT,
    adds BOOLEAN NOT NULL,
    entry_id INTEGER,
    UNIQUE (uid),
    FOREIGN KEY (entry_id) REFERENCES entries (id) ON DELETE SET NULL
);

CREATE INDEX facts_by_entry ON facts (entry_id)
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
