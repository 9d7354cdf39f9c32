"""`rohlik_search`, `rohlik_cart` and `rohlik_delivery`, and what all grocery tools share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from diary.errors import quoted
from diary.grocery import cart as carts
from diary.grocery import slots as delivery_slots
from diary.grocery.quote import money, number, window
from diary.grocery.shop import GroceryError, last_minute_offers, open_shop, search_products
from diary.journal.wording import fitting, weekday
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.words import counted, one_line

if TYPE_CHECKING:
    from integrations.rohlik.models import Cart, Line, Product, ProductCard, Slot
    from integrations.rohlik.shapes import Money
    from integrations.rohlik.shop import Shop

LIST_CHARS = 14_000

grocery_tool = partial(Tool, family="rohlik", open_world=True, needs_caller=False, secret_hint="Guardian secret")

_STOCK = {True: "in stock", False: "sold out", None: "stock unknown"}

REST_CHARS = 400


def shopping(call: Call) -> AbstractContextManager[Shop]:
    return open_shop(call.home, lambda: call.caller, call.ceiling)


def row(*cells: object, between: str = " | ") -> str:
    return between.join(str(cell) for cell in cells if cell)


def lines(*parts: object) -> str:
    return row(*parts, between="\n")


def fitted(rows: Iterable[str], budget: int = LIST_CHARS) -> str:
    every = list(rows)
    shown = fitting(every, "\n", budget)
    return lines(*shown, len(shown) < len(every) and f"{len(every) - len(shown)} more did not fit.")


def search(call: Call, query: str, limit: int = 10, favourite_only: bool = False) -> str:
    with shopping(call) as shop:
        found = search_products(shop, query, limit, favourites=favourite_only)
    noun = "favourite" if favourite_only else "product"
    if not found:
        return f"No {noun}s found for {quoted(query)}. Try another word, in the shop's language."
    rows = (_product(product, shop.currency) for product in found)
    return lines(f"{counted(len(found), noun)} for {quoted(query)}, productId first:", fitted(rows))


def last_minute(call: Call, category_id: int = 0, limit: int = 10) -> str:
    with shopping(call) as shop:
        cards = last_minute_offers(shop, category_id, limit)
    if not cards:
        return f"No last-minute goods{f' in category {category_id}' if category_id else ''} now."
    rows = (_card(card, card.currency or shop.currency) for card in cards)
    return lines(f"{counted(len(cards), 'last-minute product')}, productId first:", fitted(rows))


SEARCH_TOOL = grocery_tool(
    name="rohlik_search",
    title="Find groceries",
    description=(
        "The user's online grocery shop.\n"
        "search (default): by query, in the shop's language.\n"
        "last_minute: discounted goods near expiry, in all categories or one."
    ),
    params={
        "query": Param(str),
        "categoryId": Param(int),
        "limit": Param(int, "Default 10", default=10),
        "favouriteOnly": Param(bool),
    },
    actions={"search": search, "last_minute": last_minute},
    read_only=True,
)


def view(call: Call) -> str:
    with shopping(call) as shop:
        return in_full(shop.cart(), shop.currency)


def add(call: Call, product_id: int, quantity: int = 1, full_price: bool = False) -> str:
    with shopping(call) as shop:
        return _changed(carts.add(call.home, shop, product_id, quantity, full_price=full_price), shop.currency)


def remove(call: Call, order_field_id: str = "", product_id: int = 0) -> str:
    return update(call, order_field_id, product_id, 0)


def update(call: Call, order_field_id: str = "", product_id: int = 0, quantity: int = 1) -> str:
    with shopping(call) as shop:
        change = carts.set_quantity(call.home, shop, order_field_id.strip(), product_id, quantity)
        return _changed(change, shop.currency)


def check(call: Call) -> str:
    with shopping(call) as shop:
        cart = shop.cart(checked=True)
    currency, lacking = cart.currency or shop.currency, cart.to_free_delivery
    gone = (row("Not available:", item.product_id, item.product_name, between=" ") for item in cart.unavailable)
    return lines(
        in_full(cart, currency),
        fitted(gone, 4_000) or (cart.lines and "Everything is available."),
        cart.lines and lacking and lacking.amount > 0 and f"Delivery is free with {money(lacking, currency)} more.",
    )


def in_full(cart: Cart, currency: str) -> str:
    return lines(_sum(cart, currency), fitted(_line(line, cart.currency or currency) for line in cart.lines))


CART_TOOL = grocery_tool(
    name="rohlik_cart",
    title="Grocery cart",
    description=(
        "view (default): the grocery cart.\n"
        "add: productId and quantity, at the last-minute price if it has one.\n"
        "remove, update: by orderFieldId or productId; quantity is the new total.\n"
        "check: availability and minimum order."
    ),
    params={
        "productId": Param(int),
        "quantity": Param(int, "Default 1", default=1),
        "orderFieldId": Param(str),
        "fullPrice": Param(bool, "add: avoid goods near expiry"),
    },
    actions={action.__name__: action for action in (view, add, remove, update, check)},
    destructive=True,
)


def info(call: Call) -> str:
    with shopping(call) as shop:
        first, hold = shop.first_delivery(), shop.hold()
    return lines(
        row(f"Earliest delivery: {first.text or 'not stated'}", first.place, first.delivery_type),
        row("Reserved", hold.window, hold.slot_id and f"slotId {hold.slot_id}") if hold.active else "No slot reserved.",
    )


def slots(call: Call, cart_total: float = 0, around_hour: int | None = None) -> str:
    with shopping(call) as shop:
        days, currency = delivery_slots.offer(shop, cart_total, around_hour)
    if not any(days.values()):
        return "The shop has no free delivery slot now. Try later."
    return lines(
        f"Free slots{'' if around_hour is None else f' nearest to {around_hour}:00'}, as slotId, time, fee, slotType:",
        fitted(_by_day(days, currency)),
        around_hour is None and "aroundHour also shows the 15-minute slots.",
    )


def reserve(call: Call, slot_id: int, slot_type: str = "", cart_total: float = 0) -> str:
    with shopping(call) as shop:
        made = delivery_slots.reserve(call.home, shop, slot_id, slot_type, cart_total)
    day = made.slot.since and weekday(made.slot.since.date())
    held = made.hold.minutes and f" for {counted(made.hold.minutes, 'minute')}"
    return lines(
        f"Reserved{held or ''}: {row(day, _slot(made.slot, made.currency))}",
        made.not_selected and f"The checkout form did not take it yet; submit tries again. {made.not_selected}",
    )


def _name(name: str, brand: str) -> str:
    return name if brand.lower() in name.lower() else f"{name} ({brand})"


def _per_unit(price: Money | None, unit: str, currency: str) -> str:
    if not price:
        return ""
    # Cards do not say whether it is by the kilo, litre or piece.
    return f"{money(price, currency)}/{unit}" if unit else f"unit price {money(price, currency)}"


def _product(product: Product, currency: str) -> str:
    currency = (product.price and product.price.currency) or currency
    sales = [
        row("sale", money(sale.price, currency), sale.type and f"({sale.type})", between=" ")
        for sale in product.sales
        if sale.active and sale.price
    ]
    return row(
        product.product_id,
        _name(product.product_name, product.brand),
        product.textual_amount,
        money(product.price, currency),
        _per_unit(product.price_per_unit, product.unit, currency),
        *sales,
        row(_STOCK[product.in_stock], product.in_stock is False and product.unavailability_reason, between=": "),
        product.favourite and "favourite",
    )


def _card(card: ProductCard, currency: str) -> str:
    was = card.sale_price and card.original_price and f"was {money(card.original_price, currency)}"
    return row(
        card.product_id,
        _name(card.name, card.brand),
        card.textual_amount,
        row(money(card.sale_price or card.original_price, currency), was, between=", "),
        _per_unit(card.unit_price, card.unit, currency),
        f"{card.left} in stock" if card.in_stock and card.left else _STOCK[card.in_stock],
        card.expiry,
    )


def _sum(cart: Cart, currency: str) -> str:
    if not cart.lines:
        return "The cart is empty."
    currency = cart.currency or currency
    text = f"Cart: {counted(len(cart.lines), 'product')}, {money(cart.total, currency)}"
    if cart.savings and cart.savings.amount:
        text += f", saving {money(cart.savings, currency)}"
    if cart.shortfall:
        text += f", {number(cart.shortfall)} short of the minimum order of {money(cart.minimum, currency)}"
    return f"{text}."


def _line(line: Line, currency: str) -> str:
    return row(
        f"{line.quantity} × {line.product_name or 'unnamed product'}",
        line.textual_amount,
        f"{money(line.price, currency)}{' each' if line.price else ''}",
        f"productId {line.product_id}",
        line.order_field_id and f"orderFieldId {line.order_field_id}",
    )


def _changed(change: carts.Change, currency: str) -> str:
    """The reply to a change. Only its own line is given in full, since a cart is filled in dozens of calls."""
    cart, currency = change.cart, change.cart.currency or currency
    held = [line for line in cart.lines if line.product_id == change.product_id]
    others = (f"{line.quantity} × {line.product_name}" for line in cart.lines if line not in held)
    rest = one_line(", ".join(others), REST_CHARS)
    if change.now == change.wanted:
        verdict = "Now in the cart:" if held else f"Product {change.product_id} is removed."
    else:
        verdict = f"The cart holds {change.now} of product {change.product_id}, not the {change.wanted} asked for."
        if change.now < change.wanted and not change.complaint:
            verdict += " It may be sold out, limited or unknown to the shop."
        if change.now < change.wanted and change.sale:
            verdict += " That was at the sale price; with fullPrice there may be more."
    reply = lines(
        change.repeated and "That was already added just now. For more, use action=update with the new total.",
        change.complaint,
        verdict,
        *(_line(line, currency) for line in held),
        change.now > change.before and _about_sale(change, held, currency),
        any(item.product_id == change.product_id for item in cart.unavailable) and "The shop marks it not available.",
        rest and f"The rest: {rest}",
        _sum(cart, currency),
    )
    if change.now == change.before != change.wanted:
        raise GroceryError(reply)
    return reply


def _about_sale(change: carts.Change, held: list[Line], currency: str) -> str:
    price = change.sale.sale_price if change.sale else None
    if not (change.sale and price):
        return ""
    if all(line.price and line.price.amount > price.amount for line in held):
        return f"The cart does not show the sale price of {money(price, currency)}."
    return f"That is the sale price{f', near expiry: {change.sale.expiry}' if change.sale.expiry else ''}."


def _by_day(days: dict[date | None, list[Slot]], currency: str) -> Iterator[str]:
    for day, free in days.items():
        yield f"{weekday(day) if day else 'Day not stated'}:{'' if free else ' none free'}"
        yield from (_slot(slot, currency) for slot in free)


def _slot(slot: Slot, currency: str) -> str:
    return row(
        slot.slot_id,
        window(slot.since, slot.till) if slot.since else slot.time_window,
        money(slot.price, currency),
        slot.type,
        slot.premium and "premium",
        slot.eco and "eco",
    )


DELIVERY_TOOL = grocery_tool(
    name="rohlik_delivery",
    title="Grocery delivery",
    description=(
        "info (default): the earliest grocery delivery, and the reserved slot.\n"
        "slots: free slots by day.\n"
        "reserve: hold slotId for checkout."
    ),
    params={
        "slotId": Param(int),
        "slotType": Param(str, "Optional"),
        "cartTotal": Param(float, "For exact fees"),
        "aroundHour": Param(int, "0 to 23: slots near this hour"),
    },
    actions={action.__name__: action for action in (info, slots, reserve)},
    destructive=True,  # a reservation gives up the slot that was held before
)
