"""The margin of a day's page: its health figures, its weather and its migraine risk."""

import re
from dataclasses import dataclass

from diary.health import metrics, summary
from diary.health.days import HealthDay
from diary.health.migraine import forecast
from diary.journal.calendar import Note
from diary.overview.day import Day, Health

_RISK = "Migraine risk"


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    remark: str


@dataclass(frozen=True)
class Panel:
    figures: list[Figure]
    weather: str
    has_weather: bool
    cycle: str
    notices: list[str]


def panel(health: Health) -> Panel:
    day, weather = health.day, summary.weather(health.day.values, briefly=True)
    main = [name for name in summary.ordered(day.values) if name in metrics.HEADLINE or name not in metrics.KNOWN]
    return Panel(
        figures=[_figure(day, name) for name in main],
        weather=weather[:1].upper() + weather[1:],
        has_weather=bool(weather or (health.risk and health.risk.has_weather)),
        cycle=summary.position(day.cycle) if day.cycle else "",
        notices=health.notices,
    )


def remarks(found: Day, *, migraine_today: bool) -> list[tuple[str, str]]:
    """Return what machines say of the day, each with a heading. An attack that has come needs no forecast."""
    said = [_remark(note) for note in found.notes if note.kind not in ("plan", "summary")]
    if found.health and found.health.risk:
        said.append((_RISK, found.health.risk.text))
    return [(heading, words) for heading, words in said if not (migraine_today and heading == _RISK)]


def _remark(note: Note) -> tuple[str, str]:
    if note.kind != forecast.NOTE_KIND:
        return note.kind.capitalize(), note.content
    risk = note.content.removeprefix(f"{_RISK}: ").replace(summary.WEATHER_CREDIT, "").strip()
    # A past day's note may begin with its level in capitals.
    return _RISK, re.sub("^[A-Z]+", lambda level: level[0].capitalize(), risk)


def _figure(day: HealthDay, name: str) -> Figure:
    metric, side = metrics.describe(name), day.side(name)
    remark = f"usually {metric.shown(day.usual[name].value)}" if side else ""
    return Figure(metric.label[:1].upper() + metric.label[1:], metric.shown(day.values[name]), remark)
