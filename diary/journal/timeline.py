"""Entries in order of time, read on from a place, so that a page costs the same in a diary of any size."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, Self

from sqlalchemy import Connection, Select, literal, select, tuple_

from diary.access.caller import ALL_SCOPES, Caller
from diary.errors import BadInput, quoted
from diary.home import Home
from diary.journal import listing
from diary.journal.attachments import IS_PHOTO
from diary.journal.entry import Entry
from diary.store.database import one_of
from diary.store.tables import SCOPE_KEY, attachments, entries

# How many entries the gallery looks through before it turns to the list of all photos.
NEAR = 1_000

_ORDER = entries.c.day, entries.c.at, entries.c.id
_EARLIEST, _LATEST = (moment.replace(tzinfo=UTC) for moment in (datetime.min, datetime.max))
_TICK = timedelta(microseconds=1)


class Place(NamedTuple):
    """A point in the order of entries. It stays valid when its entry is moved, hidden or deleted."""

    day: date
    at: datetime
    id: int

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(entry.at.date(), entry.at, entry.id)

    @classmethod
    def start_of(cls, day: date) -> Self:
        return cls(day, _EARLIEST, 0)

    @classmethod
    def end_of(cls, day: date) -> Self:
        return cls(day, _LATEST, 0)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read what `str` writes."""
        with suppress(ValueError, OverflowError):
            day, ticks, number = text.split(".")
            if len(number) <= 15:
                return cls(date.fromisoformat(day), _EARLIEST + int(ticks) * _TICK, int(number))
        raise BadInput(f"{quoted(text)} is no place in the diary. Start again from the first page.")

    def __str__(self) -> str:
        return f"{self.day}.{(self.at - _EARLIEST) // _TICK}.{self.id}"


def places(home: Home, caller: Caller, scope: str | None, start: Place, limit: int, *, forward: bool) -> list[Place]:
    """Find the entries that come after `start`, or before it, nearest first. Their text is not read."""
    listing.check_scope(home, caller, scope)
    with home.db.read() as conn:
        return _beyond(conn, home, caller, scope, start, limit, forward)


def load(home: Home, caller: Caller, scope: str | None, found: Sequence[Place]) -> list[Entry]:
    """Load the entries at these places, in the same order."""
    where = listing.condition(home, caller, listing.Selection(scope))
    with home.db.read() as conn:
        rows = conn.execute(select(entries).where(one_of(entries.c.id, [place.id for place in found]), where))
        by_id = {row.id: Entry.from_row(row) for row in rows}
    return [by_id[place.id] for place in found if place.id in by_id]


def nearest(home: Home, caller: Caller, scope: str | None, start: Place, *, forward: bool) -> Place | None:
    return next(iter(places(home, caller, scope, start, 1, forward=forward)), None)


def with_photos(home: Home, caller: Caller, scope: str | None, start: Place, limit: int) -> list[Place]:
    """Find the entries before `start` that have a photo, latest first."""
    near = places(home, caller, scope, start, NEAR, forward=False)
    having = select(attachments.c.entry_id).where(IS_PHOTO)
    with home.db.read() as conn:
        pictured = set(conn.scalars(having.where(one_of(attachments.c.entry_id, [place.id for place in near]))))
        if len(pictured) >= limit or len(near) < NEAR:
            return [place for place in near if place.id in pictured][:limit]
        # Photos are rare here, so sorting them all is quicker than going on along the diary.
        query = _query(home, caller, scope, start, limit, forward=False).where(entries.c.id.in_(having))
        return [Place(*row) for row in conn.execute(query)]


def neighbours(home: Home, caller: Caller, entry: Entry) -> tuple[Place | None, Place | None]:
    """Find the entries before and after this one, among those of its scope that the caller may read."""
    with home.db.read() as conn:
        before, after = (
            _beyond(conn, home, caller, entry.audience.scope, Place.of(entry), 1, forward) for forward in (False, True)
        )
    return next(iter(before), None), next(iter(after), None)


def months(home: Home, caller: Caller, scope: str | None, last: date, limit: int) -> list[date]:
    """List the first days of the latest months that have an entry, up to the day `last`."""
    listing.check_scope(home, caller, scope)
    found: list[date] = []
    start = Place.end_of(last)
    with home.db.read() as conn:
        while len(found) < limit and (before := _beyond(conn, home, caller, scope, start, 1, forward=False)):
            found.append(before[0].day.replace(day=1))
            start = Place.start_of(found[-1])
    return found


def _beyond(
    conn: Connection, home: Home, caller: Caller, scope: str | None, start: Place, limit: int, forward: bool
) -> list[Place]:
    query = _query(home, caller, scope, start, limit, forward)
    # One run of the index `entries_in_order` for each audience, so that no query steps over others' entries.
    in_scope = literal(scope or caller.scope or "") == SCOPE_KEY
    runs = [query.where(in_scope, entries.c.restricted == flag) for flag in {False, caller.privileged}]
    rows = [row for run in ([query] if scope == ALL_SCOPES else runs) for row in conn.execute(run)]
    return sorted((Place(*row) for row in rows), reverse=not forward)[:limit]


def _query(
    home: Home, caller: Caller, scope: str | None, start: Place, limit: int, forward: bool
) -> Select[date, datetime, int]:
    key = tuple_(*_ORDER)
    edge = tuple_(*(literal(value, column.type) for value, column in zip(start, _ORDER, strict=True)))
    return (
        select(*_ORDER)
        .where(listing.condition(home, caller, listing.Selection(scope)), key > edge if forward else key < edge)
        .order_by(*(column if forward else column.desc() for column in _ORDER))
        .limit(limit)
    )
