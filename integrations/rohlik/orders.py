"""Orders, past and upcoming."""

from decimal import Decimal

from integrations.rohlik.shapes import Moment, Price, Shape, Text, at


class Item(Shape):
    id: int | None = None
    name: Text = ""
    amount: Decimal | None = None
    textual_amount: Text = ""
    total: Price = at("priceComposition.total")


class Order(Shape):
    id: Text
    order_time: Moment = None
    state: Text = ""
    items_count: int | None = None
    total: Price = at("priceComposition.total")
    delivery_price: Price = at("priceComposition.delivery")
    since: Moment = at("deliverySlot.since")
    till: Moment = at("deliverySlot.till")
    items: list[Item] = at("items", [])
