"""The margin of a day's page: health, weather and risk, and logging with one tap."""

import re
from dataclasses import dataclass
from datetime import date

from starlette.responses import Response
from starlette.routing import Route

from diary.dates import parse_day
from diary.errors import BadInput
from diary.health import logbook, metrics, summary
from diary.health.days import HealthDay
from diary.health.logs import Log
from diary.health.migraine import forecast
from diary.health.migraine.attacks import Attack
from diary.journal.calendar import Note
from diary.overview.day import Health
from diary.web.pages import action
from diary.web.visit import Visit

MOODS = range(1, 6)


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    remark: str


@dataclass(frozen=True)
class Panel:
    figures: list[Figure]
    weather: str
    risk: str
    has_weather: bool
    cycle: str
    migraines: list[tuple[Attack, str]]
    period: Log | None
    mood: float | None
    notices: list[str]


def routes() -> list[Route]:
    return [
        action("/day/{day}/mood", log_mood, owner_only=True),
        action("/day/{day}/migraine", log_migraine, owner_only=True),
        action("/day/{day}/period", log_period, owner_only=True),
        action("/log/{id}/correct", correct, owner_only=True),
        action("/log/{id}/remove", remove, owner_only=True),
    ]


def panel(health: Health) -> Panel:
    day, weather = health.day, summary.weather(health.day.values, briefly=True)
    main = [name for name in summary.ordered(day.values) if name in metrics.HEADLINE or name not in metrics.KNOWN]
    return Panel(
        figures=[_figure(day, name) for name in main],
        weather=weather[:1].upper() + weather[1:],
        risk=_calm(health.risk.text) if health.risk else "",
        has_weather=bool(weather or (health.risk and health.risk.has_weather)),
        cycle=summary.position(day.cycle) if day.cycle else "",
        migraines=[(attack, _about(attack)) for attack in day.attacks],
        period=next((log for log in day.logs if log.kind == "period"), None),
        mood=day.values.get("mood"),
        notices=health.notices,
    )


def remarks(notes: list[Note]) -> list[tuple[str, str]]:
    """What machines have put in the day's calendar, each with a heading."""
    return [
        ("Migraine risk", _calm(note.content.removeprefix("Migraine risk: ").replace(summary.WEATHER_CREDIT, "")))
        if note.kind == forecast.NOTE_KIND
        else (note.kind.capitalize(), note.content)
        for note in notes
        if note.kind not in ("plan", "summary")
    ]


def log_mood(visit: Visit) -> Response:
    if (mood := visit.number("mood")) not in MOODS:
        raise BadInput("A mood is from 1 to 5.")
    logged = logbook.metric(visit.home, visit.caller, "mood", mood, _day(visit), once=True)
    return _logged(visit, logged, "Mood logged.")


def log_migraine(visit: Visit) -> Response:
    _, logged = logbook.migraine(
        visit.home,
        visit.caller,
        when=_day(visit).isoformat(),
        severity=visit.number("severity", 0) or None,
        medication=visit.text("medication"),
        once=True,
    )
    return _logged(visit, logged, "Added to the migraine." if logged.log.kind == "addition" else "Migraine logged.")


def log_period(visit: Visit) -> Response:
    (logged,) = logbook.periods(visit.home, visit.caller, [(_day(visit), None)], "owner")
    return _logged(visit, logged, "Logged as the first day of a period.")


def correct(visit: Visit) -> Response:
    _, logged = logbook.correct(visit.home, visit.caller, visit.number("id"), visit.number("severity"))
    return _logged(visit, logged, "The severity is corrected.")


def remove(visit: Visit) -> Response:
    logbook.remove(visit.home, visit.caller, visit.number("id"))
    return visit.redirect(visit.back("/"), "The log is removed.")


def _logged(visit: Visit, logged: logbook.Logged, words: str) -> Response:
    if not logged.new:
        return visit.redirect(visit.back("/"), "That was logged already.")
    return visit.redirect(visit.back("/"), words, undo=f"/log/{logged.log.id}/remove")


def _day(visit: Visit) -> date:
    return parse_day(visit.text("day"), visit.home.now())


def _figure(day: HealthDay, name: str) -> Figure:
    metric, side = metrics.describe(name), day.side(name)
    remark = f"usually {metric.shown(day.usual[name].value)}" if side else ""
    return Figure(metric.label[:1].upper() + metric.label[1:], metric.shown(day.values[name]), remark)


def _calm(risk: str) -> str:
    """The level without the capitals that a terminal needs."""
    return re.sub("^[A-Z]+", lambda level: level[0].capitalize(), risk.strip())


def _about(attack: Attack) -> str:
    parts = [f"{len(attack.days)} days"] if len(attack.days) > 1 else []
    parts += [summary.course(attack)] if attack.peak else []
    return ", ".join([*parts, *(dose.medication or "" for dose in attack.doses), *attack.notes])
