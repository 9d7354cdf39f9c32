"""Storing what machines measured: a sync, a push from another machine, an import."""

from collections.abc import Sequence
from datetime import date

from diary.access import activity
from diary.access.caller import Caller
from diary.health import documents, values
from diary.health.values import DayValues
from diary.home import Home
from diary.store.turns import in_turns

# Each item is one source on one day, or a part of that.
ITEMS_A_TRANSACTION = 200


def save(home: Home, caller: Caller, measured: Sequence[DayValues]) -> set[date]:
    """Returns the days that changed. Saving the same again changes none."""
    caller.require_privilege("store health data")
    today, changed = home.now().date(), set[date]()
    ordered = sorted(measured, key=lambda item: item.day)
    for batch in in_turns(ordered, ITEMS_A_TRANSACTION):
        with home.db.write() as conn:
            days = values.put(conn, batch, home.clock())
            documents.refresh(conn, days, today)
        activity.changed("health", *sorted(days))
        changed |= days
    if changed:
        home.search.after_write()
    return changed
