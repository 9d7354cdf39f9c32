"""`rohlik_delivery`: when the shop can deliver."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from diary.grocery import slots as choosing
from diary.grocery.amounts import money, window
from diary.journal.wording import weekday
from diary.mcp_tools.rohlik.common import fitted, grocery_tool, lines, row, shopping
from diary.mcp_tools.toolkit import Call, Param
from diary.words import counted

if TYPE_CHECKING:
    from integrations.rohlik.delivery import Slot


def info(call: Call) -> str:
    with shopping(call) as shop:
        first, hold = shop.first_delivery(), shop.hold()
    return lines(
        row(f"Earliest delivery: {first.text or 'not stated'}", first.place, first.delivery_type),
        row("Reserved", hold.window, hold.slot_id and f"slotId {hold.slot_id}") if hold.active else "No slot reserved.",
    )


def slots(call: Call, cart_total: float = 0, around_hour: int | None = None) -> str:
    with shopping(call) as shop:
        choice = choosing.offer(shop, cart_total, around_hour)
    if not any(choice.days.values()):
        return "The shop has no free delivery slot now. Try later."
    return lines(
        f"Free slots{'' if around_hour is None else f' nearest to {around_hour}:00'}, as slotId, time, fee, slotType:",
        fitted(_by_day(choice)),
        around_hour is None and "aroundHour also shows the 15-minute slots.",
    )


def reserve(call: Call, slot_id: int, slot_type: str = "", cart_total: float = 0) -> str:
    with shopping(call) as shop:
        made = choosing.reserve(call.home, shop, slot_id, slot_type, cart_total)
    day = made.slot.since and weekday(made.slot.since.date())
    held = made.hold.minutes and f" for {counted(made.hold.minutes, 'minute')}"
    return lines(
        f"Reserved{held or ''}: {row(day, _slot(made.slot, made.currency))}",
        made.not_selected and f"The checkout form did not take it yet; submit tries again. {made.not_selected}",
    )


def _by_day(choice: choosing.Choice) -> Iterator[str]:
    for day, free in choice.days.items():
        yield f"{weekday(day) if day else 'Day not stated'}:{'' if free else ' none free'}"
        yield from (_slot(slot, choice.currency) for slot in free)


def _slot(slot: Slot, currency: str) -> str:
    return row(
        slot.slot_id,
        window(slot.since, slot.till) if slot.since else slot.time_window,
        money(slot.price, currency),
        slot.type,
        slot.premium and "premium",
        slot.eco and "eco",
    )


TOOL = grocery_tool(
    name="rohlik_delivery",
    title="Grocery delivery",
    description=(
        "Grocery delivery times.\n"
        "info (default): the earliest, and the reserved slot.\n"
        "slots: free slots by day.\n"
        "reserve: hold slotId for checkout."
    ),
    params={
        "slotId": Param(int),
        "slotType": Param(str, "As listed; optional"),
        "cartTotal": Param(float, "For exact fees"),
        "aroundHour": Param(int, "0 to 23: slots near this hour"),
    },
    actions={action.__name__: action for action in (info, slots, reserve)},
    destructive=True,  # a reservation gives up the slot that was held before
)
