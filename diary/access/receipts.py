"""Receipts, which make a write happen once however often, and however much later, it is sent.

A door says which receipt it is `expecting`, and the feature calls `issue` in the transaction that does the work.
They are kept for good, since a phone may stay in a drawer for any time.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sqlalchemy import Connection, insert, select

from diary.access.caller import Caller
from diary.access.gate import sha256
from diary.store.database import Database
from diary.store.tables import receipts

_expected: ContextVar[str | None] = ContextVar("receipt", default=None)


class AlreadyIssued(Exception):
    """Another try of the same write has committed."""


@contextmanager
def expecting(caller: Caller, token: str) -> Iterator[None]:
    outer = _expected.set(_hash(caller, token))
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


def exists(db: Database, caller: Caller, token: str) -> bool:
    with db.read() as conn:
        return bool(conn.execute(select(receipts).where(receipts.c.token_hash == _hash(caller, token))).first())


def _hash(caller: Caller, token: str) -> str:
    # With the caller in it, nobody can ask after another's receipt, or spend it.
    return sha256(ascii((caller.level.value, caller.scope, token)))
