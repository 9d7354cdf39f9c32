"""`recall web`."""

import typer

app = typer.Typer()
