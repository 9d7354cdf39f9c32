"""Record whether an entry is the owner's own, and number the changes to health values.

No earlier version recorded a writer, so it is inferred where it can be, and left null elsewhere.
"""

from alembic import op

revision = "0011"
down_revision = "0010"

SCHEMA = """
ALTER TABLE entries ADD COLUMN by_owner BOOLEAN;
ALTER TABLE health_values ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;
ALTER TABLE health_details ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0
"""

# Only the owner can restrict, use the command line or import. What was ever in a scope may be a collaborator's.
OWNERS = """
UPDATE entries SET by_owner = 1
WHERE scope IS NULL
    AND (restricted OR source IN ('cli', 'web') OR (import_key IS NOT NULL AND source != 'markdown'))
    AND id NOT IN (SELECT entry_id FROM entry_revisions WHERE scope IS NOT NULL)
"""


def upgrade() -> None:
    conn = op.get_bind()
    for statement in (*SCHEMA.split(";"), OWNERS):
        conn.exec_driver_sql(statement)
    # The owner may have restricted another's entry since, which the access log shows as far back as it reaches.
    lesser = conn.exec_driver_sql("SELECT changed FROM activity WHERE level != 'privileged' AND changed != ''")
    items = {item for changed in lesser.scalars() for item in changed.split()}
    if ids := [(item.removeprefix("entry:"),) for item in items if item.startswith("entry:")]:
        conn.exec_driver_sql("UPDATE entries SET by_owner = 0 WHERE id = ?", ids)
