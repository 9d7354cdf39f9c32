"""Reads what health apps write: the dates and numbers of a CSV file, and the items of a JSON list."""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from integrations.formats.dates import Dates
from integrations.formats.health.figures import YEARS, dated
from integrations.formats.records import Options, Skipped
from integrations.formats.source import FormatError, Member, shown
from integrations.formats.table import Numbers, Row, Table

_PLAIN_NUMBER = re.compile(r"\d{1,15}(?:\.\d+)?", re.ASCII)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.Z+-]*)?", re.ASCII)

Item = dict[str, Any]

# Characters read at once. Half as many are always at hand, so an item of up to 500,000 is whole.
# A longer one may be skipped.
ITEM_CHARS = 1_000_000

_BETWEEN = re.compile(r"[\s,]*")
_FIRST_KEY = re.compile(r'\{\s*("\w+")')
_decode = json.JSONDecoder(strict=False).raw_decode


@dataclass
class Cells:
    """Reads the dates and numbers of an app's CSV. Only a spreadsheet's respelling costs a pass to settle it."""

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
        """Parse a date and time, with the offset that it was written with, if any."""
        with suppress(ValueError):
            if len(text) > 10 and _ISO.fullmatch(text) and (found := datetime.fromisoformat(text)).year in YEARS:
                return found
        read = dated(self._dates.moment(text))
        if isinstance(read, datetime):
            return read
        if timed:
            raise FormatError(f"{shown(text)} has no time of day.")
        return datetime.combine(read, time())

    def day(self, text: str) -> date:
        """Parse the day as written, whatever time and offset follow it."""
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


def each_item(member: Member, take: Callable[[Item], object], opening: str = r"\A\s*\[") -> Iterator[Skipped]:
    """Gives `take` each object of the list that `opening` finds. Yields what either of them could not read."""
    for count, item in enumerate(_items(member, opening), 1):
        try:
            if isinstance(item, FormatError):
                raise item
            if not isinstance(item, dict):
                raise FormatError("It is not a JSON object.")
            take(item)
        except FormatError as error:
            yield Skipped(member.place(f"item {count}"), str(error))


def text(item: Item, key: str) -> str:
    value = item.get(key)
    if not isinstance(value, str):
        raise FormatError(f"It has no {key}." if value is None else f"Its {key} is not text.")
    return value


def part(item: Item, key: str) -> Item:
    """A field that is a JSON object. It is empty if absent."""
    value = item.get(key)
    if value is not None and not isinstance(value, dict):
        raise FormatError(f"Its {key} is not a JSON object.")
    return value or {}


def number(value: object) -> float | None:
    """Parse a number, which exports write bare or in quotes."""
    if value is None or value == "":
        return None
    if isinstance(value, list | dict):
        raise FormatError("It has a list or an object where a number belongs.")
    with suppress(ValueError, OverflowError):
        if isinstance(value, str | int | float) and not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    raise FormatError(f"Cannot read {shown(value)} as a number.")


def _items(member: Member, opening: str) -> Iterator[object]:
    """Yield the items of a JSON list of any length. A broken one comes as a `FormatError`, and costs only itself."""
    with member.open_text() as file:
        held = file.read(2 * ITEM_CHARS)
        if not (opened := re.search(opening, held)):
            raise FormatError("It does not hold a JSON list." if held.strip() else "It is empty.")
        at, more = opened.end(), True
        # After damage, reading goes on at the next object that begins as the first one did.
        key = _FIRST_KEY.search(held, at)
        start, lost = re.compile(rf"\{{\s*{key[1] if key else ''}"), False
        while True:
            if more and len(held) - at < ITEM_CHARS:
                chunk = file.read(ITEM_CHARS)
                held, at, more = held[at:] + chunk, 0, bool(chunk)
            if lost:
                if found := start.search(held, at):
                    at, lost = found.start(), False
                elif more:
                    at = len(held) - 100
                else:
                    return
                continue
            at = gap.end() if (gap := _BETWEEN.match(held, at)) else at
            if more and len(held) - at < ITEM_CHARS // 2:
                continue
            if held.startswith("]", at):
                return
            try:
                item, at = _decode(held, at)
            except (ValueError, RecursionError):
                at, lost = at + 1, True
                item = FormatError(
                    "It is not valid JSON, or is far too large or too deeply nested."
                    if more or start.search(held, at)
                    else "The file is damaged or cut short here. Export it again for the rest."
                )
            yield item
