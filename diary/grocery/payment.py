"""Paying a submitted order by stored card: at most once, and only for what a code approved."""

from __future__ import annotations

from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from diary.errors import BadInput, Refused
from diary.grocery import codes, quote, records, spending
from diary.grocery.records import Card, Submitted
from diary.grocery.spending import MEMORY, Outcome
from diary.home import Home
from integrations.rohlik.errors import NoAnswer, ShopError

if TYPE_CHECKING:
    from integrations.rohlik.shop import Shop

APPROVAL = timedelta(minutes=5)


def pay(home: Home, shop: Shop, code: str, asked: Card) -> Outcome:
    codes.require_key(home.config)
    with spending.alone(home):
        with spending.before_sending("No payment was sent."):
            record = _payable(home)
            card = _card(record.cards, asked)
            _approve(home, record, code)
            now = quote.take(shop, suborder=record.suborder)
            if changed := quote.differences(record.terms, now.terms):
                records.set_submitted(home, replace(record, stage="closed"))
                raise Refused(
                    f"The order changed after it was approved ({', '.join(changed)}). "
                    "Show it again with action=submit, and ask the owner for a new code."
                )
            if now.cart.lines and (over := quote.over_cap(now, home.config.rohlik_spending_cap)):
                raise Refused(over[0])
            spending.about_to_send(home, record)
        try:
            reply = shop.pay(card.id, card.brand, card.holder)
        except ShopError as error:
            outcome = Outcome("unknown", str(error), record, spending.upcoming(home, shop))
            return outcome if isinstance(error, NoAnswer) else spending.rejected(home, outcome, "declined")
        said = f"The shop's status is {reply.status or 'missing'}, and the card's result {reply.result or 'missing'}."
        if reply.paid:
            spending.remember(home, replace(record, stage="closed"))
            return spending.in_calendar(home, Outcome("paid", said, record, spending.upcoming(home, shop)))
        if reply.declined:
            spending.remember(home, replace(record, stage="declined"))
        return Outcome("declined" if reply.declined else "unknown", said, record, spending.upcoming(home, shop))


def _payable(home: Home) -> Submitted:
    record = records.submitted(home)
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
