"""`recall memory`."""

import typer

from diary.cli.memories import mapping, reading, teaching, tending

app = typer.Typer()
memory = typer.Typer(help="What coding agents remember: rules, commands, decisions.", no_args_is_help=True)
app.add_typer(memory, name="memory")
for group in (teaching, reading, tending, mapping):
    memory.add_typer(group.app)
