"""Receipts, which make a write happen once however often, and however much later, it is sent.

A door says which receipt it is `expecting`, and the feature calls `issue` in the transaction that does the work.
They are kept for good, since a phone may stay in a drawer for any time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sqlalchemy import Connection, insert, select

from diary.store.database import Database
from diary.store.tables import receipts

_expected: ContextVar[str | None] = ContextVar("receipt", default=None)


class AlreadyIssued(Exception):
    """Another try of the same write has committed."""


@contextmanager
def expecting(token_hash: str) -> Iterator[None]:
    outer = _expected.set(token_hash)
    try:
        yield
    finally:
        _expected.reset(outer)


def issue(conn: Connection) -> None:
    """Store the expected receipt, if there is one, with this transaction. Raises `AlreadyIssued`."""
    if token_hash := _expected.get():
        _expected.set(None)
        if not conn.execute(insert(receipts).prefix_with("OR IGNORE").values(token_hash=token_hash)).rowcount:
            raise AlreadyIssued


def issue_afterwards(db: Database) -> None:
    """Store the expected receipt, if the work has not done so itself."""
    if _expected.get():
        with db.write() as conn:
            issue(conn)


def exists(db: Database, token_hash: str) -> bool:
    with db.read() as conn:
        return conn.scalar(select(receipts.c.token_hash).where(receipts.c.token_hash == token_hash)) is not None
