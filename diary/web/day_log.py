"""Logging health on a day's page: attacks, doses, moods, metrics and periods, and taking each back.

On a phone this comes before the entries. The owner's three usual drugs take one tap, and a double tap logs once. Once
today has an attack, its chance is no longer shown.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from starlette.responses import Response
from starlette.routing import Route

from diary.errors import BadInput, quoted
from diary.health import (
    cycles,
    habits,
    logbook,
    logs,
    medication,
    medicine_log,
    medicine_wording,
    metrics,
    migraine_log,
    summary,
)
from diary.health.attacks import Attack
from diary.health.days import HealthDay
from diary.health.doses import Dose
from diary.health.logs import Log
from diary.web.delivery import as_written
from diary.web.health_forms import confirm, day_in, form_action
from diary.web.pages import action
from diary.web.request import PageRequest

MOODS = range(1, 6)
DOSES_OFFERED, METRICS_OFFERED = 3, 8


@dataclass(frozen=True)
class AttackCard:
    attack: Attack
    severity: str
    lasting: bool
    """It has not been ended, and the page is today's."""


@dataclass(frozen=True)
class DoseLine:
    log: Log
    words: str
    medication: str
    """What names this dose among those of its log."""


@dataclass(frozen=True)
class DayLog:
    """What a day's page shows of the log, and what it offers to add."""

    attacks: list[AttackCard]
    doses: list[DoseLine]
    unread: list[str]
    """What was logged as medication, and counts as no dose."""
    near_limits: list[str]
    regimens: list[Log]
    period: Log | None
    untracked: Log | None
    mood: float | None
    figures: list[str]
    """What the day's logs of each metric come to."""
    metrics: list[tuple[Log, str]]
    usual_doses: list[str]
    recent_metrics: list[habits.RecentMetric]


def routes() -> list[Route]:
    return [
        form_action("/day/{day}/migraine", as_written(log_migraine), "attack"),
        form_action("/day/{day}/dose", as_written(log_dose), "dose"),
        form_action("/day/{day}/metric", as_written(log_metric), "metric"),
        action("/day/{day}/mood", as_written(log_mood), owner_only=True),
        action("/day/{day}/period", as_written(log_period), owner_only=True),
        form_action("/log/{id}/end", as_written(end), "last_day"),
        action("/log/{id}/extend", as_written(extend), owner_only=True),
        form_action("/log/{id}/correct", correct, "correction"),
        action("/log/{id}/remove", remove, owner_only=True),
        action("/log/{id}/remove-dose", remove_dose, owner_only=True),
    ]


def panel(request: PageRequest, found: HealthDay) -> DayLog:
    home, caller, day = request.home, request.caller, found.day
    lasting = migraine_log.unfinished(home, caller) if day == request.today else None
    attacks = [attack for attack in found.attacks if day in attack.days] or ([lasting] if lasting else [])
    doses = medication.taken_on(home, caller, day)
    near = medication.month_of(home, caller, day).near if day == request.today or doses else []
    marks = [log for log in found.logs if log.kind in ("unknown", "free")]
    own = [log for log in found.logs if log.kind == "metric"]
    names = dict.fromkeys(log.metric or "" for log in own)
    return DayLog(
        attacks=[AttackCard(attack, summary.course(attack), attack == lasting) for attack in attacks],
        doses=[_dose_line(dose, dose.log, doses) for dose in doses if dose.log],
        unread=medication.unread_on(home, caller, day) if found.attacks or found.logs else [],
        near_limits=[medicine_wording.near_limit(day, use) for use in near],
        regimens=[log for log in found.logs if log.kind in ("regimen", "regimen_end")],
        period=next((log for log in found.logs if log.kind == "period"), None),
        untracked=marks[-1] if marks and marks[-1].kind == "unknown" else None,
        mood=found.values.get("mood"),
        figures=[_figure(name, logs.total([log for log in own if log.metric == name])) for name in names],
        metrics=[(log, _figure(log.metric or "", log.value or 0, added=log.source == logs.ADDS)) for log in own],
        usual_doses=habits.usual_doses(home, caller)[:DOSES_OFFERED],
        recent_metrics=[one for one in habits.recent_metrics(home, caller) if one.name != "mood"][:METRICS_OFFERED],
    )


def log_migraine(request: PageRequest) -> Response:
    """Start an attack, or add to the one that the form names."""
    day, attack_id = day_in(request, "day"), request.number("attack", 0) or None
    severity = request.number("severity") if request.text("severity").strip() else None
    taken, notes = request.text("medication"), request.text("content")
    if attack_id and severity is None and not (taken + notes).strip():
        raise BadInput("Nothing was added. Give a severity, a medication or a note.")
    ongoing = severity is not None and day == request.today
    if ongoing and attack_id:
        # The page may have been open since an attack that is long over, and this is how bad it is now.
        lasting = migraine_log.unfinished(request.home, request.caller)
        attack_id = lasting.id if lasting else None
    _, logged = migraine_log.migraine(
        request.home,
        request.caller,
        when="now" if day == request.today else day.isoformat(),
        severity=severity,
        medication=taken,
        notes=notes,
        attack_id=attack_id,
        ongoing=ongoing,
        once=True,
    )
    return confirm(request, logged, "Added to the migraine." if logged.log.kind == "addition" else "Migraine logged.")


def end(request: PageRequest) -> Response:
    """End an attack on the day given. With none, ask which if midnight has passed since its page was opened."""
    attack_id, last = request.number("id"), day_in(request, "last") if request.text("last") else None
    lasting = migraine_log.unfinished(request.home, request.caller)
    if not last and lasting and lasting.id == attack_id and lasting.last < request.today:
        return request.redirect("/", "A new day has begun. On which did it end?")
    _, logged = migraine_log.end(request.home, request.caller, attack_id, last)
    return confirm(request, logged, "The migraine is logged as over.")


def extend(request: PageRequest) -> Response:
    """Say that an attack still lasted on the page's day, so that a tab forgotten for weeks adds no days."""
    _, logged = migraine_log.extend(request.home, request.caller, request.number("id"), day_in(request, "last"))
    return confirm(request, logged, "The migraine is logged as still going.")


def correct(request: PageRequest) -> Response:
    _, logged = migraine_log.correct(request.home, request.caller, request.number("id"), request.number("severity"))
    return confirm(request, logged, "The severity is corrected.")


def log_dose(request: PageRequest) -> Response:
    day, time = day_in(request, "day"), request.text("time").strip()
    when = _latest(time, request.home.now()) if day == request.today else f"{day} {time}".strip()
    taken, notes = request.text("medication"), request.text("content")
    logged = medicine_log.dose(request.home, request.caller, taken, when, notes, once=True)
    yesterdays = logged.log.day == day - timedelta(1)
    return confirm(request, logged, "Dose logged, for yesterday." if yesterdays else "Dose logged.")


def log_metric(request: PageRequest) -> Response:
    """Set a metric or add to it. A name that was typed goes before one that was picked."""
    home, caller, day = request.home, request.caller, day_in(request, "day")
    picked, typed, adds = request.text("metric"), request.text("name").strip(), request.text("add")
    if not (name := typed or picked):
        raise BadInput("Nothing was logged. Name the metric, such as coffee.")
    value = _decimal(request.text("value"))
    if adds:
        return confirm(request, logbook.add(home, caller, name, value, day), "Added to the day’s figure.")
    return confirm(request, logbook.metric(home, caller, name, value, day, once=True), "The day’s figure is set.")


def log_mood(request: PageRequest) -> Response:
    if (mood := request.number("mood")) not in MOODS:
        raise BadInput("A mood is from 1 to 5.")
    logged = logbook.metric(request.home, request.caller, "mood", mood, day_in(request, "day"), once=True)
    return confirm(request, logged, "Mood logged.")


def log_period(request: PageRequest) -> Response:
    (logged,) = logbook.periods(request.home, request.caller, [(day_in(request, "day"), None)], "owner")
    pair = cycles.as_of(request.home, request.caller, request.today).pair_of(logged.log.day)
    if logged.new and pair and not pair.chosen:
        words = "Logged, but it is close to another start. Choose which counts."
        return confirm(request, logged, words, "/health/cycle")
    return confirm(request, logged, "Logged as the first day of a period.")


def remove(request: PageRequest) -> Response:
    logbook.remove(request.home, request.caller, request.number("id"), once=True)
    return request.redirect(request.back("/"), "The log is removed.")


def remove_dose(request: PageRequest) -> Response:
    medicine_log.remove_dose(request.home, request.caller, request.number("id"), request.text("medication"))
    return request.redirect(request.back("/"), "The dose is removed.")


def _latest(time: str, now: datetime) -> str | None:
    """Date a time of day: today if it has come or is only rounded up, else yesterday, as 23:50 is after midnight."""
    if not time:
        return None
    try:
        logbook.moment_of(f"today {time}", now)
    except BadInput:
        return f"yesterday {time}"
    return f"today {time}"


def _dose_line(dose: Dose, log: Log, doses: list[Dose]) -> DoseLine:
    """Word a dose as it was typed. A product such as Treximet is two doses with one text, so each is named."""
    if any((other.log, other.text) == (log, dose.text) and other.drug != dose.drug for other in doses):
        return DoseLine(log, f"{dose.drug.name}, in {dose.text}", dose.drug.name)
    return DoseLine(log, dose.text, dose.text if len(dose.text) <= logbook.MEDICATION_CHARS else dose.drug.name)


def _figure(name: str, value: float, *, added: bool = False) -> str:
    metric = metrics.describe(name)
    return f"{metric.label} {'+' if added and value >= 0 else ''}{metric.shown(value)}"


def _decimal(text: str) -> float:
    """Read a number with a decimal point, or the comma that many phones' keypads have instead."""
    whole, comma, fraction = text.strip().partition(",")
    if comma and len(fraction) == 3 and whole.lstrip("+-0"):
        raise BadInput(f"{quoted(text)} can be read in two ways. Write {whole}{fraction} or {whole}.{fraction}.")
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise BadInput(f"The value must be a number, such as 3 or 7.5, and {quoted(text)} is not one.") from None
