"""Receipts, by which a form that is sent again acts only once."""

from alembic import op

revision = "0021"
down_revision = "0020"

SCHEMA = """
CREATE TABLE receipts (
    token_hash TEXT NOT NULL,
    PRIMARY KEY (token_hash)
)
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
