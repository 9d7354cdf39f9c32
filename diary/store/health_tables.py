"""The health tables. None has a scope: all of it is the owner's alone."""

from sqlalchemy import Column, Date, Float, Index, Integer, Table, Text

from diary.store.tables import Instant, metadata

health_values = Table(
    "health_values",
    metadata,
    Column("day", Date, primary_key=True),
    Column("metric", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("value", Float, comment="null once the source has withdrawn it, so that another machine learns of that"),
    Column("saved_at", Instant, nullable=False),
    Column("sequence", Integer, nullable=False, server_default="0", comment="rises with each change, unlike a clock"),
    sqlite_with_rowid=False,
)

# What is not a number, such as a night's timeline.
health_details = Table(
    "health_details",
    metadata,
    Column("day", Date, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("body", Text, comment="JSON; null once withdrawn"),
    Column("saved_at", Instant, nullable=False),
    Column("sequence", Integer, nullable=False, server_default="0"),
)

# What the owner logs. Only a removal changes a row: news about an attack is a row of its own. So nothing is
# overwritten, and two machines agree by taking the union of their rows.
health_logs = Table(
    "health_logs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True, comment="the same on every machine"),
    Column("kind", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("until", Date),
    Column("time", Text, comment="of a dose, as local HH:MM"),
    Column("attack", Text, comment="the uid of the attack that this adds to"),
    Column("metric", Text),
    Column("value", Float, comment="the metric's value, or an attack's severity"),
    Column("scale", Integer, comment="the top of the severity's scale; null if unknown"),
    Column("medication", Text),
    Column("notes", Text),
    Column("source", Text, nullable=False),
    Column("saved_at", Instant, nullable=False),
    Column("removed_at", Instant),
    Index("health_logs_by_kind", "kind", "day"),
    sqlite_autoincrement=True,
)

# Each day that has more than weather, with its words for the search index.
health_days = Table(
    "health_days",
    metadata,
    Column("id", Integer, primary_key=True, comment="the day's ordinal"),
    Column("text", Text, nullable=False),
)

# Every forecast as it was issued.
health_forecasts = Table(
    "health_forecasts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("issued_on", Date, nullable=False),
    Column("issued_at", Instant, nullable=False),
    Column("day", Date, nullable=False),
    Column("level", Text, nullable=False),
    Column("probability", Float, nullable=False),
    Column("base_rate", Float, nullable=False, comment="the owner's rate as it was known then"),
    Column("reasons", Text, nullable=False, comment="a JSON list"),
    Index("health_forecasts_by_day", "day", "issued_on"),
)

health_syncs = Table(
    "health_syncs",
    metadata,
    Column("service", Text, primary_key=True),
    Column("tried_at", Instant, nullable=False),
    Column("synced_at", Instant, comment="the last run without a failure"),
    Column("problem", Text, comment="why the last run failed"),
    Column("warning", Text),
)
