"""What goes with migraines, mood or sleep for this person."""

from datetime import date, timedelta

from diary.access.caller import Caller
from diary.errors import BadInput, did_you_mean, quoted
from diary.health import attacks, cycles, logs, metrics, values
from diary.health.insights.links import OUTCOMES, SHORT_NIGHT, Column, Insight, Link, name_of
from diary.health.migraine import forecast
from diary.home import Home

__all__ = ["OUTCOMES", "Insight", "Link", "find", "name_of"]

_DAY = timedelta(1)
_TRIGGERS = {
    "pressure_fall": f"a pressure fall over {forecast.FALL} hPa",
    "temperature_range": f"a temperature range over {forecast.WIDE_RANGE} °C",
    "short_sleep": SHORT_NIGHT,
}


def find(
    home: Home, caller: Caller, outcome: str | None = None, since: date | None = None, until: date | None = None
) -> list[Insight]:
    """Find what goes with an outcome, or with each of migraine, mood and sleep."""
    # Here, so that a server starts without numpy.
    from diary.health.insights.weighing import weigh

    caller.require_privilege("see insights")
    today = home.now().date()
    # Today is not over: its migraine may be yet to come.
    first, last = max(since or date.min, logs.EARLIEST), min(until or today, today - _DAY)
    with home.db.read() as conn:
        series, known = values.between(conn, first - _DAY, last), attacks.tracked_days(conn, last)
        cycle, names = cycles.load(conn, today), {*OUTCOMES, *values.names(conn)}
    asked = metrics.canonical(outcome) if outcome else None
    if asked and asked not in names:
        raise BadInput(
            f"Nothing is stored as {quoted(asked)}.{did_you_mean(asked, names)} Try migraine, mood or sleep."
        )
    columns: dict[str, dict[date, float]] = {}
    for day, found in series.items():
        for name, value in found.items():
            columns.setdefault(name, {})[day] = value
    columns["migraine"] = {day: float(ill) for day, ill in known.items() if day >= first - _DAY}
    conditions = _conditions({*series, *columns["migraine"]}, series, cycle)
    return weigh(columns, conditions, [asked] if asked else OUTCOMES, first)


def _conditions(days: set[date], series: values.Series, cycle: cycles.Cycles) -> dict[str, Column]:
    exposures = {day: forecast.exposure_of(found, None) for day, found in series.items()}
    return {
        "the menstrual window": {day: inside for day in days if (inside := cycle.in_window(day)) is not None},
        "a weekend": {day: day.weekday() >= 5 for day in days},
        **{
            label: {day: found[name] for day, found in exposures.items() if name in found}
            for name, label in _TRIGGERS.items()
        },
    }
