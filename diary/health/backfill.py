"""Many of the owner's logs at once, where `logbook` would take a transaction for each."""

from collections.abc import Sequence

from diary.access.caller import Caller
from diary.health import documents, logs, values
from diary.health.logs import Log
from diary.home import Home


def add(home: Home, caller: Caller, made: Sequence[Log]) -> None:
    """For logs that Recall itself made, oldest first: none is checked."""
    caller.require_privilege("log health")
    today = home.now().date()
    figures = [values.DayValues(log.day, "owner", {log.metric: log.value}) for log in made if log.metric]
    with home.db.write() as conn:
        for log in made:
            logs.add(conn, log)
        values.put(conn, figures, home.clock())
        documents.refresh(conn, {day for log in made for day in log.days}, today)
