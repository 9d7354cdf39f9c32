"""Reads JSON Lines, with one entry a line."""

import json
from collections.abc import Iterator
from typing import Any, TextIO

from diary import limits
from diary.access import scopes
from diary.dates.arguments import parse_written
from diary.errors import BadInput, did_you_mean, quoted
from diary.journal import entry
from diary.journal import imports as entries
from diary.journal.entry import Entry
from diary.kinds.import_run import Run
from integrations.formats.source import FormatError, Member

# An entry at its limit, with every byte escaped as \u0000.
LINE_CHARS = 6 * limits.TEXT_BYTES + 100_000
# The next line is sought only this many lengths further, since a damaged file may go on for gigabytes without one.
LINES_PASSED = 10

_FIELDS: dict[str, tuple[tuple[type, ...], str]] = {
    "date": ((str,), "text"),
    "content": ((str,), "text"),
    "tags": ((list, str), "a list of text"),
    "restricted": ((bool,), "true or false"),
    "scope": ((str,), "text"),
}


def recognises(member: Member) -> bool:
    """Whether a file is JSON Lines, by its start or its name. So one whose first lines are broken is still read."""
    if member.suffix in (".jsonl", ".ndjson"):
        return True
    lines = member.head.lower().split("\n")[:50]
    # The head may end within a long first line, before its date.
    keys = ['"content"'] if len(lines) == 1 else ['"content"', '"date"']
    return any(line.lstrip("\ufeff \t").startswith("{") and all(key in line for key in keys) for line in lines)


def read(run: Run, member: Member) -> None:
    ignored: set[str] = set()
    for place, data in objects(run, member):
        try:
            entry = _entry(run, _fields(data, ignored))
        except BadInput as error:
            run.report.skip(place, error)
            continue
        run.queue(
            entries.store, entries.ImportedEntry(place, entry, "import", entries.fingerprint(entry)), len(entry.content)
        )
    if ignored:
        run.report.warn(f"These fields were left out: {', '.join(sorted(ignored))}.")


def objects(run: Run, member: Member) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the place and the object of each line that is a JSON object, and report the others."""
    with member.open_text() as file:
        for number, line in enumerate(_lines(file), 1):
            place = member.place(f"line {number}")
            try:
                if line.strip():
                    yield place, _object(line)
            except BadInput as error:
                run.report.skip(place, error)


def _lines(file: TextIO) -> Iterator[str]:
    """Yield a file's lines. One past the limit comes cut, and the rest of it is never held in memory."""
    while line := file.readline(LINE_CHARS):
        rest, length = line, len(line)
        while len(rest) == LINE_CHARS and not rest.endswith("\n"):
            if length > LINE_CHARS * LINES_PASSED:
                raise FormatError("A line is far over an entry's limit of 1 MB, so the file was read no further.")
            length += len(rest := file.readline(LINE_CHARS))
        yield line


def _object(line: str) -> dict[str, Any]:
    if len(line) >= LINE_CHARS:
        raise BadInput("The line is too long for an entry, whose limit is 1 MB.")
    if "\0" in line:
        raise BadInput("The line has NUL bytes, as UTF-16 text does. Try --encoding utf-16-le.")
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
    return data


def _fields(data: dict[str, Any], ignored: set[str]) -> dict[str, Any]:
    fields = {}
    for key, value in data.items():
        name = key.strip().lower()
        if name not in _FIELDS:
            # A mistyped "restricted" or "scope" would open the entry to the wrong readers.
            if hint := did_you_mean(name, ("restricted", "scope"), cutoff=0.82):
                raise BadInput(f"Unknown field {quoted(key)}.{hint}")
            if len(ignored) < 20:
                ignored.add(quoted(key))
        elif value is not None:
            if not isinstance(value, _FIELDS[name][0]):
                raise BadInput(f'"{name}" must be {_FIELDS[name][1]}.')
            fields[name] = value
    return fields


def _entry(run: Run, fields: dict[str, Any]) -> Entry:
    for name in ("date", "content"):
        if name not in fields:
            raise BadInput(f'"{name}" is missing.')
    limits.check_text(fields["content"])
    at = parse_written(fields["date"], run.now)
    its_tags = fields.get("tags", "")
    if isinstance(its_tags, list):
        if not all(isinstance(tag, str | int) for tag in its_tags):
            raise BadInput('"tags" must be a list of text.')
        its_tags = ", ".join(map(str, its_tags))
    its_tags = entry.checked(its_tags)
    if fields.get("scope"):
        scopes.check_name(fields["scope"])
    audience = entries.audience_of(run, fields.get("scope"), fields.get("restricted"))
    return Entry(0, at, fields["content"], its_tags, audience, run.now)
