"""Keeps a call that its client has cancelled from committing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from diary.errors import Cancelled


@dataclass
class Cancellation:
    requested: bool = False
    too_late: bool = False
    """The call has committed something, so it runs to its end and leaves nothing half done."""


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


@contextmanager
def watching(cancellation: Cancellation) -> Iterator[None]:
    outer = _current.set(cancellation)
    try:
        yield
    finally:
        _current.reset(outer)


def point_of_no_return() -> None:
    """Raise `Cancelled` if the present call was cancelled. Otherwise it can no longer be."""
    if cancellation := _current.get():
        if cancellation.requested and not cancellation.too_late:
            raise Cancelled("The call was cancelled, so nothing was done.")
        cancellation.too_late = True
