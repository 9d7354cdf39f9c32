"""`recall trash`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.errors import BadInput
from diary.transfer import trash
from diary.transfer.backup import taking
from diary.words import counted

app = typer.Typer()

_NOUNS = {
    "entries": "entry",
    "attachments": "attachment",
    "memories": "memory",
    "plans": "cleared plan",
    "summaries": "cleared summary",
    "health_notes": "removed health note",
}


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
        say_json(asdict(held))
    elif _worded(held):
        say(f"The trash holds {_worded(held)}. `recall trash empty` erases them, with their history.")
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
            if _worded(held) and not yes and sys.stdin.isatty():
                typer.confirm(f"Erase {_worded(held)} for good?", abort=True, err=True)
            held = trash.empty(home, OWNER)
        copies = len(taking.listed(home.config_file))
    if as_json:
        return say_json(asdict(held) | {"erased": not dry_run, "backups": copies})
    say(f"{'Would erase' if dry_run else 'Erased'} {_worded(held)}." if _worded(held) else "The trash is empty.")
    if _worded(held) and copies:
        say(f"The text may still be in {counted(copies, 'backup')}: see `recall backup list`.")
    return None


def _worded(held: trash.Contents) -> str:
    return ", ".join(counted(count, _NOUNS[kind]) for kind, count in asdict(held).items() if count)
