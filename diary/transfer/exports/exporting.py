"""Chooses an export's format and whose data it holds, and writes it."""

from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from diary.access import scopes
from diary.access.caller import Caller, Level
from diary.errors import BadInput
from diary.home import Home
from diary.kinds.kind import View
from diary.transfer.exports import destination, everything, ical, markdown, spreadsheet
from diary.transfer.exports.destination import Destination

Format = Literal["jsonl", "markdown", "csv", "ical"]

_WRITERS = {"jsonl": everything.write, "markdown": markdown.write, "csv": spreadsheet.write, "ical": ical.write}
_ENDINGS: dict[str, Format] = {".jsonl": "jsonl", ".csv": "csv", ".ics": "ical"}


def export(home: Home, caller: Caller, path: Path, kind: Format | None, scope: str | None) -> Destination:
    """With `scope`, it holds exactly what that scope's secret can read."""
    caller.require_privilege("export")
    by_ending = _ENDINGS.get(path.suffix.lower())
    kind = kind or by_ending or "jsonl"
    if by_ending not in (None, kind):
        raise BadInput(f"A name that ends in {path.suffix} does not fit the format {kind}. Change one of them.")
    if kind == "markdown" and path == destination.STDOUT:
        raise BadInput("The Markdown export is many files. Name a folder or a zip.")
    if scope is not None:
        if kind == "csv":
            raise BadInput("Health data is the owner's alone, and belongs to no scope. Leave --scope out.")
        if not scope:
            raise BadInput("--scope needs a name. See `recall scope list`.")
        caller = Caller(Level.SCOPED, scope)
    # One at a time, since each clears away the unfinished export that it finds in its place.
    with nullcontext() if path == destination.STDOUT else home.db.lock("export"), home.db.read() as conn:
        scopes.require_known(conn, scope)
        with destination.opened(path, single=by_ending is not None) as to:
            _WRITERS[kind](View(home, caller, conn), to)
    return to
