"""Migraine attacks, put together from the log, and the three ways to count them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from diary.health import coverage, dose_parser, doses, logs
from diary.health.logs import CONTINUES, CORRECTS, Log, correcting
from diary.words import counted


@dataclass(frozen=True)
class Attack:
    rows: Sequence[Log]
    """The first log, then its additions. The latest word on its end stands."""
    beside: Sequence[Log] = ()
    """The doses of its days that were logged on their own. They outlive its removal."""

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
    def ended(self) -> bool:
        """Whether its last day was given, as against not known yet."""
        return next((row.source != CONTINUES for row in reversed(self.rows) if row.until), False)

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
        """The logs whose medication says more than "none", whether or not it was understood."""
        readings = ((row, dose_parser.reading(row.medication or "")) for row in (*self.rows, *self.beside))
        taken = (row for row, read in readings if read.doses or read.unread)
        return sorted(taken, key=lambda row: (row.day, row.time or ""))

    @property
    def notes(self) -> list[str]:
        return [row.notes for row in self.rows if row.notes]

    @property
    def touched(self) -> set[date]:
        """Its days, and those of its doses, which may be taken after it."""
        return {*self.days, *(dose.day for dose in self.doses)}

    def up_to(self, day: date) -> "Attack":
        """Return it without its days and additions after `day`, on which it must have begun."""
        first, *additions = (row for row in self.rows if row.day <= day)
        # An end may have been logged later than the days it covers.
        rows = [replace(first, until=min(self.last, day)), *(replace(row, until=None) for row in additions)]
        return Attack(rows, [dose for dose in self.beside if dose.day <= day])


@dataclass(frozen=True)
class Counts:
    attacks: int
    migraine_days: int
    medication_days: int

    def __str__(self) -> str:
        nouns = (self.attacks, "attack"), (self.migraine_days, "migraine day"), (self.medication_days, "medication day")
        return ", ".join(counted(*noun) for noun in nouns)


def worded(counts: Counts | None, medication_days: int, covered: int, days: int) -> str:
    """Word a span's counts. Coverage stands by the migraines, since medication days do not depend on it."""
    medicated = counted(medication_days, "medication day")
    if not (counts and covered):
        return f"migraines not tracked, {medicated}"
    partly = f" ({counted(covered, 'day')} covered)" if covered < days else ""
    return f"{counted(counts.attacks, 'attack')}, {counted(counts.migraine_days, 'migraine day')}{partly}, {medicated}"


def load(conn: Connection) -> list[Attack]:
    """Return every attack, oldest first."""
    rows = doses.rows(conn)
    additions, alone = defaultdict(list), defaultdict(list)
    for row in rows:
        if row.kind == "dose":
            alone[row.day].append(row)
        else:
            additions[row.attack].append(row)
    found = [Attack([row, *additions[row.uid]]) for row in rows if row.kind == "migraine"]
    found.sort(key=lambda attack: attack.first)
    return [replace(attack, beside=[dose for day in attack.days for dose in alone.pop(day, ())]) for attack in found]


def peak_of(attacks: Iterable[Attack]) -> Log | None:
    """Return the row with the highest severity. One of unknown scale is at least that much out of 10."""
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


def count(attacks: Sequence[Attack], medicated: Iterable[date], first: date, last: date) -> Counts:
    """Count within a span. `medicated` has the days with an acute dose, with or without an attack."""

    def within(days: Iterable[date]) -> int:
        return len({day for day in days if first <= day <= last})

    return Counts(
        within(onsets(attacks)),
        within(day for attack in attacks for day in attack.days),
        within(medicated),
    )


def known_days(conn: Connection, last: date) -> dict[date, bool]:
    """Return whether each day up to `last` had a migraine, oldest first: the tracked days, and those of any attack."""
    tracked, ill = _covered(conn, last)
    return {day: day in ill for day in sorted(tracked | ill)}


def tracked_days(conn: Connection, last: date) -> dict[date, bool]:
    """Return `known_days` without the attacks from days that were not tracked, which would inflate a rate."""
    tracked, ill = _covered(conn, last)
    return {day: day in ill for day in sorted(tracked)}


def _covered(conn: Connection, last: date) -> tuple[set[date], set[date]]:
    """Return the tracked days and the migraine days up to `last`."""
    every = load(conn)
    spans = [replace(attack.rows[0], until=attack.last) for attack in every]
    tracked = coverage.tracked(spans, logs.live(conn, "unknown", "free"), last)
    return tracked, {day for attack in every for day in attack.days if day <= last}
