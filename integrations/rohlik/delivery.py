"""Delivery slots, and the hold on one."""

from datetime import datetime
from typing import Annotated, Any

from integrations.rohlik.shapes import KEYED, Moment, Price, Shape, Text, at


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
        """The colour in `capacity` does not tell: RED slots can be mostly free."""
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
