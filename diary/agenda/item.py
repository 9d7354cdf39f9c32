"""An item of the agenda, and one of its occurrences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, Literal, Self

from sqlalchemy import Row

from diary.access.caller import Audience
from diary.agenda import repeats

KIND = "reminder"

Mark = Literal["done", "cancelled"]
State = Literal["open", "overdue", "done", "cancelled"]


@dataclass(frozen=True)
class Item:
    """A reminder or an event. With a `repeat` it is a series, and `day` is its first."""

    id: int
    uid: str
    content: str
    day: date
    clock: time | None
    """On the wall clock, wherever the owner is. None for all day."""
    repeat: str | None
    marks: Mapping[date, Mark]
    audience: Audience
    by_guest: bool
    saved_at: datetime
    imported_at: datetime | None
    cancelled: bool
    past: "Item | None" = None
    """The ended series that took over its earlier days. Only the result of the move that made it has one."""

    @classmethod
    def from_row(cls, row: Row[Any]) -> Self:
        clock = time.fromisoformat(row.time) if row.time else None
        marks = {date.fromisoformat(day): mark for day, mark in row.marks.items()}
        origin = Audience(row.scope, row.restricted), row.by_guest, row.saved_at, row.imported_at
        return cls(row.id, row.uid, row.text, row.day, clock, row.repeat, marks, *origin, row.trashed_at is not None)

    @property
    def done(self) -> bool:
        return not self.repeat and self.marks.get(self.day) == "done"

    def days(self, first: date, last: date = repeats.LAST_DAY) -> Iterator[date]:
        """Yield its days from `first` to `last`, whatever their marks."""
        if self.repeat:
            return repeats.days(self.repeat, self.day, first, last)
        return iter([self.day] if first <= self.day <= last else [])

    def next_day(self, first: date) -> date | None:
        """Return its first day from `first` on that is neither done nor cancelled."""
        return next((day for day in self.days(first) if day not in self.marks), None)


@dataclass(frozen=True)
class Occurrence:
    day: date
    content: str
    uid: str
    by_guest: bool
    """Its words are not the owner's, so they stay off the owner's phone."""
    state: State = "open"
    item: Item | None = None
    """None for a birthday."""

    @property
    def clock(self) -> time | None:
        return self.item.clock if self.item else None
