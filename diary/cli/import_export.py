"""`recall import` and `recall export`."""

import re
from collections.abc import Mapping
from dataclasses import asdict
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Literal

import typer

from diary.access import scopes
from diary.access.caller import OWNER
from diary.backup import snapshot
from diary.cli.search import build_vectors
from diary.cli.terminal import AsJson, opened, progress_bar, report, say, say_json
from diary.errors import BadInput, quoted
from diary.exports import destination
from diary.exports.export import write_export
from diary.home import Home
from diary.imports import own_exports, pipeline, undo
from diary.kinds.import_run import OUTCOMES, Outcome, Report, Run
from diary.words import counted, minute
from integrations.formats import plain_csv, source
from integrations.formats.records import Options
from integrations.formats.source import FormatError, Question

VECTORS_SECONDS = 30
PROBLEMS_SHOWN = 20

NOUNS = {"note": "calendar note", "measured": "health day", "log": "health log", "said": "transcript message"}


def import_(
    path: Annotated[Path | None, typer.Argument(help="A file, a zip or a folder.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show how it would be read, and store nothing.")] = False,
    scope: Annotated[str | None, typer.Option(help="The scope for entries that name none.")] = None,
    unscoped: Annotated[
        bool, typer.Option("--unscoped", help="Take what an export of Recall's has in a scope as your own.")
    ] = False,
    restricted: Annotated[
        bool | None,
        typer.Option(
            "--restricted/--unrestricted", help="For entries that do not say. Default: restricted unless scoped."
        ),
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="How the text files are encoded, such as cp1250 or utf-16.")
    ] = "UTF-8",
    day_first: Annotated[bool | None, typer.Option("--day-first/--month-first", help="How to read 02/03/2026.")] = None,
    decimal_comma: Annotated[
        bool | None, typer.Option("--decimal-comma/--decimal-point", help="How to read 1,234 and 1.234.")
    ] = None,
    read_as: Annotated[
        Literal["entries", "metrics"] | None,
        typer.Option("--as", help="For a sheet. Default: text becomes entries, and numbers daily metrics."),
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=HOW",
            help="Read a sheet's column as date, time, text, tags, label, metric or skip, or as a metric of another "
            'name or unit, as in "kolik=weight lb". May be repeated.',
        ),
    ] = None,
    mood: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LEVEL", help="A Daylio mood's level, from 1 (worst) to 5. May be repeated."),
    ] = None,
    intimate: Annotated[
        bool, typer.Option("--intimate", help="Also take a cycle tracker's data on sex, desire, mucus and cervix.")
    ] = False,
    list_imports: Annotated[bool, typer.Option("--list", help="List earlier imports.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="ID", help="Take back the import with this id, or last.")] = None,
    as_json: AsJson = False,
) -> None:
    """Import a diary or health data. Importing it again adds nothing.

    It knows Word and text with dates as headings or file names, workbooks and CSV files with dates, iCalendar, JSON,
    what `recall export` writes, and the exports of Day One, jrnl, Daylio, Obsidian, Logseq, Journey, Apple Journal,
    Diarium, Mini Diary, Fitbit and Google Takeout, Apple Health, Garmin, Oura, Health Connect, drip, Clue, Flo and
    Migraine Buddy.
    """
    if sum((path is not None, list_imports, undo is not None)) != 1:
        raise BadInput("Give one of a PATH to import, --list and --undo ID.")
    if dry_run and not path:
        raise BadInput("--dry-run is for importing a PATH.")
    if scope:
        scopes.check_name(scope)
    moods, columns = dict(map(_mood, mood or [])), dict(map(_column, column or []))
    if path:
        path.stat()
    with opened() as home:
        if undo is not None:
            _undo(home, undo, as_json)
        elif path is None:
            _list(home, as_json)
        else:
            name = path.resolve().name.encode(errors="replace").decode()
            run = Run(home, OWNER, name, dry=dry_run, scope=scope, restricted=restricted)
            run.unscoped = unscoped
            options = Options(home.home_zone(), day_first, decimal_comma, read_as, moods, intimate, columns=columns)
            _import(run, path, encoding, options, as_json)


def export(
    path: Annotated[
        Path,
        typer.Argument(help="A new folder, or a file ending in .zip, .jsonl, .csv, .ics or .pdf. A dash prints it."),
    ],
    kind: Annotated[
        Literal["jsonl", "markdown", "csv", "ical", "pdf"] | None,
        typer.Option(
            "--format",
            help="Everything, a file a day for Obsidian, health, plans, or a book with photos. "
            "Default: by the name's ending, else jsonl.",
        ),
    ] = None,
    scope: Annotated[str | None, typer.Option(help="Only what this scope's collaborator can read.")] = None,
    since: Annotated[str, typer.Option(help="The book's first day, month or year.")] = "",
    until: Annotated[str, typer.Option(help="The book's last day, month or year.")] = "",
    as_json: AsJson = False,
) -> None:
    """Take your data out. `recall import` reads the default format back whole."""
    printed = path == destination.STDOUT
    if printed and as_json:
        raise BadInput("The export itself goes to standard output. Leave --json out, or name a file.")
    with opened(or_read_only=True) as home:
        done = write_export(home, OWNER, path, kind, scope, since, until)
    held = ", ".join(counted(number, NOUNS.get(kind, kind)) for kind, number in done.counts.items())
    if not printed:
        data = {"path": path, "counts": done.counts, "attachments_left_out": [*done.left_out, *done.withheld]}
        report(as_json, data, f"Exported to {path}: {held or 'no data'}.")
    if done.remark:
        say(done.remark, err=True)
    # A book is one file, and yet holds photos.
    could_hold = not done.single or "page" in done.counts
    if done.withheld:
        why = "A film or a document may tell where it was made, so only the owner gets it."
        say(f"{counted(len(done.withheld), 'attachment')} left out. {why}", err=True)
    if done.left_out:
        lost = "Their files are missing or damaged. `recall backup` mends those that it has a copy of."
        why = lost if could_hold else "A folder or a zip holds them."
        say(f"{counted(len(done.left_out), 'attachment')} left out. {why}", err=True)
    if done.left_out and could_hold:
        raise typer.Exit(1)


def _import(run: Run, path: Path, encoding: str, options: Options, as_json: bool) -> None:
    home, report = run.home, run.report
    try:
        with source.opened(path, pipeline.own_files(run), encoding) as files:
            size = sum(member.size for member in files.members)
            with progress_bar("Importing", size) as bar:
                files.advance = bar.update
                pipeline.bring_in(run, files, options)
                bar.update(size - bar.pos)
    except BaseException as error:
        if report.id:
            say(f"Import {report.id} stopped with {report.total('added'):,} added. Run it again to go on.", err=True)
        if isinstance(error, FormatError | Question):
            raise BadInput(str(error)) from None
        raise
    for name in sorted(report.scopes - set(scopes.listed(home.config_file, home.db))):
        report.warn(f"The scope {name} has no secret yet: `recall scope add {name}` makes one.")
        if own_exports.TITLE in report.formats:
            report.warn("If it is your own writing from someone's server, undo this and import it with --unscoped.")
    (_report_json if as_json else _report)(report, run.dry)
    if report.skipped and not report.kinds:
        _, reason = report.problems[0]
        raise BadInput(f"Nothing in {path} could be imported. {reason}")
    if report.id and not build_vectors(home, VECTORS_SECONDS):
        say(
            "Keyword search finds everything now. A running server builds the rest of search by meaning, "
            "or run `recall reindex`.",
            err=True,
        )


def _report(report: Report, dry: bool) -> None:
    def tally(counts: Mapping[Outcome, int]) -> str:
        return ", ".join(f"{number:,} {OUTCOMES[outcome]}" for outcome, number in counts.items())

    totals = {outcome: number for outcome in OUTCOMES if (number := report.total(outcome)) or outcome != "updated"}
    say(f"{', '.join(dict.fromkeys(report.formats))}: {tally(totals)}, {report.skipped:,} skipped.", bold=True)
    if report.kinds.keys() - {"entries"}:
        for kind, counts in report.kinds.items():
            say(f"  {kind.capitalize()}: {tally(counts)}")
    for table, columns in groupby(report.columns if dry else (), attrgetter("table")):
        say(f"  The columns of {table}:")
        for column in columns:
            say(f"    {column.name}: {column.in_words}")
    if dry and report.columns:
        say("  --column NAME=HOW reads one in another way.", dim=True)
    for place, reason in report.problems[:PROBLEMS_SHOWN]:
        say(f"  Skipped {place}: {reason}")
    if report.skipped > PROBLEMS_SHOWN:
        say("  Run it again with --json to see the others.")
    for warning in report.warnings:
        say(warning)
    if dry:
        say("This was a dry run: nothing was stored.")
    elif report.id:
        say(f"`recall import --undo {report.id}` takes it back.", dim=True)


def _report_json(report: Report, dry: bool) -> None:
    def line(place: str) -> int | None:
        return int(found[-1]) if (found := re.findall(r", line (\d+)", place)) else None

    details = {
        "skipped": report.skipped,
        "id": report.id,
        "dry_run": dry,
        "formats": list(dict.fromkeys(report.formats)),
        "kinds": {kind: dict.fromkeys(OUTCOMES, 0) | dict(counts) for kind, counts in report.kinds.items()},
        "problems": [{"line": line(place), "place": place, "reason": reason} for place, reason in report.problems],
        "warnings": report.warnings,
        "columns": [asdict(column) for column in report.columns],
    }
    say_json({str(outcome): report.total(outcome) for outcome in OUTCOMES} | details)


def _list(home: Home, as_json: bool) -> None:
    found, zone = undo.listed(home, OWNER), home.now().tzinfo
    lines = [f"{one.id:>3}  {minute(one.at.astimezone(zone))}  {one.added:>7,} added  {one.name}" for one in found]
    data = [asdict(one) | {"at": one.at.isoformat()} for one in found]
    report(as_json, data, *lines or ["Nothing has been imported."])


def _undo(home: Home, which: str, as_json: bool) -> None:
    home.db.require_local()
    one = undo.find(home, OWNER, which)
    before = snapshot.keep_aside(home, OWNER)
    done = undo.undo(home, OWNER, one)
    if as_json:
        say_json({"id": one.id, "removed": done["removed"], "kept": done["kept"], "backup": before})
        return
    kept = f" Kept {done['kept']:,} that had been changed since." if done["kept"] else ""
    say(f"Undid import {one.id} ({one.name}): {counted(done['removed'], 'item')} removed.{kept}")
    if done["removed"] and any(other.id > one.id for other in undo.listed(home, OWNER)):
        say("If a later import held some of the same, they are gone too. Import its file again to get them back.")
    say(f"The diary as it was is kept as {before}.", dim=True)


def _column(typed: str) -> tuple[str, str]:
    try:
        return plain_csv.column_choice(typed)
    except Question as error:
        raise BadInput(str(error)) from None


def _mood(typed: str) -> tuple[str, int]:
    name, _, level = typed.rpartition("=")
    if not name.strip() or level.strip() not in tuple("12345"):
        raise BadInput(f"Cannot read --mood {quoted(typed)}. Write it as frazzled=2, with a level from 1 to 5.")
    return name.strip().casefold(), int(level)
