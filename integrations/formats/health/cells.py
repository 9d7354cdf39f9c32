"""The dates and numbers of an app's CSV file, which a spreadsheet may have written anew."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property

from integrations.formats.dates import Dates
from integrations.formats.errors import FormatError, shown
from integrations.formats.health.figures import YEARS, dated
from integrations.formats.numbers import Numbers
from integrations.formats.records import Options, Skipped
from integrations.formats.table import Row, Table

_PLAIN_NUMBER = re.compile(r"\d{1,15}(?:\.\d+)?", re.ASCII)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*)?", re.ASCII)


@dataclass
class Cells:
    """A file in the app's own spelling is read once. Only another spelling needs a pass to settle what it means."""

    table: Table
    options: Options
    date_columns: Sequence[str]
    number_columns: Sequence[str] = ()

    def each_row(self, take: Callable[[Row], object]) -> Iterator[Skipped]:
        for row in self.table.rows():
            try:
                if row.extra:
                    raise FormatError("It has more cells than the header. Put quotes around a cell that has a comma.")
                take(row)
            except FormatError as error:
                yield Skipped(row.place, str(error))

    def moment(self, text: str, *, timed: bool = True) -> datetime:
        """With the offset that it was written with, if any."""
        try:
            found = datetime.fromisoformat(text) if len(text) > 10 and _ISO.fullmatch(text) else None
        except ValueError:
            found = None
        if found and found.year in YEARS:
            return found
        read = dated(self._dates.moment(text))
        if isinstance(read, datetime):
            return read
        if timed:
            raise FormatError(f"{shown(text)} has no time of day.")
        return datetime.combine(read, time())

    def day(self, text: str) -> date:
        """As written, whatever time and offset follow it."""
        return self.moment(text, timed=False).date()

    def number(self, text: str) -> float | None:
        if self.table.delimiter == "," and not self.options.decimal_comma and _PLAIN_NUMBER.fullmatch(text):
            return float(text)
        return self._numbers.value(text) if text else None

    @cached_property
    def _dates(self) -> Dates:
        return Dates.settled(self.table.written(*self.date_columns), self.options)

    @cached_property
    def _numbers(self) -> Numbers:
        return Numbers.settled(self.table.written(*self.number_columns), self.options, self.table.delimiter)
