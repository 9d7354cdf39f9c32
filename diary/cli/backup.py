"""`recall backup`, `restore`, `repair`, `trash` and `purge`."""

import gc
import os
import sys
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.agents.setup import daemon, run
from diary.backup import bundle, daily, snapshot
from diary.backup.offsite import copies, recovery, sandbox, setup, state
from diary.backup.purge import carry_out, contents, empty_trash, in_use, plan, worded
from diary.backup.repair import repair_database
from diary.backup.restore import restore_backup
from diary.cli.terminal import AsJson, opened, progress, report, say, say_json, say_records, stamped
from diary.clock import system_clock
from diary.config import ConfigFile, home_folder
from diary.errors import BadInput, RecallError, Unwritable
from diary.home import Home
from diary.resident import link
from diary.startup import open_home
from diary.words import counted, minute

app, trash_app = typer.Typer(), typer.Typer()

NO_COPIES = "Backups are only on this disk. `recall backup setup FOLDER` keeps encrypted copies elsewhere."

_open_with_progress = partial(open_home, progress=progress)

PASSPHRASE, NEW_PASSPHRASE = "RECALL_BACKUP_PASSPHRASE", "RECALL_NEW_BACKUP_PASSPHRASE"
NAMED_IN_A_FOLDER = 8
_MEANING_RETURNS = "A running server brings search by meaning back, or run `recall reindex`."
_IN_USE = "A server has it open: close its clients, stop any daemon, and try again."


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
    """Take a verified snapshot, and an encrypted copy if a folder is set up. Both are also made each day."""
    if ctx.invoked_subcommand:
        if to or replace or if_due or as_json:
            raise BadInput(f"Put options after `recall backup {ctx.invoked_subcommand}`.")
        return None
    if (replace and not to) or (if_due and to):
        raise BadInput("--replace needs --to, and --if-due does not go with it.")
    with opened(or_read_only=True) as home:
        if to:
            return _bundle(home, to.expanduser().absolute(), replace, as_json)
        taken = _snapshot(home, if_due)
        if taken is None:
            return report(as_json, {"path": None}, "Today has its snapshot, or it is being taken.")
        if not as_json:
            _say_saved(taken, f"{taken.snapshot.path} ({_megabytes(taken.snapshot.size)})")
            if taken.pruned:
                say(f"Removed {counted(len(taken.pruned), 'older backup')}.")
        made = (copies.status if if_due else copies.make)(home, OWNER)
    if as_json:
        pruned = [each.path for each in taken.pruned]
        found = {"mended_attachments": taken.mended, "lost_attachments": list(taken.damaged)}
        copy = {"encrypted_copy": made and made.folder / made.newest}
        say_json(stamped(asdict(taken.snapshot)) | {"pruned": pruned} | found | copy)
    elif made:
        _say_copied(made)
    else:
        say("It is on the diary's disk. `recall backup setup FOLDER` keeps encrypted copies elsewhere.", dim=True)
    return taken.require_sound()


@app.command("setup")
def set_up(
    folder: Annotated[Path, typer.Argument(help="A folder that you sync or mount.")],
    new_passphrase: Annotated[
        bool,
        typer.Option("--new-passphrase", help=f"Change the passphrase, to one from a prompt or ${NEW_PASSPHRASE}."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Keep daily encrypted copies in a folder, and make the first.

    The passphrase comes from a prompt or $RECALL_BACKUP_PASSPHRASE.
    """
    with opened() as home:
        set_up_folder(home, folder, new_passphrase=new_passphrase, as_json=as_json)


def set_up_folder(home: Home, folder: Path, *, new_passphrase: bool = False, as_json: bool = False) -> None:
    """Ask for the passphrase, set the folder up, and say what came of it."""
    folder = folder.expanduser().absolute()
    setup.require_place(home.config_file, folder)
    first = not setup.is_in_use(folder)
    passphrase = _passphrase("Backup passphrase", PASSPHRASE, twice=first)
    new = _passphrase("New passphrase", NEW_PASSPHRASE, twice=True) if new_passphrase else None
    made = setup.set_up(home, OWNER, folder, passphrase, new)
    daily.try_daily(home)
    if advice := sandbox.advice(home.config_file, folder):
        say(advice, bold=True, err=True)
    if as_json:
        return say_json({"folder": made.folder, "encrypted_copy": made.folder / made.newest})
    _say_copied(made)
    say("Another is made each day. On any machine, `recall restore FOLDER` and the passphrase bring everything back.")
    if setup.shares_disk(home.config_file, folder):
        say(f"{folder} is on the same disk as the diary, so it helps only if something syncs it elsewhere.")
    if first or new:
        say(
            "Keep the passphrase away from this machine. It is stored nowhere, and no copy opens without it.", bold=True
        )
    return None


@app.command()
def stop() -> None:
    """Make no more encrypted copies. Those in the folder stay."""
    with opened() as home:
        ended = setup.stop(home, OWNER)
    say(f"Stopped. The copies in {ended.folder} stay." if ended else "No folder is set up.")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the backups, newest first. It works when the database does not."""
    config_file = ConfigFile(home_folder())
    found = snapshot.listed(config_file)
    rows = ((each.at, each.kind, _megabytes(each.size), each.path.name) for each in found)
    headings = "Taken", "Kind", "Size", "File"
    say_records(as_json, found, headings, rows, None, "There is no backup yet. `recall backup` takes one.")
    if found and not as_json:
        say(f"They are in {snapshot.folder(config_file)}. `recall restore FILE` brings one back.", dim=True)
    if (known := state.load(config_file)) and known.copied_at and not as_json:
        say(f"The last encrypted copy in {known.folder} is of {minute(known.copied_at.astimezone())}.", dim=True)


def restore(
    file: Annotated[
        Path,
        typer.Argument(
            help="A name from `recall backup list`, a bundle, any Recall database, or a folder of encrypted copies "
            f"or one copy in it. Their passphrase comes from a prompt or ${PASSPHRASE}."
        ),
    ],
    with_access: Annotated[
        bool,
        typer.Option("--with-access", help="Take the backup's keys, logins and secrets too, unless known as revoked."),
    ] = False,
    undelete: Annotated[
        bool, typer.Option("--undelete", help="Bring what was deleted or erased since back out of the trash.")
    ] = False,
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Restore an encrypted copy even if attachments are missing.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Verify the file, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a backup in the diary's place. It verifies first, and keeps what it replaces. Servers may keep running."""
    gc.enable()
    config_file = ConfigFile(home_folder())
    listed = snapshot.folder(config_file) / file
    source = (listed if not file.exists() and listed.exists() else file).absolute()
    run = partial(restore_backup, config_file, OWNER)
    if recovery.is_source(source):
        source = recovery.locate(source)
        passphrase = _passphrase("Backup passphrase", PASSPHRASE, twice=False)
        run = partial(recovery.restore_copy, config_file, OWNER, passphrase=passphrase, skip_missing=skip_missing)
    if not dry_run:
        link.dismiss(config_file.folder)
    done = run(source, system_clock(), _open_with_progress, with_access=with_access, undelete=undelete, dry_run=dry_run)
    if as_json:
        say_json(asdict(done) | {"restored": not dry_run})
    else:
        held = counted(done.entries, "entry")
        held += f" and {counted(done.attachments, 'attachment')}" if done.attachments else ""
        verified = f"{done.source} is sound, with {held}. Nothing was changed."
        verified += " A restore would say:" if done.notes else ""
        say(verified if dry_run else f"Restored {held} from {done.source}.")
        if done.replaced:
            say(f"What was there is kept as {done.replaced}.")
        _say_notes(done.lost_attachments, done.notes)
        if not dry_run:
            say(_MEANING_RETURNS, dim=True)
            # A bundle does not bring its home's folder for them, so after a move they would stop unnoticed.
            if not state.load(config_file):
                say(NO_COPIES)
    if not dry_run:
        with opened():  # proves that it opens, and puts the restore in the activity log
            pass


def repair(as_json: AsJson = False) -> None:
    """Mend a damaged database: save all that can be read, and take the rest from the newest backup."""
    gc.enable()
    link.dismiss(home_folder())
    done = repair_database(ConfigFile(home_folder()), OWNER, system_clock(), _open_with_progress)
    if not done:
        return report(as_json, {"repaired": False}, "The database is sound. Nothing was changed.")
    if as_json:
        return say_json({"repaired": True} | asdict(done))
    say(f"Repaired. The diary has {counted(done.restored.entries, 'entry')}.", bold=True)
    unread = f"parts of {', '.join(done.gaps)}" if done.readable else "the whole file"
    if done.gaps and done.backup:
        say(f"Unreadable, and taken from {done.backup.path.name}: {unread}. Later changes to that are missing.")
    elif done.gaps:
        say(f"Unreadable, and missing, since there is no backup: {unread}.")
    elif not done.wal_damaged:
        say("Every table could be read whole.")
    if done.wal_damaged:
        say("The log of the latest writes was damaged, and some of them may be missing. Look over what you wrote last.")
    say(f"The damaged file is kept as {done.restored.replaced}.")
    _say_notes(done.restored.lost_attachments, done.restored.notes)
    return say(_MEANING_RETURNS, dim=True)


@trash_app.callback(invoke_without_command=True)
def show(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Count what is in the trash: deleted entries, forgotten memories, cleared plans and removed health notes."""
    if ctx.invoked_subcommand:
        if as_json:
            raise BadInput(f"Put options after `recall trash {ctx.invoked_subcommand}`.")
        return
    with opened() as home:
        held = contents(home, OWNER)
    holds = f"The trash holds {worded(held)}. `recall trash empty` erases them, with their history."
    report(as_json, held, holds if worded(held) else "The trash is empty.")


@trash_app.command()
def empty(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. It asks only at a terminal.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Erase all that is in the trash, with its revisions, attachments and traces in the index. Backups keep theirs."""
    with opened() as home:
        held = contents(home, OWNER)
        if not dry_run:
            if worded(held) and not yes and sys.stdin.isatty():
                typer.confirm(f"Erase {worded(held)} for good?", abort=True, err=True)
            held = empty_trash(home, OWNER)
        kept, known = len(snapshot.listed(home.config_file)), state.load(home.config_file)
    lines = [f"{'Would erase' if dry_run else 'Erased'} {worded(held)}." if worded(held) else "The trash is empty."]
    if worded(held) and kept:
        lines.append(f"The text may still be in {counted(kept, 'backup')}: see `recall backup list`.")
    if worded(held) and known:
        lines.append(f"The encrypted copies in {known.folder} keep it until they are thinned out or deleted.")
    report(as_json, held | {"erased": not dry_run, "backups": kept}, *lines)


def purge(
    yes: Annotated[bool, typer.Option("--yes", help="Really remove it. It cannot be undone.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List what would go, and change nothing.")] = False,
    keep_setup: Annotated[
        bool, typer.Option("--keep-setup", help="Leave the agents' settings and the daemon's service as they are.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Remove the diary, its backups and all else that Recall wrote. Your own files and encrypted copies stay."""
    if not yes and not dry_run:
        raise BadInput(
            "This removes the whole diary and its backups for good. See what would go with --dry-run, "
            "save a copy with `recall backup --to FILE`, then add --yes."
        )
    folder = home_folder()
    config_file = ConfigFile(folder)
    known = state.load(config_file)
    wiring = [] if keep_setup else run.listed(folder)
    planned = plan(config_file, OWNER, [] if keep_setup else run.in_home(folder))
    if not dry_run:
        link.dismiss(folder)
        # The daemon has the database open until it is removed, so with one the check has to wait.
        if (keep_setup or not daemon.installed(folder)) and in_use(planned):
            raise RecallError(f"Nothing was removed. {_IN_USE}")
        if wiring and (problems := run.remove(folder)):
            raise RecallError(f"The diary was left as it is. {' '.join(problems)} Mend that, or add --keep-setup.")
        if wiring and in_use(planned):
            raise RecallError(f"The agents' settings and the daemon are gone, but the diary is not. {_IN_USE}")
        planned = plan(config_file, OWNER, [] if keep_setup else run.in_home(folder))
        carry_out(config_file, OWNER, planned)
    if as_json:
        found = {"files": planned.files, "bytes": planned.size, "setup": wiring, "left": planned.left}
        return say_json({"removed": not dry_run, **found, "encrypted_copies": known and known.folder})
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
    if known:
        say(f"The encrypted copies in {known.folder} stay, with the whole diary. To be rid of it, delete them too.")
    return None


def _snapshot(home: Home, if_due: bool) -> snapshot.Taken | None:
    """Take a snapshot. If there is no room for one, the encrypted copy is still made."""
    try:
        if home.db.read_only:
            raise Unwritable(
                f"No snapshot was taken: the disk of {home.db.path} is full or read-only. "
                "Free some space or mend it. `recall backup --to FILE` can write to another disk."
            )
        return daily.take_if_due(home) if if_due else snapshot.take(home, OWNER)
    except (Unwritable, OSError):
        if made := copies.make(home, OWNER, if_due=if_due):
            say(f"Saved the encrypted copy {made.folder / made.newest} all the same.", err=True)
        raise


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
            names = ", ".join(bundle.ALL[name].what for name in packed.left_out)
            say(f"Left out, to be set again on a new machine: {names}.")
    packed.taken.require_sound()


def _passphrase(prompt: str, variable: str, *, twice: bool) -> str:
    if given := os.environ.get(variable):
        return given
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    if line := sys.stdin.readline(2 * setup.PASSPHRASE_MAX).rstrip("\r\n"):
        return line
    raise BadInput(f"This needs a passphrase. Run it in a terminal, or set ${variable}.")


def _say_copied(made: state.State) -> None:
    say(f"Saved the encrypted copy {made.folder / made.newest} ({_megabytes(made.size)}).")


def _say_saved(taken: snapshot.Taken, what: str) -> None:
    say(f"Saved {what}." if taken.fault else f"Saved and verified {what}.")
    if taken.mended:
        say(f"Mended {counted(len(taken.mended), 'damaged attachment')} from the backups' copies. Check the disk.")


def _say_notes(lost: list[str], notes: list[str]) -> None:
    if lost:
        say(f"Missing or damaged, and left out: {counted(len(lost), 'attachment')}. --json names them.", err=True)
    for note in notes:
        say(note)


def _megabytes(size: int) -> str:
    return f"{max(size / 1e6, 0.1):,.1f} MB"


def _lines(paths: list[Path]) -> list[str]:
    """A line for each path, but only one for all the files of a crowded folder."""
    sizes, home = Counter(path.parent for path in paths), home_folder()
    crowded = {folder for folder, size in sizes.items() if size > NAMED_IN_A_FOLDER and folder != home}
    lines = (
        f"{counted(sizes[path.parent], 'file')} in {path.parent}" if path.parent in crowded else str(path)
        for path in paths
    )
    return list(dict.fromkeys(lines))
