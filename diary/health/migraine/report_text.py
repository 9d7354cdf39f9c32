"""The doctor's report as text, for a chat."""

from diary.health import medication, medicine_wording
from diary.health.migraine import report
from diary.health.migraine.history import History, Month, Window
from diary.journal.wording import paragraphs
from diary.words import counted

# Where `recall web` serves the pages by default.
_LOCAL = "http://127.0.0.1:3000"


def text(found: History, base_url: str | None, months: int) -> str:
    """Word the report, with a link to the page of the last `months`. The link carries no credential."""
    figures = report.figures(found)
    rate = f", or {figures.per_28:.1f} migraine days per 28 tracked" if figures.per_28 is not None else ""
    said = [
        f"Migraine diary, {figures.began} to {found.last}",
        f"{found.counts} in {counted(len(found.known), 'day')} covered{rate}.",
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
    link = f"{base_url or _LOCAL}/app/health/report?months={months}"
    return paragraphs(
        "\n".join(said),
        "\n".join(["By month:", *map(_month, figures.months), taken.strip()]),
        "Preventives\n" + medicine_wording.preventives(found.preventives, 6_000)
        if found.preventives
        else "No preventive was logged.",
        _window(found.window) if found.window else "",
        "This counts what was logged, and is not a diagnosis. A covered day without a log counts as free of migraine. "
        + medicine_wording.ICHD,
        f"The page to print: {link}" + ("" if base_url else " (`recall web` on the diary's computer signs you in)"),
    )


def _month(month: Month) -> str:
    if month.days_known:
        said = [str(month.counts), f"{month.days_known} of {counted(month.days, 'day')} covered"]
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
