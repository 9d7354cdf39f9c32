"""What the syncs share: their outcome, and where each resumes after a failure or downtime."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from diary.errors import BadInput
from diary.home import Home
from diary.store import settings
from diary.words import counted

# Trackers upload late and services revise their figures, so these many days are never taken as final.
UNSETTLED_DAYS = 7
MOST_DAYS = 7_305


@dataclass(frozen=True)
class Outcome:
    first: date
    last: date
    changed: set[date] = field(default_factory=set)
    problem: str | None = None
    warning: str | None = None

    def __str__(self) -> str:
        return f"read {self.first} to {self.last}, {counted(len(self.changed), 'day')} changed"


def first_day(today: date, days: int) -> date:
    if not 1 <= days <= MOST_DAYS:
        raise BadInput(f"--days must be from 1 to {MOST_DAYS:,}.")
    return today - timedelta(days - 1)


def begin(home: Home, parts: Iterable[str], wanted: date) -> dict[str, date]:
    """The day to read each part from: `wanted`, or an earlier one that is still owed. It stays owed until `finish`."""
    owed = {}
    with home.db.write() as conn:
        for part in parts:
            owed[part] = min(wanted, date.fromisoformat(settings.get(conn, f"health_owed:{part}") or str(wanted)))
            settings.put(conn, f"health_owed:{part}", str(owed[part]))
    return owed


def finish(home: Home, read_from: Mapping[str, date], today: date) -> None:
    with home.db.write() as conn:
        for part, first in read_from.items():
            settings.put(conn, f"health_owed:{part}", str(max(first, first_day(today, UNSETTLED_DAYS))))
