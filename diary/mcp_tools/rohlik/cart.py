"""`rohlik_cart`: what is in the cart, and changing it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diary.grocery import cart as carts
from diary.grocery.amounts import money, number
from diary.grocery.visit import GroceryError
from diary.mcp_tools.rohlik.common import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param
from diary.words import counted, one_line

if TYPE_CHECKING:
    from integrations.rohlik.cart import Cart, Line

REST_CHARS = 400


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
    """Only the line that changed is in full, since a basket is filled in dozens of calls."""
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


TOOL = grocery_tool(
    name="rohlik_cart",
    title="Grocery cart",
    description=(
        "The grocery cart.\n"
        "view (default).\n"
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
