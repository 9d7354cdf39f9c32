"""How doses, medication days and preventives read. It counts, and gives no advice."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from diary.health import medication
from diary.health.dose_parser import UNNAMED
from diary.health.doses import LIMITS, Dose
from diary.health.drugs import Drug
from diary.health.medication import MULTIPLE, NON_OPIOID, Month, Standing, Use
from diary.health.regimens import Step
from diary.health.treatment_response import ENOUGH_DAYS, Aside, Comparison, Estimate, Period, Response, difference
from diary.journal import wording
from diary.words import counted, one_line

MONTHS_SHOWN = 24
DRUGS_SHOWN = 8
STEPS_SHOWN = 8
ICHD = (
    "ICHD-3 counts overuse in days a month, kept up for over 3 months: 10 or more for triptans, ergots, opioids, "
    "combination painkillers or several classes together, and 15 or more for paracetamol and NSAIDs."
)
_LABELS = {
    "none": "not a drug",
    "nsaid": "NSAID",
    NON_OPIOID: "paracetamol and NSAIDs together",
    MULTIPLE: "several classes together",
}


def label(name: str) -> str:
    """Word a class, or a group of them."""
    return _LABELS.get(name, name)


def months(found: Sequence[Month], most: int = MONTHS_SHOWN) -> str:
    """Word the medication days of each month, newest first."""
    if not found:
        return "No acute medication is logged yet, so there is nothing to count."
    span, dosed = f"{found[0].first} to {found[-1].last}", [at for at, month in enumerate(found) if month.days]
    if not dosed:
        return f"{span}: no acute medication is logged. {not_counted(found)}".strip()
    listed = found[dosed[0] :][::-1]
    reached = [f"{month.first:%Y-%m}" for month in listed if month.overuse]
    verdict = (
        f"A limit was reached in {counted(len(reached), 'month')}: {_some(reached)}."
        if reached
        else f"No limit was reached{'' if all(month.whole for month in found) else ' in these days'}."
    )
    if found[0].first.day > 1:
        verdict += f" Limits are for whole months: for all of that one, ask since {found[0].first.replace(day=1)}."
    said = [f"Days with acute medication, {span}. {verdict}", *map(_month, listed[:most])]
    if listed[most:]:
        said.append(f"{counted(len(listed[most:]), 'earlier month')} did not fit: ask with until={listed[most].last}.")
    said += [unclassed([dose for month in listed for dose in month.doses]), not_counted(found)]
    return "\n".join(filter(None, [*said, f"{ICHD} These are counts of what was logged, and no diagnosis."]))


def months_with(found: Sequence[Month], wanted: Sequence[Drug]) -> str:
    """Word the days with those drugs in each month, then all medication of those months, which the limits go by."""
    names = {drug.name for drug in wanted}
    days = [len({dose.day for dose in month.doses if names & {dose.drug.name, dose.drug_class}}) for month in found]
    having, asked = [at for at, number in enumerate(days) if number], one_line(" or ".join(sorted(names)), 200)
    if not having:
        return wording.paragraphs(f"No acute dose of {asked} is logged in that time.", months(found))
    each = "; ".join(f"{found[at].first:%Y-%m}: {days[at]}" for at in having[::-1][:MONTHS_SHOWN])
    return wording.paragraphs(
        f"{counted(sum(days), 'day')} with {asked}. {each}.", months(found[having[0] : having[-1] + 1])
    )


def not_counted(found: Sequence[Month], *, with_remedy: bool = True) -> str:
    said = _unread([text for month in reversed(found) for text in month.unread])
    return f"{said} `classify` gives a drug a class, or `none` if it is no drug." if said and with_remedy else said


def _unread(texts: Sequence[str]) -> str:
    shown = list(dict.fromkeys(f'"{one_line(text, 40)}"' for text in texts))
    return f"Not read as a drug that was taken, so not counted: {_some(shown)}." if shown else ""


def counted_as(taken: Sequence[Dose]) -> str:
    return f"Counted as {'; '.join(map(dose, taken))}." if taken else ""


def classes(month: Month) -> str:
    """Word a month's days by class, each beside its limit."""
    said = [_use(use) for use in month.uses if use.name in LIMITS or use.days >= use.limit - medication.NEAR_DAYS]
    said += [f"{label(of)} {days} (no limit)" for of, days in month.by_class.items() if of not in LIMITS]
    return ", ".join(said)


def by_drug(days: Mapping[str, int]) -> str:
    return _some([f"{one_line(name, 40)} {number}" for name, number in days.items()])


def unclassed(taken: Sequence[Dose], *, with_remedy: bool = True) -> str:
    names = [one_line(name, 40) for name in medication.unclassed(taken)]
    said = f"Unclassed, so counted as other and toward no limit: {_some(names)}." if names else ""
    if with_remedy and set(names) - {UNNAMED.name}:
        return f"{said} `classify` gives a drug a class."
    return f"{said} Log a dose with its drug's name." if with_remedy and names else said


def with_standing(reply: str, standing: Standing) -> str:
    """Add to a log's reply which of its drugs are unclassed, and where the month stands if it is near a limit."""
    near = [near_limit(standing.month, use) for use in standing.near]
    read = []
    if not standing.reading.plain and (standing.doses or standing.reading.unread):
        read = [
            "The text is kept, but only drugs and amounts are read from it, and no time or day.",
            counted_as(standing.doses) + (f" That is on {standing.doses[0].day}." if standing.doses else ""),
            _unread(standing.reading.unread),
            "If a dose is missing, it needs a log of its own, with its amount and date.",
        ]
    return "\n".join(filter(None, [reply, " ".join(filter(None, read)), unclassed(standing.doses), *near]))


def near_limit(month: date, use: Use) -> str:
    return f"In {month:%B %Y}: {label(use.name)} on {use.days} days. The ICHD-3 limit is {use.limit} days a month."


def preventives(
    found: Sequence[Response],
    room: int = 12_000,
    only: Drug | None = None,
    *,
    aside: Aside | None = None,
    on: date | None = None,
) -> str:
    """Word what is being taken now, then the migraine days around each step of each drug, or of `only` one.

    `on` is the day that `found` stands at, if not today.
    """
    when, aside = f"on {on}" if on else "now", aside or Aside()
    planned = [f"{_planned(step)} (log #{step.log.id})" for step in aside.planned]
    besides = f"{without_regimen(aside.loose)} {f'Planned: {_some(planned)}.' if planned else ''}".strip()
    if not found and not planned:
        none = f"No preventive is logged{' as a regimen' if besides else ''}{f' up to {on}' if on else ''}."
        return " ".join(filter(None, [none, besides, "A regimen needs a medication and its first day."]))
    now = [f"{_taken(one.current)} since {one.current.first}" for one in found if one.current]
    said = [
        f"Taking {when}: {_some(now)}." if now else f"No preventive {'was' if on else 'is'} being taken {when}.",
        besides,
    ]
    found = [one for one in found if only in (None, one.regimen.drug)]
    if only and not found and not planned:
        said.append(f"{one_line(only.name, 60)} has no regimen. One needs its dose or its first day.")
    for at, one in enumerate(
        sorted(found, key=lambda one: (bool(one.current), one.regimen.steps[-1].first), reverse=True)
    ):
        block = "\n".join(course(one))
        if (room := room - len(block)) < 0:
            said.append(f"{counted(len(found) - at, 'more drug')} did not fit: query one by its name.")
            break
        said.append(block)
    if any(compared.before.rate or compared.after.rate for one in found for compared in one.comparisons):
        said.append("Intervals are 95%. Migraine also rises and falls by itself, so a change need not be the drug's.")
    return wording.paragraphs(*said)


def without_regimen(loose: Sequence[Dose]) -> str:
    """Word the latest dose of each preventive that was logged as a metric or as single doses."""
    said = [
        f"{one_line(f'{last.drug.name} {last.amount}'.strip(), 60)} on {last.day}{'' if last.log else ' (a metric)'}"
        for last in {one.drug: one for one in loose}.values()
    ]
    return f"Last logged without a regimen: {_some(said)}." if said else ""


def course(found: Response) -> list[str]:
    """Word one drug: the 12 weeks before it, then each step with its change from the period before."""
    baseline, shown = found.comparisons[0].before, found.comparisons[-STEPS_SHOWN:]
    said = [re.sub(r"^.|\b\w\d*$", lambda letter: letter[0].upper(), one_line(found.regimen.drug.name, 60)) + ":"]
    said.append(f"- Before, {baseline.first} to {baseline.last}: {_period(baseline)}.")
    if hidden := len(found.comparisons) - len(shown):
        said.append(f"- {counted(hidden, 'earlier step')} left out.")
    return said + [_comparison(comparison, baseline) for comparison in shown]


def _planned(step: Step) -> str:
    return f"the last {_taken(step)} on {step.log.day}" if step.change == "end" else f"{_taken(step)} from {step.first}"


def _step(found: Step) -> str:
    if found.change == "end":
        return f"Ended, last taken on {found.log.day}"
    return f"{'Started' if found.change == 'start' else 'Changed to'} {_taken(found)} on {found.first}"


def interval(estimate: Estimate, sign: str = "") -> str:
    """Word an estimate with its interval. A `sign` of "+" marks a change."""
    figures = (round(figure, 1) for figure in (estimate.value, estimate.low, estimate.high))
    return "{} ({} to {})".format(*(f"{figure:{sign}.1f}" if figure else "0.0" for figure in figures))


def _comparison(found: Comparison, baseline: Period) -> str:
    said = [f"- {_step(found.step)} (log #{found.step.log.id}): {_period(found.after)}."]
    if found.change:
        said.append(f"Change: {change(found.change)}.")
    if found.before != baseline and (overall := difference(found.after, baseline)):
        said.append(f"Against before the start: {change(overall)}.")
    return " ".join(said)


def change(estimate: Estimate) -> str:
    return interval(estimate, "+") + (", which includes no change" if estimate.low <= 0 <= estimate.high else "")


def _period(period: Period) -> str:
    days = f"{counted(period.migraine_days, 'migraine day')} in {counted(period.covered, 'day')} covered"
    if not period.covered:
        return "no day is covered by the migraine log"
    if not period.rate:
        return f"{days}, and a rate needs {ENOUGH_DAYS}"
    return f"{interval(period.rate)} migraine days per 28, from {days}"


def _taken(found: Step) -> str:
    return one_line(found.log.medication or "", 200)


def _month(month: Month) -> str:
    name = f"{month.first:%Y-%m}" + ("" if month.whole else f" (days {month.first.day} to {month.last.day})")
    if not month.days:
        return f"{name}: none logged."
    return f"{name}: {counted(month.days, 'day')}. By class: {classes(month)}. By drug: {by_drug(month.by_drug)}."


def _use(use: Use) -> str:
    return f"{label(use.name)} {use.days} (limit {use.limit}{', reached' if use.reached else ''})"


def dose(dose: Dose) -> str:
    kind = label(dose.drug.drug_class or "unclassed") if dose.acute else "a preventive, so no acute medication day"
    name = "a drug without a name" if dose.drug == UNNAMED else one_line(dose.drug.name, 60)
    about = ["" if dose.drug == UNNAMED or dose.drug.name == dose.drug_class else kind]
    about.append(f"amount {one_line(dose.amount, 40)}" if dose.amount else "")
    return f"{name} ({', '.join(filter(None, about))})" if any(about) else name


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:DRUGS_SHOWN]) + (f" and {len(items[DRUGS_SHOWN:])} more" if items[DRUGS_SHOWN:] else "")
