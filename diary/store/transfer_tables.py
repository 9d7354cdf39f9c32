"""Entries' attachments, and what each import changed."""

from sqlalchemy import JSON, Column, ForeignKey, Index, Integer, Table, Text, UniqueConstraint

from diary.store.tables import Instant, metadata

attachments = Table(
    "attachments",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("entry_id", ForeignKey("entries.id", ondelete="CASCADE"), nullable=False),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False, comment="names its file, which entries with equal bytes share"),
    Column("size", Integer, nullable=False),
    UniqueConstraint("entry_id", "name"),
    Index("attachments_by_file", "sha256"),
    sqlite_autoincrement=True,
)

imports = Table(
    "imports",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Instant, nullable=False),
    Column("name", Text, nullable=False, comment="of the file or folder"),
    Column("added", Integer, nullable=False),
    sqlite_autoincrement=True,
)

import_changes = Table(
    "import_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("import_id", ForeignKey("imports.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("change", JSON, nullable=False, comment="what it takes to undo it; never an entry's text"),
    Index("import_changes_by_import", "import_id", "kind"),
)
