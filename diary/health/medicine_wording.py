"""How doses, medication days and preventives read. It counts, and gives no advice."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from diary.health import medication
from diary.health.dose_parser import UNNAMED
from diary.health.doses import LIMITS, Dose
from diary.health.drugs import Drug
from diary.health.medication import MULTIPLE, NON_OPIOID, Month, Standing, Use
from diary.health.regimens import Step
from diary.health.treatment_response import ENOUGH_DAYS, Comparison, Estimate, Period, Response, difference
from diary.journal import wording
from diary.words import counted, one_line

MONTHS_SHOWN = 24
DRUGS_SHOWN = 8
STEPS_SHOWN = 8
ICHD = (
    "ICHD-3 counts overuse in days a month, kept up for over 3 months: 10 or more for triptans, ergots, opioids, "
    "combination painkillers or several classes together, and 15 or more for paracetamol and NSAIDs."
)
_LABELS = {"nsaid": "NSAID", NON_OPIOID: "paracetamol and NSAIDs together", MULTIPLE: "several classes together"}


def label(name: str) -> str:
    """Word a class, or a group of them."""
    return _LABELS.get(name, name)


def months(found: Sequence[Month], most: int = MONTHS_SHOWN) -> str:
    """Word the medication days of each month, newest first."""
    if not found:
        return "No acute medication is logged yet, so there is nothing to count."
    span, dosed = f"{found[0].first} to {found[-1].last}", [at for at, month in enumerate(found) if month.days]
    if not dosed:
        return f"{span}: no acute medication is logged."
    listed = found[dosed[0] :][::-1]
    reached = [f"{month.first:%Y-%m}" for month in listed if month.overuse]
    verdict = (
        f"A limit was reached in {counted(len(reached), 'month')}: {_some(reached)}."
        if reached
        else "No limit was reached."
    )
    said = [f"Days with acute medication, {span}. {verdict}", *map(_month, listed[:most])]
    if listed[most:]:
        said.append(f"{counted(len(listed[most:]), 'earlier month')} did not fit: ask with until={listed[most].last}.")
    said.append(unclassed([dose for month in listed for dose in month.doses]))
    return "\n".join(filter(None, [*said, f"{ICHD} These are counts of what was logged, and no diagnosis."]))


def classes(month: Month) -> str:
    """Word a month's days by class, each beside its limit."""
    said = [_use(use) for use in month.uses]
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
    near = [
        f"In {standing.month:%B %Y}: {label(use.name)} on {use.days} days. "
        f"The ICHD-3 limit is {use.limit} days a month."
        for use in standing.near
    ]
    return "\n".join(filter(None, [reply, unclassed(standing.doses), *near]))


def preventives(found: Sequence[Response], room: int = 12_000, only: Drug | None = None) -> str:
    """Word what is being taken now, then the migraine days around each step of each drug, or of `only` one."""
    if not found:
        return "No preventive is logged. `regimen` with a medication and its first day logs one."
    now = [f"{_taken(one.current)} since {one.current.first}" for one in found if one.current]
    said = [f"Taking now: {_some(now)}." if now else "No preventive is being taken now."]
    found = [one for one in found if only in (None, one.regimen.drug)]
    for at, one in enumerate(
        sorted(found, key=lambda one: (bool(one.current), one.regimen.steps[-1].first), reverse=True)
    ):
        block = "\n".join(course(one))
        if (room := room - len(block)) < 0:
            said.append(f"{counted(len(found) - at, 'more drug')} did not fit: query one by its name.")
            break
        said.append(block)
    return wording.paragraphs(
        *said, "Intervals are 95%. Migraine also rises and falls by itself, so a change need not be the drug's."
    )


def course(found: Response) -> list[str]:
    """Word one drug: the 12 weeks before it, then each step with its change from the period before."""
    baseline, shown = found.comparisons[0].before, found.comparisons[-STEPS_SHOWN:]
    said = [f"{one_line(found.regimen.drug.name, 60).capitalize()}:"]
    said.append(f"- Before, {baseline.first} to {baseline.last}: {_period(baseline)}.")
    if hidden := len(found.comparisons) - len(shown):
        said.append(f"- {counted(hidden, 'earlier step')} left out.")
    return said + [_comparison(comparison, baseline) for comparison in shown]


def _step(found: Step) -> str:
    if found.change == "end":
        return f"Ended, last taken on {found.log.day}"
    return f"{'Started' if found.change == 'start' else 'Changed to'} {_taken(found)} on {found.first}"


def interval(estimate: Estimate, sign: str = "") -> str:
    """Word an estimate with its interval. A `sign` of "+" marks a change."""
    return "{:{sign}.1f} ({:{sign}.1f} to {:{sign}.1f})".format(estimate.value, estimate.low, estimate.high, sign=sign)


def _comparison(found: Comparison, baseline: Period) -> str:
    said = [f"- {_step(found.step)} (log #{found.step.log.id}): {_period(found.after)}."]
    if found.change:
        said.append(f"Change: {_change(found.change)}.")
    if found.before != baseline and (overall := difference(found.after, baseline)):
        said.append(f"Against before the start: {_change(overall)}.")
    return " ".join(said)


def _change(change: Estimate) -> str:
    return interval(change, "+") + (", which includes no change" if change.low <= 0 <= change.high else "")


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
    whole = month.first.day == 1 and month.last.month != (month.last + timedelta(1)).month
    name = f"{month.first:%Y-%m}" + ("" if whole else f" (days {month.first.day} to {month.last.day})")
    if not month.days:
        return f"{name}: none logged."
    return f"{name}: {counted(month.days, 'day')}. By class: {classes(month)}. By drug: {by_drug(month.by_drug)}."


def _use(use: Use) -> str:
    return f"{label(use.name)} {use.days} (limit {use.limit}{', reached' if use.reached else ''})"


def dose(dose: Dose) -> str:
    kind = label(dose.drug.drug_class or "unclassed") if dose.acute else "a preventive, so no acute medication day"
    return " ".join(filter(None, [one_line(dose.drug.name, 60), one_line(dose.amount, 40), f"({kind})"]))


def _some(items: Sequence[str]) -> str:
    return ", ".join(items[:DRUGS_SHOWN]) + (f" and {len(items[DRUGS_SHOWN:])} more" if items[DRUGS_SHOWN:] else "")
