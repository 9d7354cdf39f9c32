"""One printable page for a doctor. It counts, and does not diagnose."""

from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from statistics import median

from diary.access.caller import Caller
from diary.errors import BadInput
from diary.health import attacks, doses, logs, medication, medicine_wording
from diary.health.migraine import history
from diary.health.migraine.history import History, Month
from diary.health.treatment_response import PER_DAYS
from diary.home import Home
from diary.words import counted, one_line

MOST_MONTHS = 12
USUAL_MONTHS = 6
# As text, which has no page to fit.
MOST_MONTHS_AS_TEXT = 36
MEDICATIONS_SHOWN = 6
STEPS_SHOWN = 5


@dataclass(frozen=True)
class Cell:
    day: date
    state: str
    medicated: bool
    period: bool


@dataclass(frozen=True)
class Figures:
    """What the page and the text both say, beyond the history's own counts."""

    began: date
    months: list[Month]
    per_28: float | None
    longest: int
    severities: list[float]
    """Each attack's peak, out of 10."""
    unscaled: int

    @property
    def median_severity(self) -> float | None:
        return median(self.severities) if self.severities else None


def gather(home: Home, caller: Caller, today: date, months: int) -> History:
    """Load the month of `today` and those before it."""
    if not 1 <= months <= MOST_MONTHS:
        raise BadInput(f"--months must be from 1 to {MOST_MONTHS}, to fit the page. For earlier ones, use --as-of.")
    return between(home, caller, first_of(months, today), today)


def first_of(months: int, last: date) -> date:
    """Return the first day of so many calendar months that end with that of `last`."""
    year, month = divmod(last.year * 12 + last.month - months, 12)
    return date(max(year, 1), month + 1, 1)


def between(home: Home, caller: Caller, first: date, last: date) -> History:
    """Load a span, which must have a day that the migraine log covers, a dose or a preventive."""
    caller.require_privilege("see migraines")
    if not 1 <= months_in(first, last) <= MOST_MONTHS_AS_TEXT:
        raise BadInput(f"A report covers 1 to {MOST_MONTHS_AS_TEXT} months, up to today. Check the dates.")
    found = history.between(home, caller, first, last)
    if not (found.known or found.doses or found.preventives or found.loose):
        raise BadInput(
            f"The migraine log has no day from {found.first} to {last}, and no dose or preventive is logged then. "
            "There is nothing to report."
        )
    return found


def of_span(home: Home, caller: Caller, since: date | None, until: date | None) -> History:
    """Load a span up to today at most. Without `since`, it has the usual months."""
    last = min(until or date.max, home.now().date())
    return between(home, caller, since, last) if since else gather(home, caller, last, USUAL_MONTHS)


def months_in(first: date, last: date) -> int:
    return 12 * (last.year - first.year) + last.month - first.month + 1


def figures(found: History) -> Figures:
    started = (max(one.regimen.steps[0].first, found.first) for one in found.preventives)
    logged = [*found.known, *(dose.day for dose in (*found.doses, *found.loose))]
    began = min(logged or started)
    joined = attacks.joined(attack for attack, _ in found.attacks)
    rated = [peak for group in joined if (peak := attacks.peak_of(group))]
    severities = [log.value for log in rated if log.scale == 10 and log.value is not None]
    tracked = found.tracked
    return Figures(
        began,
        # Months from before the log began would read as months without migraine.
        [month for month in found.months if month.first >= began.replace(day=1)],
        PER_DAYS * sum(tracked.values()) / len(tracked) if len(tracked) >= PER_DAYS else None,
        max((len({day for attack in group for day in attack.days}) for group in joined), default=0),
        severities,
        len(rated) - len(severities),
    )


def stylesheet() -> bytes:
    return files(__package__).joinpath("templates/report.css").read_bytes()


def page(found: History, stylesheet_url: str = "", preface: str = "") -> str:
    """Render HTML that needs no other file, unless a server that allows no inline styles says where `stylesheet` is."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    environment.filters.update(counted=counted, one_line=one_line, label=medicine_wording.label)
    environment.filters.update(interval=medicine_wording.interval)
    summed, medicated = figures(found), doses.acute_days(found.doses)
    months = summed.months
    rows = []
    for month in months:
        days = logs.days_from(month.use.first, month.use.last)
        states = ((day, {True: "ill", False: "free", None: "unknown"}[found.known.get(day)]) for day in days)
        rows.append((month, [Cell(day, state, day in medicated, day in found.period_starts) for day, state in states]))
    # A doctor may know an unclassed drug by what was typed.
    as_typed = {dose.drug.name: dose.text for dose in found.doses if not dose.drug.drug_class}
    by_drug = medication.days_by(found.doses, lambda dose: dose.drug.name)
    steps = [(one.regimen.drug, comparison) for one in found.preventives for comparison in one.comparisons]
    return environment.get_template("report.html").render(
        history=found,
        figures=summed,
        stylesheet_url=stylesheet_url,
        preface=preface,
        rows=rows,
        tallest=max(4, *(max(month.counts.migraine_days, month.counts.medication_days) for month in months)),
        classes=medication.days_by(found.doses, lambda dose: dose.drug_class),
        limits=doses.LIMITS,
        summed_limits=[medication.NON_OPIOID, medication.MULTIPLE],
        medications=[(as_typed.get(name, name), name in as_typed, days) for name, days in by_drug.items()],
        medications_shown=MEDICATIONS_SHOWN,
        steps=sorted(steps, key=lambda step: step[1].step.first),
        steps_shown=STEPS_SHOWN,
        not_counted=medicine_wording.not_counted([month.use for month in found.months], with_remedy=False),
        loose=medicine_wording.without_regimen(found.loose),
    )
