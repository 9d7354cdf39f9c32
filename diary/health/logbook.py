"""What the owner logs and removes: migraines, periods, and metrics of their own."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from operator import attrgetter
from typing import Literal

from sqlalchemy import Connection, select, update

from diary import limits
from diary.access import activity
from diary.access.caller import Caller
from diary.dates.arguments import is_last_night, parse_day, parse_moment
from diary.errors import BadInput, NotFound
from diary.health import attacks, days, logs, metrics, summary, values
from diary.health.attacks import Attack
from diary.health.logs import Log
from diary.health.migraine import forecast
from diary.health.summary import BRIEF_NOTES_CHARS, NOTES_CHARS, attack_line
from diary.home import Home
from diary.journal import listing
from diary.store.tables import entries, health_logs

MEDICATION_CHARS = 200
MIGRAINE_TAG = "migraine"

# Stands for "the date had no time", since nobody types a microsecond.
_UNTIMED = time(12, 0, 0, 1)
_NO_ZERO = "There is no severity 0: to say that an attack is over, give its last day as until."


@dataclass(frozen=True)
class Logged:
    log: Log
    new: bool = True
    earlier: Log | None = None
    """For a metric, the day's log that this one follows. For a correction, the one that it corrects."""
    retried: bool = False
    """The same was logged minutes ago, and this is that log."""


@dataclass(frozen=True)
class Removed:
    logs: list[Log]
    left: Log | None
    """Another log of the same thing on that day, which now counts."""
    retried: bool = False


@dataclass(frozen=True)
class FromEntries:
    added: list[Log]
    unknown: dict[date, int]
    """Days that were left out because their entry's writer is not known, each with that entry's id."""


def migraine(
    home: Home,
    caller: Caller,
    *,
    when: str | None = None,
    until: str | None = None,
    severity: int | None = None,
    medication: str | None = None,
    notes: str | None = None,
    attack_id: int | None = None,
    once: bool = False,
) -> tuple[Attack, Logged]:
    """Log an attack, or add to the one with `attack_id`. A day that has an attack gets no second one.

    With `once`, which is for clients that retry, the same log within minutes gives the one that it made.
    """
    caller.require_privilege("log a migraine")
    now = home.now()
    if severity is not None:
        _check_severity(severity)
    moment = parse_moment(when or "today", now, _UNTIMED)
    log = Log(
        "migraine",
        _past(moment.date(), now),
        home.clock(),
        until=_past(parse_day(until, now), now) if until else None,
        time=None if moment.time() == _UNTIMED else f"{moment:%H:%M}",
        value=severity,
        scale=10 if severity else None,
        medication=_text(medication, "medication", MEDICATION_CHARS),
        notes=_text(notes, "notes", NOTES_CHARS),
    )
    # How long ago it was, if the date was given that way, as in "2 hours ago", or left out.
    moves = when and parse_moment(when, now + timedelta(seconds=1), _UNTIMED) != moment
    ago = now - moment if moves else None if when else timedelta(0)
    news = bool(log.until or log.value or log.medication or log.notes)
    with _writing(home, caller) as (conn, touched):
        known = attacks.load(conn)
        attack = _by_id(known, attack_id) if attack_id else next((a for a in known if log.day in a.days), None)
        if attack and not news:
            if attack_id:
                raise BadInput(
                    f"Say what to add to migraine #{attack_id}: medication, until, severity or notes. {_NO_ZERO}"
                )
            return attack, Logged(attack.rows[0], new=False)
        if attack:
            if not when:
                # News without a date is of now while the attack may still last, else of its last day.
                last = log.until or attack.last
                current = last >= now.date() - timedelta(1) and not log.until
                log = replace(log, time=f"{now:%H:%M}") if current or last == now.date() else replace(log, day=last)
            if not attack_id and log.day > attack.first and log.until and log.until < attack.last:
                raise BadInput(
                    f"These days are part of migraine #{attack.id}, {attack.first} to {attack.last}, so nothing was "
                    f"logged. Leave until out to add to it, or give id {attack.id} to shorten it."
                )
            log = replace(log, kind="addition", attack=attack.rows[0].uid)
            touched |= attack.touched
        for other in ([attack] if attack else known) if once else []:
            if first_try := _first_try(other, log, now, ago):
                return other, Logged(first_try, new=False, retried=True)
        first = attack.first if attack else log.day
        _check_span(first, log.until or log.day)
        _check_span(first, log.day)
        log = logs.append(conn, log)
        attack = Attack([*(attack.rows if attack else []), log])
        touched |= attack.touched
    return attack, Logged(log)


def correct(home: Home, caller: Caller, log_id: int, severity: int) -> tuple[Attack, Logged]:
    """Replace the severity of one of an attack's logs. An attack whose first log has none gets its peak replaced."""
    caller.require_privilege("correct a migraine")
    _check_severity(severity)
    with _writing(home, caller) as (conn, touched):
        attack = _by_id(attacks.load(conn), log_id, "Ask for its day to see the ids.")
        wrong = next((row for row in attack.course if row.id == log_id), attack.peak if log_id == attack.id else None)
        if wrong is None:
            line = attack_line(attack, BRIEF_NOTES_CHARS)
            raise BadInput(f"Log #{log_id} has no severity to correct, so nothing was changed. {line}")
        if (wrong.value, wrong.scale) == (severity, 10):
            return attack, Logged(wrong, new=False)
        log = Log("addition", wrong.day, home.clock(), attack=attack.rows[0].uid, value=severity, scale=10)
        log = logs.append(conn, replace(log, source=attacks.correcting(wrong)))
        touched |= attack.touched
    return Attack([*attack.rows, log]), Logged(log, earlier=wrong)


def periods(home: Home, caller: Caller, starts: Collection[tuple[date, str | None]], source: str) -> list[Logged]:
    """Log first days, each with its notes. One that is there already is left as it is."""
    caller.require_privilege("log a period")
    now = home.now()
    wanted = [
        Log("period", _past(day, now), home.clock(), notes=_text(notes, "notes", NOTES_CHARS), source=source)
        for day, notes in starts
    ]
    done = []
    with _writing(home, caller) as (conn, touched):
        for log in wanted:
            same_day = logs.live(conn, "period", first=log.day, last=log.day)
            there = next((other for other in same_day if log.notes in (None, other.notes)), None)
            done.append(Logged(there, new=False) if there else Logged(logs.append(conn, log)))
            touched.add(log.day)
    return done


def metric(
    home: Home, caller: Caller, name: str, value: float, day: date, notes: str | None = None, *, once: bool = False
) -> Logged:
    """The latest log of a day is the day's figure. The earlier ones stay, and count again if it is removed."""
    caller.require_privilege("log a metric")
    name = metrics.loggable(name, value)
    notes = _text(notes, "notes", NOTES_CHARS)
    log = Log("metric", _past(day, home.now()), home.clock(), metric=name, value=value, notes=notes)
    with _writing(home, caller) as (conn, touched):
        earlier = logs.standing(conn, log)
        if once and earlier and _repeats(log, earlier):
            return Logged(earlier, new=False, retried=True)
        log = logs.append(conn, log)
        values.follow_log(conn, log, home.clock())
        touched.add(day)
    return Logged(log, earlier=earlier)


def day_of(name: str, typed: str | None, now: datetime) -> date:
    """The day that a metric's figure is for. A night's sleep belongs to the morning that it ends on."""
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
    """Say that days were not kept track of, or that they were free of migraine. A logged attack counts either way."""
    caller.require_privilege("mark days")
    now = home.now()
    _check_span(_past(first, now), _past(last, now))
    log = Log(kind, first, home.clock(), until=last, notes=_text(notes, "notes", NOTES_CHARS))
    with _writing(home, caller) as (conn, touched):
        for latest in logs.live(conn, "unknown", "free", first=first, last=last)[-1:]:
            if once and (latest.kind, latest.day) == (kind, first) and _repeats(log, latest):
                return Logged(latest, new=False, retried=True)
        touched.update(log.days)
        return Logged(logs.append(conn, log))


def remove(home: Home, caller: Caller, log_id: int, *, once: bool = False) -> Removed:
    """The log, and an attack's additions with it. They stay in the file, and count for nothing."""
    caller.require_privilege("remove a log")
    with _writing(home, caller) as (conn, touched):
        found = logs.where(conn, health_logs.c.id == log_id, logs.LIVE)
        if once and not found:
            just_removed = health_logs.c.removed_at > home.clock() - limits.RETRY_WINDOW
            if gone_already := logs.where(conn, health_logs.c.id == log_id, just_removed):
                return Removed(gone_already, None, retried=True)
        if not found:
            raise NotFound(f"There is no log #{log_id}. Ask for its day to see the ids.")
        log = found[0]
        found += logs.where(conn, health_logs.c.attack == log.uid, logs.LIVE)
        touched |= days.reached_by(conn, found)
        gone = health_logs.c.id.in_([row.id for row in found])
        conn.execute(update(health_logs).where(gone).values(removed_at=home.clock()))
        touched |= days.reached_by(conn, found)
        if log.metric:
            values.follow_log(conn, log, home.clock())
        return Removed(found, None if log.kind == "addition" else logs.standing(conn, log))


def from_entries(home: Home, caller: Caller, *, include_unknown: bool = False) -> FromEntries:
    """Log a migraine for each day with an unscoped entry of the owner's tagged `migraine`, unless it has or had one."""
    caller.require_privilege("log migraines from entries")
    selection = listing.Selection(since=logs.EARLIEST, until=home.now().date(), tags=MIGRAINE_TAG)
    query = select(entries.c.id, entries.c.day, entries.c.by_owner).where(listing.condition(home, caller, selection))
    owners, unknown = dict[date, int](), dict[date, int]()
    with _writing(home, caller) as (conn, touched):
        # A removed one counts too: otherwise every sync would bring a wrong log back.
        taken = {log.day for log in logs.where(conn, health_logs.c.kind == "migraine")}
        taken.update(day for attack in attacks.load(conn) for day in attack.days)
        for row in conn.execute(query.order_by(entries.c.day, entries.c.at, entries.c.id)):
            if row.day not in taken and row.by_owner is not False:
                (owners if row.by_owner or include_unknown else unknown).setdefault(row.day, row.id)
        touched.update(owners)
        # The entry's text stays out of the log, which a sync key may read.
        added = [
            logs.append(conn, Log("migraine", day, home.clock(), source=f"entry #{n}")) for day, n in owners.items()
        ]
    return FromEntries(added, {day: n for day, n in unknown.items() if day not in owners})


@contextmanager
def _writing(home: Home, caller: Caller) -> Iterator[tuple[Connection, set[date]]]:
    """A transaction, and the set to put the days it changes in."""
    today, touched = home.now().date(), set[date]()
    with home.db.write() as conn:
        yield conn, touched
        summary.refresh(conn, touched, today)
    activity.changed("health", *sorted(touched))
    forecast.keep_current(home, caller)
    home.search.after_write()


def _repeats(log: Log, earlier: Log) -> bool:
    """Whether the owner said the same in `earlier`, minutes ago."""
    said = attrgetter("source", "value", "until", "medication", "notes")
    return said(log) == said(earlier) and abs(log.saved_at - earlier.saved_at) < limits.RETRY_WINDOW


def _first_try(attack: Attack, log: Log, now: datetime, ago: timedelta | None) -> Log | None:
    """The attack's log that `log` is a retry of. One that is dated `ago` got a later time than its first try did."""
    for row in reversed(attack.rows):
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


def _by_id(known: list[Attack], wanted: int, remedy: str = "Leave id out to log a new one.") -> Attack:
    for attack in known:
        if any(row.id == wanted for row in attack.rows):
            return attack
    raise NotFound(f"There is no migraine #{wanted}. {remedy}")


def _check_severity(severity: int) -> None:
    if not 1 <= severity <= 10:
        raise BadInput(f"severity must be from 1 (barely there) to 10 (the worst), or left out if unknown. {_NO_ZERO}")


def _past(day: date, now: datetime) -> date:
    if day > now.date():
        raise BadInput(f"{day} is in the future, so nothing was logged. Log what has happened.")
    if day < logs.EARLIEST:
        raise BadInput(f"{day} is before {logs.EARLIEST.year}, so nothing was logged. Check the year.")
    return day


def _check_span(first: date, last: date) -> None:
    if last < first:
        raise BadInput(f"{last} is before the start, {first}. Check the dates.")
    if (last - first).days >= logs.LONGEST_DAYS:
        raise BadInput(f"One log can span at most {logs.LONGEST_DAYS} days. Check the dates, or log it in parts.")


def _text(text: str | None, name: str, most: int) -> str | None:
    if not text or not text.strip():
        return None
    if len(text) > most:
        raise BadInput(f"{name} is over the limit of {most:,} characters. Put the rest in a diary entry.")
    limits.utf8(text, name)
    return text
