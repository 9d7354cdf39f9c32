"""The shop's requests, one method each."""

import threading
from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlsplit

from integrations.rohlik.errors import Rejected, TurnedAway
from integrations.rohlik.models import (
    Address,
    Announcement,
    Bags,
    Cart,
    FirstDelivery,
    Form,
    Hits,
    Hold,
    Listing,
    ListPreview,
    Login,
    News,
    OpenOrder,
    Order,
    Payment,
    Premium,
    ProductCard,
    ShoppingList,
    Slot,
    Submission,
    Timetable,
)
from integrations.rohlik.session import FS, ORDERS, USER_AGENT, Credentials, Request, Session
from integrations.rohlik.shapes import unreadable

CURRENCIES = {"rohlik.cz": "CZK", "knuspr.de": "EUR", "gurkerl.at": "EUR", "kifli.hu": "HUF", "sezamo.ro": "RON"}
CARDS_A_CALL = 20
LAST_MINUTE_PAGE = 14
ORDERS_A_PAGE = 50
SPENDING_TIMEOUT = 30.0

_HOLD = f"{FS}/v1/timeslot-reservation"


class Shop:
    def __init__(self, session: Session) -> None:
        self.session = session
        host = urlsplit(session.credentials.base_url).hostname or ""
        self.currency = CURRENCIES.get(host.removeprefix("www."), "")
        """For the amounts that come without one."""

    def search(self, text: str, offset: int, limit: int) -> Hits:
        fixed = {"companyId": 1, "filterData": '{"filters":[]}', "canCorrect": "true"}
        return Hits.read(self._get(f"{FS}/search-metadata", search=text, offset=offset, limit=limit, **fixed))

    def last_minute(self, category_id: int | None, limit: int) -> list[int]:
        path = f"/api/v1/categories/last-minute{f'/{category_id}' if category_id else ''}/products"
        ids: list[int] = []
        for page in range(-(-limit // LAST_MINUTE_PAGE)):
            found = Listing.read(self._get(path, page=page, size=LAST_MINUTE_PAGE, sort="expiration-asc")).ids
            ids += found
            if len(found) < LAST_MINUTE_PAGE:
                break
        return list(dict.fromkeys(ids))[:limit]

    def cards(self, ids: Sequence[int], *, last_minute: bool) -> dict[int, ProductCard]:
        query = {"categoryType": "last-minute"} if last_minute else {}
        batches = (ids[start : start + CARDS_A_CALL] for start in range(0, len(ids), CARDS_A_CALL))
        replies = (self._find("/api/v1/products/card", products=batch, **query) for batch in batches)
        return {card.product_id: card for reply in replies for card in ProductCard.read_all(reply)}

    def cart(self, *, checked: bool = False) -> Cart:
        path = f"{FS}/v2/cart-review/check-cart" if checked else f"{FS}/v2/cart"
        cart = self._cart(path)
        # A lapsed login is not always refused: it may get a visitor's cart, which has no minimum.
        if not (cart.minimum and cart.minimum.amount) and self.session.renew_if_lapsed():
            return self._cart(path)
        return cart

    def add(self, product_id: int, quantity: int, sale_id: int | str | None) -> None:
        body = {"actionId": sale_id, "productId": product_id, "quantity": quantity, "recipeId": None}
        self._send("POST", f"{FS}/v2/cart", body | {"source": "true:Shopping Lists"})

    def remove(self, line_id: str) -> None:
        self.session.send(Request("DELETE", f"{FS}/v2/cart", {"orderFieldId": line_id}))

    def update(self, line_id: str, quantity: int) -> None:
        path = f"{FS}/v2/cart-review/item/{_segment(line_id)}"
        try:
            self._send("PUT", path, {"quantity": quantity})
        except Rejected as error:
            # The shops differ in the method they take.
            if error.status != 405:
                raise
            self._send("POST", path, {"quantity": quantity})

    def delivered(self, limit: int) -> list[Order]:
        orders: list[Order] = []
        for offset in range(0, limit, ORDERS_A_PAGE):
            wanted = min(limit - offset, ORDERS_A_PAGE)
            page = Order.read_all(self._get(f"{ORDERS}/delivered", offset=offset, limit=wanted))
            orders += page
            if len(page) < wanted:
                break
        return orders[:limit]

    def upcoming(self) -> list[Order]:
        return Order.read_all(self._get(f"{ORDERS}/upcoming"))

    def order(self, order_id: int) -> Order | None:
        data = self._find(f"{ORDERS}/{order_id}")
        return None if data is None else Order.read(data)

    def first_delivery(self) -> FirstDelivery:
        return FirstDelivery.read(self._get(f"{FS}/first-delivery", reasonableDeliveryTime="true"))

    def timetable(self, cart_total: Decimal | float) -> Timetable:
        login = self.session.login()
        query = {"userId": login.user_id, "addressId": login.address_id or self._address_id()}
        reasonable = "false" if cart_total else "true"
        path = f"{FS}/timeslots-api/{int(cart_total)}"
        return Timetable.read(self._get(path, **query, reasonableDeliveryTime=reasonable))

    def hold(self) -> Hold:
        return Hold.read(self._find(_HOLD))

    def reserve(self, slot: Slot) -> Hold:
        return Hold.read(self._send("POST", _HOLD, {"slotId": slot.slot_id, "slotType": slot.type}))

    def select(self, slot: Slot) -> None:
        """Put a reserved slot into the checkout form."""
        body = {"slotId": slot.slot_id, "slotType": slot.type, "valid": True, "slotInfo": slot.info}
        self._send("PATCH", "/api/v2/checkout/timeslot", body)

    def premium(self) -> Premium:
        return Premium.read(self._find(f"{FS}/premium/profile"))

    def membership(self) -> Login:
        """The account's membership: asked afresh, or else from the login's reply, which can be weeks old."""
        now = self.session.user()
        return now if now and now.premium is not None else self.session.login()

    def announcements(self) -> list[Announcement]:
        replies = self._find(f"{FS}/announcements/delivery"), self._get(f"{FS}/announcements/top")
        return [item for reply in replies for item in News.read(reply).items]

    def bags(self) -> Bags:
        return Bags.read(self._get("/api/v1/reusable-bags/user-info"))

    def shopping_lists(self) -> list[ListPreview]:
        return ListPreview.read_all(self._get("/api/v1/shopping-lists/preview"))

    def shopping_list(self, list_id: str) -> ShoppingList | None:
        path = f"shopping-lists/id/{_segment(list_id)}"
        data = self._find(f"/api/v2/{path}") or self._find(f"/api/v1/{path}")
        return None if data is None else ShoppingList.read(data)

    def form(self) -> Form:
        return Form.read(self._get("/api/v2/checkout"))

    def open_order(self) -> OpenOrder | None:
        data = self._find(f"{FS}/suborder-info")
        return None if data is None else OpenOrder.read(data)

    def join_open_order(self) -> None:
        self._send("PATCH", "/api/v2/checkout/suborder", {"isSuborder": True})

    def submit(self) -> Submission:
        """Submit the checkout form. This may place a binding order."""
        return Submission.read(self._spend("/api/v2/checkout/submit-web", {"agreementList": []}))

    def pay(self, card_id: str, brand: str, holder: str, utc_offset: timedelta) -> Payment:
        """Pays whatever was last submitted: the request names no order and no amount."""
        # Adyen requires a screen and a language. They are the same for every owner, so they identify nobody.
        browser = {
            "acceptHeader": "application/json",
            "colorDepth": 24,
            "javaEnabled": False,
            "language": "cs-CZ",
            "screenHeight": 1080,
            "screenWidth": 1920,
            # As JavaScript counts it: the minutes that UTC is ahead.
            "timeZoneOffset": -utc_offset // timedelta(minutes=1),
            "userAgent": USER_AGENT,
        }
        payload = {
            "paymentMethod": {"type": "scheme", "storedPaymentMethodId": card_id, "brand": brand, "holderName": holder},
            "browserInfo": browser,
            "origin": self.session.credentials.base_url,
            "clientStateDataIndicator": True,
        }
        return Payment.read(self._spend(f"{FS}/order-review/payment/adyen-pay", {"adyenPayload": payload}))

    def _cart(self, path: str) -> Cart:
        data = self._get(path)
        if data is None:
            raise unreadable("it holds no cart")
        return Cart.read(data)

    def _address_id(self) -> int:
        addresses = Address.read_all(self._get(f"{FS}/delivery-address/list"))
        for address in sorted(addresses, key=lambda address: not address.delivered_to):
            if address.id is not None:
                return address.id
        raise TurnedAway("The account has no delivery address. Add one on the shop's website.")

    def _get(self, path: str, **query: Any) -> Any:
        return self.session.send(Request("GET", path, query))

    def _find(self, path: str, **query: Any) -> Any:
        try:
            return self._get(path, **query)
        except Rejected as error:
            if error.status != 404:
                raise
            return None

    def _send(self, method: str, path: str, body: object) -> Any:
        return self.session.send(Request(method, path, body=body))

    def _spend(self, path: str, body: object) -> Any:
        """Post a request that can spend money. It is never repeated, not even after a lapsed login."""
        return self.session.send_once(Request("POST", path, body=body, timeout=SPENDING_TIMEOUT))


def _segment(text: str) -> str:
    # Twice-encoded dots, because `requests` decodes %2E again and ".." would climb the path.
    return quote(text, safe="", errors="replace").replace(".", "%252E")


class SharedLogin:
    """The one login that a process's calls share. The shop answers repeated logins with 429, and lists open ones."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shop: Shop | None = None

    def shop(self, credentials: Credentials) -> Shop:
        with self._lock:
            if self._shop and self._shop.session.credentials != credentials:
                self._shop.session.close()
                self._shop = None
            self._shop = self._shop or Shop(Session(credentials))
            return self._shop

    def close(self) -> None:
        if self._shop:
            self._shop.session.close()


SHARED = SharedLogin()
