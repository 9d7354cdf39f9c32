"""`recall demo`."""

import typer

app = typer.Typer()
