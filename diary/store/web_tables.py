"""Browsers that are signed in to the pages, and the one-time links that sign one in."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from diary.store.tables import Instant, metadata

web_sessions = Table(
    "web_sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("way", Text, nullable=False, comment="passphrase, key or link; or invitation, for a link not yet opened"),
    Column("key_id", ForeignKey("api_keys.id", ondelete="CASCADE")),
    Column("level", Text, nullable=False),
    Column("scope", Text),
    Column("footing", Text, nullable=False, comment="a hash of the credentials that were current at sign-in"),
    Column("viewing_level", Text),
    Column("viewing_scope", Text),
    Column("created_at", Instant, nullable=False),
    Column("last_used", Instant),
    Column("expires_at", Instant, nullable=False),
    sqlite_autoincrement=True,
)
