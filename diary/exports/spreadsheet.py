"""Health as one CSV file, with a row a day."""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable
from datetime import date

from diary.access import activity
from diary.exports.destination import Destination
from diary.health import attacks, doses, logs, metrics, values
from diary.kinds.kind import View

LOGGED = ["period_start", "migraine", "migraine_severity", "migraine_scale", "medication", "notes"]
_STEPS = {"regimen": "Preventive from this day", "regimen_end": "Last day of the preventive"}


def write(view: View, to: Destination) -> None:
    view.caller.require_privilege("export health data")
    series = values.between(view.conn, date.min, date.max)
    found = {name for figures in series.values() for name in figures}
    names = [name for name in metrics.KNOWN if name in found] + sorted(found - metrics.KNOWN.keys())
    logged = logged_days(view)
    activity.read("health", *series, *logged)
    # An owner's metric may share its name with one of the log's columns.
    header = ["date", *(f"my_{name}" if name in (*LOGGED, "date") else name for name in names), *LOGGED]
    rows: list[list[object]] = [
        [day, *map(series.get(day, {}).get, names), *map(logged.get(day, {}).get, LOGGED)]
        for day in sorted(series.keys() | logged.keys())
    ]
    # Without the mark, Excel takes UTF-8 for a local code page.
    to.write("health.csv", ["\ufeff", _line(header), *map(_line, rows)])
    to.counts["day"] = len(rows)


def logged_days(view: View) -> dict[date, dict[str, object]]:
    days: dict[date, dict[str, object]] = defaultdict(dict)
    for group in attacks.joined(attacks.load(view.conn)):
        for day in (day for attack in group for day in attack.days):
            days[day]["migraine"] = 1
        if peak := attacks.peak_of(group):
            days[group[0].first] |= {"migraine_severity": peak.value, "migraine_scale": peak.scale}
    listed = logs.live(view.conn, "migraine", "addition", *logs.DAILY)
    for log in doses.corrected(view.conn, listed):
        if log.kind == "period":
            days[log.day]["period_start"] = 1
        texts = [("medication", log.medication), ("notes", log.notes)]
        # A preventive's step is no dose of that day.
        if step := _STEPS.get(log.kind):
            texts = [("notes", f"{step}: {log.medication}"), ("notes", log.notes)]
        for column, text in texts:
            if text:
                days[log.day][column] = "; ".join(map(str, filter(None, [days[log.day].get(column), text])))
    return days


def looks_like_formula(text: str) -> bool:
    """Whether a spreadsheet would run this text, unless an apostrophe comes first."""
    return text[:1] in "\t\r\n" or text.lstrip().startswith(tuple("=+-@＝＋－＠"))


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, cells))
    return line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if isinstance(value, str) and looks_like_formula(value):
        return f"'{value}"
    return value
