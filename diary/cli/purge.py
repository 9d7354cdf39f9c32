"""`recall purge`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.agents.setup import daemon, removal
from diary.cli.terminal import AsJson, say, say_json
from diary.config import ConfigFile, home_folder
from diary.errors import BadInput, RecallError
from diary.transfer import purging
from diary.words import counted

NAMED_IN_A_FOLDER = 8
_IN_USE = "A server has it open: close its clients, stop any daemon, and try again."


def purge(
    yes: Annotated[bool, typer.Option("--yes", help="Really remove it. It cannot be undone.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go, and change nothing.")] = False,
    keep_setup: Annotated[
        bool, typer.Option("--keep-setup", help="Leave the agents' settings and the daemon's service as they are.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove the diary, its backups and all else that Recall wrote. Files of your own stay."""
    if not yes and not dry_run:
        raise BadInput(
            "This removes the whole diary and its backups for good. See what would go with --dry-run, "
            "save a copy with `recall backup --to FILE`, then add --yes."
        )
    folder = home_folder()
    config_file = ConfigFile(folder)
    wiring = [] if keep_setup else removal.listed(folder)
    planned = purging.plan(config_file, OWNER, [] if keep_setup else removal.in_home(folder))
    if not dry_run:
        # The daemon has the database open until it is removed, so with one the check has to wait.
        if (keep_setup or not daemon.installed(folder)) and purging.in_use(planned):
            raise RecallError(f"Nothing was removed. {_IN_USE}")
        if wiring and (problems := removal.remove(folder)):
            raise RecallError(f"The diary was left as it is. {' '.join(problems)} Mend that, or add --keep-setup.")
        if wiring and purging.in_use(planned):
            raise RecallError(f"The agents' settings and the daemon are gone, but the diary is not. {_IN_USE}")
        planned = purging.plan(config_file, OWNER, [] if keep_setup else removal.in_home(folder))
        purging.carry_out(config_file, OWNER, planned)
    if as_json:
        found = {"files": planned.files, "bytes": planned.size, "setup": wiring, "left": planned.left}
        return say_json({"removed": not dry_run, **found})
    if planned.files or wiring:
        say(f"{'Would remove' if dry_run else 'Removed'} {planned.size / 1e6:,.1f} MB:", bold=True)
        for line in (*_lines(planned.files), *wiring):
            say(f"  {line}")
    else:
        say("There is nothing of Recall's to remove.")
    if planned.left:
        say("These stay:", bold=True)
        for line in _lines(planned.left):
            say(f"  {line}")
    return None


def _lines(paths: list[Path]) -> list[str]:
    """A crowded folder gets one line."""
    sizes, home = Counter(path.parent for path in paths), home_folder()
    crowded = {folder for folder, size in sizes.items() if size > NAMED_IN_A_FOLDER and folder != home}
    lines = (
        f"{counted(sizes[path.parent], 'file')} in {path.parent}" if path.parent in crowded else str(path)
        for path in paths
    )
    return list(dict.fromkeys(lines))
