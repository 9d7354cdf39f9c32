"""Stores imported figures, periods and migraines once, and takes them out again."""

import hashlib
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, update

from diary import limits
from diary.errors import BadInput
from diary.health import documents, logs, metrics, values
from diary.health.days import reached_by
from diary.health.events import Event, Known, News
from diary.health.logs import Log
from diary.health.migraine import attacks
from diary.health.values import DayValues
from diary.home import Home
from diary.kinds.run import Run
from diary.store.health_tables import health_logs
from diary.store.tombstone_tables import bury
from integrations.formats import health as trackers
from integrations.formats import plain_csv
from integrations.formats.records import Measured, Migraine, Period

_LOG_KINDS = {"period": "periods", "migraine": "migraines"}
_TRACKERS = {kind.name for kind in trackers.FORMATS}


def from_measured(measured: Measured, source: str) -> DayValues:
    _check_day(measured.day)
    for name, value in measured.values.items():
        if not math.isfinite(value) or abs(value) >= metrics.LARGEST_VALUE:
            raise BadInput(f"{value:g} is no ordinary number for {name}.")
    named = {metrics.canonical(name): value for name, value in measured.values.items()}
    if source == plain_csv.FORMAT.name:
        named = {metrics.own_name(name, value): value for name, value in named.items()}
    return DayValues(measured.day, source, named, measured.details)


def from_event(run: Run, event: Period | Migraine, source: str) -> Event:
    log = Event("period", event.first, run.now, until=event.last, notes=event.notes or None, source=source)
    if isinstance(event, Migraine):
        began = None if event.began is None else f"{event.began:%H:%M}"
        log = replace(log, kind="migraine", time=began, medication=event.medication or None)
        log = replace(log, value=event.severity, scale=event.scale)
    _check_day(log.day)
    # Tomorrow has begun elsewhere.
    if log.day > run.now.date() + timedelta(1):
        raise BadInput(f"{log.day} is in the future, so this {log.kind} is a prediction or has a wrong date.")
    if not 0 <= ((log.until or log.day) - log.day).days < logs.LONGEST_DAYS:
        raise BadInput(f"It ends before it starts, or lasts over {logs.LONGEST_DAYS} days.")
    for text in filter(None, (log.notes, log.medication)):
        limits.check_text(text, "note")
    words = repr((log.kind, str(log.day), str(log.until), log.time, log.value, log.medication, log.notes))
    return replace(log, uid=f"import-{hashlib.sha256(words.encode()).hexdigest()[:24]}")


def store_days(run: Run, batch: Sequence[DayValues], kind: str = "health days", *, overwrite: bool = True) -> None:
    """A source's new figure replaces its old one, since an export ends with a part of a day."""
    with run.write() as conn:
        changed = set()
        for item in batch:
            old = values.stored(conn, item.day, item.source)
            new = DayValues(
                item.day,
                item.source,
                _differing(_beside(item, old) if overwrite else item.values, old.values, overwrite),
                _differing(item.details, old.details, overwrite),
            )
            if not values.put(conn, [new], run.now):
                run.report.count(kind, "present")
                continue
            changed.add(item.day)
            figures = {name: [old.values.get(name), value] for name, value in new.values.items()}
            details = {name: old.details.get(name) for name in new.details}
            run.changed("day", [[str(item.day), item.source, figures, details]])
            run.report.count(kind, "updated" if new.values.keys() & old.values.keys() else "added")
        documents.refresh(conn, changed, run.now.date())


def store_logs(run: Run, batch: Sequence[Log]) -> None:
    with run.write() as conn:
        stored = {log.uid for log in logs.where(conn, health_logs.c.uid.in_([log.uid for log in batch]))}
        known = Known(conn) if any(isinstance(log, Event) for log in batch) else None
        added = []
        for log in batch:
            news = News() if log.uid in stored else News(log, known=False)
            if news.log and known and isinstance(log, Event):
                news = known.news(log)
            kind = _LOG_KINDS.get(log.kind, "health logs")
            run.report.count(kind, "present" if not news.log else "updated" if news.known else "added")
            if not news.log:
                continue
            stored.add(log.uid)
            added.append(logs.add(conn, news.log))
            if known:
                known.learn(added[-1], news.replaces)
            if news.replaces:
                _set_removed(conn, [news.replaces.id], run.now)
            run.changed("log", [[added[-1].id, news.replaces.id] if news.replaces else added[-1].id])
        _follow(conn, run.home, added, reached_by(conn, added))


def undo_days(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    """A day that something has changed since stays as it is."""
    restored = []
    for day, source, figures, details in changes:
        now = values.stored(conn, date.fromisoformat(day), source)
        if all(now.values.get(name) == after for name, (_, after) in figures.items()):
            restored.append(DayValues(now.day, source, {name: pair[0] for name, pair in figures.items()}, details))
            values.put(conn, restored[-1:], home.clock())
    documents.refresh(conn, {item.day for item in restored}, home.now().date())
    return Counter(removed=len(restored), kept=len(changes) - len(restored))


def undo_logs(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    """A change is a log's id, or that and the id of the log it replaced. A migraine that has been added to stays."""
    replaced: dict[int, int] = dict(change if isinstance(change, list) else [change, 0] for change in changes)
    ours = logs.where(conn, health_logs.c.id.in_(list(replaced)))
    added_to = {a.id for a in attacks.load(conn) if any(row.id not in replaced for row in a.rows[1:])}
    gone = [log for log in ours if log.id not in added_to]
    days = reached_by(conn, gone)
    bury(conn, health_logs, [log.id for log in gone])
    conn.execute(delete(health_logs).where(health_logs.c.id.in_([log.id for log in gone])))
    _set_removed(conn, [earlier for log in gone if not log.removed_at and (earlier := replaced[log.id])], None)
    _follow(conn, home, gone, days)
    return Counter(removed=len(gone), kept=len(ours) - len(gone))


def _follow(conn: Connection, home: Home, changed: Sequence[Log], days: set[date]) -> None:
    for log in changed:
        if log.kind == "metric":
            values.follow_log(conn, log, home.clock())
    documents.refresh(conn, days, home.now().date())


def _set_removed(conn: Connection, ids: Sequence[int], moment: datetime | None) -> None:
    conn.execute(update(health_logs).where(health_logs.c.id.in_(ids)).values(removed_at=moment))


def _beside(item: DayValues, old: DayValues) -> dict[str, float | None]:
    """A tracker's figures, given that either export may be the one that ended in the middle of this day."""
    new = dict(item.values)
    if item.source in _TRACKERS:
        for name, value in old.values.items():
            if name in new and metrics.still_counting(name):
                new[name] = max(value or 0, new[name] or 0)
        # The first hour of a night looks like a nap until the rest of it comes.
        if "sleep" in item.details and old.values.get("nap"):
            new.setdefault("nap", None)
    return new


def _differing(new: Any, old: Any, overwrite: bool) -> dict[str, Any]:
    return {name: value for name, value in new.items() if name not in old or (overwrite and old[name] != value)}


def _check_day(day: date) -> None:
    if not logs.EARLIEST.year <= day.year < 3000:
        raise BadInput(f"The date {day} is out of range. Check the year.")
