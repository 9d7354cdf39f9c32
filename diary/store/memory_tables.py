"""What coding agents remember, how it came to be so, and what each agent session has been shown."""

from sqlalchemy import JSON, Boolean, Column, Float, ForeignKey, Index, Integer, Table, Text

from diary.store.tables import Instant, metadata

memories = Table(
    "memories",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("workspace", Text, comment="null when it is global"),
    Column("status", Text, nullable=False, comment="active, candidate, rejected or superseded"),
    Column("trashed_at", Instant),
    Column("type", Text, nullable=False),
    Column("importance", Integer, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("destructive", Boolean, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("saved_at", Instant, nullable=False, comment="when this version was saved"),
    Column("used_at", Instant, nullable=False, comment="when it was last stated, followed or found relevant"),
    Column("source", Text, nullable=False),
    Column("uid", Text, nullable=False, comment="names it in an export; unique among what one caller sees"),
    Column("key", Text, comment="what a scan finding or an agent session's summary is about"),
    Column("tags", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("reopen", Boolean, nullable=False, server_default="0", comment="restricted only while it is forgotten"),
    # It carries all that a pack filters and weighs by, so that choosing reads no text.
    Index(
        "memories_by_workspace",
        *("workspace", "status", "type", "scope", "restricted", "trashed_at", "source"),
        *("importance", "confidence", "used_at"),
    ),
    Index("memories_by_time", "created_at"),
    Index("memories_by_uid", "uid"),
    Index("memories_by_key", "key"),
    sqlite_autoincrement=True,
)

# Evidence, edits, verdicts and outcomes, each with the audience that its memory had then.
memory_events = Table(
    "memory_events",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), nullable=False),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("at", Instant, nullable=False),
    Column("kind", Text, nullable=False),
    Column("session", Text),
    Column("text", Text, nullable=False),
    Column("before", JSON, nullable=False, comment="the fields that it changed, as they were"),
    Index("memory_events_by_memory", "memory_id"),
)

memory_links = Table(
    "memory_links",
    metadata,
    Column("from_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Column("relation", Text, primary_key=True),
    Column("to_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Index("memory_links_by_target", "to_id"),
    sqlite_with_rowid=False,
)

# Derived from the text: what a hook finds a memory by with no model, and what a new rule finds its rivals by.
memory_cues = Table(
    "memory_cues",
    metadata,
    Column("cue", Text, primary_key=True),
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), primary_key=True),
    Index("memory_cues_by_memory", "memory_id"),
    sqlite_with_rowid=False,
)

memory_scans = Table(
    "memory_scans",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("at", Instant, nullable=False),
    Index("memory_scans_by_workspace", "workspace"),
)

agent_sessions = Table(
    "agent_sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, comment="the agent's own id for it"),
    Column("scope", Text),
    Column("restricted", Boolean, nullable=False),
    Column("workspace", Text),
    Column("started_at", Instant, nullable=False, comment="when its context last began anew"),
    Column("seen_at", Instant, nullable=False),
    Column("ended_at", Instant),
    Column("shown", JSON, nullable=False, comment="the ids of the memories in its context"),
    Index("agent_sessions_by_name", "name"),
    Index("agent_sessions_by_time", "seen_at"),
)
