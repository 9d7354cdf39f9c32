"""Who called what, and the ids and days that it reached. No column holds text that a caller sent."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, text

from diary.store.tables import Instant, metadata

activity = Table(
    "activity",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Instant, nullable=False),
    Column("door", Text, nullable=False),
    Column("client", Text, nullable=False, comment="key 3, grant 5, stdio, command line and the like"),
    Column("client_name", Text, comment="of the key or the OAuth client"),
    Column("level", Text),
    Column("scope", Text),
    Column("session", Text),
    Column("name", Text, nullable=False),
    Column("action", Text),
    Column("outcome", Text, nullable=False),
    Column("times", Integer, nullable=False),
    Column("fold", Text, comment="what repeats of a call that was turned down have in common"),
    Column("more", Boolean, nullable=False, comment="it reached more than is listed"),
    Column("changed", Text, nullable=False, comment="such as `entry:42 day:2026-03-05`"),
    Column("read", Text, nullable=False),
    Index("activity_by_time", "at"),
    Index("activity_by_outcome", "outcome"),
    Index("activity_by_fold", "fold", unique=True, sqlite_where=text("fold IS NOT NULL")),
)
