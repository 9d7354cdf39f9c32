"""`recall write`, the small edits, and `recall restrict`."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import ALL_SCOPES, OWNER
from diary.cli.terminal import AsJson, Since, Tags, Until, borrowed, opened, progress, report, say, streams
from diary.dates.arguments import parse_range
from diary.errors import BadInput, RecallError
from diary.home import Home
from diary.journal import attaching, attachments, calendar, entries, listing, photos, retagging, uploads, wording
from diary.journal.attachments import Attachment
from diary.journal.entry import Entry
from diary.journal.uploads import Upload
from diary.resident.command import LONGEST_DRAFT, stdin_has_data
from diary.words import counted, minute

_OF_A_FILE = "id", "name", "size", "sha256", "caption"

Which = Annotated[str, typer.Argument(metavar="ENTRY", help="Its number, or when it was written: today, this morning.")]
Captions = Annotated[
    list[str] | None, typer.Option("--caption", metavar="TEXT", help="Each file's caption in turn. May be repeated.")
]


def write(
    text: Annotated[
        list[str] | None,
        typer.Argument(help="The entry; put -- before text that starts with a dash. Without it: stdin, or $EDITOR."),
    ] = None,
    tags: Annotated[list[str] | None, typer.Option("--tags", "--tag", "-t", help="Comma-separated tags.")] = None,
    date: Annotated[str | None, typer.Option("--date", "-d", help="A day, or a day and time, if not now.")] = None,
    scope: Annotated[str | None, typer.Option(help="Write into this scope.")] = None,
    restricted: Annotated[
        bool | None, typer.Option("--restricted/--unrestricted", help="Default: restricted, unless in a scope.")
    ] = None,
    edit: Annotated[
        bool, typer.Option("--edit", "-e", help="Open $EDITOR even with text or without a terminal.")
    ] = False,
    attach: Annotated[
        list[Path] | None,
        typer.Option("--attach", "-a", metavar="FILE", help="A photo or other file; needs no text. May be repeated."),
    ] = None,
    captions: Captions = None,
    as_json: AsJson = False,
) -> None:
    """Write an entry."""
    with _uploads(attach or [], captions or []) as files, opened() as home:
        with _entry_text(text, edit, home.config_file.folder, optional=bool(files)) as content:
            entry = entries.write(
                home,
                OWNER,
                content,
                source="cli",
                tags=", ".join(tags or []),
                date=date,
                scope=scope,
                restricted=restricted,
                files=files,
            )
        attached = attachments.of_entries(home, OWNER, [entry.id]).get(entry.id, [])
        tagged = f" [{entry.tags}]" if entry.tags else ""
        saved = f"Entry #{entry.id} saved ({minute(entry.at)}){tagged}. Visible to {entry.audience.readers}."
        saved += wording.dated_anew(date, entry, 'recall redate {id} "{when}"')
        _report_files(home, entry, attached, saved, as_json)


def attach(
    entry: Which,
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Photos, voice notes or other files.")],
    captions: Captions = None,
    as_json: AsJson = False,
) -> None:
    """Add photos or other files to an entry."""
    with _uploads(paths, captions or []) as files, opened() as home:
        added = attaching.add(home, OWNER, number := _entry_id(home, entry), files)
        now = entries.get(home, OWNER, number)
        said = f"Entry #{number} updated ({minute(now.at)}). Visible to {now.audience.readers}."
        _report_files(home, now, added, said, as_json)


def append(
    entry: Which,
    text: Annotated[list[str] | None, typer.Argument(help="What to add. Without it: stdin, or $EDITOR.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a paragraph to an entry."""
    with opened() as home:
        with _entry_text(text, False, home.config_file.folder) as content:
            edit = entries.append(home, OWNER, _entry_id(home, entry), content, once=False)
        _report_edit(home, edit, as_json)


def replace(
    entry: Which,
    find: Annotated[str, typer.Argument(help="Text that the entry has exactly once.")],
    text: Annotated[str, typer.Argument(help="What takes its place. It may be empty.")],
    as_json: AsJson = False,
) -> None:
    """Change a part of an entry, such as a typo."""
    with opened() as home:
        edit = entries.substitute(home, OWNER, _entry_id(home, entry, find), find, text, once=False)
        _report_edit(home, edit, as_json)


def redate(
    entry: Which,
    date: Annotated[str, typer.Argument(help="A day, or a day and time: yesterday evening.")],
    as_json: AsJson = False,
) -> None:
    """Move an entry to another day or time."""
    if not date.strip():
        raise BadInput("The date is blank. Give a day, or a day and time.")
    with opened() as home:
        _report_edit(home, entries.update(home, OWNER, _entry_id(home, entry), date=date), as_json)


def retag(
    old: Annotated[str, typer.Argument(help="The tag to rename.")],
    new: Annotated[str, typer.Argument(help="Its new name. One that is in use merges the two.")],
    as_json: AsJson = False,
) -> None:
    """Rename a tag on every entry, or merge it into another."""
    with opened() as home:
        done = retagging.retag(home, OWNER, old, new)
        report(as_json, asdict(done), done.text())
        _embed(home)


def restrict(
    ids: Annotated[list[int] | None, typer.Argument(min=1, max=2**62, help="Entry numbers.")] = None,
    tags: Tags = None,
    since: Since = None,
    until: Until = None,
    scope: Annotated[str | None, typer.Option(help="Entries of this scope, or '*' for all. Default: unscoped.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every entry.")] = False,
    plans: Annotated[bool, typer.Option("--plans", help="Plans instead of entries: all, or those of a span.")] = False,
    off: Annotated[bool, typer.Option("--off", help="Lift the restriction instead.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Hide entries or plans from everyone but you, or open them again."""
    tagged = ",".join(tags or [])
    if plans and (ids or tags):
        raise BadInput("Plans have no numbers or tags. Choose them with --since, --until or --scope.")
    if not (ids or tagged.strip(", ") or since or until or scope or everything or plans):
        raise BadInput("Say which entries: give ids, --tags, --since, --until, --scope or --all. Or give --plans.")
    with opened() as home:
        for entry_id in ids or []:
            entries.get(home, OWNER, entry_id)
        days = parse_range(since, until, home.now())
        if plans:
            listing.check_scope(home, OWNER, scope)
            chosen, summarised = calendar.plans_to_restrict(home, OWNER, *days, scope, not off), []
            changing = calendar.restrict_plans(home, OWNER, chosen)
        else:
            selection = listing.Selection(scope or (ALL_SCOPES if ids else None), *days, tagged, ids=ids or None)
            chosen = listing.to_restrict(home, OWNER, selection, not off)
            summarised = [] if off else [str(day) for day in calendar.days_with_open_summary(home, OWNER, chosen)]
            changing = listing.restrict(home, OWNER, chosen, not off)
        if not dry_run:
            progress("Changing readers", len(chosen), changing)
    data = {"changed": len(chosen), "restricted": not off, "dry_run": dry_run, "open_summaries": summarised}
    how_many = counted(len(chosen), "plan" if plans else "entry")
    report(as_json, data, f"{how_many} {'would be' if dry_run else 'now'} {'unrestricted' if off else 'restricted'}.")
    if summarised and not as_json:
        say(f"Warning: an unrestricted summary may still tell what they say, on {', '.join(summarised)}.", err=True)


def _entry_id(home: Home, which: str, having: str = "") -> int:
    if number := re.fullmatch("#?([0-9]{1,18})", which):
        return int(number[1])
    return entries.written_at(home, OWNER, which, having)


def _report_edit(home: Home, edit: entries.Edit, as_json: bool) -> None:
    entry, verb = edit.entry, "updated" if edit.changed else "is unchanged"
    said = f"Entry #{entry.id} {verb} ({minute(entry.at)}). Visible to {entry.audience.readers}."
    report(as_json, wording.entry_json(entry), said)
    _embed(home)


def _report_files(home: Home, entry: Entry, files: list[Attachment], said: str, as_json: bool) -> None:
    data = wording.entry_json(entry)
    if files:
        said += f" Attached: {attachments.counted(files)}."
        data["attachments"] = [{name: getattr(file, name) for name in _OF_A_FILE} for file in files]
    if taken := photos.other_day(home, entry, files):
        said += f'\nThe photo was taken on {minute(taken)}. For that date: recall redate {entry.id} "{minute(taken)}"'
    report(as_json, data, said)
    _embed(home)


@contextmanager
def _uploads(paths: list[Path], captions: list[str]) -> Iterator[list[Upload]]:
    """Open and check the files, before anything is typed that a refusal would hold up."""
    if len(captions) > len(paths):
        raise BadInput("Nothing was saved: there are more captions than files. Each caption belongs to one file.")
    uploads.check_count(len(paths))
    with ExitStack() as stack:
        files = []
        for path, caption in zip_longest(paths, captions):
            if not path.is_file():
                raise BadInput(f"Nothing was saved: {path} is {'not a file' if path.exists() else 'not there'}.")
            files.append(Upload(path.name, stack.enter_context(path.open("rb")), caption or ""))
        uploads.check(files)
        yield files


def _embed(home: Home) -> None:
    """Add the vectors of what was written, once the reply is out: loading the model takes a moment."""
    if home.search.any_model():
        home.search.after_write()


@contextmanager
def _entry_text(words: list[str] | None, edit: bool, folder: Path, *, optional: bool = False) -> Iterator[str]:
    """The text to save. What was typed in an editor or piped in is kept in a file if saving fails.

    For an `optional` text, no editor opens unasked.
    """
    if optional and not (words or edit) and streams().stdin.isatty():
        yield ""
        return
    if words and words != ["-"] and not edit:
        yield " ".join(words)
        if _stdin_has_data():
            say("Warning: only the arguments were saved, and not stdin. To save stdin, give no text.", err=True)
        return
    descriptor, name = tempfile.mkstemp(dir=folder, prefix="draft-", suffix=".md")
    draft = Path(name)
    whole = False
    try:
        with os.fdopen(descriptor, "wb") as file:
            piped = not edit and (words == ["-"] or not streams().stdin.isatty())
            file.write(_piped() if piped else os.fsencode(" ".join(words or [])))
        whole = True
        if not piped or (
            not (words or optional) and not draft.stat().st_size and _editor()
        ):  # nothing came down the pipe
            _edit(draft)
        yield draft.read_bytes().decode("utf-8-sig", "surrogateescape").rstrip("\r\n")
    except BaseException:
        if whole and draft.read_bytes().strip():
            say(f"Your text is kept in {draft}", err=True)
        else:
            draft.unlink()
        raise
    draft.unlink()


def _piped() -> bytes:
    """Read standard input. A pipe may have no end, so reading stops well past the limit."""
    data: bytes = streams().stdin.buffer.read(LONGEST_DRAFT)
    if len(data) == LONGEST_DRAFT:
        raise BadInput("The input is far over the limit of 1 MB, and none of it was saved. Split it into parts.")
    return data


def _stdin_has_data() -> bool:
    lent = borrowed.get()
    return lent.stdin_has_data if lent else stdin_has_data()


def _editor() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR")


def _edit(draft: Path) -> None:
    editor = _editor() or ("notepad" if os.name == "nt" else "vi")
    try:
        subprocess.run([*shlex.split(editor, posix=os.name != "nt"), str(draft)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError):
        raise RecallError(f"The editor ({editor}) failed, so nothing was saved. Check $EDITOR.") from None
