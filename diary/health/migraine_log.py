"""Logs migraine attacks, and ends, extends and corrects them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from sqlalchemy import select

from diary.access.caller import Caller
from diary.dates.arguments import parse_day
from diary.errors import BadInput, NotFound
from diary.health import attacks, logs
from diary.health.attacks import Attack
from diary.health.logbook import (
    MEDICATION_CHARS,
    NIGHT_ENDS,
    Logged,
    check_span,
    checked_text,
    first_try,
    happened,
    moment_in,
    moment_of,
    past,
    same_dose,
    writing,
)
from diary.health.logs import CONTINUES, Log
from diary.health.summary import BRIEF_NOTES_CHARS, NOTES_CHARS, attack_line
from diary.home import Home
from diary.journal import listing
from diary.store.tables import entries, health_logs

MIGRAINE_TAG = "migraine"
# From `NIGHT_ENDS` until noon, news of a migraine is news of yesterday's if that one has not been ended, and was last
# heard of this recently.
_OVERNIGHT = timedelta(hours=18)
_NO_ZERO = "There is no severity 0: to say that an attack is over, give its last day as until."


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
    ongoing: bool = False,
    once: bool = False,
) -> tuple[Attack, Logged]:
    """Log an attack, or add to the one with `attack_id`. A day that has an attack gets no second one, nor does the
    night after it.

    With `ongoing`, the news shows that the attack with that id still lasts, at any hour of the day after its last.
    With `once`, which is for clients that retry, the same log within minutes gives the one that it made.
    """
    caller.require_privilege("log a migraine")
    now = home.now()
    if severity is not None:
        _check_severity(severity)
    moment = moment_of(when, now)
    log = Log(
        "migraine",
        moment.day,
        home.clock(),
        until=past(parse_day(until, now), now) if until else None,
        time=moment.time,
        value=severity,
        scale=10 if severity else None,
        medication=checked_text(medication, "medication", MEDICATION_CHARS),
        notes=checked_text(notes, "notes", NOTES_CHARS),
    )
    news = bool(log.until or log.value or log.medication or log.notes)
    with writing(home, caller) as (conn, touched):
        known = attacks.load(conn)
        if attack_id and when:
            moment = moment_in(_by_id(known, attack_id), when, now)
            log = replace(log, day=moment.day)
        attack = _by_id(known, attack_id) if attack_id else next((a for a in known if log.day in a.days), None)
        goes_on = None
        if attack_id and attack and (log.value or log.medication) and not log.until:
            next_day = ongoing and not attack.ended and log.day == attack.last + timedelta(1)
            goes_on = attack if next_day else _overnight([attack], log, now)
        elif not attack:
            attack = goes_on = _overnight(known, log, now)
        if attack and not news and not goes_on:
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
            if goes_on and not log.until:
                log = replace(log, until=log.day, source=CONTINUES)
            touched |= attack.touched
        for other in ([attack] if attack else known) if once else []:
            if tried := first_try(other.rows, log, now, moment.ago):
                return other, Logged(tried, new=False, retried=True)
        if twin := same_dose(conn, log, now, "dose") if once else None:
            log = replace(log, medication=None)
            if attack:
                nothing_else = not (log.until or log.value or log.notes)
                if tried := twin if nothing_else else first_try(attack.rows, log, now, moment.ago):
                    return attack, Logged(tried, new=False, retried=True)
        first = attack.first if attack else log.day
        check_span(first, log.until or log.day)
        check_span(first, log.day)
        log = logs.append(conn, log)
        attack = _by_id(attacks.load(conn), log.id)
        touched |= attack.touched
        untracked = log.kind == "migraine" and log.day not in attacks.tracked_days(conn, log.day)
    return attack, Logged(log, untracked=untracked, twin=twin)


def end(home: Home, caller: Caller, attack_id: int, last: date | None = None) -> tuple[Attack, Logged]:
    """Say that an attack is over. Its last day is `last`, or else stays the latest that was logged."""
    return _set_last_day(home, caller, attack_id, last, "owner")


def extend(home: Home, caller: Caller, attack_id: int, last: date | None = None) -> tuple[Attack, Logged]:
    """Say that an attack still lasted on `last`, by default today."""
    return _set_last_day(home, caller, attack_id, last or home.now().date(), CONTINUES)


def unfinished(home: Home, caller: Caller) -> Attack | None:
    """Return the attack that may still last: one of today or yesterday that has not been ended."""
    caller.require_privilege("see migraines")
    yesterday = home.now().date() - timedelta(1)
    with home.db.read() as conn:
        return next((a for a in reversed(attacks.load(conn)) if a.last >= yesterday and not a.ended), None)


def is_migraine_day(home: Home, caller: Caller, day: date) -> bool:
    caller.require_privilege("see migraines")
    with home.db.read() as conn:
        return any(attack.first <= day <= attack.last for attack in attacks.load(conn))


def correct(home: Home, caller: Caller, log_id: int, severity: int) -> tuple[Attack, Logged]:
    """Replace the severity of one of an attack's logs. An attack whose first log has none gets its peak replaced."""
    caller.require_privilege("correct a migraine")
    _check_severity(severity)
    with writing(home, caller) as (conn, touched):
        attack = _by_id(attacks.load(conn), log_id, "Ask for its day to see the ids.")
        wrong = next((row for row in attack.course if row.id == log_id), attack.peak if log_id == attack.id else None)
        if wrong is None:
            line = attack_line(attack, BRIEF_NOTES_CHARS)
            raise BadInput(f"Log #{log_id} has no severity to correct, so nothing was changed. {line}")
        if (wrong.value, wrong.scale) == (severity, 10):
            return attack, Logged(wrong, new=False)
        log = Log("addition", wrong.day, home.clock(), attack=attack.rows[0].uid, value=severity, scale=10)
        log = logs.append(conn, replace(log, source=logs.correcting(wrong)))
        touched |= attack.touched
    return replace(attack, rows=[*attack.rows, log]), Logged(log, earlier=wrong)


def attack_by_id(home: Home, caller: Caller, attack_id: int) -> Attack:
    caller.require_privilege("see migraines")
    with home.db.read() as conn:
        return _by_id(attacks.load(conn), attack_id, "Leave id out: a dose needs no attack.")


def from_entries(home: Home, caller: Caller, *, include_unknown: bool = False) -> FromEntries:
    """Log a migraine for each day with an unscoped entry of the owner's tagged `migraine`, unless it has or had one."""
    caller.require_privilege("log migraines from entries")
    selection = listing.Selection(since=logs.EARLIEST, until=home.now().date(), tags=MIGRAINE_TAG)
    query = select(entries.c.id, entries.c.day, entries.c.by_owner).where(listing.condition(home, caller, selection))
    owners, unknown = dict[date, int](), dict[date, int]()
    with writing(home, caller) as (conn, touched):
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


def _set_last_day(home: Home, caller: Caller, attack_id: int, last: date | None, source: str) -> tuple[Attack, Logged]:
    caller.require_privilege("log a migraine")
    with writing(home, caller) as (conn, touched):
        attack = _by_id(attacks.load(conn), attack_id, "Ask for its day to see the ids.")
        last = past(last, home.now()) if last else attack.last
        check_span(attack.first, last)
        if source == CONTINUES:
            last = max(last, attack.last)
        if (attack.last, attack.ended) == (last, source != CONTINUES):
            return attack, Logged(attack.rows[-1], new=False)
        log = Log("addition", last, home.clock(), until=last, attack=attack.rows[0].uid, source=source)
        log = logs.append(conn, log)
        changed = _by_id(attacks.load(conn), attack_id)
        touched |= attack.touched | changed.touched
    return changed, Logged(log)


def _overnight(known: Sequence[Attack], log: Log, now: datetime) -> Attack | None:
    """Return the attack of the day before, if the log is news of it from the night or the next morning."""
    attack = next((attack for attack in reversed(known) if attack.last == log.day - timedelta(1)), None)
    hour = time.fromisoformat(log.time) if log.time else now.time() if log.day == now.date() else None
    if not attack or hour is None or hour >= time(12):
        return None
    at = datetime.combine(log.day, hour, now.tzinfo)
    heard_of = (moment for row in (*attack.rows, *attack.beside) if (moment := happened(row, now)))
    recent = not attack.ended and any(at - moment <= _OVERNIGHT for moment in heard_of)
    return attack if hour < NIGHT_ENDS or recent else None


def _by_id(known: list[Attack], wanted: int, remedy: str = "Leave id out to log a new one.") -> Attack:
    for attack in known:
        if any(row.id == wanted for row in attack.rows):
            return attack
    raise NotFound(f"There is no migraine #{wanted}. {remedy}")


def _check_severity(severity: int) -> None:
    if not 1 <= severity <= 10:
        raise BadInput(f"severity must be from 1 (barely there) to 10 (the worst), or left out if unknown. {_NO_ZERO}")
