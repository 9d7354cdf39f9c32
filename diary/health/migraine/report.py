"""One printable page for a doctor. It counts, and does not diagnose."""

from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from statistics import median

from jinja2 import Environment, PackageLoader, StrictUndefined

from diary.access.caller import Caller
from diary.errors import BadInput
from diary.health import attacks
from diary.health.migraine import history
from diary.health.migraine.history import History
from diary.home import Home
from diary.words import counted, one_line

MOST_MONTHS = 12
MEDICATIONS_SHOWN = 6


@dataclass(frozen=True)
class Cell:
    day: date
    state: str
    medicated: bool
    period: bool


def gather(home: Home, caller: Caller, today: date, months: int) -> History:
    """The month of `today` and those before it."""
    if not 1 <= months <= MOST_MONTHS:
        raise BadInput(f"--months must be from 1 to {MOST_MONTHS}, to fit the page. For earlier ones, use --as-of.")
    year, month = divmod(today.year * 12 + today.month - months, 12)
    found = history.between(home, caller, date(max(year, 1), month + 1, 1), today)
    if not found.known:
        raise BadInput(
            f"The migraine log has no day from {found.first} to {today}. Start it with `recall migraine log`."
        )
    return found


def stylesheet() -> bytes:
    return files(__package__).joinpath("templates/report.css").read_bytes()


def page(found: History, stylesheet_url: str = "", preface: str = "") -> str:
    """HTML that needs no other file, unless a server that allows no inline styles says where `stylesheet` is."""
    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(counted=counted, one_line=one_line)
    medicated = set[date]().union(*found.medication_days.values())
    # Months from before the log began would read as months without migraine.
    months = [month for month in found.months if month.first >= min(found.known).replace(day=1)]
    rows = []
    for month in months:
        days = (month.first.replace(day=number) for number in range(1, month.days + 1))
        states = ((day, {True: "ill", False: "free", None: "unknown"}[found.known.get(day)]) for day in days)
        rows.append((month, [Cell(day, state, day in medicated, day in found.period_starts) for day, state in states]))
    joined = attacks.joined(attack for attack, _ in found.attacks)
    rated = [peak for group in joined if (peak := attacks.peak_of(group))]
    severities = [log.value for log in rated if log.scale == 10 and log.value is not None]
    return environment.get_template("report.html").render(
        history=found,
        stylesheet_url=stylesheet_url,
        preface=preface,
        began=min(found.known),
        months=months,
        rows=rows,
        tallest=max(4, *(max(month.counts.migraine_days, month.counts.medication_days) for month in months)),
        severities=severities,
        median_severity=median(severities) if severities else None,
        unscaled=len(rated) - len(severities),
        longest=max((len({day for attack in group for day in attack.days}) for group in joined), default=0),
        medications=sorted(found.medication_days.items(), key=lambda item: -len(item[1])),
        medications_shown=MEDICATIONS_SHOWN,
    )
