"""Give plain names to a session's fingerprint, and to the search index's partitions and bits. No row changes."""

from alembic import op

revision = "0016"
down_revision = "0015"

_COLUMNS = [
    ("web_sessions", "footing", "fingerprint"),
    ("search_documents", "shelf", "partition_id"),
    ("search_documents", "signs", "bits"),
]


def upgrade() -> None:
    run = op.get_bind().exec_driver_sql
    # Otherwise SQLite refuses to rename anything while a view or trigger of the owner's own is broken.
    run("PRAGMA writable_schema=ON")
    # The index may not be built yet, or may have lost any of its tables.
    for table, old, new in _COLUMNS:
        if run("SELECT 1 FROM pragma_table_info(?) WHERE name = ?", (table, old)).first():
            run(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    if run("SELECT 1 FROM sqlite_master WHERE name = 'search_shelves'").first():
        run("ALTER TABLE search_shelves RENAME TO search_partitions")
    run("PRAGMA writable_schema=OFF")
