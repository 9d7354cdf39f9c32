"""Birthdays, which are stored as 1990-03-05, or as 03-05 when the year is not known."""

import re
from calendar import isleap
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from diary.access.caller import Caller
from diary.dates.arguments import parse_day, parse_written
from diary.errors import BadInput, quoted
from diary.facts import cards
from diary.facts.card import Card
from diary.facts.vocabulary import BIRTHDAY
from diary.home import Home

_STORED = re.compile(r"(?:([0-9]{4})-|--)?([0-9]{2})-([0-9]{2})")
_LEAP_YEAR = 2000


@dataclass(frozen=True)
class Born:
    year: int | None
    month: int
    day: int

    def in_year(self, year: int) -> date:
        """Return the birthday in that year. In a common year, 29 February is kept on the 28th."""
        return date(year, self.month, 28 if (self.month, self.day) == (2, 29) and not isleap(year) else self.day)

    def age(self, day: date) -> int | None:
        return None if self.year is None else day.year - self.year - (day < self.in_year(day.year))


@dataclass(frozen=True)
class Birthday:
    day: date
    card: Card
    age: int | None
    """The age reached that day, if the year of birth is known."""
    by_guest: bool = False


def birthdays(home: Home, caller: Caller, first: date, last: date, scope: str | None = None) -> list[Birthday]:
    """List the birthdays from `first` to `last`, in order."""
    found = [
        Birthday(day, card, born.age(day), not all(row.by_owner for row in card.rows))
        for card in map(_trusted, cards.everyone(home, caller, scope))
        if (born := of(card))
        for year in range(max(first.year, born.year or 1), last.year + 1)
        if first <= (day := born.in_year(year)) <= last
    ]
    cards.shown(birthday.card for birthday in found)
    return sorted(found, key=lambda birthday: birthday.day)


def of(card: Card) -> Born | None:
    return next((stored(fact.value) for fact in reversed(card.current) if fact.name == BIRTHDAY), None)


def _trusted(card: Card) -> Card:
    """Leave out what guests wrote on a card, if the owner has recorded its birthday."""
    return card.own if card.own and of(card.own) else card


def stored(value: str) -> Born | None:
    if match := _STORED.fullmatch(value):
        with suppress(ValueError):
            day = date(int(match[1] or _LEAP_YEAR), int(match[2]), int(match[3]))
            return Born(day.year if match[1] else None, day.month, day.day)
    return None


def parse(typed: str, now: datetime) -> str:
    """Read a birthday, with or without its year, into the form that is stored."""
    born = stored(typed)
    with suppress(BadInput):
        if not born and re.search("[0-9]{4}", typed):
            day = parse_written(typed, now)
            born = Born(day.year, day.month, day.day)
        elif not born and re.search("[0-9]", typed) and not _STORED.fullmatch(typed):
            # Read late in two leap years. What is relative, such as "3 days ago" or "28th", is no birthday.
            ends = (now.replace(_LEAP_YEAR, 12, 31), now.replace(_LEAP_YEAR + 4, 11, 29))
            if len(days := {(day.month, day.day) for day in (parse_day(typed, end) for end in ends)}) == 1:
                born = Born(None, *days.pop())
    if not born:
        raise BadInput(
            f"Cannot read {quoted(typed)} as a birthday. Use 1990-03-05, or 03-05 or March 5 without a year."
        )
    if born.year and born.in_year(born.year) > now.date():
        raise BadInput(f"The birthday {quoted(typed)} is in the future. Give the year of birth, or no year.")
    return f"{born.month:02}-{born.day:02}" if born.year is None else born.in_year(born.year).isoformat()
