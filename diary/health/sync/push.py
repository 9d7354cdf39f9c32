"""Takes in what a phone app posts. Its key acts as the owner here, so no reply tells what is stored."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

from diary.access.caller import Caller
from diary.errors import BadInput
from diary.health import logbook, logs, measurements, values
from diary.health.cycles import SHORTEST_CYCLE
from diary.health.migraine import forecast
from diary.health.sync import status
from diary.health.values import DayValues
from diary.home import Home
from diary.store.tables import health_logs
from diary.words import counted
from integrations.phones import samples, sleep
from integrations.phones.delivery import App, Delivery

PATH = "/api/v1/health/push"
# Samples that have not changed for so long are condensed, since a watch can write a megabyte a day.
SETTLED = timedelta(days=30)
SMALL_CHARS = 1_000

_SLEEP = values.SAMPLES + "sleep"


def receive(home: Home, caller: Caller, apps: Sequence[App], body: bytes, headers: Mapping[str, str]) -> dict[str, Any]:
    """Stores one request of the app that recognises it, and returns the reply."""
    caller.require_privilege("sync health data")
    # One at a time: each request reads the samples that it adds to.
    with home.db.lock("push"):
        app, delivery = _read(apps, body, Delivery(home.now(), headers))
        if delivery.records:
            _store(home, caller, app, delivery)
        _record(home, caller, app, delivery)
    return {
        "source": app.name,
        "test": delivery.test,
        "records": delivery.records,
        "skipped": delivery.skipped,
        "problems": [f"{each.place}: {each.reason}" for each in delivery.reasons],
        "ignored": dict(delivery.ignored),
    }


def _read(apps: Sequence[App], body: bytes, delivery: Delivery) -> tuple[App, Delivery]:
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        raise BadInput("The body is not valid JSON, so nothing was stored. Set the app's format to JSON.") from None
    for app in apps:
        if isinstance(parsed, dict) and app.recognises(parsed):
            app.read(parsed, delivery)
            return app, delivery
    raise BadInput(f"The body is not what {' or '.join(app.name for app in apps)} sends, so nothing was stored.")


def _store(home: Home, caller: Caller, app: App, delivery: Delivery) -> None:
    source = values.PUSHED + app.key
    parts = [*_figures(home, source, delivery), *_nights(home, source, delivery)]
    changed = measurements.save(home, caller, _by_day(parts))
    measurements.save(home, caller, list(_condensed(home, source)))
    _log_periods(home, caller, app, delivery.period_starts)
    changed |= measurements.log_from_app(home, caller, "mood", delivery.moods, f"From {app.name}")
    if changed:
        forecast.keep_current(home, caller)


def _record(home: Home, caller: Caller, app: App, delivery: Delivery) -> None:
    """Notes how the request went. One with nothing in it leaves a source as quiet as it was."""
    trouble = None
    for first in delivery.reasons[:1]:
        trouble = f"{counted(delivery.skipped, 'record')} could not be read ({first.place}: {first.reason.rstrip('.')})"
    if delivery.records:
        status.record(home, caller, app.name, None, trouble or delivery.warning, pushed=True)
    elif trouble:
        status.record(home, caller, app.name, trouble, pushed=True)


def _figures(home: Home, source: str, delivery: Delivery) -> Iterator[DayValues]:
    for metric, sent in delivery.samples.items():
        kind = values.SAMPLES + metric
        stored = {day: samples.load(body) for day, body in _stored(home, source, kind, _around(sent, 1)).items()}
        never_lower = delivery.never_lower and metric in samples.TOTALS
        for day, series in samples.merge(stored, sent, never_lower=never_lower).items():
            if samples.fits(series):
                yield DayValues(day, source, samples.figures(metric, series), {kind: samples.dump(series)})
            else:
                limit = f"{samples.MOST_SAMPLES:,} samples from {samples.MOST_DEVICES} devices"
                delivery.skip(f"{metric} on {day}", f"The day is over the limit of {limit}. Group them by the minute.")


def _nights(home: Home, source: str, delivery: Delivery) -> Iterator[DayValues]:
    # A record can move the end of a night that began the day before, or of one that goes on into the next.
    reached = _around((record.end.date() for record in delivery.sleeps), 1)
    stored = {day: sleep.load(body) for day, body in _stored(home, source, _SLEEP, _around(reached, 1)).items()}
    records = sleep.merge(stored, delivery.sleeps, delivery.now.date() if delivery.cut_at_midnight else None)
    nights = sleep.days([record for its in records.values() for record in its])
    for day in reached:
        minutes, described = nights.get(day, ({}, None))
        details = {"sleep": described, _SLEEP: sleep.dump(records.get(day, [])) or None}
        yield DayValues(day, source, dict.fromkeys(sleep.METRICS) | minutes, details)


def _condensed(home: Home, source: str) -> Iterator[DayValues]:
    with home.db.read() as conn:
        settled = values.settled_samples(conn, source, home.clock() - SETTLED, SMALL_CHARS, but=_SLEEP)
    for day, kind in settled:
        series = samples.load(_stored(home, source, kind, [day]).get(day))
        small = samples.condensed(kind.removeprefix(values.SAMPLES), day, series)
        yield DayValues(day, source, {}, {kind: samples.dump(small)})


def _log_periods(home: Home, caller: Caller, app: App, starts: Iterable[date]) -> None:
    """Logs each start, unless the diary has one near it or the owner has removed one."""
    with home.db.read() as conn:
        known = [log.day for log in logs.where(conn, health_logs.c.kind == "period")]
    new: list[date] = []
    for day in sorted(starts):
        if all(abs((day - other).days) >= SHORTEST_CYCLE for other in known + new):
            new.append(day)
    if new:
        logbook.periods(home, caller, [(day, None) for day in new], app.key)


def _stored(home: Home, source: str, kind: str, days: Iterable[date]) -> dict[date, Any]:
    with home.db.read() as conn:
        return values.samples(conn, source, kind, days)


def _around(days: Iterable[date], reach: int) -> set[date]:
    return {day + timedelta(n) for day in days for n in range(-reach, reach + 1)}


def _by_day(parts: Iterable[DayValues]) -> list[DayValues]:
    """Joins each day's parts, so that its figures and its samples are stored together."""
    joined: dict[tuple[date, str], tuple[dict[str, float | None], dict[str, Any]]] = defaultdict(lambda: ({}, {}))
    for part in parts:
        figures, details = joined[part.day, part.source]
        figures.update(part.values)
        details.update(part.details)
    return [DayValues(*key, *found) for key, found in joined.items()]
