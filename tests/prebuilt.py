"""Importing this builds the command line once, where Typer would spend a tenth of a second on it at every run."""

from functools import cache

import typer.main
import typer.testing

from diary.cli.app import app

typer.main.get_command = typer.testing._get_command = cache(typer.main.get_command)
typer.main.get_command(app)
