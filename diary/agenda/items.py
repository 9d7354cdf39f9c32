"""Adds agenda items, moves them, ticks them off and cancels them. An item's words never change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from uuid import uuid4

from sqlalchemy import ColumnElement, Connection, insert, select

from diary import limits
from diary.access import activity, scopes
from diary.access.caller import (
    Audience,
    Caller,
    audience_in_trash,
    audience_of_edit,
    audience_of_new,
    audience_out_of_trash,
    cancel_reopen,
    visible,
)
from diary.agenda import repeats
from diary.agenda.item import KIND, Item, Mark
from diary.dates.arguments import parse_day, parse_due
from diary.errors import BadInput, NotFound, Refused
from diary.home import Home
from diary.store.tables import agenda_items

TEXT_CHARS = 2_000
LIVE = agenda_items.c.trashed_at.is_(None)

_NO_REPEAT = ("none", "never", "once", "no", "ne", "nikdy", "jednou")


@dataclass(frozen=True)
class Change:
    item: Item
    day: date | None = None
    """The occurrence that changed, or None if the whole item did."""
    already: bool = False
    """It was so before."""


def add(
    home: Home,
    caller: Caller,
    text: str,
    when: str = "",
    repeat: str = "",
    *,
    scope: str | None = None,
    restricted: bool | None = None,
) -> Item:
    """Add an item. The same one again within minutes is a retry, and returns the first."""
    audience = audience_of_new(caller, scope, restricted, private=True)
    if len(text) > TEXT_CHARS:
        raise BadInput(f"A reminder is over the limit of {TEXT_CHARS:,} characters. Put the rest in an entry.")
    limits.check_text(text)
    now = home.now()
    values = _timing(*parse_due(when or "today", now), repeat, now)
    values |= {"text": text.strip(), "by_guest": not caller.privileged, **vars(audience)}
    same = [agenda_items.c[name] == value for name, value in values.items()]
    with home.db.write() as conn:
        scopes.require_known(conn, audience.scope)
        lately = agenda_items.c.saved_at.between(now - limits.RETRY_WINDOW, now)
        if twins := [twin for twin in load(conn, caller, LIVE, lately, *same) if not twin.done]:
            return twins[0]
        new = insert(agenda_items).values(**values, uid=uuid4().hex, marks={}, saved_at=now)
        item = _save(conn, caller, conn.execute(new).lastrowid, now)
    home.search.after_write()
    return item


def edit(
    home: Home,
    caller: Caller,
    number: int,
    when: str = "",
    repeat: str = "",
    *,
    scope: str | None = None,
    restricted: bool | None = None,
    keep_time: bool = True,
) -> Item:
    """Move an item, or change its repeat or its readers. Unless only its readers change, the editor adopts it.

    With `keep_time`, a `when` that has no time of day leaves the item's as it is.
    A series that moves keeps its number, and leaves the days that it has had to an ended copy.
    """
    item, now = get(home, caller, number), home.now()
    if not (caller.privileged or item.by_guest):
        raise Refused("Only the owner can change an item of the owner's, since it goes to their phone. Add a new one.")
    values: dict[str, object] = {}
    if when or repeat:
        if item.cancelled:
            raise BadInput(f"Reminder #{number} is cancelled. Undo that first.")
        own_day = item.day if item.repeat or item.day > now.date() else None
        day, clock = parse_due(when, now, own_day) if when else (item.day, None)
        values = _timing(day, clock or (item.clock if keep_time else None), repeat or _moved_rule(item, day), now)
        if not item.repeat and values["day"] != item.day:
            values["marks"] = {}
    with home.db.write() as conn:
        item = _one(conn, caller, number)
        audience = audience_of_edit(caller, item.audience, scope, restricted, len(values))
        scopes.require_known(conn, scope or None)
        if item.cancelled and (restricted is not None or scope is not None):
            cancel_reopen(conn, agenda_items, number)
        if values or restricted is None:
            values["by_guest"] = not caller.privileged
        saved = _save(conn, caller, number, now, **values, **vars(audience))
        _hide_past(conn, caller, item, audience, now)
        return _keep_past(conn, caller, item, saved, now) if item.repeat and (when or repeat) else saved


def mark(home: Home, caller: Caller, number: int, what: Mark, when: str = "", *, undo: bool = False) -> Change:
    """Mark an item done or cancelled, or take that back.

    In a series, `when` names one day. Without it the nearest day is done, and the whole series is cancelled.
    """
    now = home.now()
    with home.db.write() as conn:
        item = _one(conn, caller, number)
        if what == "cancelled" and not (item.repeat and when):
            if undo and not item.cancelled and (skipped := [day for day in item.marks if item.marks[day] == what]):
                raise BadInput(f"Only days of reminder #{number} are cancelled, such as {max(skipped)}. Give the date.")
            return Change(_set_cancelled(conn, caller, item, now, not undo), already=item.cancelled != undo)
        if item.cancelled:
            raise BadInput(f"Reminder #{number} is cancelled. Undo that first.")
        if not item.repeat:
            day = item.day
        elif when:
            day = _named_day(item, when, now, ahead=what == "cancelled")
        else:
            day = _nearest_day(item, now.date(), undo)
        marks = {each: mark for each, mark in item.marks.items() if (each, mark) != (day, what)}
        marks |= {} if undo else {day: what}
        return Change(_save(conn, caller, number, now, marks=_stored(marks)), day, already=marks == item.marks)


def get(home: Home, caller: Caller, number: int) -> Item:
    with home.db.read() as conn:
        return _one(conn, caller, number)


def load(conn: Connection, caller: Caller, *where: ColumnElement[bool]) -> Sequence[Item]:
    query = select(agenda_items).where(visible(caller, agenda_items, caller.reach()), *where)
    found = [Item.from_row(row) for row in conn.execute(query.order_by(agenda_items.c.id))]
    activity.read(KIND, *(item.id for item in found))
    return found


def _one(conn: Connection, caller: Caller, number: int) -> Item:
    if found := load(conn, caller, agenda_items.c.id == number):
        return found[0]
    raise NotFound(f"There is no reminder #{number}. The agenda has their numbers.")


def _save(conn: Connection, caller: Caller, number: int, now: datetime, **values: object) -> Item:
    # A server's handshake does not wait for the kinds of record to load.
    from diary.agenda.kinds import REMINDERS

    REMINDERS.change(conn, [number], saved_at=now, **values)
    return _one(conn, caller, number)


def _stored(marks: Mapping[date, Mark]) -> dict[str, Mark]:
    return {str(day): marks[day] for day in sorted(marks)}


def _keep_past(conn: Connection, caller: Caller, old: Item, new: Item, now: datetime) -> Item:
    """Give an ended copy the past and ticked days that a move would rewrite, and start the series again from today."""
    today, yesterday = now.date(), now.date() - timedelta(1)
    past = [*old.days(old.day, yesterday)]
    lost = [day for day, mark in old.marks.items() if mark == "done" and day >= today and not any(new.days(day, day))]
    lost = [day for day in lost if any(old.days(day, day))]
    if not lost and (not past or (old.clock, past) == (new.clock, [*new.days(old.day, yesterday)])):
        return new
    last = max(past + lost)
    marks: dict[date, Mark] = {day: "done" if day in lost else "cancelled" for day in old.days(today, last)}
    marks |= {day: mark for day, mark in old.marks.items() if day < today}
    ended = repeats.joined(repeats.split(old.repeat or "") | {"UNTIL": f"{last:%Y%m%d}"})
    timing = {"day": old.day, "time": old.clock and f"{old.clock:%H:%M}", "repeat": ended, "marks": _stored(marks)}
    origin = {
        "uid": f"{old.uid[:32]}-{uuid4().hex}",
        "text": old.content,
        "by_guest": new.by_guest,
        **vars(new.audience),
    }
    # Like an import, the copy sends nothing that was due before it.
    copy = conn.execute(insert(agenda_items).values(**timing, **origin, saved_at=now, imported_at=now)).lastrowid
    start, rule = new.day, new.repeat
    if rule and start < today:
        start = next(new.days(today))
        if start.day != new.day.day:
            # The first day will no longer tell which day of the month was meant.
            rule = repeats.joined(repeats.split(rule) | repeats.explicit(rule, new.day))
    elif not rule and start == old.day:
        start = old.next_day(today) or today
    ahead = {day: mark for day, mark in old.marks.items() if day >= today and day not in lost}
    moved = _save(conn, caller, new.id, now, day=start, repeat=rule, marks=_stored(ahead))
    return replace(moved, past=_save(conn, caller, copy, now))


def _hide_past(conn: Connection, caller: Caller, series: Item, audience: Audience, now: datetime) -> None:
    """Restrict the ended copies of a series that its readers lose, since they have its words."""
    if audience != series.audience:
        for copy in load(conn, caller, agenda_items.c.uid.startswith(f"{series.uid}-", autoescape=True)):
            if copy.cancelled:
                cancel_reopen(conn, agenda_items, copy.id)
            _save(conn, caller, copy.id, now, restricted=True)


def _set_cancelled(conn: Connection, caller: Caller, item: Item, now: datetime, cancelled: bool) -> Item:
    if item.cancelled == cancelled and not (cancelled and caller.privileged):
        return item
    if cancelled:
        audience = audience_in_trash(conn, caller, agenda_items, item.id, item.audience)
        _hide_past(conn, caller, item, audience, now)
    else:
        audience = audience_out_of_trash(conn, agenda_items, item.id, item.audience)
    return _save(conn, caller, item.id, now, trashed_at=now if cancelled else None, **vars(audience))


def _timing(day: date, clock: time | None, repeat: str, now: datetime) -> dict[str, object]:
    """Check when an item is due, and return the columns that say it."""
    if not repeats.FIRST_DAY <= day <= repeats.LAST_DAY:
        raise BadInput(f"The agenda takes days from {repeats.FIRST_DAY} to {repeats.LAST_DAY}, and not {day}.")
    rule = None
    if repeat.strip().lower() not in ("", *_NO_REPEAT):
        rule, day, clock = repeats.read(repeat, day, clock, now.tzinfo)
        if not any(repeats.days(rule, day, now.date(), repeats.LAST_DAY)):
            raise BadInput("The repeat has no day left from today on. Give a later UNTIL or a higher COUNT, or none.")
    return {"day": day, "time": clock and f"{clock:%H:%M}", "repeat": rule}


def _moved_rule(item: Item, day: date) -> str:
    """Return the repeat that an item keeps when it moves to `day`. A weekly one takes that day's weekday."""
    if not item.repeat:
        return ""
    parts = repeats.split(item.repeat)
    if parts["FREQ"] == "WEEKLY" and "," not in parts.get("BYDAY", ","):
        del parts["BYDAY"]
    rule, first, _ = repeats.read(repeats.joined(parts), day, None, None)
    if first != day:
        words = repeats.in_words(item.repeat)
        raise BadInput(f"Reminder #{item.id} repeats {words}, which leaves out {day:%A} {day}. Give a new repeat too.")
    return rule


def _named_day(item: Item, when: str, now: datetime, *, ahead: bool) -> date:
    """Read a day of a series. "Friday" may be the last or the next, and `ahead` says which is tried first."""
    meant = [parse_day(when, now, ahead=way) for way in (ahead, not ahead)]
    for day in meant:
        if any(item.days(day, day)):
            return day
    hint = f" Its next is {following:%A} {following}." if (following := item.next_day(now.date())) else ""
    raise BadInput(f"Reminder #{item.id} does not fall on {meant[0]:%A} {meant[0]}.{hint}")


def _nearest_day(item: Item, today: date, undo: bool) -> date:
    """Choose the day of a series that "done" means. A day that is done already counts, so a retry ticks no other."""
    if undo:
        days = [day for day, mark in item.marks.items() if mark == "done"]
    else:
        standing = (day for day in item.days(today) if item.marks.get(day) != "cancelled")
        past = [day for day in item.days(today - timedelta(366), today) if item.marks.get(day) != "cancelled"]
        days = [*past[-1:], *filter(None, [next(standing, None)])]
    if not days:
        raise BadInput(f"Reminder #{item.id} has no day {'that is done' if undo else 'near today'}. Give the date.")
    return min(days, key=lambda day: (abs(day - today), day))
