"""The cart."""

from decimal import Decimal
from typing import Annotated

from integrations.rohlik.shapes import KEYED, Price, Shape, Text, at


class Line(Shape):
    product_id: int
    order_field_id: Text = ""
    product_name: Text = ""
    textual_amount: Text = ""
    quantity: int
    price: Price = None
    """For one piece."""
    currency: Text = ""


class Unavailable(Shape):
    product_id: int | None = None
    product_name: Text = ""


class Cart(Shape):
    lines: Annotated[list[Line], KEYED] = at("items", [])
    total: Price = at("totalPrice")
    savings: Price = at("totalSavings")
    minimum: Price = at("minimalOrderPrice")
    submit_condition_passed: bool = False
    to_free_delivery: Price = at("freeDeliveryRemainingAmount")
    unavailable: Annotated[list[Unavailable], KEYED] = at("notAvailableItems", [])

    @property
    def currency(self) -> str:
        return next((line.currency for line in self.lines if line.currency), "")

    @property
    def shortfall(self) -> Decimal:
        """What is missing to the minimum order. A member's cart may pass under it."""
        if self.submit_condition_passed or not (self.total and self.minimum):
            return Decimal(0)
        return max(self.minimum.amount - self.total.amount, Decimal(0))

    def quantity(self, product_id: int) -> int:
        return sum(line.quantity for line in self.lines if line.product_id == product_id)
