"""Ask for the rules that hooks took from prompts to be judged again, which `open_home` then does."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute(
        "INSERT OR REPLACE INTO settings (key, value)"
        " SELECT 'recheck_captured', 'due' WHERE EXISTS (SELECT 1 FROM memories)"
    )
