"""Migraine days per 28 before and after each start, change of dose and end of a preventive.

Each period after the baseline runs to the next step. A rate's 95% interval is Wilson's, widened for attacks that last
days.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from math import hypot, sqrt

from sqlalchemy import Connection

from diary.access import activity
from diary.access.caller import Caller
from diary.health import attacks, doses, logs, regimens
from diary.health.doses import Dose
from diary.health.regimens import Regimen, Step
from diary.home import Home

PER_DAYS = 28
BASELINE_DAYS = 84
ENOUGH_DAYS = 14
_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """Migraine days per 28, or a difference of those, with its 95% interval."""

    value: float
    low: float
    high: float

    def minus(self, other: "Estimate") -> "Estimate":
        """Return the difference, with Newcombe's interval."""
        change = self.value - other.value
        down = hypot(self.value - self.low, other.high - other.value)
        up = hypot(self.high - self.value, other.value - other.low)
        return Estimate(change, change - down, change + up)


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    covered: int
    migraine_days: int
    rate: Estimate | None
    """None with fewer than `ENOUGH_DAYS` covered."""


@dataclass(frozen=True)
class Comparison:
    step: Step
    before: Period
    after: Period

    @property
    def change(self) -> Estimate | None:
        return difference(self.after, self.before)


@dataclass(frozen=True)
class Response:
    regimen: Regimen
    comparisons: list[Comparison]
    """One for each step."""

    @property
    def current(self) -> Step | None:
        """The dose that is being taken."""
        step = self.regimen.steps[-1]
        return None if step.change == "end" else step


@dataclass(frozen=True)
class Aside:
    """What is logged of preventives, and is in no comparison."""

    loose: Sequence[Dose] = ()
    """Doses of preventives that have no regimen."""
    planned: Sequence[Step] = ()


def of_all(home: Home, caller: Caller, on: date | None = None) -> list[Response]:
    """Return each regimen as it stood on that day, by default today."""
    caller.require_privilege("see medication")
    with home.db.read() as conn:
        return load(conn, min(on or date.max, home.now().date()))


def aside(home: Home, caller: Caller) -> Aside:
    caller.require_privilege("see medication")
    today = home.now().date()
    with home.db.read() as conn:
        found = without_regimen(conn, doses.between(conn, logs.EARLIEST, today))
        planned = [step for regimen in regimens.load(conn) for step in regimen.steps if step.log.day > today]
    activity.read("health", *{dose.drug: dose.day for dose in found}.values(), *(step.log.day for step in planned))
    return Aside(found, planned)


def without_regimen(conn: Connection, taken: Sequence[Dose]) -> list[Dose]:
    followed = {regimen.drug for regimen in regimens.load(conn)}
    return [dose for dose in taken if not dose.acute and dose.drug not in followed]


def load(conn: Connection, last: date) -> list[Response]:
    """Compare around every step up to `last`. A period runs to the drug's next step, and the first is 12 weeks."""
    every = regimens.load(conn, last)
    tracked = attacks.tracked_days(conn, last) if every else {}
    found = []
    for regimen in every:
        activity.read("health", *(step.log.day for step in regimen.steps))
        edges = [step.first for step in regimen.steps]
        edges = [edges[0] - timedelta(BASELINE_DAYS), *edges, last + timedelta(1)]
        periods = [period(tracked, first, end - timedelta(1)) for first, end in pairwise(edges)]
        found.append(Response(regimen, list(map(Comparison, regimen.steps, periods, periods[1:]))))
    return found


def period(tracked: Mapping[date, bool], first: date, last: date) -> Period:
    days = [tracked[day] for day in logs.days_from(first, last) if day in tracked]
    return Period(first, last, len(days), sum(days), _rate(days) if len(days) >= ENOUGH_DAYS else None)


def difference(after: Period, before: Period) -> Estimate | None:
    return after.rate.minus(before.rate) if after.rate and before.rate else None


def _rate(days: Sequence[bool]) -> Estimate:
    """Return Wilson's interval, on fewer effective days as far as migraine days come in runs."""
    share = sum(days) / len(days)
    both = sum(today and tomorrow for today, tomorrow in pairwise(days)) / (len(days) - 1)
    correlation = min(max((both - share**2) / (share - share**2), 0), 0.8) if 0 < share < 1 else 0
    effective = len(days) * (1 - correlation) / (1 + correlation)
    weight = _Z**2 / effective
    middle, reach = share + weight / 2, sqrt(weight * share * (1 - share) + weight**2 / 4)
    low, high = (max(middle + side * reach, 0) / (1 + weight) for side in (-1, 1))
    return Estimate(PER_DAYS * share, PER_DAYS * low, PER_DAYS * high)
