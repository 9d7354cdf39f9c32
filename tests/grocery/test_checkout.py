import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pyotp
import pytest

from diary.access import caller
from diary.clock import system_clock
from tests.grocery.shopping import KEY, code, falls_silent, fill
from tests.standins import rohlik_stock as stock
from tests.standins.rohlik import CARD, LOGIN, PAY, SUBMIT, Reply, refusal, wrapped
from tests.standins.rohlik_stock import MILK, NINE, TEN, WINE
from tests.support import configure, in_process, over_stdio, recall

TOOL = "rohlik_checkout"
CHANGES = {
    "cart": lambda client, shop: client.call("rohlik_cart", action="add", productId=MILK),
    "swap": lambda client, shop: shop.lines[WINE].update(productId=MILK),
    "price": lambda client, shop: shop.lines[WINE].update(price=401),
    "fee": lambda client, shop: setattr(shop, "fee", 100),
    "slot": lambda client, shop: client.call("rohlik_delivery", action="reserve", slotId=TEN),
    "sold out": lambda client, shop: setattr(shop.products[WINE], "left", 0),
    "emptied": lambda client, shop: client.call("rohlik_cart", action="remove", productId=WINE),
}


@pytest.fixture
def submitted(ready, clock):
    ready.call(TOOL, confirmationCode=code(clock))
    return ready


def calendar(client):
    return client.call("diary_day", date="2026-03-06")


@pytest.mark.slow
def test_from_enrolment_and_search_to_a_paid_order_over_stdio(shop, tmp_path):
    authenticator = pyotp.parse_uri(re.search(r"otpauth://\S+", recall("rohlik", "totp", "setup").stdout)[0])
    with over_stdio(tmp_path / "log") as client:
        product = re.search(r"^\d+(?= \|)", client.call("rohlik_search", query="víno"), re.MULTILINE)[0]
        client.call("rohlik_cart", action="add", productId=product, quantity=2)
        slots = client.call("rohlik_delivery", action="slots", aroundHour=18)
        client.call("rohlik_delivery", action="reserve", slotId=re.search(r"(\d+) \| 18:15", slots)[1])
        assert "Total: 899,00 Kč" in client.call(TOOL)
        reply = client.call(TOOL, confirmationCode=authenticator.now())
        card = re.search(r"storedPaymentMethodId (\w+)", reply)[1]
        assert "Payment succeeded" in client.call(TOOL, action="pay", storedPaymentMethodId=card)
        assert "Groceries 18:15–18:30, order 1100000100, 899 CZK" in calendar(client)
    assert shop.spending() == (1, 1)
    assert len(shop.requests(LOGIN)) == 1 and shop.sessions == set()


def test_submit_without_a_code_only_reads(ready, shop):
    shop.seen.clear()
    reply = ready.call(TOOL)
    for part in ("Nothing was ordered", "2 × Víno", "Total: 899,00 Kč", "Zítra 9:00–10:00 | Dlouhá 1 Praha"):
        assert part in reply
    assert "No submitted order" in ready.refusal(TOOL, action="pay")
    assert {seen.method for seen in shop.seen} == {"GET"}


def test_a_code_does_not_approve_an_order_that_was_never_shown(client, shop, clock, monkeypatch):
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", KEY)
    fill(client)
    reply = client.refusal(TOOL, confirmationCode=code(clock))
    assert "only an order that was shown" in reply and "Total: 899,00 Kč" in reply
    assert "already used" in client.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)
    assert "waiting for payment" in client.call(TOOL, confirmationCode=code(clock, 1))


@pytest.mark.parametrize("since", ["an hour", "an order"])
def test_a_showing_does_not_outlast(ready, shop, clock, since):
    if since == "an hour":
        clock.advance(hours=1)
    else:
        ready.call(TOOL, confirmationCode=code(clock, -1))
    before = shop.spending()
    assert "only an order that was shown" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == before


def test_a_hold_without_details_shows_the_forms_slot(ready, shop):
    shop.next("/timeslot-reservation", wrapped({"active": True, "reservationDetail": None}))
    assert "Delivery: Zítra | Dlouhá 1 Praha" in ready.call(TOOL)


def test_pay_needs_a_submit_even_with_a_right_code(ready, shop, clock):
    assert "No submitted order" in ready.refusal(TOOL, action="pay", confirmationCode=code(clock))
    assert shop.spending() == (0, 0)


def test_an_approval_covers_one_pay(submitted, shop, clock):
    assert "Payment succeeded" in submitted.call(TOOL, action="pay")
    fill(submitted)
    submitted.refusal(TOOL, action="pay")
    submitted.refusal(TOOL, action="pay", confirmationCode=code(clock, 1))
    assert shop.spending() == (1, 1)


def test_the_payment_has_what_adyen_requires_and_no_fingerprint(submitted, shop):
    submitted.call(TOOL, action="pay", storedPaymentMethodId="STORED01", brand="mc", holderName="Someone")
    (seen,) = shop.requests(PAY)
    assert seen.body["adyenPayload"] == {
        "paymentMethod": {
            "type": "scheme",
            "storedPaymentMethodId": "STORED01",
            "brand": "visa",
            "holderName": "Eva Nová",
        },
        "browserInfo": {
            "acceptHeader": "application/json",
            "colorDepth": 24,
            "javaEnabled": False,
            "language": "cs-CZ",
            "screenHeight": 1080,
            "screenWidth": 1920,
            "timeZoneOffset": -60,
            "userAgent": seen.headers["User-Agent"],
        },
        "origin": shop.config["rohlikBaseUrl"],
        "clientStateDataIndicator": True,
    }


@pytest.mark.parametrize(("zone", "minutes"), [("America/New_York", 300), ("Asia/Kolkata", -330), ("UTC", 0)])
def test_the_payment_gives_the_owners_zone_with_javascripts_sign(submitted, shop, zone, minutes):
    submitted.home.travel(caller.OWNER, zone)
    assert "Payment succeeded" in submitted.call(TOOL, action="pay")
    assert shop.requests(PAY)[0].body["adyenPayload"]["browserInfo"]["timeZoneOffset"] == minutes


def test_pay_takes_a_further_code_but_not_a_wrong_or_used_one(submitted, shop, clock):
    assert "wrong" in submitted.refusal(TOOL, action="pay", confirmationCode=code(clock, 5))
    assert "already used" in submitted.refusal(TOOL, action="pay", confirmationCode=code(clock))
    assert shop.spending() == (1, 0)
    assert "Payment succeeded" in submitted.call(TOOL, action="pay", confirmationCode=code(clock, 1))


def test_an_approval_expires_and_a_new_code_renews_it(submitted, shop, clock):
    clock.advance(minutes=5)
    assert "has expired" in submitted.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 0)
    assert "Payment succeeded" in submitted.call(TOOL, action="pay", confirmationCode=code(clock))


def test_an_old_submit_cannot_be_paid_at_all(submitted, shop, clock):
    clock.advance(hours=1)
    submitted.refusal(TOOL, action="pay", confirmationCode=code(clock))
    assert shop.spending() == (1, 0)


@pytest.mark.parametrize("change", CHANGES)
def test_an_order_that_changed_after_it_was_shown_is_not_submitted(ready, shop, clock, change):
    ready.call(TOOL)
    CHANGES[change](ready, shop)
    assert "The order has changed" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert "already used" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)


def test_a_changed_order_is_shown_and_the_next_code_submits_it(ready, shop, clock):
    ready.call(TOOL)
    CHANGES["cart"](ready, shop)
    assert "Total: 927,90 Kč" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert "927,90 Kč" in ready.call(TOOL, confirmationCode=code(clock, 1))


@pytest.mark.parametrize("change", CHANGES)
def test_an_order_that_changed_after_submit_is_not_paid(submitted, shop, clock, change):
    CHANGES[change](submitted, shop)
    assert "changed after it was approved" in submitted.refusal(TOOL, action="pay")
    submitted.refusal(TOOL, action="pay", confirmationCode=code(clock, 1))
    assert shop.spending() == (1, 0)


def test_a_cart_changed_on_the_website_during_submit_is_not_paid(ready, shop, clock):
    shop.next(SUBMIT, lambda usual: (usual(), shop.lines[WINE].update(quantity=3))[0])
    ready.call(TOOL, confirmationCode=code(clock))
    ready.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 0)


@pytest.mark.parametrize("habit", ["empties", "releases"])
def test_a_shop_that_uses_up_cart_or_slot_on_submit_can_be_paid(ready, shop, clock, habit):
    shop.submit_does = habit
    ready.call(TOOL, confirmationCode=code(clock))
    assert "Payment succeeded" in ready.call(TOOL, action="pay")


def test_a_fee_that_appears_with_the_slot_needs_a_new_code(ready, shop, clock):
    shop.selected = None
    assert "Total: 800,00 Kč" in ready.call(TOOL)
    assert "Total: 899,00 Kč" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda shop: shop.lines.clear(), "cart is empty"),
        (lambda shop: shop.lines[WINE].update(quantity=1), "under the minimum order of 749 CZK"),
        (lambda shop: vars(shop).update(hold=None, selected=None), "No delivery slot"),
        (lambda shop: setattr(shop.products[WINE], "left", 0), "No longer available: Víno"),
        (lambda shop: (setattr(shop, "selected", None), shop.next("/timeslot", {})), "incomplete (timeslot)"),
        (lambda shop: shop.next("/api/v2/checkout", refusal(500)), "server error"),
    ],
)
def test_an_order_that_is_not_ready_is_not_submitted(ready, shop, clock, spoil, cause):
    spoil(shop)
    if "incomplete" in cause:
        ready.call(TOOL)
    reply = ready.refusal(TOOL, confirmationCode=code(clock))
    assert reply.startswith("Nothing was ordered") and cause in reply
    assert shop.spending() == (0, 0)


def test_a_member_may_order_under_the_minimum(ready, shop):
    shop.minimum = 2000
    assert "Not ready" in ready.call(TOOL)
    shop.next("/check-cart", lambda usual: wrapped(usual()["data"] | {"submitConditionPassed": True}))
    assert "Not ready" not in ready.call(TOOL)


def test_the_cap_counts_the_fees_and_holds_for_pay(ready, shop, clock, folder):
    configure(folder, rohlikSpendingCap=898.99)
    assert "over the spending cap of 898.99" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)
    configure(folder, rohlikSpendingCap=899)
    ready.call(TOOL, confirmationCode=code(clock, 1))
    configure(folder, rohlikSpendingCap=0)
    assert "spending cap" in ready.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 0)


def test_a_price_that_cannot_be_read_does_not_pass_the_cap(ready, shop, clock, folder):
    configure(folder, rohlikSpendingCap=5000)
    shop.next("/api/v2/checkout", {"checkout": None})
    assert "cap cannot be checked" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)


@pytest.mark.parametrize(("path", "action", "sent"), [(SUBMIT, "submit", (1, 0)), (PAY, "pay", (1, 1))])
def test_a_second_concurrent_call_sends_nothing(ready, shop, clock, folder, path, action, sent):
    if action == "pay":
        ready.call(TOOL, confirmationCode=code(clock, -1))
    arrived, go_on = threading.Event(), threading.Event()
    shop.next(path, lambda usual: (arrived.set(), go_on.wait(60), usual())[-1])
    with ThreadPoolExecutor() as pool, in_process(folder, clock) as other:
        first = pool.submit(ready.call, TOOL, action=action, confirmationCode=code(clock))
        assert arrived.wait(60)
        assert "in progress" in other.refusal(TOOL, action=action, confirmationCode=code(clock, 1))
        go_on.set()
        first.result()
    assert shop.spending() == sent


@pytest.mark.slow
def test_two_processes_racing_with_one_code_submit_once_and_pay_once(shop, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("ROHLIK_TOTP_SECRET", KEY)
    with over_stdio(tmp_path / "log") as far, in_process(folder, system_clock) as near, ThreadPoolExecutor() as pool:
        fill(near)
        far.call(TOOL)
        same = code(system_clock)
        submits = pool.map(lambda client: client.attempt(TOOL, confirmationCode=same)[0], [far, near, far, near])
        assert sum(submits) == 1
        for client in (far, near):
            assert "already used" in client.refusal(TOOL, confirmationCode=same)
        assert sum(pool.map(lambda client: client.attempt(TOOL, action="pay")[0], [near, far, near, far])) == 1
    assert shop.spending() == (1, 1)


FAILURES = [
    (refusal(401), "did not accept"),
    (refusal(400, "Nelze", http=200), "Nelze"),
    (Reply(b"", 429), "limiting requests"),
    (refusal(500), "is unknown"),
    (Reply(b"", 307, {"Location": SUBMIT}), "is unknown"),
    (Reply(b"<html>"), "is unknown"),
    (Reply({"data": None}), "is unknown"),
    (None, "is unknown"),
]


@pytest.mark.parametrize(("reply", "message"), FAILURES)
def test_a_failed_submit_is_not_repeated_and_cannot_be_paid(ready, shop, clock, reply, message):
    shop.next(SUBMIT, reply)
    assert message in ready.refusal(TOOL, confirmationCode=code(clock))
    ready.refusal(TOOL, action="pay", confirmationCode=code(clock, 1))
    assert shop.spending() == (1, 0)


@pytest.mark.parametrize(("reply", "message"), FAILURES)
def test_a_failed_payment_is_not_repeated(submitted, shop, reply, message):
    shop.next(PAY, reply)
    assert message in submitted.refusal(TOOL, action="pay")
    submitted.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 1)
    assert "Groceries" not in calendar(submitted)


def test_after_a_timeout_on_submit_the_upcoming_orders_are_checked(ready, shop, clock, monkeypatch):
    falls_silent(shop, monkeypatch, SUBMIT)
    reply = ready.refusal(TOOL, confirmationCode=code(clock))
    assert "is unknown" in reply and "timed out" in reply and "no new one so far" in reply
    assert "so as not to order twice" in ready.call(TOOL)
    assert shop.spending() == (1, 0)


def test_after_a_timeout_on_pay_an_order_that_went_through_is_found(submitted, shop, clock, monkeypatch):
    falls_silent(shop, monkeypatch, PAY)
    reply = submitted.refusal(TOOL, action="pay")
    assert "is unknown" in reply and "New among the upcoming orders:\nOrder 1100000100" in reply
    assert "could pay twice" in submitted.refusal(TOOL, action="pay", confirmationCode=code(clock, 1))
    assert shop.spending() == (1, 1)
    assert "order 1100000100" in calendar(submitted)


def test_upcoming_orders_that_cannot_be_read_are_not_called_none(submitted, shop):
    shop.next(PAY, refusal(500))
    shop.next("/upcoming", refusal(500))
    assert "could not be read" in submitted.refusal(TOOL, action="pay")


@pytest.mark.parametrize(
    ("result", "verdict", "payments"),
    [
        (("COMPLETE", "Refused"), "was declined", 2),
        (("FAILED", "Refused"), "was declined", 2),
        (("ADYEN_ACTION", "RedirectShopper"), "is unknown", 1),
        (("PENDING", "Authorised"), "is unknown", 1),
        (("COMPLETE", None), "is unknown", 1),
    ],
)
def test_payment_is_a_success_only_when_the_shop_says_so(submitted, shop, clock, result, verdict, payments):
    shop.pay_result = result
    assert verdict in submitted.refusal(TOOL, action="pay")
    submitted.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 1)
    submitted.refusal(TOOL, action="pay", confirmationCode=code(clock, 1))
    assert shop.spending() == (1, payments)


def test_a_submit_that_places_the_order_itself(ready, shop, clock):
    shop.submit_does = "places"
    assert "The order is placed" in ready.call(TOOL, confirmationCode=code(clock))
    ready.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 0)
    assert "order 1100000100" in calendar(ready)


def test_with_several_cards_one_must_be_named(ready, shop, clock):
    shop.cards = [CARD, CARD | {"id": "STORED02", "brand": "mc"}]
    ready.call(TOOL, confirmationCode=code(clock))
    for card in ("", "STORED03"):
        assert "one of STORED01, STORED02" in ready.refusal(TOOL, action="pay", storedPaymentMethodId=card)
    assert "Payment succeeded" in ready.call(TOOL, action="pay", storedPaymentMethodId="STORED02")
    assert shop.spending() == (1, 1)


def test_without_a_stored_card_the_website_is_the_way(ready, shop, clock):
    shop.cards = None
    assert "no stored card" in ready.call(TOOL, confirmationCode=code(clock))
    assert "no stored card" in ready.refusal(TOOL, action="pay")
    assert shop.spending() == (1, 0)


def test_adding_to_an_open_order_needs_no_slot_or_minimum(ready, shop, clock):
    shop.hold = shop.selected = None
    shop.lines[WINE]["quantity"] = 1
    assert "No open order" in ready.refusal(TOOL, isSuborder=True, confirmationCode=code(clock))
    shop.upcoming = [stock.order(7, 900, "CZK", shop.slots[NINE, "VIRTUAL"])]
    assert "with the open order" in ready.call(TOOL, isSuborder=True)
    assert not shop.suborder
    ready.call(TOOL, isSuborder=True, confirmationCode=code(clock, 1))
    assert shop.suborder
    assert "Payment succeeded: 400,00 Kč" in ready.call(TOOL, action="pay")
    assert calendar(ready).count("Groceries") == 1


def test_a_shop_left_set_to_join_an_open_order_is_pointed_out(ready, shop):
    shop.upcoming, shop.suborder = [stock.order(7, 900, "CZK")], True
    assert "may add this cart to the open order" in ready.call(TOOL)


def test_the_calendar_follows_the_upcoming_orders(submitted, shop, clock):
    submitted.call("diary_day", action="plan", date="2026-03-06", content="Bake bread")
    shop.lists_orders = False
    submitted.call(TOOL, action="pay")
    assert "Groceries 09:00–10:00, 899,00 Kč" in calendar(submitted)

    def synced():
        submitted.call("rohlik_orders", action="upcoming")
        return re.findall("Groceries.*", calendar(submitted))

    assert synced() == ["Groceries 09:00–10:00, 899,00 Kč"]
    shop.lists_orders = True
    first = "Groceries 09:00–10:00, order 1100000100, 899 CZK"
    assert synced() == synced() == [first]
    shop.lapsed, shop.sessions = None, set()
    assert synced() == [first]
    shop.upcoming.append(stock.order(7, 900, "CZK", shop.slots[TEN, "VIRTUAL"]))
    assert synced() == [first, "Groceries 10:00–11:00, order 7, 900 CZK"]
    shop.upcoming[1] = stock.order(7, 900, "CZK", shop.slots[71000, "VIRTUAL"])
    assert synced() == [first]
    assert "order 7" in submitted.call("diary_day", date="2026-03-07")

    # The first is delivered, and the second cancelled before its day.
    clock.advance(days=1)
    shop.upcoming = []
    assert synced() == [first]
    assert "order 7" not in submitted.call("diary_day", date="2026-03-07")
    assert "Bake bread" in calendar(submitted)


def test_a_slot_without_a_zone_is_in_home_time(client, shop, folder, clock):
    configure(folder, timezone="Pacific/Kiritimati")
    slot = {"since": "2026-03-06T09:00", "till": "2026-03-06T10:00"}
    shop.upcoming = [{"id": 7, "deliverySlot": slot}]
    client.call("rohlik_orders", action="upcoming")
    # It is past ten at home, and before nine in nearly every other zone: so it was delivered, and not cancelled.
    clock.advance(hours=7)
    shop.upcoming = []
    client.call("rohlik_orders", action="upcoming")
    assert "order 7" in calendar(client)


@pytest.mark.parametrize("lost", [SUBMIT, PAY])
def test_after_an_unknown_outcome_a_new_code_alone_does_not_order_again(ready, shop, clock, lost):
    shop.next(lost, None)
    ready.attempt(TOOL, confirmationCode=code(clock, -1))
    if lost == PAY:
        ready.call(TOOL)
        ready.refusal(TOOL, action="pay")
    assert "so as not to order twice" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending()[0] == 1
    ready.call(TOOL, confirmationCode=code(clock, 1))
    assert shop.spending()[0] == 2


@pytest.mark.parametrize(("reply", "state"), [(None, "unknown"), (lambda usual: usual(), "awaiting payment")])
def test_a_repeated_call_is_told_what_the_first_one_did(ready, shop, clock, reply, state):
    shop.next(SUBMIT, reply)
    ready.attempt(TOOL, confirmationCode=code(clock))
    again = ready.refusal(TOOL, confirmationCode=code(clock))
    assert again.startswith("Nothing was ordered by this call.")
    assert f"899,00 Kč was submitted within the last hour (state: {state})" in again


def test_showing_an_order_that_is_not_ready_does_not_free_the_code(ready, shop, clock):
    ready.call(TOOL)
    shop.lines[WINE]["quantity"] = 1
    assert "Not ready" in ready.call(TOOL)
    shop.lines[WINE]["quantity"] = 20
    assert "The order has changed" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)


def test_the_cart_is_checked_after_the_slow_read_of_orders(ready, shop, clock, folder):
    configure(folder, rohlikSpendingCap=1000)
    shop.next("/upcoming", lambda usual: (shop.lines[WINE].update(quantity=20), usual())[1])
    assert "spending cap" in ready.refusal(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (0, 0)


def test_a_refused_submit_that_placed_an_order_all_the_same_is_unknown(ready, shop, clock):
    shop.submit_does = "places"
    shop.next(SUBMIT, lambda usual: (usual(), refusal(409))[1])
    reply = ready.refusal(TOOL, confirmationCode=code(clock))
    assert "is unknown" in reply and "Order 1100000100" in reply and "Another attempt" not in reply


@pytest.mark.parametrize("habit", ["waits", "places"])
def test_an_order_listed_without_its_slot_is_in_the_calendar(ready, shop, clock, habit):
    shop.submit_does = habit
    shop.next("/upcoming", lambda usual: [order | {"deliverySlot": None} for order in usual()], times=3)
    ready.call(TOOL, confirmationCode=code(clock))
    ready.attempt(TOOL, action="pay")
    assert "Groceries 09:00–10:00, 899,00 Kč" in calendar(ready)


def test_checkout_does_not_depend_on_the_reply_to_selecting_a_slot(ready, shop, clock):
    shop.next("/checkout/timeslot", lambda usual: (usual(), Reply(b"OK"))[1])
    assert "waiting for payment" in ready.call(TOOL, confirmationCode=code(clock))


@pytest.mark.parametrize(("in_form", "submits"), [("Zítra 9:00–10:00", 1), ("Dnes 9:00–10:00", 0)])
def test_a_refusal_to_select_matters_unless_the_form_has_the_reserved_slot(ready, shop, clock, in_form, submits):
    def with_slot(usual):
        form = usual()
        form["checkout"]["formSections"]["timeslotSection"]["data"]["summary"] = in_form
        return form

    shop.next("/api/v2/checkout", with_slot, times=2)
    shop.next("/checkout/timeslot", refusal(404))
    ready.attempt(TOOL, confirmationCode=code(clock))
    assert shop.spending() == (submits, 0)


def test_a_cart_emptied_by_an_unanswered_submit_comes_with_the_warning(ready, shop, clock):
    shop.submit_does = "places"
    shop.next(SUBMIT, lambda usual: usual() and None)
    ready.refusal(TOOL, confirmationCode=code(clock))
    reply = ready.call(TOOL)
    assert "cart is empty" in reply and "so as not to order twice" in reply
