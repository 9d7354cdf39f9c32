"""Logs doses, preventives and the owner's classes of drugs, and removes a single dose."""

import re
from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from diary.access.caller import Caller
from diary.errors import BadInput, NotFound, did_you_mean, quoted
from diary.health import days, dose_parser, doses, drugs, logbook, logs, migraine_log, regimens
from diary.health.dose_parser import OwnDrugs, Written
from diary.health.drugs import Drug
from diary.health.logbook import MEDICATION_CHARS, Logged, Removed, checked_text, past
from diary.health.logs import Log
from diary.health.summary import NOTES_CHARS
from diary.home import Home
from diary.words import fold

# How far ahead a change of a preventive may be logged.
PLANNED_DAYS = 90
_STOPPED = re.compile(r"\b(stop(ped)?|quit|ended|discontinued?|vysa[dz]\w+|konec|ukonc\w+)\b|(?<![\d.,])0( ?mg\b|$)")


def dose(
    home: Home,
    caller: Caller,
    medication: str,
    when: str | None = None,
    notes: str | None = None,
    *,
    attack_id: int | None = None,
    once: bool = False,
) -> Logged:
    """Log what was taken, by default now. With `once`, the same log within minutes gives the one that it made.

    `attack_id` only tells the day: the dose is a log of its own, which outlives the attack's.
    """
    caller.require_privilege("log a dose")
    now, text = home.now(), checked_text(medication, "medication", MEDICATION_CHARS) or ""
    with home.db.read() as conn:
        _require_plain(text, regimens.own_drugs(conn))
    during = migraine_log.attack_by_id(home, caller, attack_id) if attack_id else None
    moment = logbook.moment_in(during, when, now) if during else logbook.moment_of(when, now)
    time = moment.time if when or moment.day != now.date() else f"{now:%H:%M}"
    log = Log(
        "dose", moment.day, home.clock(), time=time, medication=text, notes=checked_text(notes, "notes", NOTES_CHARS)
    )
    with logbook.writing(home, caller) as (conn, touched):
        tried = logbook.first_try(logs.live(conn, "dose"), log, now, moment.ago)
        if not tried and not log.notes:
            tried = logbook.same_dose(conn, log, now, "migraine", "addition")
        if once and tried:
            return Logged(tried, new=False, retried=True)
        log = logs.append(conn, log)
        touched |= days.reached_by(conn, [log])
    attack = migraine_log.unfinished(home, caller)
    return Logged(log, follows=attack if attack and (log.day - attack.last).days == 1 else None)


def with_amount(medication: str, amount: float | None) -> str:
    """Return the text with an amount that was given apart from it."""
    taken = dose_parser.read(checked_text(medication, "medication", MEDICATION_CHARS) or "")
    if not amount or (len(taken) == 1 and f"{amount:g}" in re.findall(r"[\d.]+", taken[0].amount)):
        return medication
    if amount < 0 or len({dose.text for dose in taken}) > 1 or any(dose.amount for dose in taken):
        raise BadInput("Nothing was logged. Leave value out, and put each amount by its drug, as in '2x Ibalgin 400'.")
    return f"{medication} {amount:g}"


def _require_plain(text: str, own: OwnDrugs) -> None:
    """Refuse a new dose that is more than drugs and amounts, since its writer is there to say what was meant."""
    read = dose_parser.reading(text, own)
    if dose_parser.names_time(text):
        cause = "medication has a time or day in it, which is not read"
    elif read.unread:
        cause = f"{quoted(read.unread[0])} is not read as a drug that was taken (give an unknown one in mg or tablets)"
    elif not read.doses:
        cause = "that names no dose"
    elif not read.plain:
        cause = "medication has more than drugs and amounts in it"
    else:
        return
    raise BadInput(
        f"Nothing was logged, since {cause}. Give only a drug that was taken and its amount, such as "
        "'ibuprofen 400 mg'. Put its time in date, and the rest in notes."
    )


def only_asks(home: Home, caller: Caller, medication: str) -> Drug | None:
    """Return the drug if the text is only its name, which asks about a regimen and starts none."""
    caller.require_privilege("see medication")
    with home.db.read() as conn:
        own = regimens.own_drugs(conn)
    text = checked_text(medication, "medication", MEDICATION_CHARS) or ""
    return _one_drug(text, own) if _says_no_more(text, "", own) else None


def remove_dose(home: Home, caller: Caller, log_id: int, medication: str) -> Removed | Logged:
    """Remove one drug's dose from a log, and keep the rest of it. A log that held nothing else is removed."""
    caller.require_privilege("remove a dose")
    checked_text(medication, "medication", MEDICATION_CHARS)
    with logbook.writing(home, caller) as (conn, touched):
        own = regimens.own_drugs(conn)
        row = next((row for row in doses.rows(conn) if row.id == log_id), None)
        if row is None:
            raise NotFound(f"There is no migraine or dose #{log_id}. Ask for its day to see the ids.")
        left = _without(row, medication, own)
        if left or row.kind == "migraine" or row.value or row.until or (row.kind == "addition" and row.notes):
            fix = Log("dose_correction", row.day, home.clock(), attack=row.attack or row.uid, medication=left or None)
            fix = logs.append(conn, replace(fix, source=logs.correcting(row)))
            touched |= days.reached_by(conn, [row])
            return Logged(fix, earlier=row)
    return logbook.remove(home, caller, log_id)


def regimen(
    home: Home,
    caller: Caller,
    medication: str,
    first: date | None = None,
    last: date | None = None,
    notes: str | None = None,
) -> tuple[Drug, list[Logged]]:
    """Log a preventive's dose from `first`, by default today, or with `last` its last day, or both.

    What the log says already is not logged again, and the name alone of a drug that is being taken changes nothing.
    """
    caller.require_privilege("log a preventive")
    now, text = home.now(), checked_text(medication, "medication", MEDICATION_CHARS) or ""
    notes = checked_text(notes, "notes", NOTES_CHARS)
    if _STOPPED.search(fold(text).strip()):
        first, last = None, last or first or now.date()
    for day in filter(None, (first, last)):
        if (day - now.date()).days > PLANNED_DAYS:
            raise BadInput(f"{day} is over {PLANNED_DAYS} days in the future, so nothing was logged. Check the year.")
        past(min(day, now.date()), now)
    if first and last and last < first:
        raise BadInput(f"{last} is before the start, {first}. Check the dates.")
    done = []
    with logbook.writing(home, caller) as (conn, touched):
        own = regimens.own_drugs(conn)
        drug = _one_drug(text, own)
        if first or not last:
            log = Log("regimen", first or now.date(), home.clock(), medication=text, notes=notes)
            step = _regimen_of(conn, drug).on(log.day)
            same = step and _says_no_more(text, step.log.medication or "", own) and notes in (None, step.log.notes)
            done.append(Logged(step.log, new=False) if step and same else Logged(logs.append(conn, log)))
        if last:
            log = Log("regimen_end", last, home.clock(), medication=drug.name, notes=None if first else notes)
            done.append(_end(conn, _regimen_of(conn, drug), log))
        touched.update(logged.log.day for logged in done)
    return drug, done


def classify(home: Home, caller: Caller, medication: str, drug_class: str) -> Logged:
    """Give a drug a class, for its past doses too. It overrules the table."""
    caller.require_privilege("class a drug")
    text = checked_text(medication, "medication", MEDICATION_CHARS) or ""
    wanted = drug_class.strip().lower()
    if wanted not in drugs.CLASSES:
        hint = did_you_mean(wanted, drugs.CLASSES)
        raise BadInput(f"There is no class {quoted(drug_class)}.{hint} The classes are {', '.join(drugs.CLASSES)}.")
    with logbook.writing(home, caller) as (conn, _):
        name = _one_drug(text, regimens.own_drugs(conn)).name
        earlier = [log for log in logs.live(conn, "drug_class") if log.medication == name]
        if earlier and earlier[-1].notes == wanted:
            return Logged(earlier[-1], new=False)
        return Logged(
            logs.append(conn, Log("drug_class", home.now().date(), home.clock(), medication=name, notes=wanted))
        )


def _one_drug(text: str, own: OwnDrugs) -> Drug:
    named = dose_parser.named_in(text, own)
    if not named:
        raise BadInput("Nothing was logged. Name the drug, such as 'topiramate 50 mg'.")
    if len(known := {drug.name for drug in named if drug.drug_class}) > 1:
        raise BadInput(f"Nothing was logged. That names {' and '.join(sorted(known))}: give one drug at a time.")
    return named[0]


def _regimen_of(conn: Connection, drug: Drug) -> regimens.Regimen:
    return next((regimen for regimen in regimens.load(conn) if regimen.drug == drug), regimens.Regimen(drug, []))


def _says_no_more(text: str, standing: str, own: OwnDrugs) -> bool:
    """Whether the text is the standing one again, or only a drug's name."""
    known, rest = dose_parser.known_in(text, own)
    bare = not rest if known else fold(text).strip() == _one_drug(text, own).name
    return bare or "".join(fold(text).split()) == "".join(fold(standing).split())


def _end(conn: Connection, course: regimens.Regimen, log: Log) -> Logged:
    if not course.steps or log.day < course.steps[0].first:
        raise BadInput(
            f"Nothing was logged: {course.drug.name} has no start on or before {log.day}. Give its first day as well."
        )
    ends = [step.log for step in course.steps if step.change == "end" and step.log.day <= log.day]
    if ends and ends[-1].day == log.day:
        return Logged(ends[-1], new=False)
    if not course.on(log.day):
        raise BadInput(
            f"Nothing was logged: {course.drug.name} ended on {ends[-1].day}. "
            f"If that is wrong, remove log #{ends[-1].id}."
        )
    return Logged(logs.append(conn, log))


def _without(row: Log, medication: str, own: OwnDrugs) -> str:
    """Return the row's medication without its last dose of that drug."""
    taken = list(dose_parser.read(row.medication or "", own))
    named = dose_parser.read(medication, own) or [Written(d, "", "") for d in dose_parser.named_in(medication, own)]
    for wanted in named or [Written(Drug(""), "", "")]:
        same = [at for at, dose in enumerate(taken) if dose.drug == wanted.drug]
        if not same:
            has = ", ".join(dose.drug.name for dose in taken) or "none"
            raise NotFound(f"Log #{row.id} has no dose of {quoted(medication)}. Its doses: {has}.")
        gone = taken.pop(next((at for at in same if taken[at].amount == wanted.amount), same[-1]))
        # A product such as Treximet is two doses with one text.
        taken = [replace(d, text=d.drug.name) if d.text == gone.text and d.drug != gone.drug else d for d in taken]
    once = (dose for at, dose in enumerate(taken) if not at or dose.text != taken[at - 1].text or dose == taken[at - 1])
    return ", ".join([*(dose.text for dose in once), *dose_parser.reading(row.medication or "", own).unread])
