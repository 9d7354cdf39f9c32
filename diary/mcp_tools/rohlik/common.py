"""What the grocery tools share: the way to the shop, their declaration, and lists that fit a reply."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from diary.grocery.visit import visit
from diary.mcp_tools.toolkit import Call, Tool

if TYPE_CHECKING:
    from integrations.rohlik.shop import Shop

LIST_CHARS = 14_000

grocery_tool = partial(Tool, family="rohlik", open_world=True, needs_caller=False, secret_hint="The guardian secret")


def shopping(call: Call) -> AbstractContextManager[Shop]:
    return visit(call.home, lambda: call.caller, call.ceiling)


def row(*cells: object, between: str = " | ") -> str:
    return between.join(str(cell) for cell in cells if cell)


def lines(*parts: object) -> str:
    return row(*parts, between="\n")


def fitted(rows: Iterable[str], budget: int = LIST_CHARS) -> str:
    every = list(rows)
    for count, text in enumerate(every):
        budget -= len(text) + 1
        if budget < 0:
            return lines(*every[:count], f"{len(every) - count} more did not fit.")
    return lines(*every)
