"""`recall memory`."""

import typer

app = typer.Typer()
