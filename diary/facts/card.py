"""A subject's card, put together from the rows that one caller can see.

When a value ended is worked out here and not stored, so a hidden value leaves no mark on those that a caller sees.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from sqlalchemy import Row

from diary.access.caller import Audience
from diary.dates.rules import Span, months
from diary.facts.vocabulary import ALIAS, KIND, ME, NAME, RELATION, SAME_AS, TIMELESS, is_foremost, subject_name
from diary.words import fold

VALUE_CHARS = 1_000


def first_day(when: str) -> date:
    """Return the first day of 2020, 2020-03 or 2020-03-05."""
    return date.fromisoformat(f"{when}-01-01"[:10])


def span(stored: str) -> Span:
    """Return the days of 2020, 2020-03 or 2020-03-05."""
    first = first_day(stored)
    return Span(first, first) if len(stored) > 7 else months(first.year, first.month, 12 if len(stored) == 4 else 1)


@dataclass(frozen=True)
class Fact:
    """One value, for as long as it held."""

    ids: tuple[int, ...]
    """Its rows: more than one if it was stated again."""
    name: str
    value: str
    since: str
    until: str | None
    over: date
    """The first day on which it does not hold."""
    audience: Audience
    entry_id: int | None
    """The entry that it came from, if the caller can read that."""
    undated: bool = False
    """Its start is only the day on which it was recorded."""
    timeless: bool = False
    """It was true before it was recorded, as a birthday is."""
    by_guest: bool = False
    """Only another than the owner has stated it."""

    def ended(self, day: date) -> bool:
        return self.over <= day

    def held(self, first: date, last: date | None = None) -> bool:
        """Whether it held on a day, or at some time from `first` to `last`."""
        if self.timeless:
            return self.until is None
        return first_day(self.since) <= (last or first) and not self.ended(first)


@dataclass(frozen=True)
class Card:
    subject: str
    """The name that picks it out."""
    scope: str | None
    rows: Sequence[Row[Any]]
    today: date
    taken: frozenset[str] = frozenset()
    """The folded names that the owner gave to other cards alone. It does not answer to them, whatever a guest wrote."""

    @cached_property
    def own(self) -> "Card | None":
        """The card as the owner alone wrote it, if they wrote any of it."""
        rows = [row for row in self.rows if row.by_owner]
        return Card(self.subject, self.scope, rows, self.today) if rows else None

    @property
    def filed_as(self) -> str:
        """The name that its new rows are filed under."""
        return str(self.rows[0].subject) if self.taken and self.subject.endswith(self.guest_note) else self.subject

    @property
    def guest_note(self) -> str:
        return f" ({added_by(self.scope)})"

    def free(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self.taken or fold(name) not in self.taken]

    @property
    def id(self) -> int:
        return int(self.rows[0].id)

    @property
    def is_me(self) -> bool:
        return self.subject == ME

    @cached_property
    def facts(self) -> list[Fact]:
        """Every value that it has had, by fact and then oldest first."""
        return [fact for name in self.rows_by_fact for fact in self.named(name)]

    @cached_property
    def rows_by_fact(self) -> dict[str, list[Row[Any]]]:
        by_name = defaultdict(list)
        for row in self.rows:
            by_name[fold(row.fact)].append(row)
        return {name: rows for name, rows in by_name.items() if name not in (ALIAS, SAME_AS)}

    @cached_property
    def current(self) -> list[Fact]:
        """The values that hold today, in the order to keep them where not all fit."""
        held = (fact for fact in self.facts if fact.held(self.today))
        return sorted(held, key=lambda fact: (fact.by_guest, not is_foremost(fact.name)))

    def named(self, fact: str) -> list[Fact]:
        """List one fact's values, oldest first. Every search looks at every card, so this leaves the rest alone."""
        return _history(self.rows_by_fact.get(fold(fact), ()), self.today)

    def holding(self, fact: str) -> list[Fact]:
        return [each for each in self.named(fact) if each.held(self.today)]

    @cached_property
    def name(self) -> str:
        given = self.free(fact.value for fact in self.holding(NAME) if not (fact.by_guest and self.own))
        return given[-1] if given and not self.is_me else self.subject

    @cached_property
    def aliases(self) -> list[str]:
        """Its other names, those of merged cards included."""
        names = [row.subject for row in self.rows] + [row.value for row in self.rows if row.fact in (ALIAS, NAME)]
        return distinct([self.name, *self.free(names)])[1:]

    @cached_property
    def relations(self) -> list[str]:
        """What it is to the writer now, such as "sister"."""
        return self.free(subject_name(fact.value) for fact in self.holding(RELATION))

    @cached_property
    def search_names(self) -> list[str]:
        """The names that entries may call it by. "Petra (work)" is Petra there."""
        plain = (re.sub(r"\s*\(.*\)$", "", name) or name for name in (self.name, *self.aliases))
        return distinct(name for name in self.free(plain) if name != ME)

    @cached_property
    def first_names(self) -> list[str]:
        """The first word of each name such as "Petra Nováková", unless that is a title or a place's name."""
        if self.is_me or any(fold(fact.value) in ("place", "misto") for fact in self.holding(KIND)):
            return []
        full = (name.split() for name in self.search_names)
        firsts = (words[0] for words in full if len(words) > 1 and all(word[0].isupper() for word in words))
        return distinct(
            word for word in self.free(firsts) if len(word) > 2 and word.isalpha() and fold(word) not in _NO_FIRST_NAMES
        )


_NO_FIRST_NAMES = frozenset("dr mr mrs ms miss doctor aunt uncle grandma grandpa the new old pan pani teta".split())


def added_by(scope: str | None) -> str:
    return f"added by {'a collaborator' if scope else 'an agent'}"


def distinct(names: Iterable[str]) -> list[str]:
    """Drop the names that repeat an earlier one but for case and accents."""
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(fold(name), name)
    return list(found.values())


def gather(rows: Sequence[Row[Any]], today: date) -> list[Card]:
    """Group rows, which are in the order of their ids, into cards: the writer's first, then by name."""
    spelled: dict[tuple[str | None, str], str] = {}
    merged: dict[tuple[str | None, str], tuple[str | None, str]] = {}

    def root(scope: str | None, name: str) -> tuple[str | None, str]:
        spelled.setdefault(key := (scope, fold(name)), name)
        while key in merged:
            key = merged[key]
        return key

    def moves_hidden(merge: Row[Any], *keys: tuple[str | None, str]) -> bool:
        """Whether a guest's merge would join facts that the guest could not see, so that one might end another."""
        earlier = (row for row in rows if row.restricted and row.id < merge.id)
        return not (merge.by_owner or merge.restricted) and any(root(row.scope, row.subject) in keys for row in earlier)

    for row in (row for row in rows if row.fact == SAME_AS):
        one, other = root(row.scope, row.subject), root(row.scope, row.value)
        if one != other and not moves_hidden(row, one, other):
            merged.update({other: one} if one[1] == ME else {one: other})
    grouped = defaultdict(list)
    for row in rows:
        grouped[root(row.scope, row.subject)].append(row)
    cards = [Card(spelled[key], key[0], its_rows, today) for key, its_rows in grouped.items()]
    return sorted(cards, key=lambda card: (card.scope or "", not card.is_me, fold(card.subject)))


def _history(rows: Sequence[Row[Any]], today: date) -> list[Fact]:
    """Lay one fact's rows out in time. Each ends those before it, unless it adds to them or repeats one."""
    facts: list[Fact] = []
    holding: dict[int, Row[Any]] = {}
    for row in sorted(rows, key=lambda row: (first_day(row.since), row.id)):
        audience, start, repeats = Audience(row.scope, row.restricted), first_day(row.since), False
        new = Fact((row.id,), row.fact, row.value, row.since, row.until, _over(row.until, today), audience, row.entry)
        new = replace(new, undated=abs((start - row.saved_at.date()).days) <= 1, timeless=row.fact in TIMELESS)
        new = new if row.by_owner else replace(new, by_guest=True)
        for place, earlier in list(holding.items()):
            old = facts[place]
            # A guest who back-dates what the owner has said in private does not move its start.
            same = fold(old.value) == fold(row.value) and not (row.restricted and old.by_guest and earlier.id > row.id)
            if old.ended(start) and not (same and old.until == row.until):
                del holding[place]
            elif earlier.restricted and not row.by_owner:
                continue  # nobody changes what they cannot see
            elif same:
                widest = audience if old.audience.restricted else old.audience
                again = replace(new, ids=(*old.ids, row.id), since=old.since, undated=old.undated, audience=widest)
                facts[place] = replace(
                    again, entry_id=old.entry_id or row.entry, by_guest=old.by_guest and new.by_guest
                )
                holding[place], repeats = row, True
            elif not row.adds and not (earlier.adds and earlier.id > row.id):
                facts[place] = replace(old, until=row.since, over=start)
                del holding[place]
        if not repeats:
            holding[len(facts)] = row
            facts.append(new)
    # Nobody became a sister on the day that it was written down.
    if len(facts) == 1 and facts[0].name in (RELATION, NAME) and facts[0].undated and not facts[0].until:
        return [replace(facts[0], timeless=True)]
    return facts


def _over(until: str | None, today: date) -> date:
    """Return the first day without a value that was ended outright. One that ended in 2020 held for some of 2020."""
    if until is None:
        return date.max
    days = span(until)
    return min(days.last, today) if days.first <= today else days.first
