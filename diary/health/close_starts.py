"""Period starts within 10 days of one another, and the owner's choice of which counts."""

from dataclasses import dataclass, replace
from datetime import date
from uuid import uuid4

from sqlalchemy import update

from diary.access.caller import Caller
from diary.errors import BadInput, NotFound, quoted
from diary.health import cycles, logbook, logs
from diary.health.cycles import CHOICES, SHORTEST_CYCLE, ClosePair, Cycles
from diary.home import Home
from diary.store.tables import health_logs


@dataclass(frozen=True)
class Outcome:
    logged: logbook.Logged | None
    pair: ClosePair | None
    """The close starts that the day is one of."""
    cycles: Cycles


def log(home: Home, caller: Caller, day: date | None, notes: str | None = None, counts: str = "") -> Outcome:
    """Log a period's first day, by default today, and with `counts` choose between it and a close start.

    A choice without a day logs nothing: it answers for the latest close starts.
    """
    caller.require_privilege("log a period")
    if counts:
        _check(counts)
        if not day and not notes:
            return choose(home, caller, None, counts)
    today = home.now().date()
    (logged,) = logbook.periods(home, caller, [(day or today, notes)], "owner")
    known = cycles.as_of(home, caller, today)
    pair = known.pair_of(logged.log.day)
    if pair and counts:
        return replace(choose(home, caller, pair.later, counts), logged=logged)
    return Outcome(logged, pair, known)


def choose(home: Home, caller: Caller, day: date | None, counts: str) -> Outcome:
    """Set which of two close starts counts: of those that `day` is one of, or else the latest. Both stay logged."""
    caller.require_privilege("choose a period's start")
    _check(counts)
    today = home.now().date()
    with logbook.writing(home, caller) as (conn, touched):
        known = cycles.load(conn, today)
        pair = known.pair_of(day) if day else next(reversed(known.close), None)
        if pair is None:
            subject = f"{day} is not a logged start" if day else "No logged start is"
            raise NotFound(f"{subject} within {SHORTEST_CYCLE - 1} days of another, so there is nothing to choose.")
        old = logs.live(conn, "period", first=pair.later, last=pair.later)[-1]
        if old.value != CHOICES[counts]:
            # A sync passes on new uids and removals, and no edit. So the log keeps its id and takes a new uid.
            now, uid = home.clock(), uuid4().hex
            chosen = {"uid": uid, "value": CHOICES[counts], "saved_at": max(now, old.saved_at)}
            conn.execute(update(health_logs).where(health_logs.c.id == old.id).values(chosen))
            logs.add(conn, replace(old, notes=None, removed_at=now))
            touched.add(pair.later)
        known = cycles.load(conn, today)
    return Outcome(None, known.pair_of(pair.later), known)


def _check(counts: str) -> None:
    if counts not in CHOICES:
        raise BadInput(f"Nothing was changed. The start that counts is earlier, later or both, not {quoted(counts)}.")
