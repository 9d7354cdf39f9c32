"""What goes before and after a request that may spend money: submit in `checkout`, and pay in `payment`."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING, Literal

from filelock import Timeout

from diary.errors import RecallError, Refused, StoreError
from diary.grocery import deliveries, records
from diary.grocery.cart import held_still
from diary.grocery.records import Submitted
from diary.home import Home
from integrations.rohlik.errors import ShopError

if TYPE_CHECKING:
    from integrations.rohlik.orders import Order
    from integrations.rohlik.shop import Shop

log = logging.getLogger(__name__)

# How long a shown order binds the next code, and a submitted one can be paid with a new code. Slots are held as long.
MEMORY = timedelta(hours=1)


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
    """Whatever fails in here, the owner learns that no money moved."""
    try:
        yield
    except (RecallError, ShopError) as error:
        raise Refused(f"{assurance} {error}\n{warning}".strip()) from None


def about_to_send(home: Home, record: Submitted) -> None:
    records.set_shown(home, None)
    records.set_submitted(home, replace(record, stage="unknown"))


def rejected(home: Home, outcome: Outcome, stage: records.Stage) -> Outcome:
    remember(home, replace(outcome.record, stage=stage))
    return replace(outcome, result="rejected")


def in_calendar(home: Home, outcome: Outcome) -> Outcome:
    """Reading the upcoming orders has noted the delivery, unless the shop does not list it with its slot yet."""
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
    """The shop has answered, and the owner must hear that answer. Left at unknown, the record allows nothing."""
    try:
        records.set_submitted(home, record)
    except StoreError as error:
        log.warning("The outcome of a checkout was not saved. %s", error)
