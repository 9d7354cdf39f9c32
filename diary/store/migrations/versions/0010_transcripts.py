"""Past coding work, its review queue, and how far each transcript has been read."""

from alembic import op

revision = "0010"
down_revision = "0009"

SCHEMA = """
CREATE TABLE transcript_sessions (
    id INTEGER NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    family TEXT NOT NULL,
    reason TEXT,
    restricted_at TEXT,
    ended_at TEXT,
    unharvested_at TEXT,
    harvested INTEGER NOT NULL,
    UNIQUE (name)
);
CREATE INDEX transcript_sessions_by_family ON transcript_sessions (family);
CREATE INDEX transcript_sessions_unharvested ON transcript_sessions (unharvested_at);

CREATE TABLE transcript_messages (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL,
    session_id INTEGER NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    at TEXT NOT NULL,
    day DATE NOT NULL,
    workspace TEXT NOT NULL,
    folder TEXT NOT NULL,
    branch TEXT NOT NULL,
    speaker TEXT NOT NULL,
    turn TEXT NOT NULL,
    tests TEXT,
    text TEXT NOT NULL,
    UNIQUE (uid),
    FOREIGN KEY (session_id) REFERENCES transcript_sessions (id)
);
CREATE INDEX transcript_messages_by_session ON transcript_messages (session_id, restricted);
CREATE INDEX transcript_messages_by_workspace ON transcript_messages (workspace, at, scope, restricted);
CREATE INDEX transcript_messages_by_day ON transcript_messages (day);
CREATE INDEX transcript_messages_by_turn ON transcript_messages (turn);

CREATE TABLE transcript_items (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    message_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    reviewed_at TEXT,
    memory_uid TEXT,
    text TEXT NOT NULL,
    FOREIGN KEY (message_id) REFERENCES transcript_messages (id) ON DELETE CASCADE
);
CREATE INDEX transcript_items_by_message ON transcript_items (message_id);
CREATE INDEX transcript_items_by_status ON transcript_items (status);

CREATE TABLE transcript_files (
    path BLOB NOT NULL PRIMARY KEY,
    stamp TEXT NOT NULL,
    position INTEGER NOT NULL,
    mark BLOB NOT NULL,
    state JSON NOT NULL
) WITHOUT ROWID
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
