"""Choosing and reserving a delivery slot."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from diary.errors import BadInput, NotFound
from diary.grocery.cart import held_still
from diary.grocery.shop import GroceryError
from diary.home import Home
from integrations.rohlik.errors import ShopError

if TYPE_CHECKING:
    from integrations.rohlik.models import Cart, Hold, Slot
    from integrations.rohlik.shop import Shop

WHOLE_HOUR = "VIRTUAL"
QUARTER_HOUR = "ON_TIME"


@dataclass(frozen=True)
class Reservation:
    slot: Slot
    hold: Hold
    currency: str
    not_selected: str
    """Why the checkout form did not take the slot, if it did not."""


def offer(shop: Shop, cart_total: float, around_hour: int | None) -> tuple[dict[date | None, list[Slot]], str]:
    """Return each day's free slots worth showing, in order of time, and their currency. A full day has none."""
    if around_hour is not None and not 0 <= around_hour <= 23:
        raise BadInput("aroundHour must be from 0 to 23.")
    _check_total(cart_total)
    timetable = shop.timetable(cart_total)
    free: dict[date | None, list[Slot]] = defaultdict(list)
    for slot in sorted(timetable.slots, key=lambda slot: (f"{slot.since}", slot.type != WHOLE_HOUR)):
        free[slot.since.date() if slot.since else None] += [] if slot.full else [slot]
    days = {
        day: _whole_hours(slots) if around_hour is None else _near(slots, around_hour) for day, slots in free.items()
    }
    return days, timetable.currency or shop.currency


def reserve(home: Home, shop: Shop, slot_id: int, slot_type: str, cart_total: float) -> Reservation:
    _check_total(cart_total)
    with held_still(home):
        # Read even when the total is given: it finds a lapsed login, which would reserve for a visitor.
        cart = shop.cart()
        timetable = shop.timetable(cart_total or total_of(cart))
        slot = find(timetable.slots, slot_id, slot_type)
        if slot is None:
            raise NotFound(f"The shop offers no slot {slot_id} now. Pick one from action=slots.")
        if slot.full:
            raise GroceryError(f"Slot {slot_id} is full. Pick another from action=slots.")
        hold = shop.reserve(slot)
        if not hold.active or hold.slot_id not in (None, slot_id):
            raise GroceryError(f"The shop did not reserve slot {slot_id}. Pick another from action=slots.")
        not_selected = ""
        try:
            shop.select(slot)
        except ShopError as error:
            not_selected = str(error)
    return Reservation(slot, hold, timetable.currency or shop.currency, not_selected)


def find(slots: list[Slot], slot_id: int | None, slot_type: str) -> Slot | None:
    """The slot with this id. The type only decides between slots that share an id."""
    same_id = (slot for slot in slots if slot.slot_id == slot_id)
    wanted = slot_type.strip().upper()
    return min(same_id, key=lambda slot: (slot.type != wanted, slot.full, slot.type != WHOLE_HOUR), default=None)


def total_of(cart: Cart) -> float:
    return float(cart.total.amount) if cart.total else 0


def _check_total(cart_total: float) -> None:
    if not 0 <= cart_total < 1e9:
        raise BadInput("cartTotal must be the cart's price, from 0 up.")


def _hour(slot: Slot) -> int:
    return slot.since.hour if slot.since else 0


def _whole_hours(slots: list[Slot]) -> list[Slot]:
    """Leave out the quarter-hours of each hour that is free as a whole."""
    covered = {_hour(slot) for slot in slots if slot.type == WHOLE_HOUR}
    return [slot for slot in slots if slot.type != QUARTER_HOUR or _hour(slot) not in covered]


def _near(slots: list[Slot], hour: int) -> list[Slot]:
    """The slots within an hour of `hour`, or else the nearest there are."""
    reach = max(min((abs(_hour(slot) - hour) for slot in slots), default=0), 1)
    return [slot for slot in slots if abs(_hour(slot) - hour) <= reach]
