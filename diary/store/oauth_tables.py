"""OAuth clients, what the owner has granted them, and the hashes of the codes and tokens that prove it."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text

from diary.store.tables import Instant, metadata

oauth_clients = Table(
    "oauth_clients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("redirect_uris", JSON, nullable=False),
    Column("secret_hash", Text),
    Column("created_at", Instant, nullable=False),
    Column("approved_at", Instant, comment="when the owner last let it in"),
)

# One login. Deleting it is what revokes it.
oauth_grants = Table(
    "oauth_grants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("client_id", ForeignKey("oauth_clients.id", ondelete="CASCADE"), nullable=False),
    Column("audience", Text, nullable=False, comment="see diary.access.endpoints"),
    Column("redirect_uri", Text, nullable=False),
    Column("code_challenge", Text),
    Column("guardian_hash", Text, comment="the config's hash of the guardian secret, if that was given at login"),
    Column("created_at", Instant, nullable=False),
    Column("last_used", Instant),
    sqlite_autoincrement=True,
)

oauth_tokens = Table(
    "oauth_tokens",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("grant_id", ForeignKey("oauth_grants.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False, comment="code, spent (a code that was redeemed), access or refresh"),
    Column("expires_at", Instant, nullable=False),
    Index("oauth_tokens_by_grant", "grant_id"),
)
