"""`rohlik_checkout`: showing, submitting and paying an order."""

from datetime import timedelta

from diary.grocery import checkout, payment
from diary.grocery.checkout import Preview
from diary.grocery.records import Card
from diary.grocery.spending import Outcome
from diary.grocery.visit import GroceryError
from diary.mcp_tools.rohlik import account, cart, orders
from diary.mcp_tools.rohlik.common import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param


def submit(call: Call, is_suborder: bool = False, confirmation_code: str = "") -> str:
    with shopping(call) as shop:
        if not confirmation_code.strip():
            shown = checkout.preview(call.home, shop, suborder=is_suborder)
            return _preview("Nothing was ordered by this call.", shown)
        result = checkout.submit(call.home, shop, confirmation_code, suborder=is_suborder)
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
        return _outcome("payment", payment.pay(call.home, shop, confirmation_code.strip(), card), shop.currency)


def _preview(title: str, preview: Preview) -> str:
    quote, form = preview.quote, preview.quote.form
    if form is None:
        return lines(title, preview.warning, *preview.obstacles)
    return lines(
        title,
        cart.in_full(quote.cart, quote.currency),
        account.charges(form),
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
    placed = fitted(orders.summary(order, currency) for order in outcome.new_orders)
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
        return lines("The upcoming orders are:", fitted(orders.summary(order, currency) for order in outcome.upcoming))
    return "The upcoming orders show no new one so far."


def _how_to_pay(cards: list[Card]) -> str:
    if not cards:
        return "The account has no stored card, so pay on the shop's website."
    rows = (row(f"storedPaymentMethodId {card.id}", card.brand, card.last_four, card.holder) for card in cards)
    minutes = payment.APPROVAL // timedelta(minutes=1)
    return lines(
        f"Call action=pay within {minutes} minutes; it needs no further code. Stored cards:", fitted(rows, 2_000)
    )


TOOL = grocery_tool(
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
