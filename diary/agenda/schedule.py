"""What is on the agenda in a span of days, and what is overdue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice

from sqlalchemy import ColumnElement, func

from diary.access.caller import Audience, Caller, visible
from diary.agenda import items, repeats
from diary.agenda.item import Item, Occurrence, State
from diary.dates.arguments import parse_span, parse_until
from diary.errors import BadInput
from diary.facts import birthdays
from diary.facts import wording as facts_wording
from diary.facts.birthdays import Birthday
from diary.facts.card import Card
from diary.home import Home
from diary.journal import listing
from diary.store.tables import agenda_items

MOST_DAYS = 366
DAYS_AHEAD = 14
DAYS_LISTED = 8
# A missed day of a monthly or yearly series is overdue this long. That of a more frequent one lapses at midnight.
GRACE = timedelta(7)

_SERIES = agenda_items.c.repeat.is_not(None)
_UNMARKED = func.json_extract(agenda_items.c.marks, func.printf('$."%s"', agenda_items.c.day)).is_(None)


@dataclass(frozen=True)
class Agenda:
    first: date
    last: date
    overdue: list[Occurrence]
    coming: list[Occurrence]
    later: list[Occurrence]
    """The next day of each item that is not to come in the span. Empty unless the span was left to Recall."""


def agenda(home: Home, caller: Caller, when: str, until: str | None, scope: str | None) -> Agenda:
    """Put together the agenda of a span, or of two weeks from a day. A span with today in it has what is overdue."""
    now = home.now()
    span = parse_span(when or "today", now, ahead=True)
    first, last, open_ended = span.first, span.last, not until and span.first == span.last
    if until:
        last = parse_until(until, first, now)
    elif open_ended:
        last = first + min(timedelta(DAYS_AHEAD), date.max - first)
    coming = between(home, caller, first, last, scope)
    missed = [each for each in overdue(home, caller, scope) if each.day < first] if first <= now.date() <= last else []
    return Agenda(first, last, missed, coming, _later(home, caller, coming, last, scope) if open_ended else [])


def between(home: Home, caller: Caller, first: date, last: date, scope: str | None = None) -> list[Occurrence]:
    """List the days' birthdays and items in order of time, done ones too."""
    if (last - first).days >= MOST_DAYS:
        raise BadInput(f"The agenda shows at most {MOST_DAYS} days at once. Choose a shorter span.")
    now, in_span = home.now(), (agenda_items.c.day <= last) & (_SERIES | (agenda_items.c.day >= first))
    found = [each for item in matching(home, caller, scope, in_span) for each in _occurrences(item, first, last, now)]
    found += map(_birthday, birthdays.birthdays(home, caller, first, last, scope))
    return _in_order([each for each in found if each.state != "cancelled"])


def overdue(home: Home, caller: Caller, scope: str | None = None) -> list[Occurrence]:
    """List what was due before today and is still to be done, oldest first."""
    now = home.now()
    today, found = now.date(), list[Occurrence]()
    for item in matching(home, caller, scope, agenda_items.c.day < today, _SERIES | _UNMARKED):
        found += _occurrences(item, today - GRACE if item.repeat else item.day, today - timedelta(1), now)
    return _in_order([each for each in found if each.state == "overdue"])


def days_of(item: Item, now: datetime) -> list[Occurrence]:
    """List a series' last two days and its next few, with any further ones that have a mark."""
    if item.cancelled or not item.repeat:
        return []
    today = now.date()
    past = [*item.days(today - timedelta(MOST_DAYS), today - timedelta(1))][-2:]
    marked = (day for day in item.marks if day >= today and any(item.days(day, day)))
    return [occurrence(item, day, now) for day in sorted({*past, *islice(item.days(today), DAYS_LISTED), *marked})]


def birthday_series(everyone: Sequence[Card]) -> Iterator[Item]:
    """Yield each birthday that the owner recorded as a yearly item, which is stored nowhere."""
    for card in (card.own for card in everyone if card.own):
        if born := birthdays.of(card):
            start = born.in_year(born.year if born.year and born.year >= repeats.FIRST_DAY.year else 2000)
            words = facts_wording.birthday(Birthday(start, card, None))
            origin = Audience(card.scope, True), False, max(row.saved_at for row in card.rows), None
            yield Item(0, f"birthday-{card.rows[0].uid}", words, start, None, "FREQ=YEARLY", {}, *origin, False)


def cancelled(home: Home, caller: Caller, scope: str | None = None) -> list[Item]:
    """List the cancelled items, the latest first."""
    with home.db.read() as conn:
        found = items.load(conn, caller, ~items.LIVE, visible(caller, agenda_items, caller.reach(scope)))
    return sorted(found, key=lambda item: item.saved_at, reverse=True)


def matching(home: Home, caller: Caller, scope: str | None, *where: ColumnElement[bool]) -> Sequence[Item]:
    """Load the items that are not cancelled. As in the calendar, the owner sees every scope's unless they name one."""
    listing.check_scope(home, caller, scope)
    with home.db.read() as conn:
        return items.load(conn, caller, items.LIVE, visible(caller, agenda_items, caller.reach(scope)), *where)


def occurrence(item: Item, day: date, now: datetime) -> Occurrence:
    return Occurrence(day, item.content, item.uid, item.by_guest, _state(item, day, now), item)


def _later(home: Home, caller: Caller, shown: Sequence[Occurrence], last: date, scope: str | None) -> list[Occurrence]:
    """List the next day after `last` of each item that is not among those `shown`."""
    if last >= repeats.LAST_DAY:
        return []
    seen = {each.item.id for each in shown if each.item and each.state == "open"}
    rest = matching(home, caller, scope, _SERIES | (agenda_items.c.day > last))
    days = ((item, item.next_day(last + timedelta(1))) for item in rest if item.id not in seen)
    return _in_order([occurrence(item, day, home.now()) for item, day in days if day])


def _birthday(each: Birthday) -> Occurrence:
    return Occurrence(each.day, facts_wording.birthday(each), each.card.rows[0].uid, each.by_guest)


def _occurrences(item: Item, first: date, last: date, now: datetime) -> Iterator[Occurrence]:
    return (occurrence(item, day, now) for day in item.days(first, last))


def _state(item: Item, day: date, now: datetime) -> State:
    if item.cancelled or day in item.marks:
        return "cancelled" if item.cancelled else item.marks[day]
    if datetime.combine(day, item.clock or time.max) >= now.replace(second=0, microsecond=0, tzinfo=None):
        return "open"
    if not item.repeat:
        return "overdue"
    rare = repeats.split(item.repeat)["FREQ"] in ("MONTHLY", "YEARLY")
    lapsed = not rare or now.date() - day > GRACE or any(item.days(day + timedelta(1), now.date()))
    return "open" if lapsed else "overdue"


def _in_order(found: list[Occurrence]) -> list[Occurrence]:
    return sorted(found, key=lambda each: (each.day, each.clock is not None, each.clock, each.item is not None))
