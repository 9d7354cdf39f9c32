"""The tables as they are after the newest migration. The search index is derived, and has its own."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    func,
    literal_column,
    text,
)
from sqlalchemy.schema import SchemaItem


class Instant(TypeDecorator[datetime]):
    """A moment, stored as UTC text of one width so that text order is time order."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> str | None:
        return None if value is None else value.astimezone(UTC).isoformat(timespec="microseconds")

    def process_result_value(self, value: str | None, dialect: Dialect) -> datetime | None:
        return None if value is None else datetime.fromisoformat(value)


metadata = MetaData()

INDEX_PREFIX = "search_"
"""Starts the name of every table of the search index. A snapshot leaves those out, and opening it builds them again."""


def _with_ids(name: str, *parts: SchemaItem, **options: Any) -> Table:
    """Declare a table whose rows are numbered. A deleted row's id may be given out again."""
    return Table(name, metadata, Column("id", Integer, primary_key=True), *parts, **options)


def _with_lasting_ids(name: str, *parts: SchemaItem) -> Table:
    """Declare a table that never gives an id out twice, since clients and backups remember its ids."""
    return _with_ids(name, *parts, sqlite_autoincrement=True)


def _audience() -> tuple[Column[str], Column[bool]]:
    """Declare who may read a row, as `access.caller.visible` expects it."""
    return Column("scope", Text), Column("restricted", Boolean, nullable=False)


def _splice() -> tuple[Column[int], ...]:
    """Declare how an earlier version shares text with one before it. Read and write its text through `splices`."""
    return (
        Column("base_id", Integer, comment="the row whose text surrounds this one's; null if this one is whole"),
        Column("head", Integer, comment="how many characters come from the start of that text"),
        Column("tail", Integer, comment="and from its end"),
        Column("checksum", Integer, comment="CRC-32 of the whole text"),
    )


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

entries = _with_lasting_ids(
    "entries",
    Column("at", Instant, nullable=False),
    Column("utc_offset", Integer, nullable=False, comment="seconds east of UTC where the writer was"),
    Column("day", Date, nullable=False, comment="the writer's local day"),
    *_audience(),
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
)
# The timeline's index begins with an expression, so that SQLite picks it for no query that does not name that.
SCOPE_KEY = func.ifnull(entries.c.scope, literal_column("''"))
Index("entries_in_order", SCOPE_KEY, *entries.c["restricted", "day", "at"], sqlite_where=text("trashed_at IS NULL"))

entry_tags = Table(
    "entry_tags",
    metadata,
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), primary_key=True),
    Column("tag", Text, primary_key=True, comment="as `tags.keys` folds it"),
    Index("entry_tags_by_tag", "tag"),
    sqlite_with_rowid=False,
)

# Earlier versions of entries, each with the audience it had, until the owner replaces its words or hides the entry.
entry_revisions = _with_ids(
    "entry_revisions",
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), nullable=False),
    Column("at", Instant, nullable=False),
    Column("utc_offset", Integer, nullable=False),
    *_audience(),
    Column("saved_at", Instant, nullable=False),
    Column("tags", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("reopen", Boolean, nullable=False, server_default="0", comment="restricted only because it was replaced"),
    *_splice(),
    Index("entry_revisions_by_entry", "entry_id"),
    Index("entry_revisions_by_time", "at"),
)

# The calendar. A day has one current note for each kind, scope and restricted flag; replaced ones stay as history.
day_notes = _with_lasting_ids(
    "day_notes",
    Column("day", Date, nullable=False),
    Column("kind", Text, nullable=False, comment="a `NoteKind`; any other is written by a machine, for the owner"),
    *_audience(),
    Column("saved_at", Instant, nullable=False),
    Column("replaced_at", Instant),
    Column("text", Text, nullable=False),
    Column("by_guest", Boolean, nullable=False, server_default="0", comment="a lesser caller saved this version"),
    *_splice(),
    Index("day_notes_by_day", "day"),
)

# A card is the rows with one subject. Aliases and merges are rows too, so that each has readers of its own.
facts = _with_lasting_ids(
    "facts",
    Column("uid", Text, nullable=False, unique=True),
    *_audience(),
    Column("reopen", Boolean, nullable=False, server_default="0", comment="restricted only while it is in the trash"),
    Column("trashed_at", Instant),
    Column("saved_at", Instant, nullable=False),
    Column("by_owner", Boolean, nullable=False),
    Column("subject", Text, nullable=False),
    Column("fact", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("since", Text, nullable=False, comment="2020, 2020-03 or 2020-03-05: as exact as it is known"),
    Column("until", Text, comment="likewise, if it was ended outright; a later value ends it without changing it"),
    Column("adds", Boolean, nullable=False, comment="it holds beside the fact's earlier values"),
    Column("entry_id", ForeignKey("entries.id", ondelete="SET NULL")),
    Index("facts_by_entry", "entry_id"),
)

api_keys = _with_lasting_ids(
    "api_keys",
    Column("name", Text, nullable=False),
    Column("key_hash", Text, nullable=False, unique=True),
    Column("level", Text),
    Column("scope", Text),
    Column("created_at", Instant, nullable=False),
    Column("last_used", Instant),
    Column("revoked", Boolean, nullable=False),
)


# Who called what, and the ids and days that it reached. No column holds text that a caller sent.
activity = _with_ids(
    "activity",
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


# What checkout has to remember across processes, and the deliveries behind the calendar's notes.
# Each checkout code that was tried: an accepted one by its time step, a wrong one without. No code is stored.
grocery_codes = _with_ids(
    "grocery_codes",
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

# A restore keeps these. Taking them back would make a spent code good again, and forget an order that was sent.
CHECKOUT = (grocery_codes, grocery_checkouts)

grocery_deliveries = _with_ids(
    "grocery_deliveries",
    Column("order_id", Text, unique=True, comment="null for a paid order that the shop does not list yet"),
    Column("day", Date, nullable=False, comment="the day at the shop"),
    Column("starts", Instant, nullable=False),
    Column("text", Text, nullable=False),
    Column("saved_at", Instant, nullable=False),
)


# The health tables. None has a scope: all of it is the owner's alone.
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
health_logs = _with_lasting_ids(
    "health_logs",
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
)

# Each day that has more than weather, with its words for the search index.
health_days = Table(
    "health_days",
    metadata,
    Column("id", Integer, primary_key=True, comment="the day's ordinal"),
    Column("text", Text, nullable=False),
)

# Every forecast as it was issued.
health_forecasts = _with_ids(
    "health_forecasts",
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


# What coding agents remember, how it came to be so, and what each agent session has been shown.
memories = _with_lasting_ids(
    "memories",
    *_audience(),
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
)

# Evidence, edits, verdicts and outcomes, each with the audience that its memory had then.
memory_events = _with_ids(
    "memory_events",
    Column("memory_id", ForeignKey("memories.id", ondelete="CASCADE"), nullable=False),
    *_audience(),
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

memory_scans = _with_ids(
    "memory_scans",
    Column("workspace", Text, nullable=False),
    *_audience(),
    Column("at", Instant, nullable=False),
    Index("memory_scans_by_workspace", "workspace"),
)

agent_sessions = _with_ids(
    "agent_sessions",
    Column("name", Text, nullable=False, comment="the agent's own id for it"),
    *_audience(),
    Column("workspace", Text),
    Column("started_at", Instant, nullable=False, comment="when its context last began anew"),
    Column("seen_at", Instant, nullable=False),
    Column("ended_at", Instant),
    Column("shown", JSON, nullable=False, comment="the ids of the memories in its context"),
    Index("agent_sessions_by_name", "name"),
    Index("agent_sessions_by_time", "seen_at"),
)


# OAuth clients, what the owner has granted them, and the hashes of the codes and tokens that prove it.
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
oauth_grants = _with_lasting_ids(
    "oauth_grants",
    Column("client_id", ForeignKey("oauth_clients.id", ondelete="CASCADE"), nullable=False),
    Column("audience", Text, nullable=False, comment="see diary.access.gate"),
    Column("redirect_uri", Text, nullable=False),
    Column("code_challenge", Text),
    Column("guardian_hash", Text, comment="the config's hash of the guardian secret, if that was given at login"),
    Column("created_at", Instant, nullable=False),
    Column("last_used", Instant),
)

oauth_tokens = _with_ids(
    "oauth_tokens",
    Column("token_hash", Text, nullable=False, unique=True),
    Column("grant_id", ForeignKey("oauth_grants.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False, comment="code, spent (a code that was redeemed), access or refresh"),
    Column("expires_at", Instant, nullable=False),
    Index("oauth_tokens_by_grant", "grant_id"),
)

LOGINS = (oauth_clients, oauth_grants, oauth_tokens)


# Past coding work, as read from agents' transcripts. It outlives them, so it is data and not an index.
PERSON, AGENT, SUBAGENT = "person", "agent", "subagent"
"""The speakers of a message."""

transcript_sessions = _with_ids(
    "transcript_sessions",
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

transcript_messages = _with_lasting_ids(
    "transcript_messages",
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
)

# The review queue. An item has the readers, the project and the time of its message.
transcript_items = _with_lasting_ids(
    "transcript_items",
    Column("message_id", ForeignKey("transcript_messages.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False, comment="conclusion or correction"),
    Column("status", Text, nullable=False, comment="unreviewed, promoted or rejected"),
    Column("reviewed_at", Instant),
    Column("memory_uid", Text, comment="the memory that it became"),
    Column("text", Text, nullable=False),
    Index("transcript_items_by_message", "message_id"),
    Index("transcript_items_by_status", "status"),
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


# Entries' attachments, and what each import changed.
attachments = _with_lasting_ids(
    "attachments",
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), nullable=False),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False, comment="names its file, which entries with equal bytes share"),
    Column("size", Integer, nullable=False),
    Column("sniffed", Text, comment="the media type that its first bytes prove"),
    Column("removed_at", Instant),
    Column("withdrawn", Boolean, nullable=False, server_default="0", comment="it was the owner who removed it"),
    UniqueConstraint("entry_id", "name"),
    Index("attachments_by_file", "sha256"),
)

upload_links = _with_ids(
    "upload_links",
    Column("token_hash", Text, nullable=False, unique=True),
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), nullable=False),
    Column("level", Text, nullable=False, comment="of the caller who asked for it"),
    Column("maker_scope", Text),
    Column("client", Text, comment="the key or grant that it was asked for with"),
    Column("fingerprint", Text, nullable=False, comment="of the credentials that stood then"),
    Column("expires_at", Instant, nullable=False),
)

imports = _with_lasting_ids(
    "imports",
    Column("at", Instant, nullable=False),
    Column("name", Text, nullable=False, comment="of the file or folder"),
    Column("added", Integer, nullable=False),
)

import_changes = _with_ids(
    "import_changes",
    Column("import_id", ForeignKey("imports.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("change", JSON, nullable=False, comment="what it takes to undo it; never an entry's text"),
    Index("import_changes_by_import", "import_id", "kind"),
)


# Browsers that are signed in to the pages, and the one-time links that sign one in.
web_sessions = _with_lasting_ids(
    "web_sessions",
    Column("token_hash", Text, nullable=False, unique=True),
    Column("way", Text, nullable=False, comment="passphrase, key or link; or invitation, for a link not yet opened"),
    Column("key_id", ForeignKey("api_keys.id", ondelete="CASCADE")),
    Column("level", Text, nullable=False),
    Column("scope", Text),
    Column("fingerprint", Text, nullable=False, comment="a hash of the credentials that were current at sign-in"),
    Column("viewing_level", Text),
    Column("viewing_scope", Text),
    Column("created_at", Instant, nullable=False),
    Column("last_used", Instant),
    Column("expires_at", Instant, nullable=False),
    Column("device", Text, comment="such as Safari on iPhone"),
)

# The forms that have been acted on. `diary.access.receipts` writes them.
receipts = Table("receipts", metadata, Column("token_hash", Text, primary_key=True))

# Who could read a record that has left the database. `diary.store.tombstones` writes them.
tombstones = Table(
    "tombstones",
    metadata,
    Column("kind", Text, primary_key=True, comment="the table that had it, or a kind of version"),
    Column("key", Text, primary_key=True),
    Column("number", Integer, nullable=False, comment="its id in that table"),
    *_audience(),
    Column("reopen", Boolean, nullable=False, server_default="0"),
    Column("state", Text, comment="deleted or erased; null if a restore set it aside while it stood"),
    Column("rejected", Boolean, nullable=False),
)

# The plans and summaries that were cleared. A version that was only replaced is history, and is not in the trash.
cleared_notes = Table(
    "cleared_notes", metadata, Column("note_id", ForeignKey("day_notes.id", ondelete="CASCADE"), primary_key=True)
)

# Reminders and events. Times are on the wall clock, wherever the owner is. A cancelled item is in the trash.
agenda_items = _with_lasting_ids(
    "agenda_items",
    Column("uid", Text, nullable=False, unique=True),
    *_audience(),
    Column("reopen", Boolean, nullable=False, server_default="0", comment="restricted only while it is cancelled"),
    Column("by_guest", Boolean, nullable=False, comment="a lesser caller added it"),
    Column("day", Date, nullable=False, comment="of a series, its first"),
    Column("time", Text, comment="HH:MM; null for all day"),
    Column("repeat", Text, comment="an RRULE over days"),
    Column("saved_at", Instant, nullable=False),
    Column("imported_at", Instant, comment="what was due before this is never sent"),
    Column("trashed_at", Instant),
    Column("marks", JSON, nullable=False, comment="done or cancelled, by day"),
    Column("text", Text, nullable=False),
)
