"""A CSV file as people save it: with any usual delimiter, a title above the header, and blank or broken rows."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from integrations.formats.records import Options
from integrations.formats.source import LINE_CHARS, FormatError, Member, Question, shown

DELIMITERS = ",;\t|"

# Lines below an unclosed quote are read again: twenty times over at most, and this many more.
_LINES_AGAIN = 100_000

csv.field_size_limit(LINE_CHARS)

MISSING = {"", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none", "?"}

# Only units that a column is not likely to mix with others.
_UNIT = re.compile(r"^[$€£] ?|(?<=\d) ?(?:[%$€£]|kč|kg|km|cm|bpm|kcal|mmhg|°c|steps)$")
_WITH = {
    comma: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d?\d?(?:[{group} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d\d?)?"
    )
    for comma, mark, group in ((True, ",", "."), (False, ".", ","))
}


@dataclass(frozen=True)
class Row:
    place: str
    cells: dict[str, str]
    """By column name. A cell that the row lacks is empty."""
    extra: Sequence[str]
    """Cells with no column, which an unquoted delimiter makes."""

    def __getitem__(self, column: str) -> str:
        """A cell without the space around it; empty if the file has no such column."""
        return self.cells.get(column, "").strip()


@dataclass(frozen=True)
class Table:
    member: Member
    delimiter: str
    columns: Sequence[str]
    """As `column_name` gives them. A repeated name gets a number."""
    line: int
    """The header's line number."""

    def rows(self) -> Iterator[Row]:
        """The rows below the header that hold something. Each call reads the file anew."""
        width = len(self.columns)
        for number, cells in self.records():
            repeats_header = cells and column_name(cells[0]) == self.columns[0] and column_names(cells) == self.columns
            if any(map(str.strip, cells)) and not repeats_header:
                named = dict(zip(self.columns, cells + [""] * width, strict=False))
                extra = cells[width:] if any(map(str.strip, cells[width:])) else []
                yield Row(self.member.place(f"line {number}"), named, extra)

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """The cells of every row below the header, after the number of its line."""
        return records(islice(self.member.lines(newline=""), self.line, None), self.delimiter, self.line + 1)

    def written(self, *columns: str) -> Iterator[tuple[str, str]]:
        """Every cell of these columns, after its place."""
        return ((row.place, row[column]) for row in self.rows() for column in columns)


def find_table(member: Member, is_header: Callable[[Sequence[str]], bool], *, anywhere: bool = False) -> Table | None:
    """The table under the first line whose column names pass. Unless `anywhere`, that is near the file's start."""
    return next(tables(member, is_header, anywhere=anywhere), None)


def tables(member: Member, is_header: Callable[[Sequence[str]], bool], *, anywhere: bool = False) -> Iterator[Table]:
    """Yield a table for each line that could be the header."""
    if "\0" in member.head[:20] or not member.head:
        return
    lines = member.lines() if anywhere else re.split(r"\r\n|\r|\n", member.head)[:50]
    for number, line in enumerate(lines, 1):
        splits = [
            (column_names(next(csv.reader([line], delimiter=d, skipinitialspace=True), [])), d) for d in DELIMITERS
        ]
        for names, delimiter in sorted(splits, key=lambda split: -len(split[0])):
            if names and is_header(names):
                yield Table(member, delimiter, names, number)
                break


def column_name(text: str) -> str:
    """Normalise a header, so that `Full Date`, `full_date` and `FULL-DATE` are one name."""
    return re.sub(r"[\s_-]+", "_", text.replace("\ufeff", "").casefold()).strip("_")


def flag(text: str) -> bool:
    return text.strip().casefold() in {"true", "yes", "y", "1", "x", "pravda", "wahr", "vrai", "vero", "verdadero"}


def column_names(cells: Sequence[str]) -> list[str]:
    names = [column_name(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    seen: dict[str, int] = {}
    for index, name in enumerate(names):
        seen[name] = seen.get(name, 0) + 1
        if not name or seen[name] > 1:
            names[index] = f"{name}_{seen[name]}" if name else f"column_{index + 1}"
    return names


def records(lines: Iterable[str], delimiter: str, number: int) -> Iterator[tuple[int, list[str]]]:
    """Parse CSV rows, each after its line number. A line with an unclosed quote is read alone, and costs no others."""
    rest, again, taken = iter(lines), deque[str](), list[str]()
    reread = most = 0

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(rest, ""):
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True):
                yield number, [cell.replace("\r\n", "\n") for cell in cells] if len(taken) > 1 else cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            reread, most = reread + len(taken) - 1, max(most, len(taken))
            if reread > _LINES_AGAIN + 20 * max(most, number):
                raise FormatError(f"Too many quotes are never closed, as on line {number}. Close them.") from None
            again.extendleft(reversed(taken[1:]))
            try:
                yield number, next(csv.reader([taken[0].rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True))
            except csv.Error as error:
                raise FormatError(f"Line {number} is not CSV: {error}.") from None
            number += 1
            taken.clear()


@dataclass(frozen=True)
class Numbers:
    """The numbers of one file, which all have one decimal mark."""

    decimal_comma: bool = False

    @classmethod
    def settled(cls, written: Iterable[tuple[str, str]], options: Options, delimiter: str = ",") -> Self:
        """Find the mark from all of a file's (place, number) pairs. Between commas, 1.234 has a decimal point."""
        if options.decimal_comma is not None and not options.several:
            return cls(options.decimal_comma)
        proofs: set[bool] = set()
        doubt = None
        for place, text in written:
            plain = _plain(text)
            if "," in plain or "." in plain:
                fits = [comma for comma, form in _WITH.items() if form.fullmatch(plain)]
                if len(fits) == 1:
                    proofs.update(fits)
                elif fits and ("," in plain or delimiter == ";"):
                    doubt = doubt or (place, text)
        if options.decimal_comma is not None:
            return cls(proofs.pop() if len(proofs) == 1 else options.decimal_comma)
        if doubt and len(proofs) != 1:
            raise Question(
                f"{doubt[0]}: the number {shown(doubt[1].strip())} is ambiguous: its mark could set off decimals or "
                "thousands. Add --decimal-comma or --decimal-point."
            )
        return cls(proofs == {True})

    def value(self, text: str) -> float | None:
        """Parse a number, or return None for a blank cell. One that fits only the other mark is read with that."""
        plain = _plain(text)
        if plain in MISSING:
            return None
        for comma in (self.decimal_comma, not self.decimal_comma):
            if _WITH[comma].fullmatch(plain):
                return float(re.sub("[. ']" if comma else "[, ']", "", plain).replace(",", "."))
        raise FormatError(f"Cannot read {shown(text)} as a number.")


def is_number(text: str) -> bool:
    return any(form.fullmatch(_plain(text)) for form in _WITH.values())


def _plain(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text[:100]).lower().replace("−", "-").replace("’", "'")
    return _UNIT.sub("", " ".join(plain.split()).lstrip("'"))
