"""Let a signed-in browser have the name of its device."""

from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.execute("ALTER TABLE web_sessions ADD COLUMN device TEXT")
