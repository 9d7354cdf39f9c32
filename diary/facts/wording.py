"""How facts and cards read in a reply."""

import calendar
from collections.abc import Iterable
from datetime import date

from diary.facts import birthdays
from diary.facts.birthdays import Birthday
from diary.facts.card import Card, Fact, added_by, first_day
from diary.facts.cards import Change
from diary.facts.vocabulary import BIRTHDAY
from diary.journal.wording import inert
from diary.words import one_line


def title(card: Card) -> str:
    """The card's name with its aliases and scope."""
    notes = [f"also {', '.join(card.aliases)}"] if card.aliases else []
    notes += [f"scope {card.scope}"] if card.scope else []
    return f"{card.name} ({'; '.join(notes)})" if notes else card.name


def value(fact: Fact, day: date) -> str:
    """The fact's value. A birthday is spelled out, with the age on `day`."""
    if fact.name != BIRTHDAY or not (born := birthdays.stored(fact.value)):
        return fact.value
    age = born.age(day)
    return f"{fact.value} ({born.day} {calendar.month_name[born.month]}{f', age {age}' if age and age > 0 else ''})"


def origin(fact: Fact) -> str:
    """Who stated it, unless the owner did."""
    return added_by(fact.audience.scope) if fact.by_guest else ""


def signed(text: str, fact: Fact) -> str:
    return f"{text} ({origin(fact)})" if fact.by_guest else text


def period(fact: Fact, today: date) -> str:
    """When it held, and whether it has ended."""
    if fact.timeless:
        return f"replaced {fact.until}" if fact.until else ""
    if fact.ended(today):
        return f"ended {fact.until}" if fact.since == fact.until else f"from {fact.since}, ended {fact.until}"
    begins = f"since {fact.since}" if first_day(fact.since) <= today else f"not yet: from {fact.since}"
    return f"{begins}, until {fact.until}" if fact.until else begins


def line(fact: Fact, today: date, day: date | None = None) -> str:
    """A fact with its period and source, such as `home: Brno (since 2022-03; entry #42)`."""
    notes = [period(fact, today), f"entry #{fact.entry_id}" if fact.entry_id else "", origin(fact)]
    noted = "; ".join(filter(None, notes))
    return f"{fact.name}: {value(fact, day or today)}" + (f" ({noted})" if noted else "")


def short(card: Card, width: int = 500) -> str:
    """The card's current facts on one line of about `width` characters. It says how many did not fit."""
    parts = [signed(f"{fact.name}: {one_line(value(fact, card.today), 120)}", fact) for fact in card.current]
    heading = inert(one_line(title(card), 150))
    kept = fitting(parts, width - len(heading))
    if len(kept) < len(parts):
        kept.append(f"and {len(parts) - len(kept)} more")
    return f"{heading}: {'; '.join(kept)}" if kept else heading


def change(each: Change) -> str:
    fact = each.fact
    said = signed(f"{each.card.name}, {fact.name}: {one_line(fact.value, 120)}", fact)
    return f"{fact.until}: {said} (ended)" if each.ended else f"{fact.since}: {said}"


def birthday(each: Birthday) -> str:
    whose = "Your" if each.card.is_me else f"{each.card.name}'s"
    said = f"{whose} birthday" + (f" (turns {each.age})" if each.age else "")
    return said + each.card.guest_note if each.by_guest else said


def fitting(parts: Iterable[str], room: int) -> list[str]:
    """Return the first parts that fit in `room`."""
    return [part for part in parts if (room := room - len(part) - 2) >= 0]
