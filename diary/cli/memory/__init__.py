"""`recall memory`."""

import typer

from diary.cli.memory import editing, reading

app = typer.Typer(help="What coding agents remember: rules, commands, decisions.", no_args_is_help=True)
for group in (editing, reading):
    app.add_typer(group.app)
