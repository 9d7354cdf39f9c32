"""What the owner logs and removes: migraines, periods, and metrics of their own."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Literal

from sqlalchemy import Connection, select, update

from diary import limits
from diary.access import activity
from diary.access.caller import Caller
from diary.dates import parse_day, parse_moment
from diary.errors import BadInput, NotFound
from diary.health import days, documents, logs, metrics, values
from diary.health.logs import Log
from diary.health.migraine import attacks, forecast
from diary.health.migraine.attacks import Attack
from diary.health.summary import NOTES_CHARS
from diary.home import Home
from diary.journal import listing
from diary.store.health_tables import health_logs
from diary.store.tables import entries

MEDICATION_CHARS = 200
MIGRAINE_TAG = "migraine"

# Stands for "the date had no time", since nobody types a microsecond.
_UNTIMED = time(12, 0, 0, 1)


@dataclass(frozen=True)
class Logged:
    log: Log
    new: bool = True
    earlier: Log | None = None
    """For a metric, the day's log that this one follows."""


@dataclass(frozen=True)
class Removed:
    logs: list[Log]
    left: Log | None
    """Another log of the same thing on that day, which now counts."""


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
) -> tuple[Attack, Logged]:
    """Log an attack, or add to the one with `attack_id`. A day that has an attack gets no second one."""
    caller.require_privilege("log a migraine")
    now = home.now()
    if severity is not None and not 1 <= severity <= 10:
        raise BadInput("severity must be from 1 (barely there) to 10 (the worst). Leave it out if it is not known.")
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
    news = bool(log.until or log.value or log.medication or log.notes)
    with _writing(home, caller) as (conn, touched):
        known = attacks.load(conn)
        attack = _by_id(known, attack_id) if attack_id else next((a for a in known if log.day in a.days), None)
        if attack and not news:
            if attack_id:
                raise BadInput(f"Say what to add to migraine #{attack_id}: medication, until, severity or notes.")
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
        first = attack.first if attack else log.day
        _check_span(first, log.until or log.day)
        _check_span(first, log.day)
        log = logs.add(conn, log)
        attack = Attack([*(attack.rows if attack else []), log])
        touched |= attack.touched
    return attack, Logged(log)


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
            done.append(Logged(there, new=False) if there else Logged(logs.add(conn, log)))
            touched.add(log.day)
    return done


def metric(home: Home, caller: Caller, name: str, value: float, day: date, notes: str | None = None) -> Logged:
    """The latest log of a day is the day's figure. The earlier ones stay, and count again if it is removed."""
    caller.require_privilege("log a metric")
    name = metrics.loggable(name, value)
    notes = _text(notes, "notes", NOTES_CHARS)
    log = Log("metric", _past(day, home.now()), home.clock(), metric=name, value=value, notes=notes)
    with _writing(home, caller) as (conn, touched):
        earlier = logs.standing(conn, log)
        log = logs.add(conn, log)
        values.follow_log(conn, log, home.clock())
        touched.add(day)
    return Logged(log, earlier=earlier)


def mark(
    home: Home, caller: Caller, kind: Literal["unknown", "free"], first: date, last: date, notes: str | None = None
) -> Log:
    """Say that days were not kept track of, or that they were free of migraine. A logged attack counts either way."""
    caller.require_privilege("mark days")
    now = home.now()
    _check_span(_past(first, now), _past(last, now))
    log = Log(kind, first, home.clock(), until=last, notes=_text(notes, "notes", NOTES_CHARS))
    with _writing(home, caller) as (conn, touched):
        touched.update(log.days)
        return logs.add(conn, log)


def remove(home: Home, caller: Caller, log_id: int) -> Removed:
    """The log, and an attack's additions with it. They stay in the file, and count for nothing."""
    caller.require_privilege("remove a log")
    with _writing(home, caller) as (conn, touched):
        found = logs.where(conn, health_logs.c.id == log_id, logs.LIVE)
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
        added = [logs.add(conn, Log("migraine", day, home.clock(), source=f"entry #{n}")) for day, n in owners.items()]
    return FromEntries(added, {day: n for day, n in unknown.items() if day not in owners})


@contextmanager
def _writing(home: Home, caller: Caller) -> Iterator[tuple[Connection, set[date]]]:
    """A transaction, and the set to put the days it changes in."""
    today, touched = home.now().date(), set[date]()
    with home.db.write() as conn:
        yield conn, touched
        documents.refresh(conn, touched, today)
    activity.changed("health", *sorted(touched))
    forecast.keep_current(home, caller)
    home.search.after_write()


def _by_id(known: list[Attack], wanted: int) -> Attack:
    for attack in known:
        if any(row.id == wanted for row in attack.rows):
            return attack
    raise NotFound(f"There is no migraine #{wanted}. Leave id out to log a new one.")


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
