"""Makes agenda items of another calendar's events. What is over comes in as done, so none of it is overdue."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row, func, select

from diary import limits
from diary.agenda import repeats
from diary.agenda.kinds import REMINDERS, REVISED
from diary.agenda.schedule import GRACE
from diary.errors import BadInput
from diary.journal.imports import audience_of
from diary.kinds.import_run import Run
from diary.store.database import one_of
from diary.store.tables import agenda_items
from integrations.formats.dates import day_of
from integrations.formats.records import Appointment

# A series of another zone is followed through that zone's clock changes this far, and then keeps its last time.
YEARS_AHEAD = 5

_WEEK = "MO TU WE TH FR SA SU".split()
# An item's uid is a digest of its event's key, and then one of its own contents. Each is this long.
_HALF = 16


@dataclass(frozen=True)
class _Timing:
    day: date
    clock: time | None
    rule: str | None = None
    cancelled: Sequence[date] = ()


def take(run: Run, event: Appointment) -> None:
    """Queue the items of an event. A later import knows each by its scope, words, start and repeat."""
    limits.check_text(event.text, "event")
    audience = audience_of(run, None, True if event.private else None)
    rows = []
    for number, timing in enumerate(_timings(run, event)):
        if not repeats.FIRST_DAY <= timing.day <= repeats.LAST_DAY:
            raise BadInput(f"The agenda takes days from {repeats.FIRST_DAY} to {repeats.LAST_DAY}.")
        clock = f"{timing.clock:%H:%M}" if timing.clock else None
        contents = _contents(audience.scope, event.text, timing.day, clock, timing.rule)
        uid = (_digest(audience.scope, event.key) if event.key else contents) + contents
        over = _just_over(timing, run.now) if event.done is None else [timing.day] * event.done
        marks = dict.fromkeys(over, "done") | dict.fromkeys(timing.cancelled, "cancelled")
        row = {
            "uid": event.uid if event.uid and not number else uid,
            "text": event.text,
            "day": timing.day,
            "time": clock,
            "repeat": timing.rule,
            "marks": {str(day): marks[day] for day in sorted(marks)},
        }
        origin = {"by_guest": False, "saved_at": run.now, "imported_at": run.now, **vars(audience)}
        rows.append(row | origin)
    if event.uid:
        for row in rows:
            run.queue(REMINDERS.store, row, len(event.text))
    elif rows:
        run.queue(_store, rows, len(event.text) * len(rows))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_HALF]


def _contents(scope: str | None, text: str, day: date, clock: str | None, rule: str | None) -> str:
    """A series that only ends sooner or later is the same series."""
    return _digest(scope, text, str(day), clock, re.sub(";UNTIL=[^;]*", "", rule or ""))


def _store(run: Run, events: Sequence[Sequence[dict[str, Any]]]) -> None:
    """Add each event's items, and then trash its older ones, but for those that the owner has edited."""
    own, uids = agenda_items.c, [row["uid"] for rows in events for row in rows]
    related = one_of(func.substr(own.uid, 1, _HALF), {uid[:_HALF] for uid in uids})
    alike = one_of(func.substr(own.uid, _HALF + 1), {uid[_HALF:] for uid in uids})
    with run.home.db.read() as conn:
        known = conn.execute(select(agenda_items).where(related | alike)).all()
    by_contents, earlier = {each.uid[_HALF:]: each.uid for each in known}, defaultdict[str, list[Row[Any]]](list)
    for each in known:
        is_untouched = each.uid[_HALF:] == _contents(each.scope, each.text, each.day, each.time, each.repeat)
        if is_untouched and not each.trashed_at and each.id <= run.last_ids[agenda_items]:
            earlier[each.uid[:_HALF]].append(each)
    revisions = list[tuple[int, dict[str, Any] | None]]()
    for rows in events:
        versions, now = earlier.pop(rows[0]["uid"][:_HALF], []), {row["uid"]: row for row in rows}
        # An older export brings nothing new, and must not displace a later one.
        is_new = any(uid[_HALF:] not in by_contents for uid in now)
        revisions += [(each.id, now.get(each.uid)) for each in versions if is_new or each.uid in now]
        for row in rows:
            row["uid"] = by_contents.setdefault(row["uid"][_HALF:], row["uid"])
            row["restricted"] |= any(each.restricted for each in versions)
    REMINDERS.store(run, [row for rows in events for row in rows])
    if revisions:
        with run.write() as conn:
            for number, later in revisions:
                _revise(run, conn, number, later)


def _revise(run: Run, conn: Connection, number: int, later: dict[str, Any] | None) -> None:
    """Give an item the end and the marks that its calendar now has, or trash it if that has it no more."""
    if not (item := conn.execute(select(agenda_items).where(agenda_items.c.id == number)).first()):
        return
    if later is None:
        REMINDERS.trash(conn, [number], run.now)
        run.report.warn("Events that have changed in their calendar replace their older versions, now in the trash.")
    else:
        # The days just over differ from one import to the next, and are the owner's to tick off by then.
        marks = {day: mark for day, mark in later["marks"].items() if mark == "cancelled"} | item.marks
        if (later["repeat"], marks) == (item.repeat, item.marks):
            return
        REMINDERS.change(conn, [number], repeat=later["repeat"], marks=dict(sorted(marks.items())))
        run.report.count("reminders", "present", -1)
        run.report.count("reminders", "updated")
    before = {"repeat": item.repeat, "marks": item.marks} if later else {"trashed_at": None}
    run.changed(REVISED, [[number, str(item.saved_at), before]])


def _just_over(timing: _Timing, now: datetime) -> list[date]:
    """List the past days that could show as overdue. Earlier days of a series lapse by themselves."""
    today = now.date()
    days = repeats.days(timing.rule, timing.day, today - GRACE, today) if timing.rule else [timing.day]
    return [day for day in days if datetime.combine(day, timing.clock or time.max) < now.replace(tzinfo=None)]


def _timings(run: Run, event: Appointment) -> Iterator[_Timing]:
    start, home = event.start, run.now.tzinfo
    if not 1 < start.year < 9999:
        raise BadInput(f"The date {day_of(start)} is out of range.")
    # Address books give a birthday without a year the year 1604 or 1900.
    if start.year < repeats.FIRST_DAY.year and "FREQ=YEARLY" in event.rule:
        start = start.replace(year=2000)
    clock, zone = (start.time(), start.tzinfo) if isinstance(start, datetime) else (None, None)
    once = _at_home(day_of(start), clock, zone, home)
    if not event.rule:
        yield once
        return
    try:
        rule, first, clock = repeats.read(_literal(event.rule, start), day_of(start), clock, zone or home)
    except BadInput as error:
        run.report.warn(f"{event.place}: only its first day is in the agenda. {error}")
        yield once
        return
    # In a calendar the start counts even if the rule would leave it out.
    if first != day_of(start) and day_of(start) not in event.excepted:
        yield once
    series = _Timing(first, clock, rule, sorted(event.excepted))
    if zone is None or str(zone) == str(home):
        yield series
    else:
        yield from _by_home_clock(series, rule, zone, run.now)


def _literal(rule: str, start: date) -> str:
    """Spell out the day of the month. A calendar skips a month that lacks it, where Recall would take the last."""
    parts = repeats.split(rule.upper())
    frequency, chosen = parts.get("FREQ"), any(name.startswith("BY") and name != "BYMONTH" for name in parts)
    return f"{rule};BYMONTHDAY={start.day}" if frequency == "MONTHLY" and start.day > 28 and not chosen else rule


def _at_home(day: date, clock: time | None, zone: tzinfo | None, home: tzinfo | None) -> _Timing:
    if clock is None or zone is None:
        return _Timing(day, clock)
    local = datetime.combine(day, clock, zone).astimezone(home)
    return _Timing(local.date(), local.time())


def _by_home_clock(series: _Timing, rule: str, zone: tzinfo, now: datetime) -> Iterator[_Timing]:
    """Split another zone's series wherever its time at home changes, as when only one of the two changes its clocks."""

    def shift(day: date) -> tuple[timedelta, time | None]:
        local = _at_home(day, series.clock, zone, now.tzinfo)
        return local.day - day, local.clock

    horizon = date(max(now.year, series.day.year) + YEARS_AHEAD, 12, 31)
    own_days, cancelled = [*repeats.days(rule, series.day, series.day, horizon)], set(series.cancelled)
    goes_on = any(repeats.days(rule, series.day, horizon + timedelta(1), repeats.LAST_DAY))
    for (by, clock), group in groupby(own_days, shift):
        days, parts = [day + by for day in group], _shifted(repeats.explicit(rule, series.day), by.days)
        last = repeats.end(rule) if goes_on and days[-1] - by == own_days[-1] else days[-1] - by
        local = repeats.joined(parts | ({"UNTIL": f"{min(last + by, repeats.LAST_DAY):%Y%m%d}"} if last else {}))
        part = _Timing(days[0], clock, local, [day for day in days if day - by in cancelled])
        if days[0] != (last and last + by) and [*repeats.days(local, days[0], days[0], days[-1])] == days:
            yield part
        else:
            # No rule says "the day after each first Monday".
            yield from (replace(part, day=day, rule=None, cancelled=()) for day in days if day - by not in cancelled)


def _shifted(parts: repeats.Parts, days: int) -> repeats.Parts:
    """Move the weekdays of a weekly rule."""
    if not days or parts["FREQ"] != "WEEKLY" or "BYDAY" not in parts:
        return parts
    named = {"BYDAY": parts["BYDAY"].split(","), "WKST": [parts.get("WKST", "MO")]}
    return parts | {name: ",".join(_WEEK[(_WEEK.index(each) + days) % 7] for each in named[name]) for name in named}
