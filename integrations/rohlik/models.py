"""The shop's replies: products, the cart, delivery slots, the checkout form, orders and the account."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import field_validator

from integrations.rohlik.shapes import KEYED, Moment, Price, Shape, Text, amount_in, at

_CALCULATION = "checkout.additionalSections.calculation.data"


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


class ProductCard(Goods):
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


class FirstDelivery(Shape):
    text: Text = at("firstDeliveryText.default", "")
    place: Text = at("deliveryLocationText", "")
    delivery_type: Text = ""


class Slot(Shape):
    slot_id: int
    type: Text = ""
    local_since: Moment = at("since")
    local_till: Moment = at("till")
    zoned_since: Moment = at("interval.since")
    zoned_till: Moment = at("interval.till")
    time_window: Text = ""
    price: Price = None
    premium: bool = False
    eco: bool = False
    free_percent: float | None = at("timeSlotCapacityDTO.totalFreeCapacityPercent")
    info: dict[str, Any] = at("slotInfo", {})

    @property
    def since(self) -> datetime | None:
        return self.zoned_since or self.local_since

    @property
    def till(self) -> datetime | None:
        return self.zoned_till or self.local_till

    @property
    def full(self) -> bool:
        """Whether no capacity is left. The colour in `capacity` does not tell: RED slots can be mostly free."""
        return self.free_percent == 0


class Day(Shape):
    hours: Annotated[list[list[Slot]], KEYED] = at("slots", [])


class Preselected(Shape):
    slot: Slot | None = None


class PriceLevel(Shape):
    currency: Text = ""


class Timetable(Shape):
    express: Slot | None = at("expressSlot")
    days: list[Day] = at("availabilityDays", [])
    preselected: list[Preselected] = at("preselectedSlots", [])
    levels: list[PriceLevel] = at("priceLevels", [])

    @property
    def currency(self) -> str:
        return next((level.currency for level in self.levels if level.currency), "")

    @property
    def slots(self) -> list[Slot]:
        """Each slot once. An id may come with more than one type."""
        listed = [slot for day in self.days for hour in day.hours for slot in hour]
        offered = [self.express, *(choice.slot for choice in self.preselected), *listed]
        return list({(slot.slot_id, slot.type): slot for slot in offered if slot}.values())


class Hold(Shape):
    active: bool = False
    slot_id: int | None = at("reservationDetail.slotId")
    slot_type: Text = at("reservationDetail.slotType", "")
    window: Text = at("reservationDetail.dayAndTimeWindow", "")
    minutes: int | None = at("reservationDetail.duration")


class Section(Shape):
    valid: bool | None = at("data.valid")
    mandatory: bool = at("data.mandatory", True)
    summary: Text = at("data.summary", "")


class Charge(Shape):
    label: Text = ""
    formatted_price: Text = ""


class Form(Shape):
    valid: bool | None = at("checkout.formSections.allSectionsValid")
    sections: dict[str, Section] = at("checkout.formSections", {})
    """By short name: address, contact, courier, packaging, timeslot, payment."""
    price: Text = at(f"{_CALCULATION}.approxPrice", "")
    charges: list[Charge] = at(f"{_CALCULATION}.priceComposition", [])

    @field_validator("sections", mode="before")
    @classmethod
    def _by_short_name(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {name.removesuffix("Section"): item for name, item in value.items() if name.endswith("Section")}

    @property
    def amount(self) -> Decimal | None:
        return amount_in(self.price)

    @property
    def incomplete(self) -> list[str]:
        return [name for name, section in self.sections.items() if section.mandatory and section.valid is False]

    def summary(self, name: str) -> str:
        section = self.sections.get(name)
        return section.summary if section and section.valid is not False else ""


class OpenOrder(Shape):
    """An order that the cart could be added to."""

    title: Text = ""
    basic: Text = ""
    merge_active: bool = False
    disabled_reason: Text = ""


class StoredCard(Shape):
    id: str
    brand: Text = ""
    last_four: Text = ""
    holder_name: str = ""


class Submission(Shape):
    """The reply to submit. Its shape, like `Payment`'s, rests on one source, which shows only success."""

    status: Text = at("data.status", "")
    cards: list[StoredCard] = at("data.data.payload.storedPaymentMethods", [])

    @property
    def awaits_card(self) -> bool:
        return self.status == "ADYEN_PAYMENT"


class Payment(Shape):
    status: Text = ""
    result: Text = at("data.payload.resultCode", "")

    @property
    def paid(self) -> bool:
        return self.status == "COMPLETE" and self.result == "Authorised"

    @property
    def declined(self) -> bool:
        """Whether the card was refused. What is neither this nor paid, such as 3-D Secure, may end in a charge."""
        return self.result in ("Refused", "Cancelled")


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
