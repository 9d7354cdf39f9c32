"""The items of a JSON list of any length, one at a time, so that a broken one costs only itself."""

import json
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from integrations.formats.errors import FormatError, shown
from integrations.formats.records import Skipped
from integrations.formats.source import Member

Item = dict[str, Any]

ITEM_CHARS = 1_000_000

_BETWEEN = re.compile(r"[\s,]*")
_FIRST_KEY = re.compile(r'\{\s*("\w+")')
_decode = json.JSONDecoder(strict=False).raw_decode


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
    """Empty if it is absent."""
    value = item.get(key)
    if value is not None and not isinstance(value, dict):
        raise FormatError(f"Its {key} is not a JSON object.")
    return value or {}


def number(value: object) -> float | None:
    """Exports write a number bare or in quotes."""
    if value is None or value == "":
        return None
    if isinstance(value, list | dict):
        raise FormatError("It has a list or an object where a number belongs.")
    try:
        if isinstance(value, str | int | float) and not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (ValueError, OverflowError):
        pass
    raise FormatError(f"Cannot read {shown(value)} as a number.")


def _items(member: Member, opening: str) -> Iterator[object]:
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
