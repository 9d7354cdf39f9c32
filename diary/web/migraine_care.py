"""The Migraine page's medication days, preventives and days that were not tracked, with their forms."""

from dataclasses import dataclass
from datetime import date
from itertools import dropwhile

from starlette.responses import Response
from starlette.routing import Route

from diary.health import logbook, medication, medicine_log, treatment_response
from diary.health.dose_parser import UNNAMED
from diary.health.doses import LIMITS
from diary.health.logs import Log
from diary.health.medication import Month
from diary.health.treatment_response import Response as Preventive
from diary.web.health_forms import confirm, day_in, form_action
from diary.web.request import PageRequest

MONTHS_SHOWN = 6
_PAGE = "/health/migraine"


@dataclass(frozen=True)
class ClassRow:
    """A class, or a group of them, through the months."""

    name: str
    limit: int | None
    days: list[int | None]
    """None in a month where a group's limit does not apply."""


@dataclass(frozen=True)
class Care:
    months: list[Month]
    """From the first with a dose to the present one."""
    rows: list[ClassRow]
    unclassed: list[str]
    preventives: list[Preventive]
    """Those being taken come first."""
    aside: treatment_response.Aside
    untracked: list[Log]


def routes() -> list[Route]:
    return [
        form_action(f"{_PAGE}/classify", classify, "drug_class"),
        form_action(f"{_PAGE}/preventive", take_preventive, "preventive"),
        form_action(f"{_PAGE}/preventive/end", end_preventive, "preventive_end"),
        form_action(f"{_PAGE}/untracked", mark_untracked, "untracked"),
    ]


def gather(request: PageRequest) -> Care:
    home, caller, today = request.home, request.caller, request.today
    year, month = divmod(today.year * 12 + today.month - MONTHS_SHOWN, 12)
    months = list(
        dropwhile(
            lambda one: not (one.days or one.unread), medication.between(home, caller, date(year, month + 1, 1), today)
        )
    )
    unclassed = medication.unclassed(dose for one in months for dose in one.doses)
    preventives = reversed(treatment_response.of_all(home, caller))
    return Care(
        months,
        _rows(months),
        [name for name in unclassed if name != UNNAMED.name],
        sorted(preventives, key=lambda one: not one.current),
        treatment_response.aside(home, caller),
        logbook.untracked(home, caller),
    )


def classify(request: PageRequest) -> Response:
    logged = medicine_log.classify(request.home, request.caller, request.text("medication"), request.text("class"))
    return confirm(request, logged, "The drug is classed, for its past doses too.", f"{_PAGE}#medication")


def take_preventive(request: PageRequest) -> Response:
    """Start a preventive, or change its dose."""
    _, done = medicine_log.regimen(request.home, request.caller, request.text("medication"), day_in(request, "first"))
    return confirm(request, done[-1], "The preventive is logged.", f"{_PAGE}#preventives")


def end_preventive(request: PageRequest) -> Response:
    last = day_in(request, "last")
    _, done = medicine_log.regimen(request.home, request.caller, request.text("medication"), last=last)
    return confirm(request, done[-1], "The preventive is logged as ended.", f"{_PAGE}#preventives")


def mark_untracked(request: PageRequest) -> Response:
    first, last = day_in(request, "first"), day_in(request, "last")
    logged = logbook.mark(request.home, request.caller, "unknown", first, last, once=True)
    return confirm(request, logged, "Those days are marked as not tracked.", f"{_PAGE}#untracked")


def _rows(months: list[Month]) -> list[ClassRow]:
    """List the classes that have a limit, then the groups of them, then the classes that have none."""
    taken = medication.days_by((dose for month in months for dose in month.doses), lambda dose: dose.drug_class)
    limits = {str(name): limit for name, limit in LIMITS.items()}
    classes = [ClassRow(name, limits.get(name), [month.by_class.get(name, 0) for month in months]) for name in taken]
    summed = [{use.name: use for use in month.uses if use.name not in taken} for month in months]
    groups = [
        ClassRow(name, limit, [uses[name].days if name in uses else None for uses in summed])
        for name, limit in {use.name: use.limit for uses in summed for use in uses.values()}.items()
    ]
    return sorted([*classes, *groups], key=lambda row: row.limit is None)
