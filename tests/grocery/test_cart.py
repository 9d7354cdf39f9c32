from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.standins.rohlik import refusal, wrapped
from tests.standins.rohlik_stock import MILK, SOLD_OUT, WINE, YOGHURT
from tests.support import in_process


def add(client, product, quantity=1, **more):
    return client.attempt("rohlik_cart", action="add", productId=product, quantity=quantity, **more)


def test_a_change_reports_what_the_cart_holds(client, shop):
    assert client.call("rohlik_cart") == "The cart is empty."
    add(client, WINE)
    add(client, MILK, 2)
    assert add(client, MILK)[1].splitlines() == [
        "Now in the cart:",
        "3 × Mléko plnotučné | 500 ml | 28.90 CZK each | productId 1001 | orderFieldId 661001",
        "The rest: 1 × Víno červené M&M",
        "Cart: 2 products, 486.70 CZK, 262.30 short of the minimum order of 749 CZK.",
    ]
    assert shop.requests("/v2/cart", "POST")[-1].body["actionId"] is None


def test_last_minute_goods_get_their_sale_price(client, shop):
    assert "sale price, near expiry: Spotřeba zítra" in add(client, YOGHURT)[1]
    assert shop.total == 11.9


def test_full_price_passes_over_goods_near_expiry(client, shop):
    add(client, YOGHURT, fullPrice=True)
    assert shop.total == 19.9


def test_a_sale_price_that_the_shop_did_not_give_is_reported(client, shop):
    def ignore_the_sale(usual):
        reply = usual()
        shop.lines[YOGHURT]["price"] = 19.9
        return reply

    shop.next("/v2/cart", ignore_the_sale, "POST")
    assert "does not show the sale price of 11.90 CZK" in add(client, YOGHURT)[1]


def test_nothing_is_added_at_full_price_because_a_lookup_failed(client, shop):
    shop.next("/products/card", refusal(500))
    assert "Nothing was added" in add(client, YOGHURT)[1]
    assert shop.lines == {}


def test_a_sold_out_product_that_the_shop_silently_skips_is_an_error(client):
    accepted, reply = add(client, SOLD_OUT)
    assert not accepted
    assert "holds 0 of product 1005" in reply and "sold out" in reply


def test_fewer_than_asked_for_is_said(client):
    reply = add(client, YOGHURT, 9)[1]
    assert "holds 4 of product 1002, not the 9 asked for" in reply and "fullPrice" in reply
    assert "fullPrice" not in add(client, MILK, 99)[1]


def test_the_shops_reason_for_refusing_is_passed_on(client):
    accepted, reply = add(client, 7)
    assert not accepted
    assert "Produkt nenalezen" in reply


def test_an_add_whose_reply_is_lost_is_not_repeated(client, shop):
    shop.next("/v2/cart", lambda usual: usual() and None, "POST")
    accepted, reply = add(client, MILK, 2)
    assert accepted and "2 × Mléko" in reply
    assert len(shop.requests("/v2/cart", "POST")) == 1


def test_a_retried_add_adds_once_whichever_server_it_reaches(client, shop, folder, clock):
    with in_process(folder, clock) as other, ThreadPoolExecutor(2) as pool:
        replies = [reply for _, reply in pool.map(lambda session: add(session, MILK, 2), (client, other))]
    add(client, WINE)
    replies.append(add(client, MILK, 2)[1])
    assert all("2 × Mléko" in reply for reply in replies)
    assert sum("already added" in reply for reply in replies) == 2
    assert len(shop.requests("/v2/cart", "POST")) == 2
    clock.now += timedelta(minutes=11)
    assert "4 × Mléko" in add(client, MILK, 2)[1]


def test_a_retry_adds_only_what_did_not_arrive(client, shop):
    shop.next("/v2/cart", refusal(500), "POST")
    assert not add(client, MILK)[0]
    shop.next("/v2/cart", lambda usual: usual(), "GET")
    shop.next("/v2/cart", refusal(503), "GET")
    assert "effect is unknown" in add(client, MILK)[1]
    assert "1 × Mléko" in add(client, MILK)[1]


def test_an_add_after_another_change_is_no_retry(client, shop):
    add(client, MILK, 2)
    client.call("rohlik_cart", action="update", productId=MILK, quantity=1)
    assert "3 × Mléko" in add(client, MILK, 2)[1]
    shop.lines.clear()
    assert "2 × Mléko" in add(client, MILK, 2)[1]


def test_a_change_that_cannot_be_read_back_is_unknown(client, shop):
    shop.next("/v2/cart", lambda usual: usual(), "GET")
    shop.next("/v2/cart", refusal(503), "GET")
    assert "effect is unknown" in add(client, MILK)[1]


@pytest.mark.parametrize("method", ["PUT", "POST"])
def test_update_works_with_either_shops_method(client, shop, method):
    shop.update_method = method
    add(client, MILK)
    assert "5 × Mléko" in client.call("rohlik_cart", action="update", orderFieldId=661001, quantity=5)


@pytest.mark.parametrize(
    "arguments",
    [
        {"action": "remove", "orderFieldId": "661002"},
        {"action": "remove", "productId": YOGHURT},
        {"action": "update", "orderFieldId": 661002, "quantity": 0},
    ],
)
def test_removing(client, shop, arguments):
    add(client, MILK)
    add(client, YOGHURT)
    assert "Product 1002 is removed" in client.call("rohlik_cart", **arguments)
    assert list(shop.lines) == [MILK]


def test_an_unknown_line_changes_nothing(client, shop):
    add(client, MILK)
    assert "no line with orderFieldId '5'" in client.refusal("rohlik_cart", action="remove", orderFieldId="5")
    assert shop.requests("/v2/cart", "DELETE") == []


def test_check_names_what_has_sold_out(client, shop):
    add(client, MILK)
    assert "Everything is available" in client.call("rohlik_cart", action="check")
    shop.products[MILK].left = 0
    assert "Not available: 1001 Mléko plnotučné" in client.call("rohlik_cart", action="check")


@pytest.mark.parametrize("items", [None, {}, []])
def test_every_shape_of_an_empty_cart(client, shop, items):
    shop.next("/v2/cart", wrapped({"items": items, "totalPrice": None, "minimalOrderPrice": 749}))
    assert client.call("rohlik_cart") == "The cart is empty."


def test_a_reply_without_a_cart_is_not_an_empty_cart(client, shop):
    shop.next("/v2/cart", wrapped(None))
    assert "cannot be read" in client.refusal("rohlik_cart")
