"""`recall backup`, `restore`, `purge` and `trash`."""

import typer

app = typer.Typer()
