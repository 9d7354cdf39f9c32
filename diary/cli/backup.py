"""`recall backup`, `restore`, `purge` and `trash`."""

import typer

from diary.cli.activity import activity

app = typer.Typer()
app.command()(activity)
