"""Let an earlier version be stored as a splice of the one before it. No row changes."""

from alembic import op

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    for table in ("entry_revisions", "day_notes"):
        for column in ("base_id", "head", "tail", "checksum"):
            op.execute(f"ALTER TABLE {table} ADD COLUMN {column} INTEGER")
