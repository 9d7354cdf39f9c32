"""Logs and removes periods, marks and the owner's own metrics, and holds what every kind of log shares."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from sqlalchemy import Connection, update

from diary import limits
from diary.access import activity, receipts
from diary.access.caller import Caller
from diary.dates.arguments import is_last_night, parse_day, parse_moment
from diary.errors import BadInput, NotFound
from diary.health import days, dose_parser, doses, logs, metrics, summary, values
from diary.health.attacks import Attack
from diary.health.logs import ADDS, CONTINUES, Log
from diary.health.migraine import forecast
from diary.health.summary import NOTES_CHARS
from diary.home import Home
from diary.store.tables import health_logs

MEDICATION_CHARS = 200
# Until this hour, news of a migraine is news of yesterday's.
NIGHT_ENDS = time(6)
# People round a time up, and clocks differ.
_CLOCK_SLACK = timedelta(minutes=15)

# Stands for "the date had no time", since nobody types a microsecond.
_UNTIMED = time(12, 0, 0, 1)


@dataclass(frozen=True)
class Logged:
    log: Log
    new: bool = True
    earlier: Log | None = None
    """For a metric, the day's log that this one follows. For a correction, the one that it corrects."""
    retried: bool = False
    """The same was logged minutes ago, and this is that log."""
    total: float | None = None
    """The day's figure, after a log that adds to it."""
    twin: Log | None = None
    """An equal addition of minutes ago, which this one may be a retry of. For an attack, the log that has its dose."""
    untracked: bool = False
    """An attack from a time that the log does not cover."""
    follows: Attack | None = None
    """For a dose, an attack of the day before that has not been ended."""


@dataclass(frozen=True)
class Moment:
    """When something happened, as it was typed."""

    day: date
    time: str | None
    ago: timedelta | None
    """How long ago it was, if it was given that way, as in "2 hours ago", or left out."""


@dataclass(frozen=True)
class Removed:
    logs: list[Log]
    left: Log | None
    """Another log of the same thing on that day, which now counts."""
    retried: bool = False


def periods(home: Home, caller: Caller, starts: Collection[tuple[date, str | None]], source: str) -> list[Logged]:
    """Log first days, each with its notes. One that is there already is left as it is."""
    caller.require_privilege("log a period")
    now = home.now()
    wanted = [
        Log("period", past(day, now), home.clock(), notes=checked_text(notes, "notes", NOTES_CHARS), source=source)
        for day, notes in starts
    ]
    done = []
    with writing(home, caller) as (conn, touched):
        for log in wanted:
            same_day = logs.live(conn, "period", first=log.day, last=log.day)
            there = next((other for other in same_day if log.notes in (None, other.notes)), None)
            done.append(Logged(there, new=False) if there else Logged(logs.append(conn, log)))
            touched.add(log.day)
    return done


def metric(
    home: Home, caller: Caller, name: str, value: float, day: date, notes: str | None = None, *, once: bool = False
) -> Logged:
    """Set the day's figure. Earlier logs of it stay, and count again if this one is removed."""
    caller.require_privilege("log a metric")
    name = metrics.loggable(name, value)
    notes = checked_text(notes, "notes", NOTES_CHARS)
    log = Log("metric", past(day, home.now()), home.clock(), metric=name, value=value, notes=notes)
    with writing(home, caller) as (conn, touched):
        earlier = logs.standing(conn, log)
        if once and earlier and _repeats(log, earlier):
            return Logged(earlier, new=False, retried=True)
        log = logs.append(conn, log)
        values.follow_log(conn, log, home.clock())
        touched.add(day)
    return Logged(log, earlier=earlier)


def add(home: Home, caller: Caller, name: str, amount: float, day: date, notes: str | None = None) -> Logged:
    """Add to the day's figure.

    Every call counts. A second cup looks just like a retry, and a lost one would never be noticed, whereas a doubled
    one shows in the total and is named as `twin`.
    """
    caller.require_privilege("log a metric")
    name, notes = metrics.loggable(name, 0), checked_text(notes, "notes", NOTES_CHARS)
    log = Log("metric", past(day, home.now()), home.clock(), metric=name, value=amount, notes=notes, source=ADDS)
    with writing(home, caller) as (conn, touched):
        same = [other for other in logs.live(conn, "metric", first=day, last=day) if other.metric == name]
        so_far = logs.total(same) if same else values.between(conn, day, day).get(day, {}).get(name, 0)
        total = round(so_far + amount, 9)
        metrics.loggable(name, total)
        # The owner's logs overrule a tracker's figure, so the first one has to include it.
        log = logs.append(conn, replace(log, value=total, source="owner") if so_far and not same else log)
        values.follow_log(conn, log, home.clock())
        touched.add(day)
    return Logged(log, total=total, twin=next((other for other in same[-1:] if _repeats(log, other)), None))


def moment_of(when: str | None, now: datetime) -> Moment:
    moment = parse_moment(when or "today", now, _UNTIMED)
    moves = when and parse_moment(when, now + timedelta(seconds=1), _UNTIMED) != moment
    ago = now - moment if moves else None if when else timedelta(0)
    day, timed = past(moment.date(), now), moment.time() != _UNTIMED
    if timed and moment > now + _CLOCK_SLACK:
        raise BadInput(
            f"{moment:%H:%M} today is in the future (it is {now:%H:%M}), so nothing was logged. "
            f"For the day before, give 'yesterday {moment:%H:%M}'."
        )
    return Moment(day, f"{moment:%H:%M}" if timed else None, ago)


def moment_in(attack: Attack, when: str | None, now: datetime) -> Moment:
    """Read when something happened in an attack. Without a day, it is on the last one, unless it may still last."""
    moment, after = moment_of(when, now), attack.last + timedelta(1)
    if not when:
        return moment if moment.day <= after else Moment(attack.last, None, None)
    if not moment.time or parse_moment(when, now, _UNTIMED, logs.EARLIEST).date() != logs.EARLIEST:
        return moment
    at_night = time.fromisoformat(moment.time) < NIGHT_ENDS
    if moment.day <= attack.last or (moment.day == after and (at_night or not attack.ended)):
        return moment
    before_onset = attack.first == attack.last and moment.time < (attack.rows[0].time or "")
    return replace(moment, day=after if at_night and before_onset else attack.last)


def same_dose(conn: Connection, log: Log, now: datetime, *kinds: logs.Kind) -> Log | None:
    """Return a log of those kinds, from minutes ago, that has the same drugs at the same time.

    A model may report one dose both on its own and with its attack.
    """
    read = dose_parser.reading(log.medication or "")
    if not (read.doses and read.plain):
        return None
    for row in doses.corrected(conn, logs.live(conn, *kinds, first=log.day, last=log.day)):
        theirs, at, then = dose_parser.read(row.medication or ""), happened(log, now), happened(row, now)
        together = abs(at - then) < limits.RETRY_WINDOW if at and then else at == then
        if together and row.day == log.day and abs(log.saved_at - row.saved_at) < limits.RETRY_WINDOW:
            had = {(dose.drug, amount) for dose in theirs for amount in (dose.amount, "")}
            if all((dose.drug, dose.amount) in had for dose in read.doses):
                return row
    return None


def day_of(name: str, typed: str | None, now: datetime) -> date:
    """Return the day that a metric's figure is for. A night's sleep belongs to the morning that it ends on."""
    if not typed or (is_last_night(typed) and metrics.describe(metrics.canonical(name)).group == "Sleep"):
        return now.date()
    return parse_day(typed, now)


def mark(
    home: Home,
    caller: Caller,
    kind: Literal["unknown", "free"],
    first: date,
    last: date,
    notes: str | None = None,
    *,
    once: bool = False,
) -> Logged:
    """Say that days were not tracked, or were free of migraine. A logged attack is reported either way."""
    caller.require_privilege("mark days")
    now = home.now()
    check_span(past(first, now), past(last, now))
    log = Log(kind, first, home.clock(), until=last, notes=checked_text(notes, "notes", NOTES_CHARS))
    with writing(home, caller) as (conn, touched):
        for latest in logs.live(conn, "unknown", "free", first=first, last=last)[-1:]:
            if once and (latest.kind, latest.day) == (kind, first) and _repeats(log, latest):
                return Logged(latest, new=False, retried=True)
        touched.update(log.days)
        return Logged(logs.append(conn, log))


def untracked(home: Home, caller: Caller) -> list[Log]:
    """Return the marks of days that were not tracked, the earliest days first."""
    caller.require_privilege("see migraines")
    with home.db.read() as conn:
        return sorted(logs.live(conn, "unknown"), key=lambda log: log.day)


def remove(home: Home, caller: Caller, log_id: int, *, once: bool = False) -> Removed:
    """Remove a log, and an attack's additions with it. They stay in the file, and count for nothing."""
    caller.require_privilege("remove a log")
    with writing(home, caller) as (conn, touched):
        found = logs.where(conn, health_logs.c.id == log_id, logs.LIVE)
        if once and not found:
            just_removed = health_logs.c.removed_at > home.clock() - limits.RETRY_WINDOW
            if gone_already := logs.where(conn, health_logs.c.id == log_id, just_removed):
                return Removed(gone_already, None, retried=True)
        if not found:
            raise NotFound(f"There is no log #{log_id}. Ask for its day to see the ids.")
        log = found[0]
        belongs = (health_logs.c.attack == log.uid) | (health_logs.c.source == logs.correcting(log))
        found += logs.where(conn, belongs, logs.LIVE)
        touched |= days.reached_by(conn, found)
        gone = health_logs.c.id.in_([row.id for row in found])
        conn.execute(update(health_logs).where(gone).values(removed_at=home.clock()))
        touched |= days.reached_by(conn, found)
        if log.metric:
            values.follow_log(conn, log, home.clock())
        overruled = log.kind in ("metric", "period", "migraine", "unknown", "free")
        return Removed(found, logs.standing(conn, log) if overruled else None)


@contextmanager
def writing(home: Home, caller: Caller) -> Iterator[tuple[Connection, set[date]]]:
    """Open a transaction, and yield it with the set to put the days it changes in."""
    # A log may arrive late, and what follows from it is worked out for the present all the same.
    home = home.present or home
    today, touched = home.now().date(), set[date]()
    with home.db.write() as conn:
        receipts.issue(conn)
        yield conn, touched
        summary.refresh(conn, touched, today)
    activity.changed("health", *sorted(touched))
    forecast.keep_current(home, caller)
    home.search.after_write()


def _repeats(log: Log, earlier: Log) -> bool:
    """Tell whether the owner said the same in `earlier`, minutes ago."""

    def said(row: Log) -> tuple[object, ...]:
        # That an attack went on past midnight was not said, and a retry from after it need not say it.
        how = ("owner", None) if row.source == CONTINUES else (row.source, row.until)
        return *how, row.value, row.medication, row.notes

    return said(log) == said(earlier) and abs(log.saved_at - earlier.saved_at) < limits.RETRY_WINDOW


def happened(row: Log, now: datetime) -> datetime | None:
    """Return a log's moment: its time, or when it was written if that was on its day."""
    if row.time:
        hours, minutes = map(int, row.time.split(":"))
        return datetime.combine(row.day, time(), now.tzinfo) + timedelta(hours=hours, minutes=minutes)
    saved = row.saved_at.astimezone(now.tzinfo)
    return saved if saved.date() == row.day else None


def first_try(rows: Sequence[Log], log: Log, now: datetime, ago: timedelta | None) -> Log | None:
    """Return the row that `log` is a retry of. One that is dated `ago` got a later time than its first try did."""
    for row in reversed(rows):
        if _repeats(log, row):
            saved = row.saved_at.astimezone(now.tzinfo)
            at = datetime.combine(row.day, time.fromisoformat(row.time) if row.time else saved.time(), now.tzinfo)
            as_long_ago = ago is not None and abs(saved - at - ago) < limits.RETRY_WINDOW
            if as_long_ago or (row.day, row.time) == (log.day, log.time):
                return row
        # A severity or an end that has changed since may change back.
        if not log.medication and ((log.value and row.value) or (log.until and row.until)):
            break
    return None


def past(day: date, now: datetime) -> date:
    if day > now.date():
        raise BadInput(f"{day} is in the future, so nothing was logged. Log what has happened.")
    if day < logs.EARLIEST:
        raise BadInput(f"{day} is before {logs.EARLIEST.year}, so nothing was logged. Check the year.")
    return day


def check_span(first: date, last: date) -> None:
    if last < first:
        raise BadInput(f"{last} is before the start, {first}. Check the dates.")
    if (last - first).days >= logs.LONGEST_DAYS:
        raise BadInput(f"One log can span at most {logs.LONGEST_DAYS} days. Check the dates, or log it in parts.")


def checked_text(text: str | None, name: str, most: int) -> str | None:
    if not text or not text.strip():
        return None
    if len(text) > most:
        raise BadInput(f"{name} is over the limit of {most:,} characters. Put the rest in a diary entry.")
    limits.utf8(text, name)
    return text
