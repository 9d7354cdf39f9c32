"""Stores imported figures, periods and migraines once, takes them out again, and reads files of period starts.

A period is a run of days with flow, in which one day may be missing, and spotting starts none. One that starts within
10 days of a known period is the same period. Migraine days in a row are one attack. If the diary has it already, only
new days, medicines and notes are added.
"""

import csv
import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, delete, update

from diary import limits
from diary.dates.arguments import parse_written
from diary.errors import BadInput
from diary.health import attacks, logs, metrics, summary, values
from diary.health.attacks import Attack
from diary.health.cycles import SHORTEST_CYCLE
from diary.health.days import reached_by
from diary.health.logs import Log
from diary.health.summary import NOTES_CHARS
from diary.health.values import DayValues
from diary.home import Home
from diary.kinds.import_run import Run
from diary.store.tables import health_logs
from diary.store.tombstones import bury
from integrations.formats import health as trackers
from integrations.formats import plain_csv, quantities
from integrations.formats.records import Measured, Migraine, Period

_LOG_KINDS = {"period": "periods", "migraine": "migraines"}
_TRACKERS = {kind.name for kind in trackers.FORMATS}


@dataclass(frozen=True)
class Event(Log):
    """A log that an app's record was made into, unlike one of Recall's own export, which comes in as it is."""


@dataclass(frozen=True)
class News:
    log: Log | None = None
    """None if the diary has all that the event says."""
    known: bool = True
    replaces: Log | None = None


class Known:
    """The diary's periods and attacks by day, within one transaction."""

    def __init__(self, conn: Connection) -> None:
        self._periods: dict[date, list[Log]] = defaultdict(list)
        self._rows: dict[str, list[Log]] = {}
        self._attacks: dict[date, list[str]] = defaultdict(list)
        gone = logs.where(conn, ~logs.LIVE, health_logs.c.kind.in_(("period", "migraine")))
        self._removed = {_identity(log) for log in gone}
        for log in (*logs.live(conn, "period"), *(row for attack in attacks.load(conn) for row in attack.rows)):
            self.learn(log)

    def learn(self, log: Log, replaces: Log | None = None) -> None:
        if replaces:
            self._periods[replaces.day].remove(replaces)
        if log.kind == "period":
            self._periods[log.day].append(log)
        elif log.kind in ("migraine", "addition"):
            uid = log.attack or log.uid
            self._rows.setdefault(uid, []).append(log)
            for day in Attack(self._rows[uid]).days:
                self._attacks[day].append(uid)

    def news(self, event: Event) -> News:
        found = self._period(event) if event.kind == "period" else self._migraine(event)
        # What the owner has removed stays so, even if a later export says more about it.
        return News() if not found.known and _identity(event) in self._removed else found

    def _period(self, event: Log) -> News:
        steps = sorted(range(1 - SHORTEST_CYCLE, SHORTEST_CYCLE), key=abs)
        near = [log for n in steps for log in self._periods.get(event.day + timedelta(n), ())]
        same = [log for log in near if log.source != event.source or not set(log.days).isdisjoint(event.days)]
        if not same:
            return News(event, known=False)
        ours = next((log for log in same if log.source == event.source), None)
        if ours and set(event.days) > set(ours.days):
            return News(replace(event, notes=event.notes or ours.notes), replaces=ours)
        if event.notes and event.notes not in (log.notes for log in same):
            return News(replace(event, day=same[0].day, until=None))
        return News()

    def _migraine(self, event: Log) -> News:
        uids = dict.fromkeys(uid for day in event.days for uid in self._attacks.get(day, ()))
        overlapping = [a for uid in uids if (a := Attack(self._rows[uid])).last >= event.day]
        same = [attack for attack in overlapping if _identity(attack.rows[0]) == _identity(event)]
        # An app that logs the hour knows two attacks of one day apart.
        same += [attack for attack in overlapping if attack.rows[0].source != event.source or not event.time]
        return News(_addition(same[0], event)) if same else News(event, known=False)


def _identity(log: Log) -> tuple[object, ...]:
    return log.kind, log.source, log.day, log.time


def _addition(attack: Attack, event: Log) -> Log | None:
    """Return what is new in the event. A severity that another gave stands, and this one goes into the notes."""
    lines = (event.notes or "").split("\n")
    if event.day < attack.first:
        lines.append(f"Began on {event.day}, says {event.source}")
    rated, value = attack.peak, event.value
    if rated and value is not None and (value == rated.value or rated.source != event.source):
        if value != rated.value:
            lines.append(f"Severity {value:g}/{event.scale}, says {event.source}")
        value = None
    said = {line for note in attack.notes for line in note.split("\n") if line.strip()}
    taken = {name.strip().casefold() for dose in attack.doses for name in (dose.medication or "").split(",")}
    medicines = [name for name in (event.medication or "").split(", ") if name.casefold() not in taken]
    addition = replace(
        event,
        kind="addition",
        attack=attack.rows[0].uid,
        day=max(event.day, attack.first),
        until=event.until if event.until and event.until > attack.last else None,
        time=None,
        value=value,
        scale=None if value is None else event.scale,
        medication=", ".join(medicines) or None,
        notes="\n".join(line for line in lines if line not in said).strip() or None,
    )
    return addition if addition.until or addition.medication or addition.notes or value is not None else None


def from_measured(measured: Measured, source: str) -> DayValues:
    _check_day(measured.day)
    for name, value in measured.values.items():
        if not math.isfinite(value) or abs(value) >= metrics.LARGEST_VALUE:
            raise BadInput(f"{value:g} is no ordinary number for {name}.")
    named = {metrics.canonical(name): value for name, value in measured.values.items()}
    if source == plain_csv.FORMAT.name:
        named = {name_from_sheet(name): value for name, value in named.items()}
    return DayValues(measured.day, source, named, measured.details)


def name_from_sheet(name: str) -> str:
    """Return the name to store a sheet's figure under, apart from a tracker's that means something else."""
    return "calories" if name == quantities.BURNED else metrics.own_name(name, 0)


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
    """Store measured days. A source's new figure replaces its old one, since an export ends with a part of a day."""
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
        summary.refresh(conn, changed, run.now.date())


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
    """Put back the figures that an import replaced. A day that something has changed since stays as it is."""
    restored = []
    for day, source, figures, details in changes:
        now = values.stored(conn, date.fromisoformat(day), source)
        if all(now.values.get(name) == after for name, (_, after) in figures.items()):
            restored.append(DayValues(now.day, source, {name: pair[0] for name, pair in figures.items()}, details))
            values.put(conn, restored[-1:], home.clock())
    summary.refresh(conn, {item.day for item in restored}, home.now().date())
    return Counter(removed=len(restored), kept=len(changes) - len(restored))


def undo_logs(conn: Connection, home: Home, changes: Sequence[Any]) -> Counter[str]:
    """Take out imported logs, but for a migraine that has been added to.

    A change is a log's id, or that and the id of the log it replaced.
    """
    replaced: dict[int, int] = dict(change if isinstance(change, list) else [change, 0] for change in changes)
    ours = logs.where(conn, health_logs.c.id.in_(list(replaced)))
    added_to = {a.id for a in attacks.load(conn) if any(row.id not in replaced for row in a.rows[1:])}
    gone = [log for log in ours if log.id not in added_to]
    # A correction repeats words of its log, so it goes with it.
    fixes = {logs.correcting(log) for log in gone}
    orphans = [fix.id for fix in logs.live(conn, "dose_correction") if fix.source in fixes]
    _set_removed(conn, orphans, home.clock())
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
    summary.refresh(conn, days, home.now().date())


def _set_removed(conn: Connection, ids: Sequence[int], moment: datetime | None) -> None:
    conn.execute(update(health_logs).where(health_logs.c.id.in_(ids)).values(removed_at=moment))


def _beside(item: DayValues, old: DayValues) -> dict[str, float | None]:
    """Return a tracker's figures, given that either export may be the one that ended in the middle of this day."""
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


@dataclass(frozen=True)
class Starts:
    found: list[tuple[date, str | None]] = field(default_factory=list)
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """Line numbers, and why."""


def read(path: Path, now: datetime) -> Starts:
    """Read a file of period starts: a date a line, with notes after it if the line has more columns."""
    try:
        with path.open("rb") as file:
            text = limits.read(file, str(path)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    starts = Starts()
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip(' \t,;"\xa0') or line.lstrip().startswith("#"):
            continue
        try:
            day, notes = _start(line.strip(), now)
        except BadInput as error:
            starts.skipped.append((number, str(error)))
            continue
        if not logs.EARLIEST <= day <= now.date():
            starts.skipped.append((number, f"{day} is {'in the future' if day > now.date() else 'too long ago'}."))
        elif len(notes) > NOTES_CHARS:
            starts.skipped.append((number, f"The notes are over the limit of {NOTES_CHARS:,} characters."))
        else:
            starts.found.append((day, notes or None))
    return starts


def _start(line: str, now: datetime) -> tuple[date, str]:
    # "March 5, 2026" has a comma of its own, which is no column's end.
    separator = re.search(r"[;\t]|,(?! ?\d{4}(?![-./\d]))", line)
    if not separator or not re.search(r"\d", line[: separator.start()]):
        return parse_written(line.strip('",;\t'), now).date(), ""
    try:
        cells = next(csv.reader([line[separator.end() :]], delimiter=separator[0]), [])
    except csv.Error as error:
        raise BadInput(f"Cannot read the line: {error}.") from None
    day = parse_written(line[: separator.start()].strip('" '), now).date()
    return day, ", ".join(filter(None, map(str.strip, cells)))
