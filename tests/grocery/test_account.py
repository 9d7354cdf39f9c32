from decimal import Decimal

import pytest

from integrations.rohlik.session import Credentials, Session
from integrations.rohlik.shapes import amount_in
from integrations.rohlik.shop import Shop
from tests.grocery.shopping import fill
from tests.standins import rohlik_stock as stock
from tests.standins.rohlik import wrapped


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "Premium membership: active, 20 days left.\nOrders under the minimum: 0 of 4 left\nSaved so far: 1234.50"),
        ({"action": "announcements"}, "Kurýr je na cestě\nSvátky | Máme zavřeno & klid"),
        ({"action": "bags"}, "Reusable bags: 0 of at most 10 | deposit 50 CZK"),
        ({"action": "checkout"}, "incomplete.\naddress: Dlouhá 1 Praha\ncourier: nothing stated\ntimeslot: missing"),
        ({"action": "shopping_list"}, "shoppingListId 41 | Víkend | 2 products"),
        (
            {"action": "shopping_list", "shoppingListId": 41},
            "2 × Mléko plnotučné | 500 ml | 28.90 CZK | productId 1001",
        ),
        ({"action": "shopping_list", "shoppingListId": "41"}, "Mléko kozí | 500 ml | 45 CZK | sold out"),
    ],
)
def test_account(client, arguments, expected):
    assert expected in client.call("rohlik_account", **arguments)


@pytest.mark.parametrize("id", ["42", "..", "../preview", "41?x=1"])
def test_a_list_id_stays_one_part_of_the_path(client, shop, id):
    assert "no shopping list" in client.refusal("rohlik_account", action="shopping_list", shoppingListId=id)
    folders = [seen.path.rpartition("/")[0] for seen in shop.seen[1:]]
    assert folders == ["/api/v2/shopping-lists/id", "/api/v1/shopping-lists/id"]


@pytest.mark.parametrize("amount", [12, {"amount": 12}, {"full": 12, "currency": None}])
def test_money_in_each_shape(client, shop, amount):
    shop.next("/premium/profile", wrapped({"premiumLimits": None, "savings": {"total": {"amount": amount}}}))
    assert client.call("rohlik_account").endswith("Saved so far: 12")


def test_orders(client, shop):
    assert len(client.call("rohlik_orders").splitlines()) == 10
    assert len(set(client.call("rohlik_orders", limit=200).splitlines())) == 60
    assert client.call("rohlik_orders", action="detail", orderId="1100000060").splitlines() == [
        "Order 1100000060 | placed 2026-03-01 08:10 | 2 products | 912.40 CZK",
        "2 × Mléko plnotučné | 57.80 CZK in all | productId 1001",
        "1 × Víno | price unknown | productId 1003",
    ]
    assert "no order 5" in client.refusal("rohlik_orders", action="detail", orderId=5)
    assert client.call("rohlik_orders", action="upcoming") == "No upcoming orders."
    shop.upcoming = [stock.order(7, 900, "CZK", shop.slots[stock.NINE, "VIRTUAL"])]
    assert "delivery Friday 2026-03-06 09:00–10:00" in client.call("rohlik_orders", action="upcoming")


def test_a_sibling_shop_is_priced_in_its_own_currency(client, shop):
    shop.symbol, shop.currency = "€", "EUR"
    fill(client)
    for tool, arguments in [
        ("search", {"query": "mléko"}),
        ("search", {"action": "last_minute"}),
        ("cart", {"action": "check"}),
        ("delivery", {"action": "slots"}),
        ("orders", {"action": "detail", "orderId": 1100000060}),
    ]:
        reply = client.call(f"rohlik_{tool}", **arguments)
        assert ("€" in reply or "EUR" in reply) and "Kč" not in reply and "CZK" not in reply


def test_a_known_shop_has_a_currency_for_bare_amounts():
    assert Shop(Session(Credentials("https://www.kifli.hu", "unused", "unused"))).currency == "HUF"


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("1 011 Kč", "1011"),
        ("cca 1\u202f011,5 Kč", "1011.5"),
        ("1.011,50 €", "1011.5"),
        ("€1,011.50", "1011.5"),
        ("1.011 €", "1011"),
        ("39,90 €", "39.9"),
        ("1 234 567 Ft", "1234567"),
        ("1011,- Kč", "1011"),
        ("900 až 1 000 Kč", None),
        ("", None),
    ],
)
def test_prices_written_for_people(text, amount):
    assert amount_in(text) == (amount and Decimal(amount))


def test_a_list_is_found_under_either_version(client, shop):
    shop.next("/api/v1/shopping-lists/id/42", {"name": "Oslava", "products": []})
    assert client.call("rohlik_account", action="shopping_list", shoppingListId=42) == "Oslava: 0 products."


def test_membership_is_as_of_now_if_the_shop_says_it_and_else_as_of_the_login(client, shop):
    client.call("rohlik_cart")
    shop.next("/user", wrapped({"user": {"id": 501, "premium": {"active": True, "remainingDays": 3}}}))
    assert "active, 3 days left" in client.call("rohlik_account")
    shop.next("/user", wrapped({"user": {"id": 501}}))
    assert "active, 20 days left" in client.call("rohlik_account")
