"""`recall import` and `recall reindex`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer
from filelock import Timeout

from diary.access import scopes
from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, progress, say, say_json
from diary.errors import BadInput, ModelError
from diary.home import Home
from diary.overview import indexing
from diary.transfer import jsonl
from diary.words import counted

VECTORS_SECONDS = 30
PROBLEMS_SHOWN = 20


def import_(
    path: Annotated[Path, typer.Argument(help="A JSON Lines file: one object a line, with date and content.")],
    scope: Annotated[str | None, typer.Option(help="The scope for lines that name none.")] = None,
    restricted: Annotated[
        bool | None,
        typer.Option(
            "--restricted/--unrestricted", help="For lines that do not say. Default: restricted unless scoped."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Import entries. Importing a file again adds nothing."""
    size = path.stat().st_size
    if scope:
        scopes.check_name(scope)
    report = jsonl.Report()
    with opened() as home:
        progress("Importing", size, jsonl.run(home, OWNER, path, report, scope=scope, restricted=restricted))
        unknown = sorted(report.scopes - set(scopes.listed(home.config_file, home.db)))
        warnings = [f"The scope {name} has no secret yet: `recall scope add {name}` makes one." for name in unknown]
        if report.ignored_fields:
            warnings.append(f"These fields were left out: {', '.join(sorted(report.ignored_fields))}.")
        _report(report, warnings, as_json)
        if report.skipped and not report.added + report.present:
            raise BadInput(f"No line of {path} could be imported.")
        if report.added and not build_vectors(home, VECTORS_SECONDS):
            say(
                "Keyword search finds everything now. A running server builds the rest of search by meaning, "
                "or run `recall reindex`.",
                err=True,
            )


def reindex(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Throw the index away first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Complete the search index, and return when every vector is built. It resumes where it was stopped."""
    with opened() as home:
        documents = progress("Indexing words", indexing.total(home), indexing.fill(home, from_scratch=rebuild))
        try:
            passages = progress("Indexing meaning", _backlog(home), home.search.build())
        except ModelError as error:
            raise ModelError(f"{error}. Keyword search is complete, and works without it.") from None
    if as_json:
        say_json({"documents": documents, "passages_embedded": passages})
    else:
        say(f"The index is complete: {counted(documents, 'item')}, with {counted(passages, 'passage')} newly embedded.")


def build_vectors(home: Home, seconds: float) -> bool:
    """Spend a little time on the backlog, unless a server already is. Returns whether none is left."""
    try:
        if waiting := _backlog(home):
            with suppress(Timeout), closing(home.search.build(wait=1)) as steps:
                progress("Indexing meaning", waiting, steps, seconds)
        return not home.search.backlog()
    except ModelError as error:
        say(f"{error}.", err=True)
        return False


def _backlog(home: Home) -> int:
    if not home.search.has_model_files():
        say("Downloading the search model, once…", err=True)
    return home.search.backlog()


def _report(report: jsonl.Report, warnings: list[str], as_json: bool) -> None:
    counts = {"added": report.added, "present": report.present, "skipped": len(report.skipped)}
    if as_json:
        problems = [{"line": line, "reason": reason} for line, reason in report.skipped]
        say_json({**counts, "problems": problems, "warnings": warnings})
        return
    say("{added:,} added, {present:,} already present, {skipped:,} skipped.".format_map(counts))
    for line, reason in report.skipped[:PROBLEMS_SHOWN]:
        say(f"  Line {line}: {reason}")
    if len(report.skipped) > PROBLEMS_SHOWN:
        say("  Run it again with --json to see them all.")
    for warning in warnings:
        say(warning)
