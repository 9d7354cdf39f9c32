"""Rewrites a sheet that is laid out for the eye, so that it has one row of names and a whole date in each row."""

import csv
import io
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import zip_longest

from integrations.formats import quantities
from integrations.formats.dates import ALL_MONTHS, folded, is_date, month_in, time_of_day, year_in
from integrations.formats.source import Member
from integrations.formats.table import DELIMITERS, is_number, records

_ROWS_TRIED = 50
_PARTS = (("year", "rok", "jahr", "yyyy"), ("month", "mesic", "monat"), ("day", "den", "tag", "dd", "date", "datum"))
_DAY = re.compile(r"([0-3]?[0-9])(?:\.|st|nd|rd|th)?")
_MONTH_ALONE = re.compile(rf"(?:{'|'.join(ALL_MONTHS)})(?: \d{{4}})?|\d{{4}}")

Rows = list[list[str]]


def reshaped(member: Member) -> Member:
    """The sheet as a plain table, or itself if it is one. Rows keep their lines."""
    head = member.head.splitlines(keepends=True)[:_ROWS_TRIED]
    if "\0" in member.head or not head:
        return member
    delimiter = max(DELIMITERS, key=lambda mark: sum(mark in line for line in head) + (mark != ",") / 2)
    title = f"{member.title} {member.path.name}"
    if not _mend([cells for _, cells in records(head, delimiter, 1)], title):
        return member
    rows = [cells for _, cells in records(io.StringIO(member.text()), delimiter, 1)]
    _mend(rows, title)
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return member.part(member.path.name, text.getvalue().encode(errors="replace"), ".csv", member.title)


def _mend(rows: Rows, title: str) -> bool:
    """Rewrite the rows in place, and say whether any changed."""
    return any([_join_dates(rows, title), _date_the_times(rows), _join_headers(rows)])


def _join_dates(rows: Rows, title: str) -> bool:
    """Make dates of the columns year, month and day. The title, or a row by itself, may name the month and year."""
    month, year, before, changed = month_in(title), year_in(title), 0, False
    columns: list[int | None] = []
    header: list[str] = []
    for row in rows:
        cells = [folded(cell.strip()) if len(cell) < 60 else "text" for cell in row]
        filled = [cell for cell in cells if cell]
        if not changed and any(map(is_date, filled)):
            return False
        if len(filled) == 1 and (not columns or _MONTH_ALONE.fullmatch(filled[0])):
            month, year, before = month_in(filled[0]) or month, year_in(filled[0]) or year, 0
            row[:] = [] if columns else row
        elif len(filled) > 1 and not any(map(is_number, filled)) and {*cells} & {*_PARTS[2]}:
            columns, header = [next((cells.index(n) for n in names if n in cells), None) for names in _PARTS], row
        elif columns:
            own_year, own_month, day = (cells[n] if n is not None and n < len(cells) else "" for n in columns)
            if not (number := _DAY.fullmatch(day)):
                continue
            # Days that start again are another month's, which nothing has named.
            if not own_month and int(number[1]) < before - 14:
                month = 0
            if own_month:
                month = int(own_month) if re.fullmatch("[0-9]{1,2}", own_month) else month_in(own_month)
            year, before = own_year or year_in(own_month) or year, int(number[1])
            if month and len(year) == 4 and columns[2] is not None:
                for n in (n for n in columns[:2] if n is not None and n < len(row)):
                    row[n] = ""
                row[columns[2]], header[columns[2]], changed = f"{year}-{month:02}-{before:02}", "date", True
    return changed


def _date_the_times(rows: Rows) -> bool:
    """Where a date stands alone above rows that begin with a time, as in Garmin's weights, put it before each."""
    day, heading, changed = "", list[str](), False
    for row in (row for row in rows if row):
        if is_date(row[0]):
            day, heading = "" if any(map(str.strip, row[1:])) else row[0].strip(), row
        elif day and _is_time(row[0]):
            row[0], heading[:], changed = f"{day} {row[0].strip()}", [], True
    return changed


def _is_time(text: str) -> bool:
    with suppress(ValueError):
        return time_of_day(text) is not None
    return False


def _join_headers(rows: Rows) -> bool:
    """Make one row of a header of two, whose upper names are merged over several columns."""
    first = next((n for n, row in enumerate(rows[:_ROWS_TRIED]) if any(map(is_date, row))), 0)
    if first < 2 or any(is_number(cell) for row in rows[first - 2 : first] for cell in row):
        return False
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(rows[first - 2], rows[first - 1], fillvalue="")]
    at, lower = next(n for n, cell in enumerate(rows[first]) if is_date(cell)), [name for _, name in pairs if name]
    if at >= len(pairs) or not any(name and not group for group, name in pairs):
        return False
    merged_down = pairs[at][0] and not pairs[at][1]
    # The lower row is a header by itself, unless its names repeat.
    tells_apart = len(set(lower)) < len(lower) and lower.count(pairs[at][1]) == 1
    if not (merged_down or tells_apart) or not any(group and name for group, name in pairs[at + 1 :]):
        return False
    names, above = [], ""
    for n, (group, name) in enumerate(pairs):
        above = "" if n == at or not name else group or above
        names.append(_joined(above, name, lower) if name else group)
    rows[first - 2 : first] = [[], names]
    return True


def _joined(group: str, name: str, beside: Sequence[str]) -> str:
    whole = f"{group} {name}".strip()
    return name if quantities.named(name) and beside.count(name) == 1 and not quantities.named(whole) else whole
