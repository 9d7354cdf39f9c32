"""The account: who is logged in, membership, news, bags and shopping lists."""

from decimal import Decimal

from integrations.rohlik.shapes import Price, Shape, Text, at


class Login(Shape):
    user_id: int | None = at("user.id")
    address_id: int | None = at("address.id")
    premium: bool | None = at("user.premium.active")
    premium_days: int | None = at("user.premium.remainingDays")


class Address(Shape):
    id: int | None = at("address.id")
    delivered_to: bool = at("address.isDeliveredTo", False)


class Allowance(Shape):
    enabled: bool = True
    remaining: int | None = None
    total: int | None = None


class Premium(Shape):
    small_orders: Allowance | None = at("premiumLimits.ordersWithoutPriceLimit")
    free_express: Allowance | None = at("premiumLimits.freeExpressLimit")
    savings: Price = at("savings.total")


class Announcement(Shape):
    title: Text = ""
    content: Text = ""
    additional_content: Text = ""


class News(Shape):
    items: list[Announcement] = at("announcements", [])


class Bags(Shape):
    current: int | None = None
    max: int | None = None
    deposit: Price = None


class ListPreview(Shape):
    id: Text
    name: Text = ""
    number_of_products: int | None = None


class ListEntry(Shape):
    product_id: int | None = None
    amount: Decimal | None = None


class ShoppingList(Shape):
    name: Text = ""
    entries: list[ListEntry] = at("products", [])
