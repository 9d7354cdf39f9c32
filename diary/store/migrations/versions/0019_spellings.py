"""Make room in the search index for exact spellings.

The index keeps its vectors and stays in use, while the entries' words are analysed again in the background.
"""

from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    run = op.get_bind().exec_driver_sql
    # An index that is not built yet, or has lost its documents, is built anew anyway.
    if not run("SELECT 1 FROM pragma_table_info('search_documents') WHERE name = 'languages'").first():
        return
    run("CREATE TABLE IF NOT EXISTS search_spellings (id INTEGER PRIMARY KEY, spelling TEXT NOT NULL UNIQUE)")
    run(
        "CREATE TABLE IF NOT EXISTS search_stems "
        "(stem TEXT, spelling_id INTEGER, PRIMARY KEY (stem, spelling_id)) WITHOUT ROWID"
    )
    run("REPLACE INTO search_spellings VALUES (0, '')")
    run("REPLACE INTO search_stems VALUES ('', 0)")
    run("UPDATE search_documents SET languages = NULL WHERE kind = 'entry' AND partition_id != 0")
    run("UPDATE settings SET value = '3' WHERE key = 'index_format' AND value = '2'")
    run("REPLACE INTO settings (key, value) VALUES ('index_outdated', 'yes')")
