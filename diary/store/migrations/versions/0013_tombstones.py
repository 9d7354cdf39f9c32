"""Tombstones, and the mark that puts a cleared plan or summary in the trash."""

from alembic import op

revision = "0013"
down_revision = "0012"

SCHEMA = """
CREATE TABLE tombstones (
    kind TEXT NOT NULL,
    "key" TEXT NOT NULL,
    number INTEGER NOT NULL,
    scope TEXT,
    restricted BOOLEAN NOT NULL,
    reopen BOOLEAN NOT NULL DEFAULT 0,
    state TEXT,
    rejected BOOLEAN NOT NULL,
    PRIMARY KEY (kind, "key")
);

CREATE TABLE cleared_notes (
    note_id INTEGER NOT NULL PRIMARY KEY,
    FOREIGN KEY (note_id) REFERENCES day_notes (id) ON DELETE CASCADE
);

-- Replacing saved the next version at once, and an import dates its history by the import. The rest was cleared.
INSERT INTO cleared_notes
SELECT id FROM day_notes n
WHERE kind IN ('plan', 'summary') AND replaced_at IS NOT NULL
AND NOT EXISTS (
    SELECT 1 FROM day_notes later
    WHERE (later.day, later.kind, later.scope) IS (n.day, n.kind, n.scope) AND later.id != n.id
    AND (julianday(later.saved_at) - julianday(n.replaced_at)) * 86400 BETWEEN 0 AND 1
)
AND NOT EXISTS (SELECT 1 FROM import_changes WHERE kind = 'note' AND change = n.id)
"""


def upgrade() -> None:
    for statement in SCHEMA.split(";"):
        op.get_bind().exec_driver_sql(statement)
