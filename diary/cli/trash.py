"""`recall trash`."""

import sys
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.errors import BadInput
from diary.transfer import trash
from diary.transfer.backup import taking
from diary.words import counted

app = typer.Typer()


@app.callback(invoke_without_command=True)
def show(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Count what is in the trash: deleted entries, forgotten memories, cleared plans and removed health notes."""
    if ctx.invoked_subcommand:
        if as_json:
            raise BadInput(f"Put options after `recall trash {ctx.invoked_subcommand}`.")
        return
    with opened() as home:
        held = trash.contents(home, OWNER)
    if as_json:
        say_json(held)
    elif trash.worded(held):
        say(f"The trash holds {trash.worded(held)}. `recall trash empty` erases them, with their history.")
    else:
        say("The trash is empty.")


@app.command()
def empty(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. It asks only at a terminal.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase all that is in the trash, with its revisions, attachments and traces in the index. Backups keep theirs."""
    with opened() as home:
        held = trash.contents(home, OWNER)
        if not dry_run:
            if trash.worded(held) and not yes and sys.stdin.isatty():
                typer.confirm(f"Erase {trash.worded(held)} for good?", abort=True, err=True)
            held = trash.empty(home, OWNER)
        copies = len(taking.listed(home.config_file))
    if as_json:
        return say_json(held | {"erased": not dry_run, "backups": copies})
    say(
        f"{'Would erase' if dry_run else 'Erased'} {trash.worded(held)}."
        if trash.worded(held)
        else "The trash is empty."
    )
    if trash.worded(held) and copies:
        say(f"The text may still be in {counted(copies, 'backup')}: see `recall backup list`.")
    return None
