"""`recall backup`, `restore` and `repair`."""

import gc
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.tables import say_table, stamped
from diary.cli.terminal import AsJson, opened, progress, say, say_json
from diary.clock import system_clock
from diary.config import ConfigFile, home_folder
from diary.errors import BadInput
from diary.home import Home
from diary.startup import open_home
from diary.transfer.backup import bundle, credentials, daily, repairing, restoring, taking
from diary.words import counted

app = typer.Typer()


@app.callback(invoke_without_command=True)
def take(
    ctx: typer.Context,
    to: Annotated[
        Path | None, typer.Option(help="Also bundle the database, config and attachments in this file.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="With --to: write over an earlier bundle.")] = False,
    if_due: Annotated[bool, typer.Option("--if-due", help="Do nothing if today has its snapshot.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a verified snapshot, while servers run. One is also taken by itself each day."""
    if ctx.invoked_subcommand:
        if to or replace or if_due or as_json:
            raise BadInput(f"Put options after `recall backup {ctx.invoked_subcommand}`.")
        return None
    if (replace and not to) or (if_due and to):
        raise BadInput("--replace needs --to, and --if-due does not go with it.")
    with opened() as home:
        if to:
            return _bundle(home, to.expanduser().absolute(), replace, as_json)
        taken = daily.take_if_due(home) if if_due else taking.take(home, OWNER)
    if taken is None:
        return say_json({"path": None}) if as_json else say("Today has its snapshot, or it is being taken.")
    if as_json:
        pruned = [each.path for each in taken.pruned]
        found = {"mended_attachments": taken.mended, "lost_attachments": list(taken.damaged)}
        say_json(stamped(asdict(taken.snapshot)) | {"pruned": pruned} | found)
        return taken.require_sound()
    _say_saved(taken, f"{taken.snapshot.path} ({_megabytes(taken.snapshot.size)})")
    if taken.pruned:
        say(f"Removed {counted(len(taken.pruned), 'older backup')}.")
    say("It is on the same disk as the diary. `recall backup --to FILE` makes a copy to keep elsewhere.", dim=True)
    return taken.require_sound()


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the backups, newest first. It works when the database does not."""
    config_file = ConfigFile(home_folder())
    found = taking.listed(config_file)
    if as_json:
        say_json([stamped(asdict(each)) for each in found])
    elif found:
        rows = [[each.at, each.kind, _megabytes(each.size), each.path.name] for each in found]
        say_table(["Taken", "Kind", "Size", "File"], rows, None)
        say(f"They are in {taking.folder(config_file)}. `recall restore FILE` brings one back.", dim=True)
    else:
        say("There is no backup yet. `recall backup` takes one.")


def restore(
    file: Annotated[Path, typer.Argument(help="A name from `recall backup list`, a bundle, or any Recall database.")],
    with_access: Annotated[
        bool,
        typer.Option("--with-access", help="Take the backup's keys, logins and secrets too, unless known as revoked."),
    ] = False,
    undelete: Annotated[
        bool, typer.Option("--undelete", help="Bring what was deleted or erased since back out of the trash.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Verify the file, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the diary's place. It verifies first, and keeps what it replaces. Servers may keep running."""
    gc.enable()
    config_file = ConfigFile(home_folder())
    listed = taking.folder(config_file) / file
    report = restoring.restore(
        config_file,
        OWNER,
        (listed if not file.exists() and listed.exists() else file).absolute(),
        system_clock(),
        lambda folder: open_home(folder, progress=progress),
        with_access=with_access,
        undelete=undelete,
        dry_run=dry_run,
    )
    if as_json:
        say_json(asdict(report) | {"restored": not dry_run})
    else:
        held = counted(report.entries, "entry")
        held += f" and {counted(report.attachments, 'attachment')}" if report.attachments else ""
        verified = f"{report.source} is sound, with {held}. Nothing was changed."
        verified += " A restore would say:" if report.notes else ""
        say(verified if dry_run else f"Restored {held} from {report.source}.")
        if report.replaced:
            say(f"What was there is kept as {report.replaced}.")
        _say_lost(report.lost_attachments)
        for note in report.notes:
            say(note)
    if not dry_run:
        with opened():  # proves that it opens, and puts the restore in the activity log
            pass


def repair(as_json: AsJson = False) -> None:
    """Mend a damaged database: save all that can be read, and take the rest from the newest backup."""
    gc.enable()
    done = repairing.repair(
        ConfigFile(home_folder()), OWNER, system_clock(), lambda folder: open_home(folder, progress=progress)
    )
    if as_json:
        return say_json({"repaired": bool(done)} | (asdict(done) if done else {}))
    if not done:
        return say("The database is sound. Nothing was changed.")
    say(f"Repaired. The diary has {counted(done.restored.entries, 'entry')}.", bold=True)
    unread = f"parts of {', '.join(done.gaps)}" if done.readable else "the whole file"
    if done.gaps and done.backup:
        say(f"Unreadable, and taken from {done.backup.path.name}: {unread}. Later changes to that are missing.")
    elif done.gaps:
        say(f"Unreadable, and missing, since there is no backup: {unread}.")
    elif not done.log_damaged:
        say("Every table could be read whole.")
    if done.log_damaged:
        say("The log of the latest writes was damaged, and some of them may be missing. Look over what you wrote last.")
    say(f"The damaged file is kept as {done.restored.replaced}.")
    _say_lost(done.restored.lost_attachments)
    for note in done.restored.notes:
        say(note)
    return say("A running server brings search by meaning back, or run `recall reindex`.", dim=True)


def _bundle(home: Home, target: Path, replace: bool, as_json: bool) -> None:
    packed = bundle.pack(home, OWNER, target, replace=replace)
    if as_json:
        told = {name: value for name, value in vars(packed).items() if name != "taken"}
        say_json(told | {"mended_attachments": packed.taken.mended})
    else:
        held = [*packed.files, counted(packed.attachments, "attachment")] if packed.attachments else packed.files
        _say_saved(packed.taken, f"{packed.path} ({_megabytes(packed.size)}): {', '.join(held)}")
        say("It is not encrypted, and holds the whole diary. `recall restore FILE` unpacks it.")
        if packed.left_out:
            names = ", ".join(credentials.ALL[name].what for name in packed.left_out)
            say(f"Left out, to be set again on a new machine: {names}.")
    packed.taken.require_sound()


def _say_saved(taken: taking.Taken, what: str) -> None:
    say(f"Saved {what}." if taken.fault else f"Saved and verified {what}.")
    if taken.mended:
        say(f"Mended {counted(len(taken.mended), 'damaged attachment')} from the backups' copies. Check the disk.")


def _say_lost(hashes: list[str]) -> None:
    if hashes:
        say(f"Missing or damaged, and left out: {counted(len(hashes), 'attachment')}. --json names them.", err=True)


def _megabytes(size: int) -> str:
    return f"{max(size / 1e6, 0.1):,.1f} MB"
