"""Excel and OpenDocument workbooks. Each sheet is written out as CSV text, and read as any other table."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from integrations.formats import plain_csv
from integrations.formats.dates import is_date
from integrations.formats.records import Format, Options, Record, Remark, each_file, left_out
from integrations.formats.source import COMPOUND_FILE, DAMAGE, FormatError, Member, Source

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
CELLS = 20_000_000

_UNNAMED = re.compile(r"(?:sheet|list|tabelle|table|feuil|hoja) ?\d*", re.IGNORECASE)
_EXTENT = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
# The library leaves OpenDocument's lengths of over a day as they are written.
_ISO_LENGTH = re.compile(r"PT(\d{1,6})H(\d\d)M(\d\d(?:\.\d+)?)S")
_PASSWORD = "It is a workbook with a password. Save a copy without one, and import that."

_Rows = list[list[Any]]


def _is_workbook(member: Member) -> bool:
    if member.suffix in SUFFIXES:
        # Some sites send text under such a name.
        return member.magic.startswith((b"PK", COMPOUND_FILE))
    return len(member.source.members) == 1 and "xl/workbook.xml" in member.zipped_names()


def _read(found: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    def workbook(member: Member) -> Iterator[Record]:
        shown, hidden = _sheets(member)
        dated = [sheet for sheet in shown.values() if plain_csv.recognises(sheet)]
        if not dated:
            raise FormatError("It is a workbook, but no sheet has a row of headers above a column of dates. Add one.")
        yield from plain_csv.read_together(dated, options)
        undated = [name for name, sheet in shown.items() if sheet not in dated]
        yield from left_out(f"{member.path}: sheets left out, with no header above a column of dates", undated)
        yield from left_out(f"{member.path}: hidden sheets left out", hidden)
        if any("comments" in name.lower() for name in member.zipped_names()):
            yield Remark(f"{member.path}: the comments on its cells are left out. Put them in a column to keep them.")

    return each_file(found, workbook)


def _sheets(member: Member) -> tuple[dict[str, Member], list[str]]:
    """The sheets that hold something, by their names, and the names of the hidden ones."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    data, shown, hidden = member.whole(), dict[str, Member](), list[str]()
    try:
        _check_extent(data)
        with CalamineWorkbook.from_filelike(data) as book:
            for about in (each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet):
                if about.visible != SheetVisibleEnum.Visible:
                    hidden.append(about.name)
                elif rows := _rows(book.get_sheet_by_name(about.name, load_merged_cells=member.suffix != ".ods")):
                    title = "" if _UNNAMED.fullmatch(about.name) else about.name
                    for number, table in enumerate(_side_by_side(rows), 1):
                        key = f"{about.name}, table {number}" if number > 1 else about.name
                        name = f"{member.path.name}, sheet {key.replace('/', '-')}"
                        shown[key] = member.part(name, _as_csv(table).encode(errors="replace"), ".csv", title)
    except (CalamineError, *DAMAGE) as error:
        locked = isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in data.getvalue()
        damaged = "It is named as a workbook, but is damaged or something else. Open it, and save it again as .xlsx."
        raise FormatError(_PASSWORD if locked else damaged) from None
    return shown, hidden


def _check_extent(data: io.BytesIO) -> None:
    """Refuse a sheet with a cell far from the others, since the library holds every cell between them."""
    if zipfile.is_zipfile(data):
        with zipfile.ZipFile(data) as archive:
            for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
                with archive.open(name) as sheet:
                    found = _EXTENT.search(sheet.read(4096))
                if found and int(found[2]) * sum((c - 64) * 26**n for n, c in enumerate(found[1][::-1])) > CELLS:
                    raise FormatError(
                        f"A sheet reaches to {found[1].decode()}{int(found[2])}, over the limit of {CELLS:,} cells. "
                        "Copy its table to a new workbook."
                    )
    data.seek(0)


def _rows(sheet: "CalamineSheet") -> _Rows:
    """A sheet's cells, with a header on top and a day in each row. Rows keep their numbers where they can."""
    if not sheet.start:
        return []
    rows: _Rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in _merged(sheet):
        # A date that is merged down belongs to each of its rows, and a figure or a text only to the first.
        if top < len(rows) and left < len(rows[top]) and _is_day(day := rows[top][left]):
            for row in rows[top : bottom + 1]:
                row[left] = day
    rows = [row[sheet.start[1] :] for row in rows]
    across = max(sum(isinstance(cell, date) for cell in row) for row in rows)
    if across > 2 and sum(any(isinstance(cell, date) for cell in row) for row in rows) == 1:
        top = next(number for number, row in enumerate(rows) if any(isinstance(cell, date) for cell in row))
        rows = [list(column) for column in zip(*rows[top:], strict=True)]
        rows[0][0] = "date"
    first = next((row for row in rows if any(row)), [])
    if len(first) == 2 and _is_day(first[0]) and isinstance(first[1], str) and first[1]:
        rows.insert(0, ["date", "text"])
    return rows


def _side_by_side(rows: _Rows) -> list[_Rows]:
    """Split a sheet at each empty column that has dates on its left, and a column of dates just after it."""
    cuts, dated = [0], False
    for number in range(1, len(rows[0])):
        dated = dated or any(isinstance(row[number - 1], date) for row in rows)
        if (
            dated
            and all(row[number - 1] == "" for row in rows)
            and sum(isinstance(row[number], date) for row in rows) > 1
        ):
            cuts.append(number)
    return (
        [[row[left:right] for row in rows] for left, right in pairwise([*cuts, len(rows[0])])] if cuts[1:] else [rows]
    )


def _merged(sheet: "CalamineSheet") -> list[tuple[tuple[int, int], tuple[int, int]]]:
    from python_calamine import CalamineError

    try:
        return sheet.merged_cell_ranges
    except CalamineError:
        return []


def _is_day(cell: object) -> bool:
    return isinstance(cell, date) or (isinstance(cell, str) and is_date(cell))


def _as_csv(rows: _Rows) -> str:
    text = io.StringIO()
    writer, in_header = csv.writer(text), True
    for row in rows:
        in_header = in_header and not any(map(_is_day, row))
        # A header is looked for line by line.
        writer.writerow(" ".join(_written(cell).split()) if in_header else _written(cell) for cell in row)
    return text.getvalue()


def _written(cell: object) -> str:
    """Write a cell so that it can be read in one way only."""
    match cell:
        case bool():
            return "yes" if cell else "no"
        case float():
            # Three decimals could pass for a group of thousands.
            return re.sub(r"^-?[1-9]\d?\d?\.\d{3}$", r"\g<0>0", f"{cell:.15g}")
        case datetime():
            return (cell + timedelta(milliseconds=500)).isoformat(" ", "seconds").removesuffix(":00")
        case time():
            return _written(datetime.combine(date(2000, 1, 1), cell))[11:]
        case timedelta():
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}h {minutes % 60}min" + (f" {seconds}s" if seconds else "")
        case str() if length := _ISO_LENGTH.fullmatch(cell):
            return _written(timedelta(hours=int(length[1]), minutes=int(length[2]), seconds=float(length[3])))
    return str(cell).replace("_x000D_", "")


FORMAT = Format.by_file(plain_csv.FORMAT.name, "a workbook", _is_workbook, _read)
