"""What an order would be if submitted now, what stands in its way, and the state that is kept between calls."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import Row, delete, insert, select

from diary.home import Home
from diary.store.tables import grocery_checkouts

if TYPE_CHECKING:
    from integrations.rohlik.models import Cart, Form, Hold, OpenOrder
    from integrations.rohlik.shapes import Money
    from integrations.rohlik.shop import Shop

Terms = dict[str, str]
"""A hash of each thing that the owner approves, by the name that a message gives it."""

Stage = Literal["unknown", "awaiting payment", "declined", "closed"]


def number(amount: Decimal | float) -> str:
    return f"{amount:.2f}".removesuffix(".00")


def money(price: Money | None, currency: str) -> str:
    """A price as text. `currency` is for a price that has none of its own."""
    return f"{number(price.amount)} {price.currency or currency}".strip() if price else "price unknown"


def window(since: datetime, till: datetime | None) -> str:
    return f"{since:%H:%M}–{till:%H:%M}" if till else f"from {since:%H:%M}"


@dataclass(frozen=True)
class Quote:
    account: tuple[str, str]
    currency: str
    suborder: bool
    cart: Cart
    hold: Hold | None
    form: Form | None = None
    """Not read for an empty cart."""
    open_order: OpenOrder | None = None

    @property
    def total(self) -> str:
        return (self.form and self.form.price) or money(self.cart.total, self.currency)

    @property
    def amount(self) -> Decimal | None:
        """The total with delivery and fees, or None if the shop's figure cannot be read."""
        stated = self.form.amount if self.form else None
        return None if stated is None else max(stated, self.cart.total.amount if self.cart.total else stated)

    @property
    def slot(self) -> str:
        if self.suborder:
            return "with the open order"
        in_form = self.form.summary("timeslot") if self.form else ""
        return (self.hold.window or in_form or "in the reserved slot") if self.hold else in_form

    @property
    def address(self) -> str:
        return self.form.summary("address") if self.form else ""

    @property
    def merging(self) -> bool:
        """Whether the shop may add the cart to an open order although that was not asked for."""
        return bool(not self.suborder and self.open_order and self.open_order.merge_active)

    @property
    def terms(self) -> Terms:
        lines = sorted((line.product_id, line.quantity, money(line.price, "")) for line in self.cart.lines)
        held = self.hold and not self.suborder and (self.hold.slot_id, self.hold.slot_type)
        parts = {
            "account": self.account,
            "cart": (lines, sorted(str(item.product_id) for item in self.cart.unavailable)),
            "total": (money(self.cart.total, ""), self.total),
            "slot": held or self.slot,
            "address": self.address,
        }
        return {name: hashlib.sha256(repr(part).encode()).hexdigest() for name, part in parts.items()}


def take(shop: Shop, *, suborder: bool) -> Quote:
    """Read the cart, the slot and the checkout form from the shop. It changes nothing."""
    cart, credentials = shop.cart(checked=True), shop.session.credentials
    account, hold = (credentials.base_url, credentials.email), shop.hold()
    bare = Quote(account, cart.currency or shop.currency, suborder, cart, hold if hold.active else None)
    return replace(bare, form=shop.form(), open_order=shop.open_order()) if cart.lines else bare


def differences(earlier: Terms, later: Terms) -> list[str]:
    return [name for name in later if earlier.get(name) != later[name]]


def obstacles(quote: Quote, cap: float | None, *, prepared: bool = False) -> list[str]:
    """Why the order cannot be submitted. With `prepared`, the slot or open order is already in the shop's form."""
    cart, form = quote.cart, quote.form
    if form is None:
        return ["The cart is empty. Add something with rohlik_cart."]
    found = []
    if cart.unavailable:
        names = ", ".join(item.product_name or f"product {item.product_id}" for item in cart.unavailable[:20])
        found.append(f"No longer available: {names}. Remove or replace them.")
    if cart.total is None:
        found.append("The shop states no total. Check the cart on its website.")
    if quote.suborder:
        if quote.open_order is None or quote.open_order.disabled_reason:
            why = f" ({quote.open_order.disabled_reason})" if quote.open_order else ""
            found.append(f"No open order can be added to{why}. Leave isSuborder out and reserve a slot.")
    else:
        if cart.shortfall:
            found.append(f"The cart is under the minimum order of {money(cart.minimum, quote.currency)}. Add more.")
        if not quote.hold and (quote.merging or not quote.slot):
            found.append("No delivery slot is reserved. Reserve one with rohlik_delivery.")
    missing = [name for name in form.incomplete if prepared or not (quote.suborder or name == "timeslot")]
    if missing or (prepared and form.valid is False):
        which = f" ({', '.join(missing)})" if missing else ""
        found.append(f"The shop's checkout form is incomplete{which}. Complete it on the shop's website.")
    return found + over_cap(quote, cap)


def over_cap(quote: Quote, cap: float | None) -> list[str]:
    if cap is None:
        return []
    if quote.amount is None:
        return ["The shop's final price cannot be read, so the spending cap cannot be checked. Order on its website."]
    if quote.amount > Decimal(str(cap)):
        return [f"{quote.total} is over the spending cap of {number(cap)} (rohlikSpendingCap). Remove something."]
    return []


@dataclass(frozen=True)
class Card:
    id: str
    brand: str
    holder: str
    last_four: str = ""


@dataclass(frozen=True)
class Submitted:
    stage: Stage
    """Set to unknown before a request that can spend leaves, so that a crash cannot leave an approval open."""
    at: datetime
    terms: Terms
    suborder: bool
    total: str
    slot: str
    since: datetime | None
    till: datetime | None
    earlier_orders: list[str] | None
    """The upcoming orders from before the submit. None if they could not be read."""
    cards: list[Card]


def load_state(home: Home, role: str) -> Row[Any] | None:
    """The row saved under `role`. State is in the database, since the next call may reach another process."""
    with home.db.read() as conn:
        return conn.execute(select(grocery_checkouts).filter_by(role=role)).one_or_none()


def submitted(home: Home) -> Submitted | None:
    return TypeAdapter(Submitted).validate_python(row.record) if (row := load_state(home, "submitted")) else None


def set_submitted(home: Home, record: Submitted) -> None:
    save_state(home, "submitted", TypeAdapter(Submitted).dump_python(record, mode="json"))


def save_state(home: Home, role: str, record: object) -> None:
    with home.db.write() as conn:
        conn.execute(delete(grocery_checkouts).filter_by(role=role))
        if record is not None:
            conn.execute(insert(grocery_checkouts).values(role=role, at=home.clock(), record=record))
