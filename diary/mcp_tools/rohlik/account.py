"""`rohlik_account`: membership, news, bags, the checkout form and shopping lists."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diary.errors import NotFound, quoted
from diary.grocery.amounts import money, number
from diary.mcp_tools.rohlik.common import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param
from diary.words import counted

if TYPE_CHECKING:
    from integrations.rohlik.account import Allowance, ListEntry
    from integrations.rohlik.checkout import Form
    from integrations.rohlik.products import Card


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


def _allowance(name: str, allowance: Allowance | None) -> str:
    if not (allowance and allowance.enabled) or allowance.remaining is None:
        return ""
    return f"{name}: {row(str(allowance.remaining), allowance.total, between=' of ')} left"


def _entry(entry: ListEntry, card: Card | None, currency: str) -> str:
    return row(
        row(entry.amount is not None and number(entry.amount), card.name if card else "unknown product", between=" × "),
        card and card.textual_amount,
        card and money(card.sale_price or card.original_price, card.currency or currency),
        card and card.in_stock is False and "sold out",
        entry.product_id and f"productId {entry.product_id}",
    )


TOOL = grocery_tool(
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
