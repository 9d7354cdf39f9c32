import pytest

from tests.standins.rohlik import wrapped
from tests.standins.rohlik_stock import DAIRY, MILK, Product


def listed(reply):
    return [int(line.split()[0]) for line in reply.splitlines()[1:]]


def test_a_result_is_one_line_and_adverts_are_left_out(client):
    assert client.call("rohlik_search", query="mléko").splitlines()[1:] == [
        "1001 | Mléko plnotučné | 500 ml | 28.90 Kč | 57.80 Kč/l | in stock | favourite",
        "1005 | Mléko kozí | 500 ml | 45 Kč | 90 Kč/l | sold out",
    ]


def test_names_lose_their_markup_and_keep_their_text(client):
    assert "| Víno červené M&M |" in client.call("rohlik_search", query="víno")


def test_the_query_arrives_as_typed(client, shop):
    query = 'sůl & pepř #1 limit=9 "100%"'
    assert "No products found" in client.call("rohlik_search", query=query)
    fixed = {"offset": ["0"], "companyId": ["1"], "filterData": ['{"filters":[]}'], "canCorrect": ["true"]}
    assert shop.seen[-1].query == {"search": [query], "limit": ["15"], **fixed}


def test_the_limit_is_met_past_many_adverts_and_non_favourites(client, shop):
    shop.products = {id: Product(id, "Sýr", 9, promoted=id < 9, favourite=id % 40 == 0) for id in range(1, 130)}
    assert listed(client.call("rohlik_search", query="sýr", limit=2)) == [9, 10]
    assert listed(client.call("rohlik_search", query="sýr", favouriteOnly=True)) == [40, 80, 120]


def test_an_active_sale_shows_and_what_is_missing_is_not_zero(client, shop):
    sales = [{"active": True, "type": "sale", "price": {"full": 5}}, {"active": False, "price": {"full": 1}}, None]
    hit = {"productId": MILK, "productName": "Mléko", "price": None, "badge": None, "inStock": None, "sales": sales}
    shop.next("/search-metadata", wrapped({"productList": [hit, None]}))
    reply = client.call("rohlik_search", query="x")
    assert reply.splitlines()[1:] == ["1001 | Mléko | price unknown | sale 5 (sale) | stock unknown"]


def test_last_minute_goods_show_sale_price_stock_and_expiry(client):
    assert client.call("rohlik_search", action="last_minute", categoryId=DAIRY).splitlines()[1:] == [
        "1002 | Jogurt bílý | 500 ml | 11.90 CZK, was 19.90 CZK | unit price 23.80 CZK | 4 in stock | Spotřeba zítra"
    ]
    assert "No last-minute goods in category 7" in client.call("rohlik_search", action="last_minute", categoryId=7)


def test_last_minute_reads_pages_and_batches_of_cards(client, shop):
    shop.products = {id: Product(id, "Sýr", 9, sale=5) for id in range(1, 46)}
    assert listed(client.call("rohlik_search", action="last_minute", limit=200)) == list(range(1, 46))
    assert listed(client.call("rohlik_search", action="last_minute", limit=15)) == list(range(1, 16))


def test_a_long_list_is_cut_to_fit(client, shop):
    shop.products = {id: Product(id, "Sýr " * 100, 9) for id in range(1, 300)}
    reply = client.call("rohlik_search", query="sýr", limit=200)
    assert len(reply) < 20_000
    assert reply.endswith("more did not fit.")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("search", {}, "needs query"),
        ("search", {"query": " "}, "blank"),
        ("search", {"query": "x", "limit": 201}, "1 to 200"),
        ("orders", {"limit": 0}, "1 to 200"),
        ("cart", {"productId": MILK}, "action=add"),
        ("cart", {"action": "add", "productId": MILK, "quantity": 0}, "at least 1"),
        ("cart", {"action": "update", "productId": MILK, "quantity": -1}, "negative"),
        ("cart", {"action": "remove"}, "orderFieldId or productId"),
        ("delivery", {"action": "slots", "aroundHour": 24}, "0 to 23"),
        ("delivery", {"action": "slots", "cartTotal": -1}, "cartTotal"),
    ],
)
def test_a_bad_argument_never_reaches_the_shop(client, shop, tool, arguments, cause):
    assert cause in client.refusal(f"rohlik_{tool}", **arguments)
    assert shop.seen == []
