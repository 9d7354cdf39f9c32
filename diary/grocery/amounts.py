"""Prices and delivery times as they read in replies and in the calendar."""

from __future__ import annotations

from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from integrations.rohlik.shapes import Money


def number(amount: Decimal | float) -> str:
    return f"{amount:.2f}".removesuffix(".00")


def money(price: Money | None, currency: str) -> str:
    """`currency` is for a price that has none of its own."""
    return f"{number(price.amount)} {price.currency or currency}".strip() if price else "price unknown"


def window(since: datetime, till: datetime | None) -> str:
    return f"{since:%H:%M}–{till:%H:%M}" if till else f"from {since:%H:%M}"
