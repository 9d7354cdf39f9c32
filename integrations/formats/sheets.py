"""The tables of a plain CSV file, which may hold several, and the column of each that has its dates."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from integrations.formats.dates import is_date
from integrations.formats.source import Member, Question
from integrations.formats.table import MISSING, Table, column_name, column_names, find_table, is_number, records, tables

TABLES = 50
VALUE = "value amount quantity total count hodnota".split()

_DATE = "date datum day den datetime date_time date/time timestamp entry_date created created_at fecha data".split()
_TIME = re.compile(r"time|start|when|day|night|čas")
_PERIOD_STARTS = re.compile(r"(?=.*(?:period|menstru))(?=.*(?:start|first|začátek))\w+")
_ROWS_TRIED, _COLUMNS_TRIED = 20, 10
_TITLE_CHARS = 40

_Header = tuple[str, tuple[str, ...]]
"""A table's title, where its columns do not say what it holds, and the names of those."""


@dataclass(frozen=True)
class Sheet(Table):
    """All the rows of a file that stand under one header."""

    title: str
    first: Table
    """That of the file's first header, from where all are read."""

    def records(self) -> Iterator[tuple[int, list[str]]]:
        own = self.title, tuple(self.columns)
        return ((number, cells) for header, number, cells in _under_headers(self.first) if header == own)


def is_sheet(member: Member) -> bool:
    """Whether a text file is a table, and no prose that happens to have the word `date` after a comma."""
    return any(_has_dates(table) for table in tables(member, _names_a_date))


def recognises(member: Member) -> bool:
    return any(tables(member, _names_a_date)) or _first_by_content(member) is not None


def sheets(member: Member) -> list[Sheet]:
    named = list(tables(member, _names_a_date))
    first, unnamed = max(named, key=_fitness, default=None), _first_by_content(member)
    if unnamed and (not first or unnamed.line < first.line or not _has_dates(first)):
        first = unnamed
    assert first
    headers: dict[_Header, None] = {}
    for header, _, _ in _under_headers(first):
        headers[header] = None
        if len(headers) > TABLES:
            raise Question(f"{member.path} has more than the limit of {TABLES} tables. Split it into several files.")
    return [Sheet(member, first.delimiter, list(columns), first.line, title, first) for title, columns in headers]


def date_column(table: Table, taken: Collection[str] = ()) -> str:
    """The column of dates, by its cells and then by its name: `day` may hold weekdays, and `time` whole dates."""
    rows, named = list(islice(table.rows(), _ROWS_TRIED)), _date_columns(table.columns)

    def fitness(column: str) -> tuple[bool, ...]:
        dated = [is_date(row[column]) if column in named else _is_surely_date(row[column]) for row in rows]
        return column not in taken, any(dated), column in _DATE, any(dated[:1])

    best = max([*named, *table.columns[:_COLUMNS_TRIED]], key=fitness)
    if f"{best}_2" in table.columns and any(row[f"{best}_2"] not in ("", row[best]) for row in table.rows()):
        raise Question(
            f"{table.member.path} has tables side by side, each with its own {best}. Put one below the other."
        )
    return best


def _names_a_date(names: Sequence[str]) -> bool:
    """Whether these are a header's names with one for dates. `Date: 5 March` has no second name that is a word."""
    return len(names) > 1 and bool(_date_columns(names)) and not any(name[0].isdigit() for name in names[:2])


def _date_columns(names: Sequence[str]) -> list[str]:
    loose = [name for name in names if len(name) < 30 and {"date", "datum"} & set(name.split("_"))]
    return ([name for name in _DATE if name in names] + loose)[:_COLUMNS_TRIED]


def _fitness(table: Table) -> tuple[bool, bool, bool]:
    """Rank a line as the header, since a title may say `date` too."""
    rows = list(islice(table.rows(), _ROWS_TRIED))
    dated = {column: [is_date(row[column]) for row in rows] for column in _date_columns(table.columns)}
    return max((any(found), column in _DATE, any(found[:1])) for column, found in dated.items())


def _has_dates(table: Table) -> bool:
    rows = islice(table.rows(), _ROWS_TRIED)
    columns = _date_columns(table.columns)
    return any(is_date(row[column]) and sum(map(bool, row.cells.values())) > 1 for row in rows for column in columns)


def _first_by_content(member: Member) -> Table | None:
    """The table under the first line of names with a date right below it. The file must be named .csv or .tsv."""
    if member.suffix not in (".csv", ".tsv"):
        return None
    # A list of periods is the one table that needs no second column.
    starts = find_table(member, lambda names: len(names) == 1 and bool(_PERIOD_STARTS.fullmatch(names[0])))
    if starts and any(is_date(text) for _, text in islice(starts.written(*starts.columns), 1)):
        return starts
    for table in tables(
        member, lambda names: len(names) > 1 and _are_names([name.replace("_", "-") for name in names])
    ):
        below = next((cells for _, cells in table.records() if _filled(cells)), [])
        if any(map(_is_surely_date, below[: len(table.columns)])) and len(below) > 1:
            return table
    return None


def _is_surely_date(text: str) -> bool:
    return is_date(text) and not text.strip().isdigit()


def _are_names(cells: Sequence[str]) -> bool:
    return not any(is_date(cell) or is_number(cell) for cell in cells[:_COLUMNS_TRIED])


def _filled(cells: Sequence[str]) -> int:
    return sum(cell.strip().lower() not in MISSING for cell in cells)


def _under_headers(first: Table) -> Iterator[tuple[_Header, int, list[str]]]:
    """Each row after the header that it stands under, and its line. Titles and later headers are no rows."""
    above = list(records(islice(first.member.lines(newline=""), first.line - 1), first.delimiter, 1))
    header = _header(above[-1][1] if above and _is_title(above[-1][1]) else [], first.columns)
    title: tuple[int, list[str]] | None = None
    rows, reached = (row for row in Table.records(first) if any(map(str.strip, row[1]))), first.line
    for (number, cells), (_, below) in pairwise(chain(rows, [(0, [])])):
        apart = number > reached + 1 or title is not None
        reached = number + sum(cell.count("\n") for cell in cells)
        if _starts_table(cells, below, header[1], apart=apart):
            if title or tuple(column_names(cells)) != header[1]:
                header = _header(title[1] if title else [], column_names(cells))
            title = None
            continue
        if title:
            yield header, *title
        title = (number, cells) if _is_title(cells) else None
        if not title:
            yield header, number, cells
    if title:
        yield header, *title


def _header(title: Sequence[str], columns: Sequence[str]) -> _Header:
    needed = title and any(column in VALUE for column in columns)
    return column_name(title[0]) if needed else "", tuple(columns)


def _is_title(cells: Sequence[str]) -> bool:
    return (
        bool(cells) and not any(map(str.strip, cells[1:])) and 0 < len(cells[0]) <= _TITLE_CHARS and _are_names(cells)
    )


def _starts_table(cells: Sequence[str], below: Sequence[str], columns: Sequence[str], *, apart: bool) -> bool:
    """Whether a row is a header, and not one whose date is mistyped. `apart` is after a blank line or a title."""
    if cells[0][:1].isdigit() or _filled(cells) < 2 or not _are_names(cells):
        return False
    names = column_names(cells)
    if (
        any(name in _DATE for name in names)
        and all(len(name) <= _TITLE_CHARS for name in names[:2])
        and (apart or any(map(is_date, below)) or tuple(names) == columns)
    ):
        return True
    pairs = list(zip(names, below, strict=False))
    names_dates = any(is_date(cell) and (_date_columns([name]) or _TIME.search(name)) for name, cell in pairs)
    names_numbers = any(is_number(cell) for _, cell in pairs)
    return (names_dates and (apart or names_numbers)) or (apart and names_numbers)
