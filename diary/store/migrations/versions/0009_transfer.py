"""Attachments, and the record by which an import is undone."""

from alembic import op

revision = "0009"
down_revision = "0008"

SCHEMA = """
CREATE TABLE attachments (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    entry_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    UNIQUE (entry_id, name),
    FOREIGN KEY (entry_id) REFERENCES entries (id) ON DELETE CASCADE
);
CREATE INDEX attachments_by_file ON attachments (sha256);

CREATE TABLE imports (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, name TEXT NOT NULL, added INTEGER NOT NULL
);

CREATE TABLE import_changes (
    id INTEGER NOT NULL PRIMARY KEY,
    import_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    change JSON NOT NULL,
    FOREIGN KEY (import_id) REFERENCES imports (id) ON DELETE CASCADE
);
CREATE INDEX import_changes_by_import ON import_changes (import_id, kind);

CREATE INDEX entry_revisions_by_time ON entry_revisions (at)
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
