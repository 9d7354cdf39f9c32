"""A shop that gives only the few replies that public clients describe, and 404 for the rest."""

import json

import pytest

from tests.grocery.shopping import KEY, code
from tests.standins.rohlik import FS, Reply, refusal, wrapped

LOGIN = '{"user": {"id": 501, "email": "eva@example.com", "credits": 0, "premium": null}, "address": {"id": 7001}}'
SEARCH = """{"totalHits": 12, "productList": [
  {"productId": 1001, "productName": "Mléko plnotučné", "brand": null, "textualAmount": "1 l", "unit": "l",
   "price": {"full": 28.9, "currency": "Kč"}, "pricePerUnit": {"full": 28.9, "currency": "Kč"},
   "inStock": true, "unavailabilityReason": null, "maxBasketAmount": 50, "favourite": false,
   "badge": [{"slug": "best-buy", "label": "..."}], "sales": []}]}"""
LINE = """{"productId": 1001, "orderFieldId": 660001, "productName": "Mléko plnotučné", "brand": null,
  "quantity": 30, "price": 28.9, "currency": "CZK", "textualAmount": "1 l", "primaryCategoryName": "Mléčné"}"""
SLOT = """{"slotId": 3001, "type": "VIRTUAL", "since": "2026-12-27 09:00", "till": "2026-12-27 10:00",
  "interval": {"since": "2026-12-27T09:00:00+01:00", "till": "2026-12-27T10:00:00+01:00"},
  "timeWindow": "9:00–10:00", "price": 99.0, "premium": false, "eco": false, "capacity": "RED",
  "timeSlotCapacityDTO": {"totalFreeCapacityPercent": 40, "capacityMessage": "Volno"},
  "slotInfo": {"expressAvailable": false, "ecoAvailable": false, "availableSlots": 120,
               "firstAvailableSlot": 3001, "selected": {"first": true, "cheapest": false}}}"""
HOLD = """{"active": true, "reservationDetail": {"slotId": 3001, "slotType": "VIRTUAL",
  "dayAndTimeWindow": "Zítra 9:00–10:00", "duration": 60}}"""
FORM = """{"checkout": {
  "formSections": {"allSectionsValid": true,
    "timeslotSection": {"data": {"valid": true, "mandatory": true, "title": "...", "summary": "..."}}},
  "additionalSections": {"calculation": {"data": {"approxPrice": "1 011 Kč",
    "priceComposition": [{"label": "Doprava", "formattedPrice": "99 Kč"}]}}}}}"""
SUBMITTED = """{"data": {"status": "ADYEN_PAYMENT", "data": {"payload": {
  "paymentMethods": [{"type": "scheme", "name": "Karta"}],
  "storedPaymentMethods": [{"id": "STORED01", "type": "scheme", "name": "Visa", "brand": "visa",
    "lastFour": "0000", "holderName": "Eva Nová", "expiryMonth": "03", "expiryYear": "30"}]}}}}"""
PAID = '{"data": {"status": "COMPLETE", "data": {"userId": 501, "payload": {"resultCode": "Authorised"}}}}'


@pytest.fixture(autouse=True)
def plain(shop, monkeypatch):
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", KEY)
    cart = {"totalPrice": 0, "minimalOrderPrice": 749, "submitConditionPassed": False, "items": {}}
    days = [{"date": "2026-12-27", "label": "Zítra", "slots": {"9": [json.loads(SLOT)]}}]
    replies = {
        f"POST {FS}/login": wrapped(json.loads(LOGIN)),
        f"GET {FS}/search-metadata": wrapped(json.loads(SEARCH)),
        f"GET {FS}/v2/cart": wrapped(cart),
        f"GET {FS}/v2/cart-review/check-cart": wrapped(cart),
        f"GET {FS}/timeslots-api/867": wrapped({"expressSlot": None, "availabilityDays": days}),
        f"POST {FS}/v1/timeslot-reservation": wrapped(json.loads(HOLD)),
        f"GET {FS}/v1/timeslot-reservation": wrapped(json.loads(HOLD)),
        "PATCH /api/v2/checkout/timeslot": Reply(b""),
        "GET /api/v2/checkout": json.loads(FORM),
        "GET /api/v3/orders/upcoming": [],
        "POST /api/v2/checkout/submit-web": json.loads(SUBMITTED),
        f"POST {FS}/order-review/payment/adyen-pay": json.loads(PAID),
    }

    def answer(seen):
        if (seen.method, seen.path) == ("POST", f"{FS}/v2/cart"):
            cart.update(totalPrice=867, items={"1001": json.loads(LINE)})
            return Reply(b"")
        return replies.get(f"{seen.method} {seen.path}", refusal(404))

    monkeypatch.setattr(shop, "_route", answer)


def test_from_search_to_a_paid_order(client, shop, clock):
    assert "1001 | Mléko plnotučné | 1 l | 28.90 Kč" in client.call("rohlik_search", query="mléko")
    assert "30 × Mléko" in client.call("rohlik_cart", action="add", productId=1001, quantity=30)
    client.call("rohlik_delivery", action="reserve", slotId=3001)
    assert "Total: 1 011 Kč" in client.call("rohlik_checkout")
    assert "storedPaymentMethodId STORED01" in client.call("rohlik_checkout", confirmationCode=code(clock))
    assert client.call("rohlik_checkout", action="pay") == "Payment succeeded: 1 011 Kč, delivery Zítra 9:00–10:00."
    assert shop.spending() == (1, 1)
    assert "Groceries 09:00–10:00, 1 011 Kč" in client.call("diary_day", date="2026-12-27")
