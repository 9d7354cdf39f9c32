"""What the cart and checkout remember between calls, in the database: the next call may reach another process."""

from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache
from typing import Literal

from pydantic import TypeAdapter
from sqlalchemy import delete, insert, select

from diary.grocery.quote import Terms
from diary.home import Home
from diary.store.grocery_tables import grocery_checkouts

Stage = Literal["unknown", "awaiting payment", "declined", "closed"]


@dataclass(frozen=True)
class Card:
    id: str
    brand: str
    holder: str
    last_four: str = ""


@dataclass(frozen=True)
class Submitted:
    stage: Stage
    """Set to unknown before a request that can spend leaves, so that a crash cannot leave an approval open."""
    at: datetime
    terms: Terms
    suborder: bool
    total: str
    slot: str
    since: datetime | None
    till: datetime | None
    earlier_orders: list[str] | None
    """The upcoming orders from before the submit. None if they could not be read."""
    cards: list[Card]


@dataclass(frozen=True)
class Addition:
    product_id: int
    quantity: int
    full_price: bool


def added(home: Home, addition: Addition) -> tuple[datetime, int] | None:
    """If this was the last change to its product: when it was sent, and how many the cart held before."""
    with home.db.read() as conn:
        row = conn.execute(select(grocery_checkouts).filter_by(role=f"added {addition.product_id}")).one_or_none()
    return (row.at, row.record["before"]) if row and row.record["addition"] == asdict(addition) else None


def set_added(home: Home, addition: Addition, before: int) -> None:
    _put(home, f"added {addition.product_id}", {"addition": asdict(addition), "before": before})


def clear_added(home: Home, product_id: int) -> None:
    _put(home, f"added {product_id}", None)


def shown(home: Home) -> tuple[datetime, Terms] | None:
    with home.db.read() as conn:
        row = conn.execute(select(grocery_checkouts).filter_by(role="shown")).one_or_none()
    return (row.at, row.record) if row else None


def set_shown(home: Home, terms: Terms | None) -> None:
    _put(home, "shown", terms)


def submitted(home: Home) -> Submitted | None:
    with home.db.read() as conn:
        record = conn.scalar(select(grocery_checkouts.c.record).filter_by(role="submitted"))
    return None if record is None else _adapter().validate_python(record)


def set_submitted(home: Home, record: Submitted) -> None:
    _put(home, "submitted", _adapter().dump_python(record, mode="json"))


@cache
def _adapter() -> TypeAdapter[Submitted]:
    return TypeAdapter(Submitted)


def _put(home: Home, role: str, record: object) -> None:
    with home.db.write() as conn:
        conn.execute(delete(grocery_checkouts).filter_by(role=role))
        if record is not None:
            conn.execute(insert(grocery_checkouts).values(role=role, at=home.clock(), record=record))
