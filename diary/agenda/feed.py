"""The agenda and birthdays as iCalendar, and the secret address at which a phone's calendar subscribes to them."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from icalendar import Calendar, Event, vRecur
from sqlalchemy import update

from diary.access import activity, keys
from diary.access.caller import OWNER, Caller
from diary.agenda import repeats, schedule
from diary.agenda.item import Item
from diary.errors import NotFound
from diary.facts import cards
from diary.home import Home
from diary.store.tables import agenda_items, api_keys
from diary.words import one_line

PATH = "/api/v1/agenda/{token}.ics"
NAME = "calendar feed"
TITLE_CHARS = 200
# Calendars draw an event without a length as a line, or give it one of their own.
LENGTH = timedelta(minutes=30)
ZONE_YEARS_AHEAD = 20

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")


def make(home: Home, caller: Caller) -> str:
    """Turn the feed on at a new address, which ends any earlier one. Returns its path, which is not stored."""
    revoke(home, caller)
    with home.db.write() as conn:
        return PATH.format(token=keys.add(conn, home.clock(), NAME, keys.FEED)[1])


def revoke(home: Home, caller: Caller) -> bool:
    """Turn the feed off, and return whether it was on."""
    caller.require_privilege("make or revoke the calendar feed")
    live = api_keys.c.level == keys.FEED, ~api_keys.c.revoked
    with home.db.write() as conn:
        return bool(conn.execute(update(api_keys).where(*live).values(revoked=True)).rowcount)


def key(home: Home, caller: Caller) -> keys.Key | None:
    """Return the feed's key, if it is on."""
    return next((each for each in keys.listed(home.gate, caller) if each.level == keys.FEED and not each.revoked), None)


def read(home: Home, token: str) -> bytes:
    """Answer a request for the feed. Without the right token, there is none."""
    if not (found := keys.use(home.gate, token, feed=True)):
        raise NotFound("There is no feed at this address. The owner makes one with `recall agenda feed --new`.")
    activity.by(OWNER, f"key {found.id}")
    return render(home, OWNER)


def render(home: Home, caller: Caller) -> bytes:
    """Write the feed. What others added stays out of it, as it stays out of notifications."""
    caller.require_privilege("read the calendar feed")
    now = home.now()
    items = schedule.matching(home, caller, None, ~agenda_items.c.by_guest)
    calendar = Calendar()
    calendar.add("prodid", "-//Recall//Agenda//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", "Recall")
    calendar.add("x-published-ttl", "PT1H")
    add_events(calendar, [*items, *schedule.birthday_series(cards.everyone(home, caller))], now)
    return bytes(calendar.to_ical())


def add_events(calendar: Calendar, items: Iterable[Item], now: datetime, *, marking: bool = False) -> None:
    """Add an event for each item, and the rules of their zone. With `marking`, restricted ones are classed private.

    The feed does without, since some calendars show a subscriber only "busy" for such an event.
    """
    first = now.date()
    for item in items:
        calendar.add_component(_event(item, now.tzinfo, marking))
        first = min(first, item.day) if item.clock else first
    calendar.add_missing_timezones(date(first.year - 1, 1, 1), date(now.year + ZONE_YEARS_AHEAD, 1, 1))


def _event(item: Item, zone: tzinfo | None, marking: bool) -> Event:
    def start(day: date) -> date:
        return datetime.combine(day, item.clock, zone) if item.clock else day

    text, event = _CONTROL.sub("", item.content), Event()
    event.add("uid", f"{item.uid}@recall")
    event.add("dtstamp", item.saved_at)
    event.add("last-modified", item.saved_at)
    event.add("dtstart", start(item.day))
    event.add("duration", LENGTH if item.clock else timedelta(1))
    event.add("summary", title := one_line(text.strip().partition("\n")[0], TITLE_CHARS))
    if title != text:
        event.add("description", text)
    event.add("transp", "TRANSPARENT")
    if marking and item.audience.restricted:
        event.add("class", "PRIVATE")
    if item.repeat:
        rule = vRecur.from_ical(repeats.joined(repeats.explicit(item.repeat, item.day)))
        if last := repeats.end(item.repeat):
            rule["UNTIL"] = [datetime.combine(last, time(23, 59, 59), zone).astimezone(UTC) if item.clock else last]
        event.add("rrule", rule)
        for day in (day for day, mark in item.marks.items() if mark == "cancelled"):
            event.add("exdate", start(day), parameters={} if item.clock else {"VALUE": "DATE"})
    return event
