"""Imports a JSON Lines file of entries. A bad line is reported and stops nothing; a second import adds nothing."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from pathlib import Path
from typing import Any, TextIO

from diary import limits
from diary.access import scopes
from diary.access.caller import Caller, audience_of_new
from diary.dates import parse_moment
from diary.errors import BadInput, did_you_mean, quoted
from diary.home import Home
from diary.journal import bulk, tags
from diary.journal.entry import Entry

# An entry at its limit, with every byte escaped as \u0000.
LINE_CHARS = 6 * limits.TEXT_BYTES + 100_000
BATCH_CHARS = 500_000

_FIELDS: dict[str, tuple[tuple[type, ...], str]] = {
    "date": ((str,), "text"),
    "content": ((str,), "text"),
    "tags": ((list, str), "a list of text"),
    "restricted": ((bool,), "true or false"),
    "scope": ((str,), "text"),
}


@dataclass
class Report:
    added: int = 0
    present: int = 0
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """Line numbers, each with its reason."""
    ignored_fields: set[str] = field(default_factory=set)
    scopes: set[str] = field(default_factory=set)


def run(
    home: Home, caller: Caller, path: Path, report: Report, *, scope: str | None = None, restricted: bool | None = None
) -> Iterator[int]:
    """Yields the bytes read at each commit. `scope` and `restricted` apply to lines that have none of their own."""
    defaults = {"scope": scope, "restricted": restricted}
    now = home.now().astimezone(home.home_zone())
    batch: list[Entry] = []
    size = 0

    def commit() -> None:
        added = bulk.add_new(home, caller, batch, "import") if batch else 0
        report.added += added
        report.present += len(batch) - added
        batch.clear()

    # A byte that is not UTF-8 survives decoding, so that it costs its own line and no other.
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(_lines(file), 1):
            size += len(line.encode(errors="replace"))
            try:
                if line.strip():
                    batch.append(_entry(caller, defaults | _fields(line, report), now, report))
            except BadInput as error:
                report.skipped.append((number, str(error)))
            if len(batch) >= bulk.BATCH or size >= BATCH_CHARS:
                commit()
                yield size
                size = 0
    commit()
    yield size


def _lines(file: TextIO) -> Iterator[str]:
    """A line past the limit comes cut, and the rest of it is never held in memory."""
    while line := file.readline(LINE_CHARS):
        rest = line
        while len(rest) == LINE_CHARS and not rest.endswith("\n"):
            rest = file.readline(LINE_CHARS)
        yield line


def _fields(line: str, report: Report) -> dict[str, Any]:
    if len(line) >= LINE_CHARS:
        raise BadInput("The line is too long for an entry, whose limit is 1 MB.")
    if "\0" in line:
        raise BadInput("The line has NUL bytes, as UTF-16 text does. Save the file as UTF-8.")
    limits.utf8(line, "line")
    try:
        data = json.loads(line.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError) as error:
        cause = (
            f"{error.msg.removesuffix(' at')} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else "too complex"
        )
        raise BadInput(f"Not valid JSON ({cause}). Each line must be one whole object.") from None
    if not isinstance(data, dict):
        raise BadInput("Not a JSON object. Each line must be one entry, with no list around them.")
    fields = {}
    for key, value in data.items():
        name = key.strip().lower()
        if name not in _FIELDS:
            # A mistyped "restricted" or "scope" would open the entry to the wrong readers.
            if hint := did_you_mean(name, ("restricted", "scope"), cutoff=0.82):
                raise BadInput(f"Unknown field {quoted(key)}.{hint}")
            if len(report.ignored_fields) < 20:
                report.ignored_fields.add(quoted(key))
        elif value is not None:
            if not isinstance(value, _FIELDS[name][0]):
                raise BadInput(f'"{name}" must be {_FIELDS[name][1]}.')
            fields[name] = value
    return fields


def _entry(caller: Caller, fields: dict[str, Any], now: datetime, report: Report) -> Entry:
    for name in ("date", "content"):
        if name not in fields:
            raise BadInput(f'"{name}" is missing.')
    limits.check_text(fields["content"])
    at = parse_moment(fields["date"], now, time(12))
    its_tags = fields.get("tags", "")
    if isinstance(its_tags, list):
        if not all(isinstance(tag, str | int) for tag in its_tags):
            raise BadInput('"tags" must be a list of text.')
        its_tags = ", ".join(map(str, its_tags))
    its_tags = tags.checked(its_tags)
    if fields["scope"]:
        scopes.check_name(fields["scope"])
        report.scopes.add(fields["scope"])
    audience = audience_of_new(caller, fields["scope"], fields["restricted"], private=True)
    return Entry(0, at, fields["content"], its_tags, audience, now)
