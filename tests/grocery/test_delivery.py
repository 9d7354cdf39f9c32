from datetime import datetime

import pytest

from tests.standins import rohlik_stock as stock
from tests.standins.rohlik import refusal, wrapped
from tests.standins.rohlik_stock import FULL, NINE, NINE_FIFTEEN


@pytest.fixture(autouse=True)
def four_whole_days(shop):
    shop.slots = stock.slots(range(6, 10), range(6, 22))


def test_slots_are_by_day_and_red_is_not_full(client):
    reply = client.call("rohlik_delivery", action="slots")
    assert [line for line in reply.splitlines() if "2026" in line] == [
        f"{name} 2026-03-0{day}:" for day, name in enumerate(["Friday", "Saturday", "Sunday", "Monday"], 6)
    ]
    assert f"{NINE} | 09:00–10:00 | 99 CZK | VIRTUAL" in reply
    assert str(FULL) not in reply
    assert "11:15–11:30" in reply and "09:15" not in reply
    assert len(reply) < 3_000


@pytest.mark.parametrize(("hour", "shown"), [(18, {"17", "18", "19"}), (0, {"06"})])
def test_slots_near_an_hour(client, hour, shown):
    reply = client.call("rohlik_delivery", action="slots", aroundHour=hour, cartTotal=812.5)
    assert {line.split(" | ")[1][:2] for line in reply.splitlines() if " | " in line} == shown
    assert "ON_TIME" in reply


@pytest.mark.parametrize(
    ("slot", "asked", "sent"),
    [
        (NINE_FIFTEEN, None, "ON_TIME"),
        (NINE_FIFTEEN, "VIRTUAL", "ON_TIME"),
        (NINE, None, "VIRTUAL"),
        (NINE, "on_time", "ON_TIME"),
        (51500, None, "EXPRESS"),
    ],
)
def test_a_slot_is_reserved_and_selected_with_its_own_type(client, shop, slot, asked, sent):
    shop.slots[51500, "EXPRESS"] = stock.slot(datetime(2026, 3, 5, 15), 30, "EXPRESS")
    assert "Reserved for 60 minutes" in client.call("rohlik_delivery", action="reserve", slotId=slot, slotType=asked)
    assert shop.hold is shop.selected is shop.slots[slot, sent]
    assert f"slotId {slot}" in client.call("rohlik_delivery")


def test_a_reservation_counts_only_if_the_shop_holds_it(client, shop):
    assert "is full" in client.refusal("rohlik_delivery", action="reserve", slotId=FULL)
    assert "no slot 5" in client.refusal("rohlik_delivery", action="reserve", slotId=5)
    shop.next("/timeslot-reservation", wrapped({"active": False}), "POST")
    assert "did not reserve" in client.refusal("rohlik_delivery", action="reserve", slotId=NINE)
    assert client.call("rohlik_delivery") == "Earliest delivery: Do 80 min | Dlouhá 1\nNo slot reserved."


def test_a_slot_that_the_form_did_not_take_is_still_reserved(client, shop):
    shop.next("/checkout/timeslot", refusal(404))
    reply = client.call("rohlik_delivery", action="reserve", slotId=NINE)
    assert "Reserved" in reply and "did not take it" in reply


def test_a_login_without_an_address_uses_the_one_delivered_to(client, shop):
    shop.address = None
    client.call("rohlik_delivery", action="slots")
    assert shop.seen[-1].query["addressId"] == ["7001"]
    shop.next("/delivery-address/list", wrapped([]))
    assert "no delivery address" in client.refusal("rohlik_delivery", action="slots")


def test_no_slots_at_all(client, shop):
    shop.slots = {}
    assert "no free delivery slot" in client.call("rohlik_delivery", action="slots")
