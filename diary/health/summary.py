"""A day in words, as the doors show it and as a document of the search index."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, delete, insert

from diary.access.caller import Audience
from diary.health import days, dose_parser, logs, metrics
from diary.health.attacks import Attack
from diary.health.cycles import Position
from diary.health.days import SHORT_NIGHT_MINUTES, HealthDay
from diary.health.logs import ADDS, CORRECTS, Log
from diary.search import index
from diary.store.tables import health_days
from diary.words import one_line

WEATHER_CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com/)"
NOTES_CHARS = 5_000
BRIEF_NOTES_CHARS = 200
KIND = "health"
OWNER_ONLY = Audience(None, restricted=True)
SEARCHABLE = health_days.c.text != ""

_MEDICINE = {
    "dose": "took",
    "dose_correction": "a dose was removed, which leaves",
    "regimen": "preventive from this day:",
    "regimen_end": "last day of the preventive",
}

# The first WMO code of each kind.
_SKIES = {
    **{0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 4: "", 45: "fog", 49: ""},
    **{51: "drizzle", 56: "freezing drizzle", 61: "rain", 66: "freezing rain", 71: "snow"},
    **{80: "rain showers", 85: "snow showers", 95: "thunderstorm", 100: ""},
}


def lines(day: HealthDay) -> list[str]:
    """Word everything, a line for each subject."""
    said = []
    for group in ("Sleep", "Heart", "Activity", "Body"):
        names = [name for name in ordered(day.values) if metrics.describe(name).group == group]
        parts = [figure(day, name) for name in names if not name.endswith("_from")]
        if parts := (_hours(day.details.get("sleep")) if group == "Sleep" else []) + parts:
            said.append(f"{group}: {', '.join(parts)}")
    if imported := _imported(day):
        said.append(f"Other: {', '.join(figure(day, name) for name in imported)}")
    if sky := weather(day.values):
        said.append(f"Weather: {sky}")
    if day.cycle:
        said.append(f"Cycle: {position(day.cycle)}")
    said += [attack_line(attack, NOTES_CHARS) for attack in day.attacks]
    said += [log_line(log, NOTES_CHARS) + _standing(day, log) for log in day.logs]
    if original := _original(day):
        said.append(f"The original Recall's summary: {one_line(original, NOTES_CHARS)}")
    return said


def brief(day: HealthDay) -> str:
    """Word the main figures and whatever stands out, on one line."""
    main = [*metrics.HEADLINE, *([] if "sleep" in day.values else ["sleep_in_bed"])]
    names = [name for name in ordered(day.values) if name in main or name not in metrics.KNOWN or day.side(name)]
    if not names and not _original(day):
        names = ordered(day.values.keys() - metrics.WEATHER)[: len(main)]
    parts = [", ".join(figure(day, name) for name in names) or one_line(_original(day), BRIEF_NOTES_CHARS)]
    parts += [attack_line(attack, BRIEF_NOTES_CHARS) for attack in day.attacks]
    parts += [log_line(log, BRIEF_NOTES_CHARS) for log in day.logs if log.kind != "metric" or log.notes]
    parts += [f"cycle {position(day.cycle)}" if day.cycle else "", weather(day.values, briefly=True)]
    return " | ".join(filter(None, parts))


def searchable(day: HealthDay) -> str:
    """Word what sets the day apart, which may be nothing. Words that every day has would match every question."""
    parts = [attack_line(attack, NOTES_CHARS) for attack in day.attacks]
    parts += [log_line(log, NOTES_CHARS) for log in day.logs]
    parts += [figure(day, name) for name in _imported(day)]
    parts += [_original(day), weather(day.values, briefly=True)]
    if day.values.get("sleep", SHORT_NIGHT_MINUTES) < SHORT_NIGHT_MINUTES:
        parts.append("A short night with little sleep")
    return "\n".join(filter(None, parts))


def ordered(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in metrics.KNOWN if name in present] + sorted(present - metrics.KNOWN.keys())


def figure(day: HealthDay, name: str) -> str:
    metric, value, side = metrics.describe(name), day.values[name], day.side(name)
    remarks = ["a short night"] if name == "sleep" and value < SHORT_NIGHT_MINUTES else []
    if side:
        remarks.append(f"{'above' if side > 0 else 'below'} your usual {metric.shown(day.usual[name].value)}")
    return f"{metric.label} {metric.shown(value)}" + (f" ({', '.join(remarks)})" if remarks else "")


def weather(values: dict[str, float], *, briefly: bool = False) -> str:
    parts = []
    if (code := values.get("weather_code")) is not None:
        parts.append(_SKIES[max((first for first in _SKIES if first <= code), default=100)])
    if "temperature_min" in values and "temperature_max" in values:
        parts.append(f"{round(values['temperature_min'])} to {round(values['temperature_max'])} °C")
    for name in () if briefly else ("precipitation", "humidity", "pressure", "ground_pressure"):
        if name in values:
            parts.append(f"{metrics.KNOWN[name].label} {metrics.KNOWN[name].shown(values[name])}")
    if (change := values.get("pressure_change")) is not None and abs(change) >= (3 if briefly else 0.1):
        parts.append(f"pressure {'down' if change < 0 else 'up'} {abs(change):.1f} hPa")
    return ", ".join(filter(None, parts))


def position(cycle: Position) -> str:
    return f"day {cycle.day}, {cycle.phase}" + (" (estimated)" if cycle.estimated else "")


def attack_line(attack: Attack, notes_chars: int) -> str:
    days = len(attack.days)
    parts = [f"Migraine #{attack.id}" + (f", {attack.first} to {attack.last} ({days} days)" if days > 1 else "")]
    if peak := attack.peak:
        steps = one_line(", then ".join(_rating(row, attack) for row in attack.course), notes_chars)
        parts.append(f"{severity(peak)} at its peak ({steps})" if attack.course[1:] else severity(peak))
    if attack.doses:
        parts.append(f"took {', '.join(_dose(dose, attack) for dose in attack.doses)}")
    if attack.notes:
        parts.append(one_line("; ".join(attack.notes), notes_chars))
    if attack.rows[0].source.startswith("entry "):
        parts.append(f"from {attack.rows[0].source}")
    return "; ".join(parts)


def course(attack: Attack) -> str:
    """Word an attack's severity for a page, without times or ids. Empty if it has none."""
    if not (peak := attack.peak):
        return ""
    steps = " → ".join(f"{row.value:g}" for row in attack.course)
    return f"{severity(peak)} at its peak ({steps})" if attack.course[1:] else severity(peak)


def severity(log: Log) -> str:
    return f"severity {log.value:g}" + (f"/{log.scale}" if log.scale else " (scale unknown)")


def log_line(log: Log, notes_chars: int) -> str:
    span = f" from {log.day} to {log.until}" if log.until and log.until != log.day else ""
    if log.metric and log.value is not None:
        metric = metrics.describe(log.metric)
        sign = "+" if log.source == ADDS and log.value >= 0 else ""
        what = f"{metric.label} {sign}{metric.shown(log.value)}"
    elif log.kind == "drug_class":
        return f"Log #{log.id}: {one_line(log.medication or '', 200)} is classed as {one_line(log.notes or '', 20)}"
    elif log.kind in _MEDICINE:
        what = " ".join([_MEDICINE[log.kind], one_line(log.medication or "nothing", 200), *_when(log, dated=False)])
    elif log.kind in ("migraine", "addition"):
        said = [
            severity(log) if log.value else "",
            one_line(log.medication or "", 200),
            f"until {log.until}" if log.until else "",
        ]
        added = "a correction of a migraine" if log.source.startswith(CORRECTS) else "added to a migraine"
        what = ", ".join(["migraine" if log.kind == "migraine" else added, *filter(None, said)])
    else:
        period = "period" if span else "period started"
        what = {"period": period, "unknown": "migraines unknown"}.get(log.kind, "free of migraine") + span
    return f"Log #{log.id}: {what}" + (f"; {one_line(log.notes, notes_chars)}" if log.notes else "")


def _imported(day: HealthDay) -> list[str]:
    """Return the metrics of the owner's own that no log stands behind."""
    return sorted(day.values.keys() - metrics.KNOWN.keys() - {log.metric or "" for log in day.logs})


def _standing(day: HealthDay, log: Log) -> str:
    if not log.metric:
        return ""
    same = [other for other in day.logs if other.metric == log.metric]
    if later := same[same.index(log) + 1 :]:
        return "" if all(other.source == ADDS for other in later) else " (a later log stands)"
    if log.source == ADDS:
        return f" ({metrics.describe(log.metric).shown(logs.total(same))} in all)"
    usual = day.usual.get(log.metric)
    return f" (usually {metrics.describe(log.metric).shown(usual.value)})" if usual and day.side(log.metric) else ""


def _dose(dose: Log, attack: Attack) -> str:
    named = [f"(log #{dose.id})"] if dose.kind != "migraine" else []
    # A text with a time of its own gets no second one.
    timed = replace(dose, time=None) if dose_parser.names_time(dose.medication or "") else dose
    return " ".join([one_line(dose.medication or "", 200), *_when(timed, len(attack.touched) > 1), *named])


def _rating(row: Log, attack: Attack) -> str:
    dated = len({*attack.days, *(other.day for other in attack.course)}) > 1
    return " ".join([f"{row.value:g}", *_when(row, dated), f"in log #{row.id}"])


def _when(row: Log, dated: bool) -> list[str]:
    return ([f"on {row.day}"] if dated else []) + ([f"at {row.time}"] if row.time else [])


def _hours(night: Any) -> list[str]:
    """Word a night's hours. Details come from other programs too, so one of another form is passed over."""
    with suppress(KeyError, TypeError, ValueError):
        return [" to ".join(f"{datetime.fromisoformat(night[edge]):%H:%M}" for edge in ("start", "end"))]
    return []


def _original(day: HealthDay) -> str:
    row = day.details.get("original")
    return str(row.get("summary") or "") if isinstance(row, dict) else ""


def refresh(conn: Connection, changed: Collection[date], today: date) -> None:
    """Word these days anew, in the transaction that changed them."""
    # Without baselines, a day's text depends on that day alone, and a backfill leaves the later days as they are.
    for day in days.load(conn, changed, today, compared=False):
        ordinal = day.day.toordinal()
        text = searchable(day) if day.personal else None
        conn.execute(delete(health_days).where(health_days.c.id == ordinal))
        if text is not None:
            conn.execute(insert(health_days), {"id": ordinal, "text": text})
        if text:
            index.put(conn, [document(ordinal, text)])
        else:
            index.remove(conn, KIND, ordinal)


def document(ordinal: int, text: str) -> index.Document:
    return index.Document(KIND, ordinal, text, date.fromordinal(ordinal), OWNER_ONLY)
