"""The tables as they are after the newest migration. The search index is derived, and has its own."""

from datetime import UTC, datetime

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    Dialect,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)


class Instant(TypeDecorator[datetime]):
    """A moment, stored as UTC text of one width so that text order is time order."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return None if value is None else value.astimezone(UTC).isoformat(timespec="microseconds")

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromisoformat(value)


metadata = MetaData()

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# Every scope the config has ever named, so that a name is not given to someone else by accident.
scopes = Table(
    "scopes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("removed_at", Instant),
)

entries = Table(
    "entries",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Instant, nullable=False),
    Column("utc_offset", Integer, nullable=False, comment="seconds east of UTC where the writer was"),
    Column("day", Date, nullable=False, comment="the writer's local day"),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("pinned_tier", Integer, comment="the tier that a pin holds it in; null when not pinned"),
    Column("foundational", Boolean, nullable=False),
    Column("trashed_at", Instant),
    Column("saved_at", Instant, nullable=False, comment="when this version was saved"),
    Column("conversation_id", Text),
    Column("source", Text),
    Column("import_key", LargeBinary, comment="fingerprint of the imported line, which outlives edits"),
    Column("tags", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("by_owner", Boolean, comment="false once another has written or edited it; null if that is not known"),
    Column("reopen", Boolean, nullable=False, server_default="0", comment="restricted only while it is in the trash"),
    Column(
        "withdrawn_revisions",
        Integer,
        nullable=False,
        server_default="0",
        comment="how many its readers have lost sight of, so that their revision numbers never repeat",
    ),
    # These two carry the visibility columns, so that counting never reads an entry's text.
    Index("entries_by_time", "at", "scope", "restricted", "trashed_at", "pinned_tier"),
    Index("entries_by_day", "day", "scope", "restricted", "trashed_at"),
    Index("entries_pinned", "pinned_tier", sqlite_where=text("pinned_tier IS NOT NULL")),
    Index("entries_trashed", "trashed_at", sqlite_where=text("trashed_at IS NOT NULL")),
    Index("entries_imported", "import_key", sqlite_where=text("import_key IS NOT NULL")),
    sqlite_autoincrement=True,
)

entry_tags = Table(
    "entry_tags",
    metadata,
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), primary_key=True),
    Column("tag", Text, primary_key=True, comment="as `tags.keys` folds it"),
    Index("entry_tags_by_tag", "tag"),
    sqlite_with_rowid=False,
)

# Earlier versions of entries, each with the audience it had, until the owner replaces its words or hides the entry.
entry_revisions = Table(
    "entry_revisions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), nullable=False),
    Column("at", Instant, nullable=False),
    Column("utc_offset", Integer, nullable=False),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("saved_at", Instant, nullable=False),
    Column("tags", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("reopen", Boolean, nullable=False, server_default="0", comment="restricted only because it was replaced"),
    Index("entry_revisions_by_entry", "entry_id"),
    Index("entry_revisions_by_time", "at"),
)

# The calendar. A day has one current note for each kind, scope and restricted flag; replaced ones stay as history.
day_notes = Table(
    "day_notes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("day", Date, nullable=False),
    Column("kind", Text, nullable=False, comment="plan or summary; any other is written by a machine, for the owner"),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("saved_at", Instant, nullable=False),
    Column("replaced_at", Instant),
    Column("text", Text, nullable=False),
    Column("by_guest", Boolean, nullable=False, server_default="0", comment="a lesser caller saved this version"),
    Index("day_notes_by_day", "day"),
    sqlite_autoincrement=True,
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("key_hash", Text, nullable=False, unique=True),
    Column("level", Text),
    Column("scope", Text),
    Column("created_at", Instant, nullable=False),
    Column("last_used", Instant),
    Column("revoked", Boolean, nullable=False),
    sqlite_autoincrement=True,
)
