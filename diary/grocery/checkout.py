"""Showing an order and submitting it. That may spend money, so it is sent at most once, and only as approved."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from diary.grocery import codes, quote, records, slots, spending
from diary.grocery.quote import Quote, Terms
from diary.grocery.records import Card, Submitted
from diary.grocery.spending import MEMORY, Outcome
from diary.home import Home
from integrations.rohlik.errors import NoAnswer, Rejected, ShopError

if TYPE_CHECKING:
    from integrations.rohlik.delivery import Slot
    from integrations.rohlik.orders import Order
    from integrations.rohlik.shop import Shop


@dataclass(frozen=True)
class Preview:
    quote: Quote
    obstacles: list[str]
    changed: list[str] = field(default_factory=list)
    """What differs from the order that the owner saw before giving a code."""
    warning: str = ""
    """About a recent checkout that may have placed an order already."""
    unseen: bool = False
    """Whether a code was given although no order had been shown."""


@dataclass(frozen=True)
class Ready:
    quote: Quote
    slot: Slot | None
    earlier_orders: list[Order] | None


def preview(home: Home, shop: Shop, *, suborder: bool) -> Preview:
    codes.require_key(home.config)
    with spending.alone(home):
        return _show(home, quote.take(shop, suborder=suborder))


def submit(home: Home, shop: Shop, code: str, *, suborder: bool) -> Preview | Outcome:
    """A `Preview` means that nothing was submitted."""
    with spending.alone(home):
        with spending.before_sending("Nothing was ordered by this call.", _warning(home)):
            codes.spend(home, code)
            ready = _prepare(home, shop, suborder)
            if isinstance(ready, Preview):
                return ready
            final, slot, earlier = ready.quote, ready.slot, ready.earlier_orders
            record = Submitted(
                stage="unknown",
                at=home.clock(),
                terms=final.terms,
                suborder=suborder,
                total=final.total,
                slot=final.slot,
                since=slot.since if slot else None,
                till=slot.till if slot else None,
                earlier_orders=None if earlier is None else [order.id for order in earlier],
                cards=[],
            )
            spending.about_to_send(home, record)
        try:
            reply = shop.submit()
        except ShopError as error:
            outcome = Outcome("unknown", str(error), record, spending.upcoming(home, shop))
            return (
                outcome
                if isinstance(error, NoAnswer) or outcome.new_orders
                else spending.rejected(home, outcome, "closed")
            )
        if not reply.awaits_card:
            said = f"The shop's status is {reply.status or 'missing'}."
            outcome = Outcome("unknown", said, record, spending.upcoming(home, shop))
            if not outcome.new_orders:
                return outcome
            spending.remember(home, replace(record, stage="closed"))
            return spending.in_calendar(home, replace(outcome, result="placed"))
        cards = [Card(card.id, card.brand, card.holder_name, card.last_four) for card in reply.cards]
        record = replace(record, stage="awaiting payment", terms=_terms_to_pay(shop, final), cards=cards)
        spending.remember(home, record)
        return Outcome("awaiting payment", reply.status, record, spending.upcoming(home, shop))


def _unsettled(home: Home) -> Submitted | None:
    last = records.submitted(home)
    return last if last and last.stage != "closed" and home.clock() - last.at < MEMORY else None


def _warning(home: Home) -> str:
    if not (last := _unsettled(home)):
        return ""
    return (
        f"Warning: an order of {last.total} was submitted within the last hour (state: {last.stage}). "
        "Check rohlik_orders action=upcoming, so as not to order twice."
    )


def _show(home: Home, now: Quote, changed: list[str] | None = None, *, prepared: bool = False) -> Preview:
    obstacles = quote.obstacles(now, home.config.rohlik_spending_cap, prepared=prepared)
    # No code is asked for an order that is not ready, so the one shown before it still binds.
    if not obstacles:
        records.set_shown(home, now.terms)
    return Preview(now, obstacles, changed or [], _warning(home))


def _prepare(home: Home, shop: Shop, suborder: bool) -> Preview | Ready:
    """Complete the shop's form, and make sure that the order is still the one that the owner saw."""
    cap, last = home.config.rohlik_spending_cap, records.shown(home)
    seen = last[1] if last and timedelta(0) <= home.clock() - last[0] < MEMORY else None
    first = quote.take(shop, suborder=suborder)
    if not seen:
        return replace(_show(home, first), unseen=True)
    changed = quote.differences(seen, first.terms)
    if changed or quote.obstacles(first, cap):
        return _show(home, first, changed)
    # After the cart, which finds a lapsed login, and before the last look at it, which nothing slow may follow.
    earlier = spending.upcoming(home, shop)
    slot = None
    if suborder:
        shop.join_open_order()
    elif first.hold:
        slot = slots.find(shop.timetable(slots.total_of(first.cart)).slots, first.hold.slot_id, first.hold.slot_type)
        if slot:
            try:
                shop.select(slot)
            except Rejected:
                # The reservation alone may have put it into the form.
                if not (first.hold.window and first.form and first.hold.window in first.form.summary("timeslot")):
                    raise
    final = quote.take(shop, suborder=suborder)
    changed = quote.differences(first.terms, final.terms)
    # Completing the form may lower the price, or fill in the address, without a new approval.
    cheaper = first.amount is not None and final.amount is not None and final.amount <= first.amount
    harmless = {"total": cheaper, "address": not first.address}
    changed = [name for name in changed if not harmless.get(name)]
    if changed or quote.obstacles(final, cap, prepared=True):
        return _show(home, final, changed, prepared=True)
    return Ready(final, slot, earlier)


def _terms_to_pay(shop: Shop, approved: Quote) -> Terms:
    """Nobody knows whether submitting uses up the cart or the slot's hold. If it just did, pay expects that."""
    with suppress(ShopError):
        after = quote.take(shop, suborder=approved.suborder)
        used_up = (set() if after.hold else {"slot"}) | (set() if after.cart.lines else {"cart", "total", "address"})
        if used_up.issuperset(quote.differences(approved.terms, after.terms)):
            return after.terms
    return approved.terms
