"""Finding products."""

from __future__ import annotations

from typing import TYPE_CHECKING

from diary import limits
from diary.errors import BadInput

if TYPE_CHECKING:
    from integrations.rohlik.products import Card, Product
    from integrations.rohlik.shop import Shop

ROOM_FOR_ADVERTS = 5
FAVOURITES_PAGE = 50
MOST_PAGES = 4


def search(shop: Shop, query: str, limit: int, *, favourites: bool) -> list[Product]:
    """The shop cannot leave out adverts or keep to favourites, so this reads on until it has enough."""
    limits.check_limit(limit)
    limits.check_query(query)
    if not query.strip():
        raise BadInput("query is blank. Name a product, in the shop's language.")
    size = max(limit + ROOM_FOR_ADVERTS, FAVOURITES_PAGE if favourites else 0)
    found: dict[int, Product] = {}
    for offset in range(0, size * MOST_PAGES, size):
        page = shop.search(query.strip(), offset, size).products
        found |= {hit.product_id: hit for hit in page if not hit.advert and (hit.favourite or not favourites)}
        if len(found) >= limit or len(page) < size:
            break
    return list(found.values())[:limit]


def last_minute(shop: Shop, category_id: int | None, limit: int) -> list[Card]:
    limits.check_limit(limit)
    ids = shop.last_minute(category_id, limit)
    cards = shop.cards(ids, last_minute=True)
    return [cards[product_id] for product_id in ids if product_id in cards]
