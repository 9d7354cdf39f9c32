"""`rohlik_search`: products, and goods near expiry."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diary.errors import quoted
from diary.grocery import products
from diary.grocery.amounts import money
from diary.mcp_tools.rohlik.common import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param
from diary.words import counted

if TYPE_CHECKING:
    from integrations.rohlik.products import Card, Product
    from integrations.rohlik.shapes import Money

_STOCK = {True: "in stock", False: "sold out", None: "stock unknown"}


def search(call: Call, query: str, limit: int = 10, favourite_only: bool = False) -> str:
    with shopping(call) as shop:
        found = products.search(shop, query, limit, favourites=favourite_only)
    noun = "favourite" if favourite_only else "product"
    if not found:
        return f"No {noun}s found for {quoted(query)}. Try another word, in the shop's language."
    rows = (_product(product, shop.currency) for product in found)
    return lines(f"{counted(len(found), noun)} for {quoted(query)}, productId first:", fitted(rows))


def last_minute(call: Call, category_id: int = 0, limit: int = 10) -> str:
    with shopping(call) as shop:
        cards = products.last_minute(shop, category_id, limit)
    if not cards:
        return f"No last-minute goods{f' in category {category_id}' if category_id else ''} now."
    rows = (_card(card, card.currency or shop.currency) for card in cards)
    return lines(f"{counted(len(cards), 'last-minute product')}, productId first:", fitted(rows))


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


def _card(card: Card, currency: str) -> str:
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


TOOL = grocery_tool(
    name="rohlik_search",
    title="Find groceries",
    description=(
        "Find products in the user's online grocery shop.\n"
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
