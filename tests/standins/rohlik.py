"""A stateful stand-in for the shop, on loopback. Its attributes choose among the ways the real one may behave."""

import json
import re
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.standins import rohlik_stock as stock

FS = "/services/frontend-service"
LOGIN, SUBMIT, PAY = f"{FS}/login", "/api/v2/checkout/submit-web", f"{FS}/order-review/payment/adyen-pay"
EMAIL, PASSWORD = "eva@example.com", "pässword-of-eva"
BROWSER_INFO = {
    **dict.fromkeys(("acceptHeader", "language", "userAgent"), str),
    **dict.fromkeys(("colorDepth", "screenHeight", "screenWidth", "timeZoneOffset"), int),
    "javaEnabled": bool,
}
CARD = {"id": "STORED01", "type": "scheme", "brand": "visa", "lastFour": "0000", "holderName": "Eva Nová"}


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    body: object
    headers: dict
    at: float


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def wrapped(data):
    return {"status": 200, "messages": [], "data": data}


def refusal(status, *texts, http=None):
    messages = [{"context": "global", "type": "error", "content": text} for text in texts]
    return Reply({"status": status, "messages": messages}, http or status)


ROUTES = []


def route(method, path):
    def register(handler):
        ROUTES.append((method, re.compile(path), handler))
        return handler

    return register


class StandIn:
    def __init__(self):
        self.seen, self.sessions, self.faults = [], set(), []
        self.products, self.slots = stock.products(), stock.slots()
        self.lines, self.upcoming, self.cards = {}, [], [CARD]
        self.hold = self.selected = self.submitted = None
        self.suborder = False
        self.symbol, self.currency, self.minimum, self.fee = "Kč", "CZK", 749, 99
        self.address = {"id": 7001}
        self.update_method = "PUT"
        self.lapsed = 401
        """What a request without a login gets: a status, or None for a visitor's reply."""
        self.submit_does = "waits"
        """Or: "places" the order at once, "empties" the cart, "releases" the slot."""
        self.pay_result = ("COMPLETE", "Authorised")
        self.lists_orders = True
        self.lock, self.closing = threading.Lock(), threading.Event()

    def next(self, path, fault, method=None, times=1):
        """Answer the next request for `path` with a reply, or through `fault(usual)`. None drops the connection."""
        self.faults += [(method, path, fault)] * times

    def requests(self, path, method=None):
        return [seen for seen in self.seen if seen.path.endswith(path) and method in (None, seen.method)]

    def spending(self):
        """How many submits and how many payments have arrived."""
        return len(self.requests(SUBMIT)), len(self.requests(PAY))

    def answer(self, seen):
        def usual():
            with self.lock:
                return self._route(seen)

        with self.lock:
            self.seen.append(seen)
            due = next((one for one in self.faults if seen.path.endswith(one[1]) and one[0] in (None, seen.method)), ())
            if due:
                self.faults.remove(due)
        return usual() if not due else due[2](usual) if callable(due[2]) else due[2]

    def _route(self, seen):
        cookies = dict(part.strip().split("=") for part in seen.headers.get("Cookie", "").split(";") if part)
        self.session = cookies.get("PHPSESSION_de-production") if "JSESSIONID" in cookies else None
        if seen.path != LOGIN and self.session not in self.sessions:
            visitor = {"items": {}, "totalPrice": 0, "minimalOrderPrice": 0, "user": None}
            return refusal(self.lapsed) if self.lapsed else wrapped(visitor) if seen.path.startswith(FS) else []
        for method, pattern, handler in ROUTES:
            if method == seen.method and (match := pattern.fullmatch(seen.path)):
                reply = handler(self, seen, *match.groups())
                return wrapped(reply) if seen.path.startswith(FS) and not isinstance(reply, Reply) else reply
        return refusal(404, "Not found")

    @property
    def total(self):
        return round(sum(line["quantity"] * line["price"] for line in self.lines.values()), 2)

    @route("POST", LOGIN)
    def login(self, seen):
        if seen.body != {"email": EMAIL, "password": PASSWORD, "name": ""}:
            return refusal(401, "Zadal(a) jste nesprávný e-mail nebo heslo.", http=200)
        self.sessions.add(token := f"session{len(self.seen)}")
        cookies = [f"PHPSESSION_de-production={token}; Path=/; HttpOnly", "JSESSIONID=j; Path=/"]
        return Reply(wrapped(self.user(seen)), headers={"Set-Cookie": cookies})

    @route("POST", f"{FS}/logout")
    def logout(self, seen):
        self.sessions.remove(self.session)

    @route("GET", f"{FS}/user")
    def user(self, seen):
        premium = {"active": True, "remainingDays": 20, "premiumLimits": None}
        return {"user": {"id": 501, "email": EMAIL, "premium": premium}, "address": self.address}

    @route("GET", f"{FS}/search-metadata")
    def search(self, seen):
        found = [one for one in self.products.values() if seen.query["search"][0].lower() in one.name.lower()]
        start = int(seen.query["offset"][0])
        page = found[start : start + int(seen.query["limit"][0])]
        return {"totalHits": len(found), "productList": [one.hit(self.symbol) for one in page]}

    @route("GET", r"/api/v1/categories/last-minute(?:/(\d+))?/products")
    def last_minute(self, seen, category):
        ids = [one.id for one in self.products.values() if one.sale and category in (None, str(one.category))]
        page, size = int(seen.query["page"][0]), int(seen.query["size"][0])
        return {"productIds": ids[page * size :][:size], "pageable": {"pageNumber": page, "pageSize": size}}

    @route("GET", "/api/v1/products/card")
    def card(self, seen):
        ids, on_sale = [int(one) for one in seen.query["products"]], seen.query.get("categoryType") == ["last-minute"]
        if len(ids) > 20:
            return refusal(400, "Too many products")
        return [self.products[one].card(self.currency, on_sale) for one in ids if one in self.products]

    @route("GET", f"{FS}/v2/cart")
    def cart(self, seen):
        items = {str(id): line for id, line in self.lines.items()}
        return {"totalPrice": self.total, "totalSavings": 0, "minimalOrderPrice": self.minimum, "items": items}

    @route("GET", f"{FS}/v2/cart-review/check-cart")
    def check(self, seen):
        gone = [
            {"productId": id, "productName": self.products[id].name} for id in self.lines if not self.products[id].left
        ]
        return self.cart(seen) | {"notAvailableItems": gone, "freeDeliveryRemainingAmount": max(1500 - self.total, 0)}

    @route("POST", f"{FS}/v2/cart")
    def add(self, seen):
        assert set(seen.body) == {"actionId", "productId", "quantity", "recipeId", "source"}
        product = self.products.get(seen.body["productId"])
        if not product:
            return refusal(404, "Produkt nenalezen")
        held = self.lines.get(product.id, {"quantity": 0})["quantity"]
        if quantity := min(held + seen.body["quantity"], product.left):
            price = product.sale if seen.body["actionId"] == product.sale_id else product.price
            self.lines[product.id] = product.line(quantity, price, self.currency)
        return None

    @route("DELETE", f"{FS}/v2/cart")
    def remove(self, seen):
        (line_id,) = seen.query["orderFieldId"]
        self.lines = {id: line for id, line in self.lines.items() if str(line["orderFieldId"]) != line_id}

    @route("PUT", rf"{FS}/v2/cart-review/item/(\d+)")
    @route("POST", rf"{FS}/v2/cart-review/item/(\d+)")
    def update(self, seen, line_id):
        if seen.method != self.update_method:
            return Reply(b"", 405)
        (line,) = (line for line in self.lines.values() if str(line["orderFieldId"]) == line_id)
        line["quantity"] = min(seen.body["quantity"], self.products[line["productId"]].left)
        return self.check(seen)

    @route("GET", "/api/v3/orders/delivered")
    def delivered(self, seen):
        return stock.past_orders(self.currency)[int(seen.query["offset"][0]) :][: int(seen.query["limit"][0])]

    @route("GET", "/api/v3/orders/upcoming")
    def upcoming_orders(self, seen):
        return self.upcoming if self.lists_orders else []

    @route("GET", r"/api/v3/orders/(\d+)")
    def order(self, seen, id):
        known = {str(order["id"]): order for order in stock.past_orders(self.currency)}
        return known[id] | {"items": stock.ORDER_ITEMS} if id in known else refusal(404, "Order not found")

    @route("GET", rf"{FS}/timeslots-api/(\d+)")
    def timetable(self, seen, total):
        assert (seen.query["userId"], seen.query["addressId"]) == (["501"], ["7001"])
        assert seen.query["reasonableDeliveryTime"] == ["true" if total == "0" else "false"]
        return stock.timetable(self.slots, self.currency)

    @route("POST", f"{FS}/v1/timeslot-reservation")
    def reserve(self, seen):
        slot = self.slots.get((seen.body["slotId"], seen.body["slotType"]))
        if not slot:
            return {"active": False, "reservationDetail": None}
        self.hold = slot
        return self.held(seen)

    @route("GET", f"{FS}/v1/timeslot-reservation")
    def held(self, seen):
        if not self.hold:
            return refusal(404)
        detail = {"slotId": self.hold["slotId"], "slotType": self.hold["type"], "duration": 60}
        return {"active": True, "reservationDetail": detail | {"dayAndTimeWindow": f"Zítra {self.hold['timeWindow']}"}}

    @route("PATCH", "/api/v2/checkout/timeslot")
    def select(self, seen):
        slot = self.hold
        assert seen.body == {
            "slotId": slot["slotId"],
            "slotType": slot["type"],
            "valid": True,
            "slotInfo": slot["slotInfo"],
        }
        self.selected = slot
        return Reply(b"", 204)

    @route("GET", f"{FS}/suborder-info")
    def open_order(self, seen):
        info = {"title": "Doobjednat", "basic": "Do <b>16:00</b>", "mergeActive": self.suborder, "disabledReason": None}
        return info if self.upcoming else None

    @route("PATCH", "/api/v2/checkout/suborder")
    def join(self, seen):
        self.suborder = seen.body["isSuborder"]
        return {}

    @property
    def price(self):
        return round(self.total + (self.fee if self.selected and not self.suborder else 0), 2)

    @route("GET", "/api/v2/checkout")
    def form(self, seen):
        timed = bool(self.selected or self.suborder)
        sections = {
            "allSectionsValid": timed,
            "addressSection": {"data": {"valid": True, "mandatory": True, "summary": "<b>Dlouhá 1</b><br>Praha"}},
            "courierSection": {"data": None},
            "timeslotSection": {"data": {"valid": timed, "mandatory": True, "summary": "Zítra" if timed else None}},
            "paymentSection": {"data": {"valid": True, "mandatory": True, "summary": "Kartou online"}},
        }
        calculation = {
            "approxPrice": f"{self.price:,.2f} {self.symbol}".replace(",", "\xa0").replace(".", ","),
            "priceComposition": [
                {"label": "Doprava", "formattedPrice": f"{self.price - self.total:.0f} {self.symbol}"}
            ],
        }
        return {"checkout": {"formSections": sections, "additionalSections": {"calculation": {"data": calculation}}}}

    @route("POST", SUBMIT)
    def submit(self, seen):
        assert seen.body == {"agreementList": []}
        if not (self.lines and (self.selected or self.suborder)):
            return refusal(400, "Formulář není vyplněn")
        self.submitted = stock.order(1100000100 + len(self.upcoming), self.price, self.currency, self.selected)
        if self.submit_does == "places":
            self._place()
            return {"data": {"status": "COMPLETE", "data": None}}
        self.lines = {} if self.submit_does == "empties" else self.lines
        self.hold = self.hold if self.submit_does == "waits" else None
        return {"data": {"status": "ADYEN_PAYMENT", "data": {"payload": {"storedPaymentMethods": self.cards}}}}

    @route("POST", PAY)
    def pay(self, seen):
        browser = seen.body["adyenPayload"].get("browserInfo", {})
        for name, kind in BROWSER_INFO.items():
            if type(browser.get(name)) is not kind:
                return refusal(422, f"Required field '{name}' is not provided.")
        method = seen.body["adyenPayload"]["paymentMethod"]
        sent = method["storedPaymentMethodId"], method["brand"], method["holderName"]
        if not self.submitted or sent not in [(card["id"], card["brand"], card["holderName"]) for card in self.cards]:
            return refusal(400, "Platbu nelze provést")
        status, result = self.pay_result
        if self.pay_result == ("COMPLETE", "Authorised"):
            self._place()
        return {"status": status, "data": {"userId": 501, "payload": {"resultCode": result}}}

    def _place(self):
        self.upcoming += [] if self.suborder else [self.submitted]
        self.lines, self.suborder = {}, False
        self.hold = self.selected = self.submitted = None

    @route("GET", "(.*)")
    def fixed(self, seen, path):
        return stock.FIXED.get(path.removeprefix(FS)) or refusal(404, "Not found")


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(sent) if sent else None
        seen = Seen(self.command, url.path, parse_qs(url.query), body, dict(self.headers), time.monotonic())
        reply = self.server.shop.answer(seen)
        if reply is None:
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        raw = isinstance(reply.body, bytes)
        content = reply.body if raw else json.dumps(reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            headers = {"Content-Type": "text/html" if raw else "application/json", "Content-Length": len(content)}
            for name, values in (headers | reply.headers).items():
                for value in values if isinstance(values, list) else [values]:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass


@contextmanager
def running():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        shop = server.shop = StandIn()
        url = f"http://127.0.0.1:{server.server_port}"
        shop.config = {"rohlikUsername": EMAIL, "rohlikPassword": PASSWORD, "rohlikBaseUrl": url}
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield shop
        finally:
            shop.closing.set()
            server.shutdown()
