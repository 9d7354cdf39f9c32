"""The activity log."""

from alembic import op

revision = "0007"
down_revision = "0006"

SCHEMA = """
CREATE TABLE activity (
    id INTEGER NOT NULL PRIMARY KEY,
    at TEXT NOT NULL,
    door TEXT NOT NULL,
    client TEXT NOT NULL,
    client_name TEXT,
    level TEXT,
    scope TEXT,
    session TEXT,
    name TEXT NOT NULL,
    action TEXT,
    outcome TEXT NOT NULL,
    times INTEGER NOT NULL,
    fold TEXT,
    more BOOLEAN NOT NULL,
    changed TEXT NOT NULL,
    read TEXT NOT NULL
);
CREATE INDEX activity_by_time ON activity (at);
CREATE INDEX activity_by_outcome ON activity (outcome);
CREATE UNIQUE INDEX activity_by_fold ON activity (fold) WHERE fold IS NOT NULL
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
