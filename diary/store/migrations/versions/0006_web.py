"""Signed-in browsers."""

from alembic import op

revision = "0006"
down_revision = "0005"

SCHEMA = """
CREATE TABLE web_sessions (
    id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    token_hash TEXT NOT NULL,
    way TEXT NOT NULL,
    key_id INTEGER,
    level TEXT NOT NULL,
    scope TEXT,
    footing TEXT NOT NULL,
    viewing_level TEXT,
    viewing_scope TEXT,
    created_at TEXT NOT NULL,
    last_used TEXT,
    expires_at TEXT NOT NULL,
    UNIQUE (token_hash),
    FOREIGN KEY(key_id) REFERENCES api_keys (id) ON DELETE CASCADE
)
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
