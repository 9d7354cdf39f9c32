"""Make room in the search index for each passage's language.

The index keeps its vectors and stays in use, while its words are analysed again in the background.
"""

from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    conn = op.get_bind()
    columns = conn.exec_driver_sql("SELECT name FROM pragma_table_info('search_documents')").scalars().all()
    if columns and "languages" not in columns:
        conn.exec_driver_sql("ALTER TABLE search_documents ADD COLUMN languages BLOB")
        conn.exec_driver_sql("UPDATE settings SET value = '2' WHERE key = 'index_format' AND value = '1'")
        conn.exec_driver_sql("REPLACE INTO settings (key, value) VALUES ('index_outdated', 'yes')")
