"""The SQLite file: connections, tables, migrations and backups."""
