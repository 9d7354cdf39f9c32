"""Changes to the cart. The shop's reply to one proves nothing, so each ends by reading the cart again."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from filelock import FileLock

from diary import limits
from diary.errors import BadInput, NotFound, quoted
from diary.grocery import quote
from diary.grocery.shop import GroceryError
from diary.home import Home
from integrations.rohlik.errors import NoAnswer, Rejected, ShopError

if TYPE_CHECKING:
    from integrations.rohlik.models import Cart, ProductCard
    from integrations.rohlik.shop import Shop


@dataclass(frozen=True)
class Change:
    cart: Cart
    product_id: int
    before: int
    wanted: int
    """The quantity asked for. Like `before`, it counts the product in the whole cart."""
    complaint: str
    """What went wrong with the request, if anything did."""
    sale: ProductCard | None = None
    repeated: bool = False
    """The call was a retry of an addition, so nothing was sent."""

    @property
    def now(self) -> int:
        return self.cart.quantity(self.product_id)


def held_still(home: Home) -> FileLock:
    """The cart's lock. While checkout holds it, no Recall process changes the cart or the slot."""
    return home.db.lock("cart")


def add(home: Home, shop: Shop, product_id: int, quantity: int, *, full_price: bool) -> Change:
    """Adds to the cart, unless the same addition went through minutes ago: a client may retry a slow call."""
    if product_id < 1:
        raise BadInput("productId must be an id from rohlik_search.")
    if quantity < 1:
        raise BadInput("quantity must be at least 1. To lower it, use action=update.")
    role, addition = f"added {product_id}", {"product_id": product_id, "quantity": quantity, "full_price": full_price}
    with held_still(home):
        cart = shop.cart()
        before = cart.quantity(product_id)
        if (last := quote.load_state(home, role)) and last.record["addition"] == addition:
            held = last.record["before"]
            if abs(home.clock() - last.at) < limits.RETRY_WINDOW and held < before <= held + quantity:
                return Change(cart, product_id, held, held + quantity, "", repeated=True)
        card = None if full_price else _last_minute_card(shop, product_id)
        sale_id = card.sale_id if card else None
        # Before the request, since the process may die with it under way.
        quote.save_state(home, role, {"addition": addition, "before": before})
        cart, complaint = _attempt(shop, lambda: shop.add(product_id, quantity, sale_id))
    return Change(cart, product_id, before, before + quantity, complaint, None if sale_id is None else card)


def set_quantity(home: Home, shop: Shop, line_id: str, product_id: int, quantity: int) -> Change:
    """Set the quantity of the cart line that either id names. A quantity of 0 removes it."""
    if quantity < 0:
        raise BadInput("quantity cannot be negative. It is the line's new total, and 0 removes the line.")
    if not (line_id or product_id):
        raise BadInput("Name the line by orderFieldId or productId. action=view shows both.")
    with held_still(home):
        old = shop.cart()
        for line in old.lines:
            if line_id in ("", line.order_field_id) and product_id in (0, line.product_id):
                break
        else:
            named = f"orderFieldId {quoted(line_id)}" if line_id else ""
            named = " and ".join(filter(None, [named, f"productId {product_id}" if product_id else ""]))
            raise NotFound(f"The cart has no line with {named}. action=view shows what it holds.")
        quote.save_state(home, f"added {line.product_id}", None)
        cart, complaint = _attempt(
            shop, lambda: shop.update(line.order_field_id, quantity) if quantity else shop.remove(line.order_field_id)
        )
    before = old.quantity(line.product_id)
    return Change(cart, line.product_id, before, before - line.quantity + quantity, complaint)


def _last_minute_card(shop: Shop, product_id: int) -> ProductCard | None:
    """Look up the product's last-minute sale. Without the sale's id, the shop charges the full price."""
    try:
        return shop.cards([product_id], last_minute=True).get(product_id)
    except (Rejected, NoAnswer) as error:
        raise GroceryError(
            f"Nothing was added, because the sale price could not be looked up. {error} Try again, or pass fullPrice."
        ) from None


def _attempt(shop: Shop, change: Callable[[], None]) -> tuple[Cart, str]:
    """Send a change, and return the cart as read afterwards, with the shop's complaint if it had one."""
    complaint = ""
    try:
        change()
    except (Rejected, NoAnswer) as error:
        complaint = f"{error} "
    try:
        return shop.cart(), complaint.strip()
    except ShopError as error:
        raise GroceryError(
            f"{complaint}The change was sent, but the cart could not be read afterwards, so its effect is unknown. "
            f"View the cart before repeating it. {error}"
        ) from None
