"""`recall trash`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.transfer.backup import taking
from diary.words import counted

app = typer.Typer(help="Deleted entries and forgotten memories.", no_args_is_help=True)


@app.command()
def empty(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. It asks only at a terminal.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase all that is in the trash, with its revisions, attachments and traces in the index. Backups keep theirs."""
    from diary.transfer import trash

    def worded(held: trash.Contents) -> str:
        counts = (held.entries, "entry"), (held.attachments, "attachment"), (held.memories, "memory")
        return ", ".join(counted(*count) for count in counts if count[0])

    with opened() as home:
        held = trash.contents(home, OWNER)
        if not dry_run:
            if worded(held) and not yes and sys.stdin.isatty():
                typer.confirm(f"Erase {worded(held)} for good?", abort=True, err=True)
            held = trash.empty(home, OWNER)
        copies = len(taking.listed(home.config_file))
    if as_json:
        return say_json(asdict(held) | {"erased": not dry_run, "backups": copies})
    say(f"{'Would erase' if dry_run else 'Erased'} {worded(held)}." if worded(held) else "The trash is empty.")
    if worded(held) and copies:
        say(f"The text may still be in {counted(copies, 'backup')}: see `recall backup list`.")
    return None
