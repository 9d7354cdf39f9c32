"""Products, as the search and the product cards describe them."""

from integrations.rohlik.shapes import Price, Shape, Text, at


class Badge(Shape):
    slug: str = ""
    type: str = ""
    text: Text = ""


class Sale(Shape):
    active: bool = False
    type: Text = ""
    price: Price = None


class Goods(Shape):
    product_id: int
    brand: Text = ""
    textual_amount: Text = ""
    unit: Text = ""


class Product(Goods):
    product_name: Text = ""
    price: Price = None
    price_per_unit: Price = None
    in_stock: bool | None = None
    unavailability_reason: Text = ""
    favourite: bool = False
    badges: list[Badge] = at("badge", [])
    sales: list[Sale] = at("sales", [])

    @property
    def advert(self) -> bool:
        return any(badge.slug == "promoted" for badge in self.badges)


class Hits(Shape):
    products: list[Product] = at("productList", [])


class Listing(Shape):
    ids: list[int] = at("productIds", [])


class Card(Goods):
    name: Text = ""
    original_price: Price = at("prices.originalPrice")
    sale_price: Price = at("prices.salePrice")
    sale_id: int | str | None = at("prices.saleId")
    unit_price: Price = at("prices.unitPrice")
    currency: Text = at("prices.currency", "")
    availability: str | None = at("stock.availabilityStatus")
    left: int | None = at("stock.maxAvailableAmount")
    badges: list[Badge] = at("badges", [])

    @property
    def in_stock(self) -> bool | None:
        return None if self.availability is None else self.availability == "AVAILABLE"

    @property
    def expiry(self) -> str:
        return next((badge.text for badge in self.badges if badge.type == "EXPIRING"), "")
