"""`recall export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.errors import BadInput
from diary.transfer.exports import destination, exporting
from diary.words import counted

NOUNS = {"note": "calendar note", "measured": "health day", "log": "health log", "said": "transcript message"}


def export(
    path: Annotated[
        Path, typer.Argument(help="A new folder, or a file ending in .zip, .jsonl, .csv or .ics. A dash prints it.")
    ],
    kind: Annotated[
        Literal["jsonl", "markdown", "csv", "ical"] | None,
        typer.Option(
            "--format",
            help="Everything, a file a day for Obsidian, health, or plans. Default: by the name's ending, else jsonl.",
        ),
    ] = None,
    scope: Annotated[str | None, typer.Option(help="Only what this scope's collaborator can read.")] = None,
    as_json: AsJson = False,
) -> None:
    """Take your data out. `recall import` reads the default format back whole."""
    printed = path == destination.STDOUT
    if printed and as_json:
        raise BadInput("The export itself goes to standard output. Leave --json out, or name a file.")
    with opened() as home:
        done = exporting.export(home, OWNER, path, kind, scope)
    if as_json:
        say_json({"path": path, "counts": done.counts, "attachments_left_out": done.left_out})
    elif not printed:
        held = ", ".join(counted(number, NOUNS.get(kind, kind)) for kind, number in done.counts.items())
        say(f"Exported to {path}: {held or 'no data'}.")
    if done.left_out:
        lost = "Their files are missing or damaged. `recall backup` mends those that it has a copy of."
        why = "A folder or a zip holds them." if done.single else lost
        say(f"{counted(len(done.left_out), 'attachment')} left out. {why}", err=True)
    if done.left_out and not done.single:
        raise typer.Exit(1)
