"""`rohlik_orders`, `rohlik_account` and `rohlik_checkout`."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

from diary.errors import NotFound, quoted
from diary.grocery import deliveries
from diary.grocery.checkout import APPROVAL, Outcome, Preview, pay_order, preview, submit_order
from diary.grocery.quote import Card, money, number, window
from diary.grocery.shop import GroceryError
from diary.journal.wording import weekday
from diary.limits import check_limit
from diary.mcp_tools import rohlik_shopping
from diary.mcp_tools.rohlik_shopping import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param
from diary.words import counted, minute

if TYPE_CHECKING:
    from integrations.rohlik.models import Allowance, Form, ListEntry, Order, ProductCard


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


ORDERS_TOOL = grocery_tool(
    name="rohlik_orders",
    title="Grocery orders",
    description=(
        "history (default): delivered grocery orders, newest first.\n"
        "detail: the products of orderId.\n"
        "upcoming: not yet delivered; updates their calendar notes."
    ),
    params={"orderId": Param(int), "limit": Param(int, "Default 10", default=10)},
    actions={action.__name__: action for action in (history, detail, upcoming)},
    # `upcoming` replaces and removes delivery notes.
    destructive=True,
)


def premium(call: Call) -> str:
    with shopping(call) as shop:
        profile, login = shop.premium(), shop.membership()
    state = {True: "active", False: "not active", None: "not stated"}[login.premium]
    days = login.premium and login.premium_days is not None and f"{counted(login.premium_days, 'day')} left"
    return lines(
        f"Premium membership: {row(state, days, between=', ')}.",
        _allowance("Orders under the minimum", profile.small_orders),
        _allowance("Free express deliveries", profile.free_express),
        profile.savings and f"Saved so far: {money(profile.savings, shop.currency)}",
    )


def announcements(call: Call) -> str:
    with shopping(call) as shop:
        news = shop.announcements()
    said = (row(item.title, item.content, item.additional_content) for item in news)
    return fitted(dict.fromkeys(said)) or "No announcements."


def bags(call: Call) -> str:
    with shopping(call) as shop:
        held = shop.bags()
    count = "not stated" if held.current is None else row(str(held.current), held.max, between=" of at most ")
    return row(f"Reusable bags: {count}", held.deposit and f"deposit {money(held.deposit, shop.currency)}")


def checkout(call: Call) -> str:
    with shopping(call) as shop:
        form, open_order = shop.form(), shop.open_order()
    state = {True: "is complete", False: "is incomplete", None: "has no stated status"}[form.valid]
    sections = (
        f"{name}: {row(name in form.incomplete and 'missing', section.summary) or 'nothing stated'}"
        for name, section in form.sections.items()
    )
    joinable = open_order and not open_order.disabled_reason and row(open_order.title, open_order.basic)
    return lines(
        f"The checkout form {state}.",
        fitted(sections),
        charges(form),
        f"Total: {form.price or 'not stated'}",
        joinable and f"The cart can join an open order (isSuborder): {joinable}",
    )


def shopping_list(call: Call, shopping_list_id: str = "") -> str:
    with shopping(call) as shop:
        if not shopping_list_id.strip():
            rows = (
                row(
                    f"shoppingListId {one.id}",
                    one.name,
                    one.number_of_products is not None and counted(one.number_of_products, "product"),
                )
                for one in shop.shopping_lists()
            )
            return fitted(rows) or "There are no shopping lists."
        found = shop.shopping_list(shopping_list_id.strip())
        if found is None:
            raise NotFound(f"There is no shopping list {quoted(shopping_list_id)}. Leave the id out to list them.")
        cards = shop.cards([entry.product_id for entry in found.entries if entry.product_id], last_minute=False)
    entries = (_entry(entry, cards.get(entry.product_id or 0), shop.currency) for entry in found.entries)
    return lines(f"{found.name or 'Shopping list'}: {counted(len(found.entries), 'product')}.", fitted(entries))


def charges(form: Form) -> str:
    return fitted((row(charge.label, charge.formatted_price, between=": ") for charge in form.charges), 1_000)


ACCOUNT_TOOL = grocery_tool(
    name="rohlik_account",
    title="Grocery account",
    description=(
        "The grocery account: premium (default), announcements, reusable bags, the checkout form's state, "
        "or a shopping_list (without an id: all lists)."
    ),
    params={"shoppingListId": Param(str)},
    actions={action.__name__: action for action in (premium, announcements, bags, checkout, shopping_list)},
    read_only=True,
)


def submit(call: Call, is_suborder: bool = False, confirmation_code: str = "") -> str:
    with shopping(call) as shop:
        if not confirmation_code.strip():
            shown = preview(call.home, shop, suborder=is_suborder)
            return _preview("Nothing was ordered by this call.", shown)
        result = submit_order(call.home, shop, confirmation_code, suborder=is_suborder)
    if isinstance(result, Preview):
        changed = result.changed and f"The order has changed ({', '.join(result.changed)})."
        unseen = result.unseen and "A code approves only an order that was shown within the hour before it."
        title = row("Nothing was ordered by this call, and its code is spent.", changed, unseen, between=" ")
        raise GroceryError(_preview(title, result))
    return _outcome("order", result, shop.currency)


def pay(
    call: Call, stored_payment_method_id: str = "", brand: str = "", holder_name: str = "", confirmation_code: str = ""
) -> str:
    card = Card(stored_payment_method_id.strip(), brand, holder_name)
    with shopping(call) as shop:
        return _outcome("payment", pay_order(call.home, shop, confirmation_code.strip(), card), shop.currency)


def _allowance(name: str, allowance: Allowance | None) -> str:
    if not (allowance and allowance.enabled) or allowance.remaining is None:
        return ""
    return f"{name}: {row(str(allowance.remaining), allowance.total, between=' of ')} left"


def _entry(entry: ListEntry, card: ProductCard | None, currency: str) -> str:
    return row(
        row(entry.amount is not None and number(entry.amount), card.name if card else "unknown product", between=" × "),
        card and card.textual_amount,
        card and money(card.sale_price or card.original_price, card.currency or currency),
        card and card.in_stock is False and "sold out",
        entry.product_id and f"productId {entry.product_id}",
    )


def _preview(title: str, preview: Preview) -> str:
    quote, form = preview.quote, preview.quote.form
    if form is None:
        return lines(title, preview.warning, *preview.obstacles)
    return lines(
        title,
        rohlik_shopping.in_full(quote.cart, quote.currency),
        charges(form),
        f"Total: {quote.total}{'' if form.price else ', before any fees'}",
        f"Delivery: {row(quote.slot or 'no slot', quote.address)}",
        form.summary("payment") and f"Payment: {form.summary('payment')}",
        quote.merging and "Warning: the shop may add this cart to the open order. Check that on its website.",
        preview.warning,
        fitted((f"Not ready: {obstacle}" for obstacle in preview.obstacles), 2_500)
        or "Show this to the owner. To order it, ask for their authenticator code and submit with confirmationCode.",
    )


def _outcome(request: str, outcome: Outcome, currency: str) -> str:
    record = outcome.record
    order = f"{record.total}, delivery {record.slot}"
    placed = fitted(summary(order, currency) for order in outcome.new_orders)
    if outcome.result == "paid":
        return lines(f"Payment succeeded: {order}.", placed)
    if outcome.result == "awaiting payment":
        return lines(f"Submitted, and waiting for payment: {order}.", placed, _how_to_pay(record.cards))
    if outcome.result == "placed":
        return lines(f"The order is placed, and Recall made no card payment. {outcome.said}", placed)
    verdict = {
        "declined": "The payment was declined.",
        "rejected": f"The shop did not accept the {request}.",
        "unknown": f"The outcome of the {request} is unknown: it may have gone through.",
    }[outcome.result]
    advice = (
        "Do not repeat it. Check rohlik_orders action=upcoming in a minute, or the shop's website."
        if outcome.result == "unknown"
        else "Another attempt needs a new code from the owner."
    )
    raise GroceryError(lines(f"{verdict} {outcome.said}", _upcoming(outcome, placed, currency), advice))


def _upcoming(outcome: Outcome, placed: str, currency: str) -> str:
    if outcome.upcoming is None:
        return "The upcoming orders could not be read."
    if placed:
        return lines("New among the upcoming orders:", placed)
    if outcome.upcoming and (outcome.record.earlier_orders is None or outcome.record.suborder):
        return lines("The upcoming orders are:", fitted(summary(order, currency) for order in outcome.upcoming))
    return "The upcoming orders show no new one so far."


def _how_to_pay(cards: list[Card]) -> str:
    if not cards:
        return "The account has no stored card, so pay on the shop's website."
    rows = (row(f"storedPaymentMethodId {card.id}", card.brand, card.last_four, card.holder) for card in cards)
    minutes = APPROVAL // timedelta(minutes=1)
    return lines(
        f"Call action=pay within {minutes} minutes; it needs no further code. Stored cards:", fitted(rows, 2_000)
    )


CHECKOUT_TOOL = grocery_tool(
    name="rohlik_checkout",
    title="Order and pay",
    description=(
        "Orders the cart: spends real money.\n"
        "submit (default): without confirmationCode only shows cart, total and slot. Show the user that, "
        "then submit with their code.\n"
        "pay: pays that order once, by stored card. Never repeat a call whose outcome is unknown."
    ),
    params={
        "isSuborder": Param(bool, "Add to an open order"),
        "storedPaymentMethodId": Param(str, "From submit"),
        "brand": Param(str),
        "holderName": Param(str),
        "confirmationCode": Param(str, "From the user's authenticator; never guess"),
    },
    actions={"submit": submit, "pay": pay},
    destructive=True,
    ask_each_time=True,
)
