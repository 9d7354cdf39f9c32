"""Migraine attacks, put together from the log, and the three ways to count them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from diary import limits
from diary.health import logs
from diary.health.logs import Log

CORRECTS = "corrects "
_NO_DOSE = {"", "-", "no", "none", "nothing", "n/a"}


@dataclass(frozen=True)
class Attack:
    rows: Sequence[Log]
    """The first log, then its additions. The latest word on its end stands."""

    @property
    def id(self) -> int:
        return self.rows[0].id

    @property
    def first(self) -> date:
        return self.rows[0].day

    @property
    def last(self) -> date:
        return next((row.until for row in reversed(self.rows) if row.until), self.first)

    @property
    def days(self) -> list[date]:
        return logs.days_from(self.first, self.last)

    @property
    def course(self) -> list[Log]:
        """The rows whose values are its severities, day by day, with their corrections applied."""
        by_name = {correcting(row): row for row in self.rows}
        ratings: dict[str, Log] = {}
        for row in (row for row in self.rows if row.value is not None):
            if row.source.startswith(CORRECTS):
                target = by_name.get(row.source)
            else:
                # An app has one figure for an attack, so a later export's corrects it.
                target = self.rows[0] if row.uid.startswith("import-") and row.source == self.rows[0].source else row
            if target:
                ratings[target.uid] = replace(target, value=row.value, scale=row.scale, source=row.source)
        return sorted(ratings.values(), key=lambda row: row.day)

    @property
    def peak(self) -> Log | None:
        return peak_of([self])

    @property
    def doses(self) -> list[Log]:
        taken = (row for row in self.rows if (row.medication or "").strip().lower() not in _NO_DOSE)
        return sorted(taken, key=lambda row: (row.day, row.time or ""))

    @property
    def notes(self) -> list[str]:
        return [row.notes for row in self.rows if row.notes]

    @property
    def touched(self) -> set[date]:
        """A dose may be taken after the attack's last day."""
        return {*self.days, *(dose.day for dose in self.doses)}

    def up_to(self, day: date) -> "Attack":
        """Without its days and additions after `day`, on which it must have begun."""
        first, *additions = (row for row in self.rows if row.day <= day)
        # An end may have been logged later than the days it covers.
        return Attack([replace(first, until=min(self.last, day)), *(replace(row, until=None) for row in additions)])


@dataclass(frozen=True)
class Counts:
    attacks: int
    migraine_days: int
    medication_days: int


def load(conn: Connection) -> list[Attack]:
    """Oldest first."""
    rows = logs.live(conn, "migraine", "addition")
    additions = defaultdict(list)
    for row in rows:
        additions[row.attack].append(row)
    found = [Attack([row, *additions[row.uid]]) for row in rows if row.kind == "migraine"]
    return sorted(found, key=lambda attack: attack.first)


def correcting(row: Log) -> str:
    """The `source` of an addition whose severity stands in for that of `row`."""
    return f"{CORRECTS}{row.uid}"[: limits.LABEL_CHARS]


def peak_of(attacks: Iterable[Attack]) -> Log | None:
    """The row with the highest severity. One of unknown scale is at least that much out of 10."""
    ratings = (row for attack in attacks for row in attack.course)
    return max(ratings, key=lambda row: (row.value or 0) / (row.scale or 10), default=None)


def joined(attacks: Iterable[Attack]) -> list[list[Attack]]:
    """Group the logs that share a day, as from two machines: they are one attack."""
    groups, reached = list[list[Attack]](), date.min
    for attack in attacks:
        if attack.first > reached:
            groups.append([])
        groups[-1].append(attack)
        reached = max(reached, attack.last)
    return groups


def onsets(attacks: Iterable[Attack]) -> list[date]:
    return [group[0].first for group in joined(attacks)]


def count(attacks: Sequence[Attack], first: date, last: date) -> Counts:
    def within(days: Iterable[date]) -> int:
        return len({day for day in days if first <= day <= last})

    return Counts(
        within(onsets(attacks)),
        within(day for attack in attacks for day in attack.days),
        within(dose.day for attack in attacks for dose in attack.doses),
    )


def known_days(conn: Connection, last: date) -> dict[date, bool]:
    """Whether each day up to `last` had a migraine, oldest first.

    People log only attacks. So from the first log on, a day is free unless it is marked unknown.
    """
    ill = {day for attack in load(conn) for day in attack.days}
    marks = {day: row.kind for row in logs.live(conn, "unknown", "free") for day in row.days}
    began = min(ill | {day for day, mark in marks.items() if mark == "free"}, default=date.max)
    return {day: day in ill for day in logs.days_from(began, last) if day in ill or marks.get(day) != "unknown"}
