"""Past attacks with what surrounded them, and their counts by month."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta

from diary.access.caller import Caller
from diary.health import attacks, cycles, days, doses, logs, medication, treatment_response
from diary.health.attacks import Attack, Counts
from diary.health.doses import Dose
from diary.health.treatment_response import Response
from diary.home import Home


@dataclass(frozen=True)
class Month:
    first: date
    counts: Counts
    days_known: int
    days: int
    use: medication.Month
    peak: float | None
    """The highest severity out of 10."""


@dataclass(frozen=True)
class Window:
    """Migraine inside and outside days -2 to +3 of a period."""

    days_inside: int
    ill_inside: int
    days_outside: int
    ill_outside: int
    periods: int
    periods_with_attack: int
    onsets: dict[int, int]
    """Attacks by the day they began on, counted from the nearest period: its first day is 1, and there is no 0."""


@dataclass(frozen=True)
class History:
    first: date
    last: date
    attacks: list[tuple[Attack, days.HealthDay]]
    """Each with the day it began on, oldest first."""
    counts: Counts
    months: list[Month]
    known: dict[date, bool]
    tracked: dict[date, bool]
    """`known` without attacks from days that were not tracked."""
    every_dose: list[Dose]
    """With preventives, and with all doses of an attack that began before these days."""
    preventives: list[Response]
    """Those that were taken in these days."""
    period_starts: list[date]
    window: Window | None
    loose: list[Dose]
    """These days' doses of preventives that have no regimen."""

    @property
    def doses(self) -> list[Dose]:
        """The acute doses of these days."""
        return [dose for month in self.months for dose in month.use.doses]


def between(home: Home, caller: Caller, since: date | None, last: date) -> History:
    """Load the history of a span. Without `since`, it starts with the first log."""
    caller.require_privilege("see migraines")
    with home.db.read() as conn:
        cycle, known = cycles.load(conn, last), attacks.known_days(conn, last)
        every = [attack.up_to(last) for attack in attacks.load(conn) if attack.first <= last]
        first = max(since or min(known, default=last), logs.EARLIEST)
        chosen = [attack for attack in every if any(first <= day <= last for day in attack.touched)]
        context = days.load(conn, [attack.first for attack in chosen], last)
        tracked = {day: ill for day, ill in attacks.tracked_days(conn, last).items() if day >= first}
        taken = doses.between(conn, min([first, *(attack.first for attack in chosen)]), last)
        unread = doses.unread(conn, first, last)
        loose = [dose for dose in treatment_response.without_regimen(conn, taken) if dose.day >= first]
        preventives = [
            one for one in treatment_response.load(conn, last) if one.current or one.regimen.steps[-1].log.day >= first
        ]
    known, medicated = {day: ill for day, ill in known.items() if day >= first}, doses.acute_days(taken)
    ratings = [
        (row.day, row.value) for attack in chosen for row in attack.course if row.scale == 10 and row.value is not None
    ]
    months = []
    for use in medication.months_of(taken, first, last, unread):
        within = logs.days_from(use.first, use.last)
        counts = attacks.count(chosen, doses.acute_days(use.doses), use.first, use.last)
        peak = max((value for day, value in ratings if use.first <= day <= use.last), default=None)
        months.append(
            Month(use.first.replace(day=1), counts, sum(day in known for day in within), len(within), use, peak)
        )
    starts = [start for start in cycle.starts if start >= first]
    onsets = [day for day in attacks.onsets(chosen) if day >= first]
    window = _window(cycle, starts, known, onsets) if starts and known else None
    counts = attacks.count(chosen, medicated, first, last)
    listed = list(zip(chosen, context, strict=True))
    return History(first, last, listed, counts, months, known, tracked, taken, preventives, starts, window, loose)


def _window(cycle: cycles.Cycles, starts: list[date], known: dict[date, bool], onsets: list[date]) -> Window:
    sides = defaultdict(list)
    for day, ill in known.items():
        sides[cycle.in_window(day)].append(ill)
    windows = [logs.days_from(start - timedelta(2), start + timedelta(2)) for start in starts]
    # A window counts once its outcome is certain: it had a migraine, or all five days are known.
    struck = [
        any(map(known.get, window)) for window in windows if any(map(known.get, window)) or known.keys() >= {*window}
    ]
    offsets = (min(((day - start).days for start in cycle.starts), key=abs) for day in onsets)
    inside, outside = sides[True], sides[False]
    by_day = Counter(offset + (offset >= 0) for offset in offsets)
    return Window(len(inside), sum(inside), len(outside), sum(outside), len(struck), sum(struck), dict(by_day))
