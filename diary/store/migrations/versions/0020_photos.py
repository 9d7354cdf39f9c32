"""Attachments that were removed, what kind of file each is, and one-time upload links."""

from alembic import op

revision = "0020"
down_revision = "0019"

SCHEMA = """
ALTER TABLE attachments ADD COLUMN sniffed TEXT;
ALTER TABLE attachments ADD COLUMN removed_at TEXT;
ALTER TABLE attachments ADD COLUMN withdrawn BOOLEAN NOT NULL DEFAULT 0;

CREATE TABLE upload_links (
    id INTEGER NOT NULL PRIMARY KEY,
    token_hash TEXT NOT NULL,
    entry_id INTEGER NOT NULL,
    level TEXT NOT NULL,
    maker_scope TEXT,
    client TEXT,
    fingerprint TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    UNIQUE (token_hash),
    FOREIGN KEY (entry_id) REFERENCES entries (id) ON DELETE CASCADE
)
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
