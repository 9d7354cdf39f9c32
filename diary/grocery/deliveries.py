"""Keeps the calendar's delivery notes in step with the shop's upcoming orders."""

from __future__ import annotations

import logging
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection, delete, insert, select, update

from diary.errors import StoreError
from diary.grocery.quote import money, window
from diary.home import Home
from diary.journal.calendar import CURRENT
from diary.store.tables import day_notes, grocery_deliveries

if TYPE_CHECKING:
    from integrations.rohlik.models import Order
    from integrations.rohlik.shop import Shop

log = logging.getLogger(__name__)

KIND = "delivery"
# How long a paid order may be missing from the shop's list before it counts as cancelled.
LISTING_DELAY = timedelta(hours=1)


@dataclass(frozen=True)
class Delivery:
    order_id: str | None
    day: date
    starts: datetime
    text: str


def upcoming(home: Home, shop: Shop) -> list[Order]:
    orders, now = shop.upcoming(), home.clock()
    with home.db.read() as conn:
        known = _known(conn)
    # A lapsed login may look like an account without orders, which must not pass for a cancellation.
    if not orders and any(delivery.starts > now for delivery in known) and shop.session.renew_if_lapsed():
        orders = shop.upcoming()
    listed = {
        _delivery(home, order.id, order.since, order.till, money(order.total, shop.currency) if order.total else "")
        for order in orders
        if order.since
    }
    starts = {delivery.starts for delivery in listed}
    dated, undated = {delivery.order_id for delivery in listed}, {order.id for order in orders if not order.since}

    def outdated(delivery: Delivery, saved_at: datetime) -> bool:
        if delivery.order_id is None:
            overdue = now - saved_at > LISTING_DELAY and not undated
            return delivery.starts in starts or (overdue and delivery.starts > now)
        # An order that left the list before its time was cancelled; one that left it later was delivered.
        return delivery.order_id in dated or (delivery.order_id not in undated and delivery.starts > now)

    gone = {delivery for delivery, saved_at in known.items() if delivery not in listed and outdated(delivery, saved_at)}
    _apply(home, gone, listed - set(known))
    return orders


def expect(home: Home, since: datetime, till: datetime | None, total: str) -> None:
    """Note the delivery of an order that is paid, but which the shop does not list with its slot yet."""
    _apply(home, set(), {_delivery(home, None, since, till, total)})


def _delivery(home: Home, order_id: str | None, since: datetime, till: datetime | None, total: str) -> Delivery:
    text = ", ".join(filter(None, [f"Groceries {window(since, till)}", order_id and f"order {order_id}", total]))
    # A time without a zone is the shop's, and groceries are delivered at home, wherever this machine is.
    return Delivery(order_id, since.date(), since.replace(tzinfo=since.tzinfo or home.home_zone()), text)


def _known(conn: Connection) -> dict[Delivery, datetime]:
    rows = conn.execute(select(grocery_deliveries))
    return {Delivery(row.order_id, row.day, row.starts, row.text): row.saved_at for row in rows}


def _apply(home: Home, gone: set[Delivery], new: set[Delivery]) -> None:
    """Remove and add deliveries, and rewrite their days' notes. A failure is only logged: the order stands."""
    if not (gone or new):
        return
    columns, now = grocery_deliveries.c, home.clock()
    try:
        with home.db.write() as conn:
            for delivery in gone:
                conn.execute(delete(grocery_deliveries).filter_by(**asdict(delivery)))
            for delivery in new - set(_known(conn)):
                conn.execute(
                    insert(grocery_deliveries).prefix_with("OR REPLACE").values(**asdict(delivery), saved_at=now)
                )
            for day in {delivery.day for delivery in gone | new}:
                lines = conn.scalars(select(columns.text).where(columns.day == day).order_by(columns.starts, "text"))
                _write_note(conn, day, "\n".join(lines), now)
    except StoreError as error:
        log.warning("A delivery is missing from the calendar. %s", error)


def _write_note(conn: Connection, day: date, text: str, now: datetime) -> None:
    current = (day_notes.c.day == day) & (day_notes.c.kind == KIND) & CURRENT
    conn.execute(update(day_notes).where(current).values(replaced_at=now))
    if text:
        conn.execute(insert(day_notes).values(day=day, kind=KIND, restricted=True, saved_at=now, text=text))
