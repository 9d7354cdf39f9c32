"""`recall memory`."""

import typer

from diary.cli.memory import mapping, reading, teaching, tending

app = typer.Typer(help="What coding agents remember: rules, commands, decisions.", no_args_is_help=True)
for group in (teaching, reading, tending, mapping):
    app.add_typer(group.app)
