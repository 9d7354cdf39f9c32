"""How much was written on each day of a year, in a time that does not depend on how much that was."""

import json
from collections.abc import Sequence
from datetime import date

from sqlalchemy import func, select

from diary.access.caller import Caller
from diary.home import Home
from diary.journal import listing
from diary.store.tables import entries

MOST_COUNTED = 4


def entries_by_day(home: Home, caller: Caller, days: Sequence[date], scope: str | None) -> dict[date, int]:
    """Counting stops at `MOST_COUNTED`. A day with none that the caller sees is left out."""
    listing.check_scope(home, caller, scope)
    wanted = func.json_each(json.dumps([day.isoformat() for day in days])).table_valued("value")
    seen = listing.condition(home, caller, listing.Selection(scope)), entries.c.day == wanted.c.value
    first_few = select(entries.c.id).where(*seen).limit(MOST_COUNTED).correlate(wanted).subquery()
    query = select(wanted.c.value, select(func.count()).select_from(first_few).scalar_subquery())
    with home.db.read() as conn:
        return {date.fromisoformat(day): number for day, number in conn.execute(query) if number}
