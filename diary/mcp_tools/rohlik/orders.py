"""`rohlik_orders`: past and upcoming orders."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diary.errors import NotFound
from diary.grocery import deliveries
from diary.grocery.amounts import money, number, window
from diary.journal.wording import weekday
from diary.limits import check_limit
from diary.mcp_tools.rohlik.common import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param
from diary.words import counted, minute

if TYPE_CHECKING:
    from integrations.rohlik.orders import Order


def history(call: Call, limit: int = 10) -> str:
    with shopping(call) as shop:
        check_limit(limit)
        orders = shop.delivered(limit)
    return fitted(summary(order, shop.currency) for order in orders) or "No orders have been delivered."


def detail(call: Call, order_id: int) -> str:
    with shopping(call) as shop:
        order = shop.order(order_id)
    if order is None:
        raise NotFound(f"There is no order {order_id}. action=history and action=upcoming list the ids.")
    currency = (order.total and order.total.currency) or shop.currency
    items = (
        row(
            row(item.amount is not None and number(item.amount), item.name, between=" × "),
            item.textual_amount,
            f"{money(item.total, currency)}{' in all' if item.total else ''}",
            item.id and f"productId {item.id}",
        )
        for item in order.items
    )
    fee = order.delivery_price and f"Delivery: {money(order.delivery_price, currency)}"
    return lines(summary(order, currency), fitted(items), fee)


def upcoming(call: Call) -> str:
    with shopping(call) as shop:
        orders = deliveries.upcoming(call.home, shop)
    return fitted(summary(order, shop.currency) for order in orders) or "No upcoming orders."


def summary(order: Order, currency: str) -> str:
    return row(
        f"Order {order.id}",
        order.order_time and f"placed {minute(order.order_time)}",
        order.items_count is not None and counted(order.items_count, "product"),
        money(order.total, currency),
        order.since and f"delivery {weekday(order.since.date())} {window(order.since, order.till)}",
        order.state.lower(),
    )


TOOL = grocery_tool(
    name="rohlik_orders",
    title="Grocery orders",
    description=(
        "Grocery orders.\n"
        "history (default): delivered, newest first.\n"
        "detail: the products of orderId.\n"
        "upcoming: not yet delivered; updates their calendar notes."
    ),
    params={"orderId": Param(int), "limit": Param(int, "Default 10", default=10)},
    actions={action.__name__: action for action in (history, detail, upcoming)},
    # `upcoming` replaces and removes delivery notes.
    destructive=True,
)
