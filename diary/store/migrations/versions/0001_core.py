"""The first schema. Tables of the original Recall are set aside as `original_*` for the next step."""

import sqlalchemy as sa
from alembic import context, op

revision = "0001"
down_revision = None

ORIGINAL_TABLES = (
    "entries",
    "calendar",
    "api_keys",
    "oauth_clients",
    "oauth_codes",
    "oauth_tokens",
    "health_data",
    "cycle_starts",
    "migraine_log",
)

SCHEMA = """
CREATE TABLE settings (key TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE scopes (name TEXT NOT NULL PRIMARY KEY, removed_at TEXT);

CREATE TABLE entries (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    utc_offset INTEGER NOT NULL,
    day DATE NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    pinned_tier INTEGER,
    foundational BOOLEAN NOT NULL,
    trashed_at TEXT,
    saved_at TEXT NOT NULL,
    conversation_id TEXT,
    source TEXT,
    import_key BLOB,
    tags TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX entries_by_time ON entries (at, scope, restricted, trashed_at, pinned_tier);
CREATE INDEX entries_by_day ON entries (day, scope, restricted, trashed_at);
CREATE INDEX entries_pinned ON entries (pinned_tier) WHERE pinned_tier IS NOT NULL;
CREATE INDEX entries_trashed ON entries (trashed_at) WHERE trashed_at IS NOT NULL;
CREATE INDEX entries_imported ON entries (import_key) WHERE import_key IS NOT NULL;

CREATE TABLE entry_tags (
    entry_id INTEGER NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (entry_id, tag),
    FOREIGN KEY (entry_id) REFERENCES entries (id) ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX entry_tags_by_tag ON entry_tags (tag);

CREATE TABLE entry_revisions (
    id INTEGER NOT NULL PRIMARY KEY,
    entry_id INTEGER NOT NULL,
    at TEXT NOT NULL,
    utc_offset INTEGER NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    saved_at TEXT NOT NULL,
    tags TEXT NOT NULL,
    content TEXT NOT NULL,
    FOREIGN KEY (entry_id) REFERENCES entries (id) ON DELETE CASCADE
);
CREATE INDEX entry_revisions_by_entry ON entry_revisions (entry_id);

CREATE TABLE day_notes (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    day DATE NOT NULL,
    kind TEXT NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    saved_at TEXT NOT NULL,
    replaced_at TEXT,
    text TEXT NOT NULL,
    CHECK (kind IN ('plan', 'summary') OR (restricted AND scope IS NULL))
);
CREATE INDEX day_notes_by_day ON day_notes (day);

CREATE TABLE api_keys (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    level TEXT,
    scope TEXT,
    created_at TEXT NOT NULL,
    last_used TEXT,
    revoked BOOLEAN NOT NULL,
    UNIQUE (key_hash)
)
"""


def upgrade() -> None:
    conn = op.get_bind()
    for trigger in ("entries_ai", "entries_ad", "entries_au"):
        conn.exec_driver_sql(f"DROP TRIGGER IF EXISTS {trigger}")
    conn.exec_driver_sql("DROP TABLE IF EXISTS entries_fts")
    for table in set(ORIGINAL_TABLES) & set(sa.inspect(conn).get_table_names()):
        op.rename_table(table, f"original_{table}")
    for statement in SCHEMA.split(";"):
        conn.exec_driver_sql(statement)
    conn.exec_driver_sql("INSERT INTO settings VALUES ('home_zone', ?)", (context.config.attributes["home_zone"],))
