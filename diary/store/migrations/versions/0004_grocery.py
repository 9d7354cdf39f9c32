"""Checkout codes, checkouts and deliveries."""

from alembic import op

revision = "0004"
down_revision = "0003"

SCHEMA = """
CREATE TABLE grocery_codes (
    id INTEGER NOT NULL PRIMARY KEY,
    authenticator TEXT NOT NULL,
    step INTEGER,
    at TEXT NOT NULL
);

CREATE TABLE grocery_checkouts (role TEXT NOT NULL PRIMARY KEY, at TEXT NOT NULL, record JSON NOT NULL);

CREATE TABLE grocery_deliveries (
    id INTEGER NOT NULL PRIMARY KEY,
    order_id TEXT,
    day DATE NOT NULL,
    starts TEXT NOT NULL,
    text TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    UNIQUE (order_id)
)
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
