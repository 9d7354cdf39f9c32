"""Preventives over time: each one's start, changes of dose and end, put together from the log."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from sqlalchemy import Connection

from diary.health import dose_parser, drugs, logs
from diary.health.dose_parser import OwnDrugs
from diary.health.drugs import Drug
from diary.health.logs import Log


@dataclass(frozen=True)
class Step:
    log: Log
    change: Literal["start", "dose", "end"]

    @property
    def first(self) -> date:
        """The first day on which it holds. An end is logged with the last day that the drug was taken."""
        return self.log.day + timedelta(1) if self.change == "end" else self.log.day


@dataclass(frozen=True)
class Regimen:
    drug: Drug
    steps: list[Step]
    """Oldest first. A drug may be started again after its end."""

    def on(self, day: date) -> Step | None:
        """Return the step whose dose holds on that day, or None if the drug was not being taken."""
        step = next((step for step in reversed(self.steps) if step.first <= day), None)
        return step if step and step.change != "end" else None


def own_drugs(conn: Connection) -> OwnDrugs:
    """Return the drugs that the owner has classed, each with the latest class."""
    classes = {log.medication: of for log in logs.live(conn, "drug_class") for of in drugs.CLASSES if log.notes == of}
    return tuple(Drug(name, of) for name, of in classes.items() if name)


def drug_of(text: str, own: OwnDrugs) -> Drug | None:
    """Return the drug that a regimen's text is about: the first known one, else the first."""
    return next(iter(dose_parser.named_in(text, own)), None)


def load(conn: Connection, last: date = date.max) -> list[Regimen]:
    """Return the regimens as they stood on `last`, in the order they began. A day's later dose replaces its earlier."""
    own, rows = own_drugs(conn), defaultdict[Drug, dict[tuple[date, bool], Log]](dict)
    for log in logs.live(conn, "regimen", "regimen_end", last=last):
        if drug := drug_of(log.medication or "", own):
            if log.kind == "regimen":
                # A dose that is logged after that day's end takes the end back.
                rows[drug].pop((log.day, True), None)
            rows[drug][log.day, log.kind == "regimen_end"] = log
    found = []
    for drug, by_day in rows.items():
        steps = list[Step]()
        for (_, ends), log in sorted(by_day.items()):
            running = bool(steps) and steps[-1].change != "end"
            if not ends:
                steps.append(Step(log, "dose" if running else "start"))
            elif running:
                steps.append(Step(log, "end"))
        found += [Regimen(drug, steps)] if steps else []
    return sorted(found, key=lambda regimen: regimen.steps[0].first)
