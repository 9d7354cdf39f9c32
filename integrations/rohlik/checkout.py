"""The checkout form, and the replies to submit and pay. Those two rest on one source, which shows only success."""

from decimal import Decimal
from typing import Any

from pydantic import field_validator

from integrations.rohlik.shapes import Shape, Text, amount_in, at

_CALCULATION = "checkout.additionalSections.calculation.data"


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
        """Anything that is neither this nor paid, such as 3-D Secure, may still end in a charge."""
        return self.result in ("Refused", "Cancelled")
