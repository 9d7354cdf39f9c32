"""Index each audience's entries in order of time, for the timeline. No row changes."""

from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.execute(
        "CREATE INDEX entries_in_order ON entries (ifnull(scope, ''), restricted, day, at) WHERE trashed_at IS NULL"
    )
