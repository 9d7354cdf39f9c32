"""Showing an order, submitting it and paying it. What may spend money is sent at most once, and only as approved."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

from filelock import Timeout

from diary.errors import BadInput, RecallError, Refused, StoreError
from diary.grocery import codes, deliveries, quote, slots
from diary.grocery.cart import held_still
from diary.grocery.quote import Card, Quote, Submitted, Terms
from diary.home import Home
from integrations.rohlik.errors import NoAnswer, Rejected, ShopError

if TYPE_CHECKING:
    from integrations.rohlik.models import Order
    from integrations.rohlik.shop import Shop


log = logging.getLogger(__name__)

# How long a shown order binds the next code, and a submitted one can be paid with a new code. Slots are held as long.
MEMORY = timedelta(hours=1)
# How long the code that submitted an order also covers paying it.
APPROVAL = timedelta(minutes=5)
SHOWN = "shown"  # the saved state that has the terms of the order which the owner saw last


@dataclass(frozen=True)
class Outcome:
    result: Literal["awaiting payment", "placed", "paid", "declined", "rejected", "unknown"]
    said: str
    """The shop's status, or how the request failed."""
    record: Submitted
    upcoming: list[Order] | None = None
    """None if they could not be read, or there was no cause to."""

    @property
    def new_orders(self) -> list[Order]:
        earlier = self.record.earlier_orders
        return [] if earlier is None else [order for order in self.upcoming or [] if order.id not in earlier]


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


def preview(home: Home, shop: Shop, *, suborder: bool) -> Preview:
    codes.require_key(home.config)
    with alone(home):
        return _show(home, quote.take(shop, suborder=suborder))


def submit_order(home: Home, shop: Shop, code: str, *, suborder: bool) -> Preview | Outcome:
    """Submit the order that the owner saw and approved with `code`. A `Preview` means that nothing was submitted."""
    with alone(home):
        with before_sending("Nothing was ordered by this call.", _warning(home)):
            codes.spend(home, code)
            record = _prepare(home, shop, suborder)
            if isinstance(record, Preview):
                return record
            about_to_send(home, record)
        try:
            reply = shop.submit()
        except ShopError as error:
            outcome = Outcome("unknown", str(error), record, upcoming(home, shop))
            return outcome if isinstance(error, NoAnswer) or outcome.new_orders else rejected(home, outcome, "closed")
        if not reply.awaits_card:
            said = f"The shop's status is {reply.status or 'missing'}."
            outcome = Outcome("unknown", said, record, upcoming(home, shop))
            if not outcome.new_orders:
                return outcome
            remember(home, replace(record, stage="closed"))
            return in_calendar(home, replace(outcome, result="placed"))
        cards = [Card(card.id, card.brand, card.holder_name, card.last_four) for card in reply.cards]
        record = replace(record, stage="awaiting payment", terms=_terms_to_pay(shop, record), cards=cards)
        remember(home, record)
        return Outcome("awaiting payment", reply.status, record, upcoming(home, shop))


def pay_order(home: Home, shop: Shop, code: str, asked: Card) -> Outcome:
    codes.require_key(home.config)
    utc_offset = home.now().utcoffset() or timedelta()
    with alone(home):
        with before_sending("No payment was sent."):
            record = _payable(home)
            card = _card(record.cards, asked)
            _approve(home, record, code)
            now = quote.take(shop, suborder=record.suborder)
            if changed := quote.differences(record.terms, now.terms):
                quote.set_submitted(home, replace(record, stage="closed"))
                raise Refused(
                    f"The order changed after it was approved ({', '.join(changed)}). "
                    "Show it again with action=submit, and ask the owner for a new code."
                )
            if now.cart.lines and (over := quote.over_cap(now, home.config.rohlik_spending_cap)):
                raise Refused(over[0])
            about_to_send(home, record)
        try:
            reply = shop.pay(card.id, card.brand, card.holder, utc_offset)
        except ShopError as error:
            outcome = Outcome("unknown", str(error), record, upcoming(home, shop))
            return outcome if isinstance(error, NoAnswer) else rejected(home, outcome, "declined")
        said = f"The shop's status is {reply.status or 'missing'}, and the card's result {reply.result or 'missing'}."
        if reply.paid:
            remember(home, replace(record, stage="closed"))
            return in_calendar(home, Outcome("paid", said, record, upcoming(home, shop)))
        if reply.declined:
            remember(home, replace(record, stage="declined"))
        return Outcome("declined" if reply.declined else "unknown", said, record, upcoming(home, shop))


def _payable(home: Home) -> Submitted:
    record = quote.submitted(home)
    if record is None or record.stage == "closed" or not timedelta(0) <= home.clock() - record.at < MEMORY:
        raise Refused("No submitted order is waiting for payment. Use action=submit with the owner's code first.")
    if record.stage == "unknown":
        raise Refused(
            "The outcome of the last checkout is unknown, and paying now could pay twice. "
            "Look at rohlik_orders action=upcoming, or the shop's website."
        )
    return record


def _approve(home: Home, record: Submitted, code: str) -> None:
    covered = record.stage == "awaiting payment" and home.clock() - record.at < APPROVAL
    if code:
        try:
            codes.spend(home, code)
        except Refused as error:
            hint = " The code given to submit still covers pay without confirmationCode." if covered else ""
            raise Refused(f"{error}{hint}") from None
    elif not covered:
        why = "was used by the first attempt" if record.stage == "declined" else "has expired"
        raise Refused(f"The approval {why}. Ask the owner for a new code, and pass it as confirmationCode.")


def _card(stored: list[Card], asked: Card) -> Card:
    if not stored:
        if not asked.id:
            raise BadInput("The account has no stored card. Pay on the shop's website.")
        return asked
    matching = [card for card in stored if asked.id in ("", card.id)]
    if len(matching) != 1:
        raise BadInput(f"storedPaymentMethodId must be one of {', '.join(card.id for card in stored)}.")
    (card,) = matching
    return replace(card, brand=card.brand or asked.brand, holder=card.holder or asked.holder)


@contextmanager
def alone(home: Home) -> Iterator[None]:
    with ExitStack() as locks:
        try:
            locks.enter_context(home.db.lock("checkout").acquire(blocking=False))
        except Timeout:
            raise Refused(
                "Another checkout call is in progress, so this one did nothing. "
                "Wait for its reply, or look at rohlik_orders action=upcoming."
            ) from None
        with held_still(home):
            yield


@contextmanager
def before_sending(assurance: str, warning: str = "") -> Iterator[None]:
    """Begin any failure's message with `assurance`, so that the owner learns that no money moved."""
    try:
        yield
    except (RecallError, ShopError) as error:
        raise Refused(f"{assurance} {error}\n{warning}".strip()) from None


def about_to_send(home: Home, record: Submitted) -> None:
    quote.save_state(home, SHOWN, None)
    quote.set_submitted(home, replace(record, stage="unknown"))


def rejected(home: Home, outcome: Outcome, stage: quote.Stage) -> Outcome:
    remember(home, replace(outcome.record, stage=stage))
    return replace(outcome, result="rejected")


def in_calendar(home: Home, outcome: Outcome) -> Outcome:
    """Note the delivery, unless the shop lists it with its slot: reading the orders has then noted it."""
    record = outcome.record
    listed = any(order.since for order in outcome.new_orders) or any(
        order.since == record.since for order in outcome.upcoming or []
    )
    if record.since and not listed:
        deliveries.expect(home, record.since, record.till, record.total)
    return outcome


def upcoming(home: Home, shop: Shop) -> list[Order] | None:
    with suppress(ShopError, StoreError):
        return deliveries.upcoming(home, shop)
    return None


def remember(home: Home, record: Submitted) -> None:
    """Save the outcome. A failure is only logged: the owner must hear the shop, and `unknown` allows nothing."""
    try:
        quote.set_submitted(home, record)
    except StoreError as error:
        log.warning("The outcome of a checkout was not saved. %s", error)


def _unsettled(home: Home) -> Submitted | None:
    last = quote.submitted(home)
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
        quote.save_state(home, SHOWN, now.terms)
    return Preview(now, obstacles, changed or [], _warning(home))


def _prepare(home: Home, shop: Shop, suborder: bool) -> Preview | Submitted:
    """Complete the shop's form, and make sure that the order is still the one that the owner saw."""
    cap, last = home.config.rohlik_spending_cap, quote.load_state(home, SHOWN)
    seen = last.record if last and timedelta(0) <= home.clock() - last.at < MEMORY else None
    first = quote.take(shop, suborder=suborder)
    if not seen:
        return replace(_show(home, first), unseen=True)
    changed = quote.differences(seen, first.terms)
    if changed or quote.obstacles(first, cap):
        return _show(home, first, changed)
    # After the cart, which finds a lapsed login, and before the last look at it, which nothing slow may follow.
    earlier = upcoming(home, shop)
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
    return Submitted(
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


def _terms_to_pay(shop: Shop, approved: Submitted) -> Terms:
    """Return the terms that pay expects: without the cart or the slot's hold, if submitting has just used them up."""
    with suppress(ShopError):
        after = quote.take(shop, suborder=approved.suborder)
        used_up = (set() if after.hold else {"slot"}) | (set() if after.cart.lines else {"cart", "total", "address"})
        if used_up.issuperset(quote.differences(approved.terms, after.terms)):
            return after.terms
    return approved.terms
