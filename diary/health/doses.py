"""Every dose taken, with or without an attack. All counts of medication start from here.

Every log keeps its text, and old and imported ones are read alike.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from diary.health import dose_parser, logs, metrics, regimens, values
from diary.health.drugs import Drug, DrugClass
from diary.health.logs import Log, correcting

# ICHD-3 8.2: the days a month from which regular use of a class is overuse.
LIMITS: dict[DrugClass, int] = {
    "triptan": 10,
    "nsaid": 15,
    "paracetamol": 15,
    "combination": 10,
    "opioid": 10,
    "ergot": 10,
}


@dataclass(frozen=True)
class Dose:
    day: date
    drug: Drug
    amount: str
    text: str
    log: Log | None
    """None for a figure that was logged or imported under a drug's name."""
    acute: bool
    """False for a preventive."""

    @property
    def drug_class(self) -> DrugClass:
        """Return the class that it is counted under."""
        return self.drug.drug_class or "other"


def between(conn: Connection, first: date, last: date, *, with_figures: bool = True) -> list[Dose]:
    """Return the doses of those days in the order they were taken. Figures are metrics named after a drug."""
    own, courses = regimens.own_drugs(conn), {regimen.drug: regimen for regimen in regimens.load(conn)}

    def acute(drug: Drug, day: date) -> bool:
        # A painkiller counts toward its limit whatever it is taken for.
        scheduled = drug in courses and courses[drug].on(day) and drug.drug_class not in LIMITS
        return drug.drug_class != "preventive" and not scheduled

    found = [
        Dose(log.day, dose.drug, dose.amount, dose.text, log, acute(dose.drug, log.day))
        for log in rows(conn)
        if first <= log.day <= last
        for dose in dose_parser.read(log.medication or "", own)
    ]
    series = values.between(conn, first, last, without=metrics.KNOWN) if with_figures else {}
    for day, figures in series.items():
        for name in (name for name, value in figures.items() if value > 0):
            for dose in dose_parser.read(name.replace("_", " "), own):
                # Caffeine and the like are more often a habit that is being tracked.
                if dose.drug in own or dose.drug.drug_class not in (None, "other"):
                    found.append(Dose(day, dose.drug, f"{figures[name]:g}", dose.text, None, acute(dose.drug, day)))
    return sorted(found, key=lambda dose: (dose.day, (dose.log and dose.log.time) or ""))


def unread(conn: Connection, first: date, last: date) -> list[tuple[date, str]]:
    """Return the parts of those days' medication that count for nothing, each with its day."""
    own, within = regimens.own_drugs(conn), (log for log in rows(conn) if first <= log.day <= last)
    return sorted((log.day, text) for log in within for text in dose_parser.reading(log.medication or "", own).unread)


def acute_days(doses: Iterable[Dose]) -> set[date]:
    return {dose.day for dose in doses if dose.acute}


def rows(conn: Connection) -> list[Log]:
    """Return the logs of attacks and doses, corrected."""
    found = logs.live(conn, "migraine", "addition", "dose")
    attacks = {row.uid for row in found if row.kind == "migraine"}
    return corrected(conn, [row for row in found if row.kind != "addition" or row.attack in attacks])


def corrected(conn: Connection, found: list[Log]) -> list[Log]:
    """Return the logs, each with the medication that its latest correction has left."""
    left = {row.source: row.medication for row in logs.live(conn, "dose_correction")}
    return [replace(row, medication=left[correcting(row)]) if correcting(row) in left else row for row in found]
