"""`recall setup`, `doctor` and `daemon`."""

import typer

app = typer.Typer()
