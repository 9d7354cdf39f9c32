"""Storing what machines measured: a sync, a push from another machine, an import."""

from collections.abc import Mapping, Sequence
from datetime import date

from diary.access import activity
from diary.access.caller import Caller
from diary.health import logs, summary, values
from diary.health.logs import Log
from diary.health.values import DayValues
from diary.home import Home
from diary.store.batches import in_batches
from diary.store.tables import health_logs

# Each item is one source on one day, or a part of that.
ITEMS_A_TRANSACTION = 200


def save(home: Home, caller: Caller, measured: Sequence[DayValues]) -> set[date]:
    """Stores measured days, and returns those that changed. Saving the same again changes none."""
    caller.require_privilege("store health data")
    today, changed = home.now().date(), set[date]()
    ordered = sorted(measured, key=lambda item: item.day)
    for batch in in_batches(ordered, ITEMS_A_TRANSACTION):
        with home.db.write() as conn:
            days = values.put(conn, batch, home.clock())
            summary.refresh(conn, days, today)
        activity.changed("health", *sorted(days))
        changed |= days
    if changed:
        home.search.after_write()
    return changed


def log_from_app(home: Home, caller: Caller, metric: str, by_day: Mapping[date, float], note: str) -> set[date]:
    """Logs what the owner entered in another app, which `note` marks, and returns the days that changed.

    A day on which the owner has logged or removed the metric here stays as it is.
    """
    caller.require_privilege("log health")
    today, changed, table = home.now().date(), set[date](), health_logs.c
    for batch in in_batches(sorted(by_day), ITEMS_A_TRANSACTION):
        days = set()
        with home.db.write() as conn:
            for day in batch:
                known = logs.where(conn, table.kind == "metric", table.day == day, table.metric == metric)
                if any(log.notes != note or log.removed_at for log in known):
                    continue
                if not known or known[-1].value != by_day[day]:
                    log = Log("metric", day, home.clock(), metric=metric, value=by_day[day], notes=note)
                    values.follow_log(conn, logs.append(conn, log), home.clock())
                    days.add(day)
            summary.refresh(conn, days, today)
        activity.changed("health", *sorted(days))
        changed |= days
    if changed:
        home.search.after_write()
    return changed


# Many of the owner's logs at once, where `logbook` would take a transaction for each.
def add(home: Home, caller: Caller, made: Sequence[Log]) -> None:
    """Stores logs that Recall itself made, oldest first, without checking them."""
    caller.require_privilege("log health")
    today = home.now().date()
    figures = [values.DayValues(log.day, "owner", {log.metric: log.value}) for log in made if log.metric]
    with home.db.write() as conn:
        for log in made:
            logs.add(conn, log)
        values.put(conn, figures, home.clock())
        summary.refresh(conn, {day for log in made for day in log.days}, today)
