"""The doctor's report as text, for a chat."""

from datetime import date

from diary import addresses
from diary.health import attacks, medication, medicine_wording
from diary.health.migraine import report
from diary.health.migraine.history import History, Month, Window
from diary.health.treatment_response import Aside
from diary.journal.wording import paragraphs
from diary.words import counted


def text(found: History, base_url: str | None, today: date) -> str:
    """Word the report, with a link to the page of the same days. The link carries no credential."""
    figures, counts = report.figures(found), found.counts
    rate = f", or {figures.per_28:.1f} migraine days per 28 tracked" if figures.per_28 is not None else ""
    said = [
        f"Migraine diary, {figures.began} to {found.last}",
        f"{counted(counts.attacks, 'attack')} and {counted(counts.migraine_days, 'migraine day')} in "
        f"{counted(len(found.known), 'day')} covered{rate}."
        if found.known
        else "Migraines were not tracked in this time.",
        f"{counted(counts.medication_days, 'medication day')} in the whole time, with or without an attack.",
    ]
    if figures.longest:
        said.append(f"The longest attack lasted {counted(figures.longest, 'day')}.")
    if peaks := figures.severities:
        said.append(
            f"Peak severity: median {figures.median_severity:g}, highest {max(peaks):g} of 10, "
            f"from {counted(len(peaks), 'attack')}."
        )
    if figures.unscaled:
        said.append(f"{counted(figures.unscaled, 'rating')} on an unknown scale left out.")
    by_drug = medicine_wording.by_drug(medication.days_by(found.doses, lambda dose: dose.drug.name))
    taken = (
        f"Days by drug: {by_drug}. {medicine_wording.unclassed(found.doses, with_remedy=False)}"
        if by_drug
        else "No acute medication was logged."
    )
    unread = medicine_wording.not_counted([month.use for month in found.months], with_remedy=False)
    return paragraphs(
        "\n".join(said),
        "\n".join(["By month:", *map(_month, figures.months), f"{taken.strip()} {unread}".strip()]),
        "Preventives\n" + medicine_wording.preventives(found.preventives, 6_000, aside=Aside(found.loose))
        if found.preventives
        else medicine_wording.without_regimen(found.loose) or "No preventive was logged.",
        _window(found.window) if found.window else "",
        "This counts what was logged, and is not a diagnosis. A covered day without a log counts as free of migraine. "
        + medicine_wording.ICHD,
        _link(found, base_url, today),
    )


def _link(found: History, base_url: str | None, today: date) -> str:
    first = max(found.first, report.first_of(report.MOST_MONTHS, found.last))
    recent = found.last == today and first.day == 1
    span = f"months={report.months_in(first, today)}" if recent else f"since={first}&until={found.last}"
    fits = f", which fits the last {report.MOST_MONTHS} of these months" if first > found.first else ""
    link = f"{base_url or f'http://{addresses.HOST}:{addresses.PORT}'}/app/health/report?{span}"
    how = "" if base_url else " (run `recall web` on the diary's computer first: it opens the pages and signs you in)"
    return f"The page to print{fits}: {link}{how}"


def _month(month: Month) -> str:
    if month.days_known:
        said = [attacks.worded(month.counts, month.use.days, month.days_known, month.days)]
    else:
        said = ["migraines not tracked", counted(month.use.days, "medication day") if month.use.days else ""]
    said += [f"peak {month.peak:g}/10" if month.peak is not None else "", medicine_wording.classes(month.use)]
    return f"{month.first:%Y-%m}: {'; '.join(filter(None, said))}"


def _window(window: Window) -> str:
    return (
        f"Menstrual window (days -2 to +3): migraine on {window.ill_inside} of {counted(window.days_inside, 'day')} "
        f"inside it and {window.ill_outside} of {window.days_outside} outside, "
        f"and in {window.periods_with_attack} of {counted(window.periods, 'cycle')}."
    )
