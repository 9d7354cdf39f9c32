"""Past attacks with what surrounded them, and their counts by month."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from diary.access.caller import Caller
from diary.health import attacks, cycles, days, logs
from diary.health.attacks import Attack, Counts
from diary.home import Home


@dataclass(frozen=True)
class Month:
    first: date
    counts: Counts
    days_known: int
    days: int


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
    medication_days: dict[str, set[date]]
    period_starts: list[date]
    window: Window | None


def between(home: Home, caller: Caller, since: date | None, last: date) -> History:
    """Without `since`, from the first log."""
    caller.require_privilege("see migraines")
    with home.db.read() as conn:
        cycle, known = cycles.load(conn, last), attacks.known_days(conn, last)
        every = [attack.up_to(last) for attack in attacks.load(conn) if attack.first <= last]
        first = max(since or min(known, default=last), logs.EARLIEST)
        chosen = [attack for attack in every if any(first <= day <= last for day in attack.touched)]
        context = days.load(conn, [attack.first for attack in chosen], last)
    known = {day: ill for day, ill in known.items() if day >= first}
    months = []
    for start, grouped in groupby(logs.days_from(first, last), lambda day: day.replace(day=1)):
        within = list(grouped)
        counts = attacks.count(chosen, within[0], within[-1])
        months.append(Month(start, counts, sum(day in known for day in within), len(within)))
    taken = defaultdict(set)
    for dose in (dose for attack in chosen for dose in attack.doses if first <= dose.day <= last):
        taken[" ".join((dose.medication or "").lower().split())].add(dose.day)
    starts = [start for start in cycle.starts if start >= first]
    onsets = [day for day in attacks.onsets(chosen) if day >= first]
    window = _window(cycle, starts, known, onsets) if starts and known else None
    counts = attacks.count(chosen, first, last)
    return History(
        first, last, list(zip(chosen, context, strict=True)), counts, months, known, dict(taken), starts, window
    )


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
