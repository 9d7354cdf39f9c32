"""After this import, the tests of one process share the command line and the compiled SQL, which are slow to build."""

from functools import cache

import typer.main
import typer.testing
from sqlalchemy import create_engine

from diary.cli.app import app
from diary.store import database

typer.main.get_command = typer.testing._get_command = cache(typer.main.get_command)
typer.main.get_command(app)

_DIALECT, _STATEMENTS = create_engine("sqlite://").dialect, {}


def _sharing_compiled_statements(*arguments, **options):
    """They are cached under their dialect, of which every engine would have its own."""
    engine = create_engine(*arguments, **options, execution_options={"compiled_cache": _STATEMENTS})
    engine.dialect = _DIALECT
    return engine


database.create_engine = _sharing_compiled_statements
