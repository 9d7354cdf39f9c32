"""Past coding work, as read from agents' transcripts. It outlives them, so it is data and not an index."""

from sqlalchemy import JSON, Boolean, Column, Date, ForeignKey, Index, Integer, LargeBinary, Table, Text

from diary.store.tables import Instant, metadata

PERSON, AGENT, SUBAGENT = "person", "agent", "subagent"
"""The speakers of a message."""

transcript_sessions = Table(
    "transcript_sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True, comment="the agent's own id for it; subagents share it"),
    Column("family", Text, nullable=False, comment="the same for a session and its forks"),
    Column("reason", Text, comment="why it is restricted; null when it is not"),
    Column("restricted_at", Instant),
    Column("ended_at", Instant, comment="when the agent last said that it had ended"),
    Column("unharvested_at", Instant, comment="the time of its last message, until that has been harvested"),
    Column("harvested", Integer, nullable=False, comment="the id of the last message that has been"),
    Index("transcript_sessions_by_family", "family"),
    Index("transcript_sessions_unharvested", "unharvested_at"),
)

transcript_messages = Table(
    "transcript_messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    Column("session_id", ForeignKey("transcript_sessions.id"), nullable=False),
    Column("scope", Text, comment="always null: past work is the owner's"),
    Column("restricted", Boolean, nullable=False),
    Column("at", Instant, nullable=False),
    Column("day", Date, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("folder", Text, nullable=False),
    Column("branch", Text, nullable=False),
    Column("speaker", Text, nullable=False, comment="person, agent or subagent"),
    Column("turn", Text, nullable=False, comment="the uid of the prompt that it answers, or its own"),
    Column("tests", Text, comment="passed or failed: the last test run, unless files changed after it passed"),
    Column("text", Text, nullable=False),
    Index("transcript_messages_by_session", "session_id", "restricted"),
    Index("transcript_messages_by_workspace", "workspace", "at", "scope", "restricted"),
    Index("transcript_messages_by_day", "day"),
    Index("transcript_messages_by_turn", "turn"),
    sqlite_autoincrement=True,
)

# The review queue. An item has the readers, the project and the time of its message.
transcript_items = Table(
    "transcript_items",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("message_id", ForeignKey("transcript_messages.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False, comment="conclusion or correction"),
    Column("status", Text, nullable=False, comment="unreviewed, promoted or rejected"),
    Column("reviewed_at", Instant),
    Column("memory_uid", Text, comment="the memory that it became"),
    Column("text", Text, nullable=False),
    Index("transcript_items_by_message", "message_id"),
    Index("transcript_items_by_status", "status"),
    sqlite_autoincrement=True,
)

# How far each file has been read. It commits with the messages, so a crash loses and repeats nothing.
transcript_files = Table(
    "transcript_files",
    metadata,
    Column("path", LargeBinary, primary_key=True, comment="a digest, since a path names its project"),
    Column("stamp", Text, nullable=False, comment="its size, time and inode once it was read to the end"),
    Column("position", Integer, nullable=False),
    Column("mark", LargeBinary, nullable=False, comment="a digest of its first bytes, and the last that were read"),
    Column("state", JSON, nullable=False),
    sqlite_with_rowid=False,
)
