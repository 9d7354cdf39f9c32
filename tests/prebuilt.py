"""After this import, the tests of one process share the command line and the compiled SQL, which are slow to build."""

from functools import cache

import typer.main
import typer.testing
from sqlalchemy import NullPool, create_engine

from diary.cli.app import app
from diary.store import database, sqlite3

typer.main.get_command = typer.testing._get_command = cache(typer.main.get_command)
typer.main.get_command(app)

# A dialect learns SQLite's version when its own engine first connects.
with create_engine("sqlite://", module=sqlite3.dbapi, poolclass=NullPool).connect() as _conn:
    _DIALECT, _STATEMENTS = _conn.dialect, {}


def _sharing_compiled_statements(*arguments, **options):
    """They are cached under their dialect, of which every engine would have its own."""
    engine = create_engine(*arguments, **options, execution_options={"compiled_cache": _STATEMENTS})
    engine.dialect = _DIALECT
    return engine


database.create_engine = _sharing_compiled_statements
