"""Opens the shop for callers who may use it, and finds its products."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from diary import addresses, limits
from diary.access.caller import Caller
from diary.errors import BadInput, ConfigError, RecallError, Refused
from diary.home import Home
from integrations.rohlik.errors import ShopError

if TYPE_CHECKING:
    from integrations.rohlik.models import Product, ProductCard
    from integrations.rohlik.shop import Shop

ROOM_FOR_ADVERTS = 5
FAVOURITES_PAGE = 50
MOST_PAGES = 4


class GroceryError(RecallError):
    """The shop failed, or did not do what was asked."""


@contextmanager
def open_shop(home: Home, identify: Callable[[], Caller], ceiling: Caller | None) -> Iterator[Shop]:
    """Check access and yield the shop. `identify` is called only if a secret is needed; `ceiling` is a key's level."""
    config = home.config
    if ceiling and not ceiling.privileged:
        raise Refused("Only the owner can use the grocery tools, and this connection is held to a lower level.")
    if config.rohlik_access != "open" and home.gate.guarded(home.gate.config()):
        identify().require_privilege("use the grocery tools")
    if not (config.rohlik_username and config.rohlik_password):
        raise ConfigError("Set rohlikUsername and rohlikPassword in config.json to use the grocery tools.")
    addresses.require_tls(config.rohlik_base_url, "rohlikBaseUrl")
    # They load requests and the shapes of all replies, which a server that never shops starts without.
    from integrations.rohlik.session import Credentials
    from integrations.rohlik.shop import SHARED

    home.logouts.add(SHARED.close)
    try:
        yield SHARED.shop(
            Credentials(config.rohlik_base_url.rstrip("/"), config.rohlik_username, config.rohlik_password)
        )
    except ShopError as error:
        raise GroceryError(str(error)) from None


def search_products(shop: Shop, query: str, limit: int, *, favourites: bool) -> list[Product]:
    """Search, reading further pages until there are enough: the shop cannot filter adverts or favourites."""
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


def last_minute_offers(shop: Shop, category_id: int | None, limit: int) -> list[ProductCard]:
    limits.check_limit(limit)
    ids = shop.last_minute(category_id, limit)
    cards = shop.cards(ids, last_minute=True)
    return [cards[product_id] for product_id in ids if product_id in cards]
