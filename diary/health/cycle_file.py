"""Reads a file of period starts: a date a line, with notes after it if the line has more columns."""

import csv
import re
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from diary import limits
from diary.dates import parse_written
from diary.errors import BadInput
from diary.health import logs
from diary.health.summary import NOTES_CHARS


@dataclass(frozen=True)
class Starts:
    found: list[tuple[date, str | None]] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """Line numbers, and why."""


def read(path: Path, now: datetime) -> Starts:
    try:
        with path.open("rb") as file:
            text = limits.read(file, str(path)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    starts = Starts()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip(' \t,;"\xa0') or line.lstrip().startswith("#"):
            continue
        try:
            day, notes = _start(line.strip(), now)
        except BadInput as error:
            starts.skipped.append((number, str(error)))
            continue
        if not logs.EARLIEST <= day <= now.date():
            starts.skipped.append((number, f"{day} is {'in the future' if day > now.date() else 'too long ago'}."))
        elif len(notes) > NOTES_CHARS:
            starts.skipped.append((number, f"The notes are over the limit of {NOTES_CHARS:,} characters."))
        else:
            starts.found.append((day, notes or None))
    return starts


def _start(line: str, now: datetime) -> tuple[date, str]:
    # "March 5, 2026" has a comma of its own, which is no column's end.
    separator = re.search(r"[;\t]|,(?! ?\d{4}(?![-./\d]))", line)
    if not separator or not re.search(r"\d", line[: separator.start()]):
        return parse_written(line.strip('",;\t'), now).date(), ""
    try:
        cells = next(csv.reader([line[separator.end() :]], delimiter=separator[0]), [])
    except csv.Error as error:
        raise BadInput(f"Cannot read the line: {error}.") from None
    day = parse_written(line[: separator.start()].strip('" '), now).date()
    return day, ", ".join(filter(None, map(str.strip, cells)))
