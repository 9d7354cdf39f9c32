"""Entries chosen by date, tag, tier or scope."""

from calendar import isleap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, func, select, true, update

from diary import limits
from diary.access import scopes
from diary.access.caller import ALL_SCOPES, Caller, visible
from diary.home import Home
from diary.journal import entry, revisions
from diary.journal.entry import Ages, Entry, Tier, derive
from diary.store.batches import in_batches
from diary.store.database import one_of
from diary.store.tables import entries, entry_tags

# By id, or SQLite would walk the whole diary in order of days to find the few.
_IN_TRASH = entries.c.id.in_(select(entries.c.id).where(entries.c.trashed_at.is_not(None)).correlate(None))


@dataclass(frozen=True)
class Selection:
    scope: str | None = None
    since: date | None = None
    until: date | None = None
    tags: str = ""
    """An entry must have them all."""
    trashed: bool = False
    oldest_tier: Tier = Tier.COLD
    ids: Sequence[int] | None = None

    @property
    def dated(self) -> bool:
        return bool(self.since or self.until)


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    total: int


def condition(home: Home, caller: Caller, selection: Selection) -> ColumnElement[bool]:
    parts = [
        visible(caller, entries, selection.scope),
        _IN_TRASH if selection.trashed else entries.c.trashed_at.is_(None),
    ]
    if selection.since:
        parts.append(entries.c.day >= selection.since)
    if selection.until:
        parts.append(entries.c.day <= selection.until)
    if selection.ids is not None:
        parts.append(one_of(entries.c.id, selection.ids))
    if selection.oldest_tier is not Tier.COLD:
        parts.append(Ages.at_present(home).no_older_than(selection.oldest_tier))
    for key in sorted(entry.keys(entry.checked(selection.tags))):
        parts.append(entries.c.id.in_(select(entry_tags.c.entry_id).where(entry_tags.c.tag == key)))
    return and_(*parts)


def check_scope(home: Home, caller: Caller, scope: str | None) -> None:
    """Raise for a scope that is unknown or not the caller's, so that a typing error is not an empty answer."""
    caller.require_own(scope)
    if scope and scope != ALL_SCOPES:
        with home.db.read() as conn:
            scopes.require_known(conn, scope)


def page(
    home: Home, caller: Caller, selection: Selection, limit: int, offset: int = 0, *, newest_first: bool = True
) -> Page:
    """List entries in order of time, or those in the trash in order of deletion."""
    order = [*([entries.c.trashed_at] if selection.trashed else []), entries.c.day, entries.c.at, entries.c.id]
    order_by = [part.desc() for part in order] if newest_first else order
    return _page(home, caller, selection, order_by, limit, offset)


def on_this_day(home: Home, caller: Caller, day: date, scope: str | None, limit: int, offset: int) -> Page:
    """Entries of the same date in earlier years, latest first. In a common year, 28 February includes the 29th."""
    order = [entries.c.day.desc(), entries.c.at, entries.c.id]
    return _page(home, caller, Selection(scope), order, limit, offset, entries.c.day.in_(anniversaries(day)))


def anniversaries(day: date) -> list[date]:
    stands_in = (day.month, day.day) == (2, 28) and not isleap(day.year)
    return [
        date(year, day.month, number)
        for year in range(day.year - 1, max(day.year - 150, 0), -1)
        for number in ([28, 29] if stands_in else [day.day])
        if (day.month, number) != (2, 29) or isleap(year)
    ]


def foundational(home: Home, caller: Caller, scope: str | None) -> list[Entry]:
    caller.require_privilege("see the foundational index")
    where = and_(
        condition(home, caller, Selection(scope)), entries.c.pinned_tier >= 0, entries.c.foundational == true()
    )
    with home.db.read() as conn:
        return sorted(map(Entry.from_row, conn.execute(select(entries).where(where))), key=lambda entry: entry.id)


def first_of_each_day(home: Home, caller: Caller, selection: Selection) -> dict[date, Entry]:
    """The first entry of each day, for a calendar."""
    place = func.row_number().over(partition_by=entries.c.day, order_by=(entries.c.at, entries.c.id))
    placed = select(entries.c.id, place.label("place")).where(condition(home, caller, selection)).subquery()
    query = select(entries).where(entries.c.id.in_(select(placed.c.id).where(placed.c.place == 1)))
    with home.db.read() as conn:
        return {row.day: Entry.from_row(row) for row in conn.execute(query)}


def count(home: Home, caller: Caller, selection: Selection) -> int:
    return sum(_count_by(home, caller, selection, entries.c.restricted).values())


def count_by_tier(home: Home, caller: Caller, scope: str | None) -> dict[Tier, int]:
    ages, where = Ages.at_present(home), condition(home, caller, Selection(scope))
    tier = ages.tier_column()
    # Grouping sorts, so only the recent are grouped, and the cold are what is left.
    recent = select(tier, func.count()).where(where, ages.no_older_than(Tier.WARM)).group_by(tier)
    with home.db.read() as conn:
        counts = {value: number for value, number in conn.execute(recent)}
        total = conn.execute(select(func.count()).select_from(entries).where(where)).scalar_one()
    hot, warm = counts.get(Tier.HOT, 0), counts.get(Tier.WARM, 0)
    return {Tier.HOT: hot, Tier.WARM: warm, Tier.COLD: total - hot - warm}


def count_by_day(home: Home, caller: Caller, selection: Selection) -> dict[date, int]:
    return _count_by(home, caller, selection, entries.c.day)


def count_by_scope(home: Home, caller: Caller) -> dict[str | None, int]:
    return _count_by(home, caller, Selection(caller.reach()), entries.c.scope)


def to_restrict(home: Home, caller: Caller, selection: Selection, restricted: bool) -> list[int]:
    """The ids that `restrict` would change. Hiding covers the trash too, whose entries may come back open."""
    caller.require_privilege("restrict entries")
    check_scope(home, caller, selection.scope)
    chosen = condition(home, caller, selection)
    if restricted:
        chosen |= condition(home, caller, replace(selection, trashed=True))
    differs = (entries.c.restricted != restricted) | entries.c.reopen
    with home.db.read() as conn:
        return list(conn.scalars(select(entries.c.id).where(chosen, differs)))


def restrict(home: Home, caller: Caller, ids: Sequence[int], restricted: bool) -> Iterator[int]:
    """Hide or open entries in short transactions, so that servers keep answering. Yields each batch's count."""
    caller.require_privilege("restrict entries")
    for batch in in_batches(ids):
        with home.db.write() as conn:
            changed = set_restricted(conn, batch, restricted)
        yield changed


def set_restricted(conn: Connection, ids: Sequence[int], restricted: bool) -> int:
    change = update(entries).where(one_of(entries.c.id, ids)).values(restricted=restricted)
    if restricted:
        # As if this made a revision, so that one read before it is stale after any edit made while it is hidden.
        change = change.values(withdrawn_revisions=entries.c.withdrawn_revisions + 1)
    changed = [Entry.from_row(row) for row in conn.execute(change.returning(entries))]
    derive(conn, changed)
    if restricted:
        revisions.withdraw(conn, ids)
    return len(changed)


def _count_by(home: Home, caller: Caller, selection: Selection, key: ColumnElement[Any]) -> dict[Any, int]:
    query = select(key, func.count()).where(condition(home, caller, selection)).group_by(key)
    with home.db.read() as conn:
        return {value: number for value, number in conn.execute(query)}


def _page(
    home: Home, caller: Caller, selection: Selection, order: Sequence[Any], limit: int, offset: int, *more: Any
) -> Page:
    limits.check_page(limit, offset)
    check_scope(home, caller, selection.scope)
    where = and_(condition(home, caller, selection), *more)
    # Ids first, so that sorting does not read the text of entries that are left out.
    ids = select(entries.c.id).where(where).order_by(*order).limit(limit).offset(offset).correlate(None)
    with home.db.read() as conn:
        found = [*map(Entry.from_row, conn.execute(select(entries).where(entries.c.id.in_(ids)).order_by(*order)))]
        return Page(found, conn.execute(select(func.count()).select_from(entries).where(where)).scalar_one())
