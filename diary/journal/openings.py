"""How each day's writing begins, for a calendar."""

from datetime import date

from sqlalchemy import func, select

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import listing
from diary.journal.entry import Entry
from diary.store.tables import entries


def first_of_each_day(home: Home, caller: Caller, selection: listing.Selection) -> dict[date, Entry]:
    place = func.row_number().over(partition_by=entries.c.day, order_by=(entries.c.at, entries.c.id))
    placed = select(entries.c.id, place.label("place")).where(listing.condition(home, caller, selection)).subquery()
    query = select(entries).where(entries.c.id.in_(select(placed.c.id).where(placed.c.place == 1)))
    with home.db.read() as conn:
        return {row.day: Entry.from_row(row) for row in conn.execute(query)}
