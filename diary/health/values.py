"""Numbers by day, metric and source, and the details that go with them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.dialects.sqlite import insert

from diary.health import logs, metrics
from diary.store import database
from diary.store.tables import health_details, health_values

Series = dict[date, dict[str, float]]

BEFORE_ALL = -1
# Begins the name of a source that is a phone app.
PUSHED = "push:"
# Begins the kind of a detail that holds what a phone's figure was worked out from. No day shows those.
SAMPLES = "samples:"
_SEQUENCE = "health_sequence"
_LARGE_CHARS = 100_000
_IS_SAMPLES = health_details.c.kind.startswith(SAMPLES)


@dataclass(frozen=True)
class DayValues:
    """What one source says about one day. What it leaves out stays as it is; None withdraws."""

    day: date
    source: str
    values: Mapping[str, float | None]
    details: Mapping[str, Any] = field(default_factory=dict)


def put(conn: Connection, batch: Iterable[DayValues], now: datetime) -> set[date]:
    """Stores values and details, and returns the days that changed."""
    changed, number = set(), sequence(conn) + 1
    stamp = {"saved_at": now, "sequence": number}
    for item in batch:
        bodies = {kind: None if body is None else json.dumps(body) for kind, body in item.details.items()}
        if _put(conn, health_values, item, item.values, stamp) + _put(conn, health_details, item, bodies, stamp):
            changed.add(item.day)
    if changed:
        database.put(conn, _SEQUENCE, str(number))
    return changed


def sequence(conn: Connection) -> int:
    """Returns the number of the latest change."""
    return int(database.get(conn, _SEQUENCE) or 0)


def follow_log(conn: Connection, log: logs.Log, now: datetime) -> None:
    """Makes the owner's value that of the log that stands, after a metric's log is added or removed."""
    standing = logs.standing(conn, log)
    put(conn, [DayValues(log.day, "owner", {log.metric or "": standing.value if standing else None})], now)


def between(conn: Connection, first: date, last: date, without: Collection[str] = ()) -> Series:
    """Returns one value for each day and metric, from the source that ranks first."""
    table = health_values.c
    query = select(table.day, table.metric, table.source, table.value).where(table.metric.not_in(list(without)))
    rows = conn.execute(query.where(table.day.between(first, last), table.value.is_not(None)))
    series: Series = defaultdict(dict)
    for day, metric, value in _weights_joined(conn, sorted(rows, key=lambda row: _rank(row.source))):
        if metric not in without:
            series[day].setdefault(metric, value)
    return dict(series)


def details(conn: Connection, first: date, last: date) -> dict[date, dict[str, Any]]:
    table = health_details.c
    wanted = table.day.between(first, last), ~_IS_SAMPLES, table.body.is_not(None)
    rows = conn.execute(select(health_details).where(*wanted))
    found: dict[date, dict[str, Any]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: _rank(row.source)):
        found[row.day].setdefault(row.kind, json.loads(row.body))
    return dict(found)


def samples(conn: Connection, source: str, kind: str, days: Iterable[date]) -> dict[date, Any]:
    """Returns a source's samples of one kind, for those of the days that have any."""
    table = health_details.c
    wanted = table.day.in_(list(days)), table.kind == kind, table.source == source, table.body.is_not(None)
    return {day: json.loads(body) for day, body in conn.execute(select(table.day, table.body).where(*wanted))}


def settled_samples(conn: Connection, source: str, before: datetime, chars: int, but: str) -> list[tuple[date, str]]:
    """Lists the day and kind of samples that are longer than `chars`, and were last changed `before` then."""
    table = health_details.c
    wanted = table.source == source, _IS_SAMPLES, table.kind != but, table.saved_at < before
    query = select(table.day, table.kind).where(*wanted, func.length(table.body) > chars)
    return [(day, kind) for day, kind in conn.execute(query)]


def stored(conn: Connection, day: date, source: str) -> DayValues:
    """Returns what one source says about one day, without what it has withdrawn."""

    def rows(table: Table) -> dict[str, Any]:
        its_day, name, its_source, content, *_ = table.c
        query = select(name, content).where(its_day == day, its_source == source, content.is_not(None))
        return {key: value for key, value in conn.execute(query)}

    details = {kind: json.loads(body) for kind, body in rows(health_details).items()}
    return DayValues(day, source, rows(health_values), details)


def names(conn: Connection) -> set[str]:
    table = health_values.c
    found = set(conn.scalars(select(table.metric).where(table.value.is_not(None)).distinct()))
    if found.isdisjoint(metrics.WEIGHTS):
        return found
    weights = conn.execute(select(health_values).where(table.metric.in_(metrics.WEIGHTS), table.value.is_not(None)))
    return found - metrics.WEIGHTS | {metric for _day, metric, _value in _weights_joined(conn, weights.all())}


def changed_since(conn: Connection, number: int = BEFORE_ALL) -> list[DayValues]:
    """Returns what machines wrote after the change of that number, withdrawals included."""

    def rows(table: Table) -> Iterable[Any]:
        return conn.execute(select(table).where(table.c.source != "owner", table.c.sequence > number))

    found: dict[tuple[date, str, str], tuple[dict[str, float | None], dict[str, Any]]] = defaultdict(lambda: ({}, {}))
    for row in rows(health_values):
        found[row.day, row.source, ""][0][row.metric] = row.value
    for row in rows(health_details):
        # Large samples go by themselves, so that each item fits in a request and in a line of an export.
        apart = row.kind if len(row.body or "") > _LARGE_CHARS else ""
        found[row.day, row.source, apart][1][row.kind] = row.body and json.loads(row.body)
    return [DayValues(*key[:2], *found[key]) for key in sorted(found)]


def _rank(source: str) -> tuple[int, bool, str]:
    """Orders sources. A phone goes before the imports, whose last day is only a part of one."""
    return metrics.rank(source)[0], not source.startswith(PUSHED), source


def _weights_joined(conn: Connection, rows: Iterable[Any]) -> Iterator[tuple[date, str, float]]:
    """Yields each row's day, metric and value. Beside a scale's figures, the owner's own weight is `body_mass` too."""
    table = health_values.c
    measured = cache(lambda: conn.scalar(select(func.avg(table.value)).where(table.metric == "body_mass")))
    for row in rows:
        # A sheet's `weight` that did not become `body_mass` may be a barbell's.
        logged = row.metric in {"owner": metrics.WEIGHTS, "csv": ("váha", "hmotnost")}.get(row.source, ())
        kilograms = metrics.as_body_mass(row.value, measured()) if logged and measured() else None
        yield (row.day, "body_mass", kilograms) if kilograms else (row.day, row.metric, row.value)


def _put(
    conn: Connection, table: Table, item: DayValues, wanted: Mapping[str, object], stamp: Mapping[str, object]
) -> int:
    if not wanted:
        return 0
    day, name, source, content, *_ = table.c
    stored = {
        key: value for key, value in conn.execute(select(name, content).where(day == item.day, source == item.source))
    }
    rows = [
        {"day": item.day, name.key: key, "source": item.source, content.key: value, **stamp}
        for key, value in wanted.items()
        if stored.get(key) != value
    ]
    if rows:
        conn.execute(insert(table).prefix_with("OR REPLACE"), rows)
    return len(rows)
