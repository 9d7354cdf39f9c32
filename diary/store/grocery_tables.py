"""What checkout has to remember across processes, and the deliveries behind the calendar's notes."""

from sqlalchemy import JSON, Column, Date, Integer, Table, Text

from diary.store.tables import Instant, metadata

# Each checkout code that was tried: an accepted one by its time step, a wrong one without. No code is stored.
grocery_codes = Table(
    "grocery_codes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("authenticator", Text, nullable=False, comment="a hash of the key, so that a new key starts afresh"),
    Column("step", Integer),
    Column("at", Instant, nullable=False),
)

# The order last shown to the owner, the one last submitted, and each product's last addition to the cart.
grocery_checkouts = Table(
    "grocery_checkouts",
    metadata,
    Column("role", Text, primary_key=True),
    Column("at", Instant, nullable=False),
    Column("record", JSON, nullable=False),
)

grocery_deliveries = Table(
    "grocery_deliveries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("order_id", Text, unique=True, comment="null for a paid order that the shop does not list yet"),
    Column("day", Date, nullable=False, comment="the day at the shop"),
    Column("starts", Instant, nullable=False),
    Column("text", Text, nullable=False),
    Column("saved_at", Instant, nullable=False),
)
