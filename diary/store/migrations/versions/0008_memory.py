"""The coding memory."""

from alembic import op

revision = "0008"
down_revision = "0007"

SCHEMA = """
CREATE TABLE memories (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    workspace TEXT,
    status TEXT NOT NULL,
    trashed_at TEXT,
    type TEXT NOT NULL,
    importance INTEGER NOT NULL,
    confidence FLOAT NOT NULL,
    destructive BOOLEAN NOT NULL,
    created_at TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    used_at TEXT NOT NULL,
    source TEXT NOT NULL,
    uid TEXT NOT NULL,
    "key" TEXT,
    tags TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX memories_by_key ON memories ("key");
CREATE INDEX memories_by_time ON memories (created_at);
CREATE INDEX memories_by_uid ON memories (uid);
CREATE INDEX memories_by_workspace ON memories (
    workspace, status, type, scope, restricted, trashed_at, source, importance, confidence, used_at
);

CREATE TABLE memory_events (
    id INTEGER NOT NULL,
    memory_id INTEGER NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    session TEXT,
    text TEXT NOT NULL,
    "before" JSON NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(memory_id) REFERENCES memories (id) ON DELETE CASCADE
);
CREATE INDEX memory_events_by_memory ON memory_events (memory_id);

CREATE TABLE memory_links (
    from_id INTEGER NOT NULL,
    relation TEXT NOT NULL,
    to_id INTEGER NOT NULL,
    PRIMARY KEY (from_id, relation, to_id),
    FOREIGN KEY(from_id) REFERENCES memories (id) ON DELETE CASCADE,
    FOREIGN KEY(to_id) REFERENCES memories (id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX memory_links_by_target ON memory_links (to_id);

CREATE TABLE memory_cues (
    cue TEXT NOT NULL,
    memory_id INTEGER NOT NULL,
    PRIMARY KEY (cue, memory_id),
    FOREIGN KEY(memory_id) REFERENCES memories (id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX memory_cues_by_memory ON memory_cues (memory_id);

CREATE TABLE memory_scans (
    id INTEGER NOT NULL,
    workspace TEXT NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX memory_scans_by_workspace ON memory_scans (workspace);

CREATE TABLE agent_sessions (
    id INTEGER NOT NULL,
    name TEXT NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    workspace TEXT,
    started_at TEXT NOT NULL,
    seen_at TEXT NOT NULL,
    ended_at TEXT,
    shown JSON NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX agent_sessions_by_name ON agent_sessions (name);
CREATE INDEX agent_sessions_by_time ON agent_sessions (seen_at)
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
