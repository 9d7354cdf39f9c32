"""Deleted and replaced text becomes the owner's alone, and tags are compared without accents or a leading #."""

import re
import unicodedata

from alembic import op
from sqlalchemy import Connection

revision = "0012"
down_revision = "0011"

# Who deleted or replaced a stored text was not recorded, so all of it counts as the owner's doing.
STATEMENTS = """
ALTER TABLE entries ADD COLUMN reopen BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN withdrawn_revisions INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entry_revisions ADD COLUMN reopen BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN reopen BOOLEAN NOT NULL DEFAULT 0;
ALTER TABLE day_notes ADD COLUMN by_guest BOOLEAN NOT NULL DEFAULT 0;
UPDATE entries SET withdrawn_revisions = (
    SELECT count(*) FROM entry_revisions r
    WHERE r.entry_id = entries.id AND NOT r.restricted AND r.scope IS entries.scope
) WHERE id IN (SELECT entry_id FROM entry_revisions WHERE NOT restricted);
UPDATE entry_revisions SET restricted = 1, reopen = 1 WHERE NOT restricted;
UPDATE day_notes SET restricted = 1 WHERE replaced_at IS NOT NULL;
UPDATE entries SET restricted = 1, reopen = 1 WHERE trashed_at IS NOT NULL AND NOT restricted;
UPDATE memories SET restricted = 1, reopen = 1 WHERE trashed_at IS NOT NULL AND NOT restricted;
UPDATE memory_events SET restricted = 1 WHERE memory_id IN (SELECT id FROM memories WHERE reopen) OR id <= (
    SELECT max(edit.id) FROM memory_events edit
    WHERE edit.memory_id = memory_events.memory_id AND edit.kind = 'edited'
    AND (instr(edit.before, '"text":') OR instr(edit.before, '"tags":'))
)
"""


def upgrade() -> None:
    conn = op.get_bind()
    for statement in STATEMENTS.split(";"):
        conn.exec_driver_sql(statement)
    if conn.exec_driver_sql("SELECT 1 FROM sqlite_master WHERE name = 'search_shelves'").first():
        conn.exec_driver_sql("UPDATE search_shelves SET restricted = 1 WHERE trashed")
    _key_tags(conn)


def _key_tags(conn: Connection) -> None:
    """Keys are made as `diary.journal.entry` made them at this revision."""
    conn.exec_driver_sql("DELETE FROM entry_tags")
    for number, typed in conn.exec_driver_sql("SELECT id, tags FROM entries WHERE tags != ''").all():
        listed = re.fullmatch(r"[\s,]*\[([^\[\]]*)\][\s,]*", typed)
        text = ",".join(part.strip().strip("\"'") for part in listed[1].split(",")) if listed else typed
        for part in re.split(r",|(?<![^\s,])#+(?=[^\s#\d,\[])", text):
            if tag := " ".join(part.split()):
                bare = re.sub("[\u0300-\u036f\ufe0e\ufe0f\u00ad]", "", unicodedata.normalize("NFKD", tag).casefold())
                key = unicodedata.normalize("NFC", bare).translate(str.maketrans("łøđı’", "lodi'")).lstrip("#")
                conn.exec_driver_sql("INSERT OR IGNORE INTO entry_tags VALUES (?, ?)", (number, key))
