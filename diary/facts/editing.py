"""Setting, ending, removing and merging facts. Each function is one transaction: an error stores nothing."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Row, insert

from diary import limits
from diary.access import scopes
from diary.access.caller import (
    Audience,
    Caller,
    audience_in_trash,
    audience_of_edit,
    audience_of_new,
    audience_out_of_trash,
)
from diary.dates.arguments import parse_span
from diary.dates.rules import Span
from diary.errors import BadInput, NotFound, Refused, quoted
from diary.facts import birthdays, cards
from diary.facts.card import VALUE_CHARS, Card, Fact, distinct, first_day, span
from diary.facts.vocabulary import ALIAS, BIRTHDAY, ME, SAME_AS, TIMELESS, fact_name, subject_name, takes_several
from diary.home import Home
from diary.journal import entry
from diary.store.tables import facts
from diary.words import fold

MOST_ALIASES = 30

_MONTH_OR_YEAR = re.compile("[12][0-9]{3}(-(0[1-9]|1[0-2]))?")


@dataclass(frozen=True)
class Saved:
    card: Card
    audience: Audience
    new_card: bool
    fact: Fact | None
    ended: Sequence[Fact]
    namesakes: Sequence[Card]
    """Other cards that share one of its names."""
    alike: Sequence[Card] = ()
    """Other cards whose name differs from a new card's only by its ending."""


@dataclass(frozen=True)
class Changed:
    card: Card
    """As it was before."""
    values: Sequence[tuple[str, str]]
    """The name and value of each fact that was changed."""
    audience: Audience | None = None
    until: str | None = None
    ids: Sequence[int] = ()
    """Of the rows that went to the trash."""
    names: Sequence[str] = ()
    """Those that the facts are filed under, which their readers see. They differ on a merged card."""


@dataclass
class _Edit:
    """One transaction on the cards of one scope."""

    conn: Connection
    caller: Caller
    scope: str | None
    now: datetime
    cards: list[Card] = field(default_factory=list)

    def reload(self) -> list[Card]:
        self.cards = cards.load(self.conn, self.caller, self.scope, self.now.date())
        return self.cards

    def add(self, subject: str, fact: str, value: str, audience: Audience, **more: object) -> int:
        from diary.facts.kinds import FACTS  # a server's handshake does not wait for the kinds

        values = {"uid": uuid4().hex, "subject": subject, "fact": fact, "value": value, **vars(audience)}
        values |= {
            "saved_at": self.now,
            "by_owner": self.caller.privileged,
            "since": str(self.now.date()),
            "adds": True,
        }
        row = self.conn.execute(insert(facts).returning(facts), values | more).one()
        FACTS.saved(self.conn, [row])
        return int(row.id)

    def change(self, rows: Sequence[Row[Any]], **values: object) -> None:
        from diary.facts.kinds import FACTS

        # The day of `saved_at` tells an undated value, so it stays. Undoing an import keeps a row whose time differs.
        for row in rows:
            FACTS.change(self.conn, [row.id], saved_at=row.saved_at + timedelta(microseconds=1), **values)

    def hide_trash(self, card: Card, fact: str, value: str = "") -> None:
        """Take from others what the trash holds of a card, a fact or a value. They could restore it."""
        names = {fold(row.subject) for row in card.rows}
        rows = [
            row
            for each in cards.load(self.conn, self.caller, self.scope, self.now.date(), trashed=True)
            for row in each.rows
            if fold(row.subject) in names
            and fold(fact) in ("", fold(row.fact))
            and fold(value) in ("", fold(row.value))
        ]
        self.change([row for row in rows if row.reopen or not row.restricted], restricted=True, reopen=False)

    def restrict(self, rows: Sequence[Row[Any]]) -> None:
        self.change([row for row in rows if not row.restricted], restricted=True)


def set_fact(
    home: Home,
    caller: Caller,
    subject: str,
    fact: str = "",
    value: str = "",
    *,
    aliases: str = "",
    date: str | None = None,
    add: bool = False,
    entry_id: int | None = None,
    scope: str | None = None,
    restricted: bool | None = None,
) -> Saved:
    """Record a value, aliases or both, and make the card if it is new. Unless `add`, the value ends earlier ones."""
    audience = audience_of_new(caller, scope, restricted, private=True)
    fact, value = _checked(fact, value)
    if bool(fact) != bool(value):
        raise BadInput("Nothing was saved: give both fact and value, such as fact=home and value=Brno.")
    if fact == SAME_AS:
        raise BadInput("Nothing was saved: to make one card of two, merge them.")
    if fact == ALIAS:
        aliases, fact, value = f"{aliases},{value}", "", ""
    names = _aliases(aliases)
    with _editing(home, caller, scope) as edit:
        fact, value = _as_birthday(fact, value, edit.now)
        source = entry.load(edit.conn, caller, entry_id) if entry_id else None
        since = when(date, edit.now) if date else str((source.at if source else edit.now).date())
        old = cards.one_to_change(edit.cards, subject) if cards.called(edit.cards, subject) else None
        # An agent's alias must not put the owner's words, which go to their phone, under a name that it chose.
        if old and caller.privileged and not (old.own or scope) and fold(subject_name(subject)) != fold(old.subject):
            old = None
        if old and fact and not cards.called_in_full(edit.cards, old, subject):
            _require_no_rival(old, subject, fact, value, since, add=add)
        name = _filing_name(old, subject, audience) if old else subject_name(subject)
        counted = old.own if old and caller.privileged else old
        known = {fold(each) for each in (name, *((counted.name, *counted.aliases) if counted else ()))}
        if names and len(known | {*map(fold, names)}) > MOST_ALIASES + 1:
            raise BadInput(f"Nothing was saved: a card can have at most {MOST_ALIASES} aliases.")
        if old and audience.restricted and restricted:
            stated = {(fold(fact), fold(value)), *((ALIAS, fold(each)) for each in names)}
            edit.restrict([row for row in old.rows if (fold(row.fact), fold(row.value)) in stated])
            for each in stated - {("", "")}:
                edit.hide_trash(old, *each)
        number = old.id if old else 0
        if fact:
            since = str(edit.now.date()) if fact in TIMELESS else since
            number = _add_value(edit, old, name, fact, value, audience, since, add=add, entry_id=entry_id or None)
        # A card with nothing else on it is held by its own name.
        for alias in [each for each in names if fold(each) not in known] or ([] if number else [name]):
            added = edit.add(name, ALIAS, alias, audience)
            number = number or added
        card = cards.by_id(edit.reload(), number)
    home.search.after_write()
    saved = next((each for each in card.facts if number in each.ids), None) if fact else None
    ends = {each.ids[0]: each.until for each in old.facts} if old else {}
    ended = [
        each for each in card.facts if each != saved and each.until not in (None, ends.get(each.ids[0], each.until))
    ]
    namesakes = cards.namesakes(edit.cards, card) if names or not old else []
    alike = [] if old else [other for other in cards.alike(edit.cards, card) if other not in namesakes]
    audience = saved.audience if saved else audience
    return Saved(card, audience, old is None, saved, ended, cards.shown(namesakes), cards.shown(alike))


def set_readers(
    home: Home, caller: Caller, subject: str, fact: str, restricted: bool, scope: str | None = None
) -> Changed:
    """Restrict a fact with its history, or a whole card. Or open one fact's current values."""
    audience = audience_of_edit(caller, Audience(scope or None, True), scope or None, restricted, changes=0)
    fact, _ = _checked(fact, "")
    if not (fact or restricted):
        raise BadInput("Nothing was changed: a card is opened one fact at a time. Name the fact.")
    caller.require_privilege("change who reads a fact")
    with _editing(home, caller, scope) as edit:
        card = cards.one_to_change(edit.cards, subject)
        rows = _rows(card, fact, "")
        if not restricted and fact != ALIAS:
            rows = [row for row in rows if any(row.id in each.ids for each in card.current)]
        edit.change(rows, restricted=restricted)
        if restricted:
            edit.hide_trash(card, fact)
    home.search.after_write()
    return Changed(card, _values(rows), audience, names=distinct(row.subject for row in rows))


def end(
    home: Home,
    caller: Caller,
    subject: str,
    fact: str,
    value: str = "",
    date: str | None = None,
    scope: str | None = None,
) -> Changed:
    """Record that a value no longer holds. It stays in the history."""
    fact, value = _checked(fact, value)
    if not fact or fact in (ALIAS, SAME_AS):
        raise BadInput("Nothing was changed: name the fact that ended. An alias or a merge can only be removed.")
    with _editing(home, caller, scope) as edit:
        card, today = cards.one_to_change(edit.cards, subject), edit.now.date()
        rows, until = _rows(card, fact, _as_birthday(fact, value, edit.now)[1]), when(date or "today", edit.now)
        values = [each for each in card.named(fact) if any(row.id in each.ids for row in rows)]
        first, last = first_day(until), span(until).last
        holding = [each for each in values if each.held(first, last)]
        begun = [each for each in holding if first_day(each.since) < first and each.until != until]
        chosen = [each for each in holding if not each.ended(last)] or holding[-1:]
        # It may be a retry, or the value that a later one has ended already.
        if over := [each for each in values if (each.until == until if date else each.ended(today))]:
            chosen = begun if date else chosen
            if not chosen:
                return Changed(card, [(fact, over[-1].value)], until=over[-1].until)
        # A value that was recorded after it had ended has the day of recording as its start.
        chosen = chosen or (values if len(values) == 1 and values[0].undated else [])
        if not chosen:
            periods = "; ".join(f"{each.value} from {each.since}" for each in values)
            raise BadInput(f"Nothing was changed: no {fact} of {card.name} held on {until}. It has {periods}.")
        if len(chosen) > 1:
            several = ", ".join(quoted(each.value) for each in chosen)
            raise BadInput(f"Nothing was changed: {fact} has several values: {several}. Give the value that ended.")
        for row in (row for row in rows if row.id in chosen[0].ids):
            edit.change([row], until=until, since=until if first_day(row.since) > last else row.since)
    home.search.after_write()
    return Changed(card, [(fact, chosen[0].value)], until=until)


def remove(
    home: Home,
    caller: Caller,
    subject: str,
    fact: str = "",
    value: str = "",
    *,
    aliases: str = "",
    date: str | None = None,
    scope: str | None = None,
) -> Changed:
    """Move to the trash some aliases, one value (that which held on `date`), a whole fact, or else the whole card."""
    fact, value = _checked(fact, value)
    names = _aliases(aliases)
    if (value or date) and not fact:
        raise BadInput("Nothing was removed: name the fact too.")
    with _editing(home, caller, scope) as edit:
        card = cards.one_to_change(edit.cards, subject)
        rows = [row for name in names for row in _rows(card, ALIAS, name)]
        if fact or not names:
            rows += _rows(card, fact, _as_birthday(fact, value, edit.now)[1])
        if date and fact != ALIAS:
            asked = when(date, edit.now)
            among = [each for each in card.named(fact) if any(row.id in each.ids for row in rows)]
            then = [each for each in among if each.since == asked]
            then = then or [each for each in among if each.held(span(asked).first, span(asked).last)]
            rows = [row for row in rows if row.fact == ALIAS or any(row.id in each.ids for each in then)]
            if not then:
                raise NotFound(f"Nothing was removed: {card.name} had no such {fact} on {asked}.")
        if caller.privileged and not (names or value or date):
            edit.hide_trash(card, fact)
        for row in rows:
            audience = audience_in_trash(edit.conn, caller, facts, row.id, Audience(row.scope, row.restricted))
            edit.change([row], trashed_at=edit.now, **vars(audience))
        if (fact or names) and len(rows) == len(card.rows) and not card.is_me:
            edit.add(card.filed_as, ALIAS, card.filed_as, Audience(card.scope, caller.privileged))
    home.search.after_write()
    return Changed(card, _values(rows), ids=[row.id for row in rows])


def restore(home: Home, caller: Caller, subject: str, scope: str | None = None) -> Changed:
    """Take what was last removed from a card out of the trash, for the readers that it had."""
    with _editing(home, caller, scope) as edit:
        trashed = cards.load(edit.conn, caller, scope, edit.now.date(), trashed=True)
        live = cards.called(edit.cards, subject)
        names = [subject, *(distinct(row.subject for row in live[0].rows) if len(live) == 1 else ())]
        if not (found := [cards.one_to_change(trashed, name) for name in names if cards.called(trashed, name)]):
            raise NotFound(f"The trash has nothing of {quoted(subject)}.")
        removed = {row.id: row for card in found for row in card.rows}.values()
        latest = max(row.trashed_at for row in removed)
        rows = [row for row in removed if row.trashed_at == latest]
        for row in rows:
            audience = audience_out_of_trash(edit.conn, facts, row.id, Audience(row.scope, row.restricted))
            edit.change([row], trashed_at=None, **vars(audience))
        card = cards.by_id(edit.reload(), rows[0].id)
    home.search.after_write()
    return Changed(card, _values(rows))


def merge(home: Home, caller: Caller, subject: str, into: str, scope: str | None = None) -> Saved:
    """Make one card of two. No row changes: a new one says that they are the same, and removing it parts them."""
    if not (caller.privileged or caller.scope):
        raise Refused("Only the owner can merge cards. That needs the guardian secret.")
    audience = audience_of_new(caller, scope, None, private=True)
    with _editing(home, caller, scope) as edit:
        one, other = cards.one_to_change(edit.cards, subject), cards.one_to_change(edit.cards, into)
        if one.id != other.id:
            # Others learn of it only if they could already see all that is on both.
            hidden = any(row.restricted for row in (*one.rows, *other.rows))
            audience = Audience(audience.scope, audience.restricted or hidden)
            edit.add(one.filed_as, SAME_AS, other.filed_as, audience)
        card = cards.by_id(edit.reload(), other.id)
    home.search.after_write()
    before = {each.ids[0] for each in (*one.current, *other.current)}
    ended = [each for each in card.facts if each.ids[0] in before and each not in card.current]
    return Saved(card, audience, False, None, ended, ())


def when(typed: str, now: datetime) -> str:
    """Read a day, a month or a year into the form that is stored. Any other span counts by its first day."""
    if _MONTH_OR_YEAR.fullmatch(typed := typed.strip()):
        return typed
    named = parse_span(typed, now)
    if named.first.year < 1000:
        raise BadInput(f"{quoted(typed)} names no start. Give a day, a month or a year.")
    day = named.first.isoformat()
    return next(
        (text for text in (day[:4], day[:7]) if (span(text).first, span(text).last) == (named.first, named.last)), day
    )


def asked(typed: str, now: datetime) -> Span:
    """Read the time that a card is asked for."""
    return span(typed.strip()) if _MONTH_OR_YEAR.fullmatch(typed.strip()) else parse_span(typed, now)


@contextmanager
def _editing(home: Home, caller: Caller, scope: str | None) -> Iterator[_Edit]:
    caller.require_own(scope)
    now = home.now()
    with home.db.write() as conn:
        scopes.require_known(conn, scope)
        edit = _Edit(conn, caller, scope, now)
        edit.reload()
        yield edit


def _require_no_rival(card: Card, typed: str, fact: str, value: str, since: str, *, add: bool) -> None:
    """Refuse a value that would take another's place on a card that was named only in part."""
    if fact not in TIMELESS and (add or takes_several(fact)):
        return
    rivals = [each for each in card.named(fact) if each.held(first_day(since), card.today) or each in card.current]
    if rival := next((each for each in rivals if fold(each.value) != fold(value)), None):
        cards.shown([card])
        raise BadInput(
            f"Nothing was saved: {quoted(typed)} is ambiguous. It may be {card.name}, whose {fact} "
            f"{quoted(rival.value)} this would replace. If so, give {quoted(card.subject)} as subject. "
            f"For somebody else, add a surname or a note, such as {quoted(f'{subject_name(typed)} (neighbour)')}."
        )


def _filing_name(card: Card, typed: str, audience: Audience) -> str:
    """Choose which of a merged card's names a new row goes under. An open row takes one that its readers know."""
    if audience.restricted or fold(subject_name(typed)) == fold(card.subject):
        return card.filed_as
    known = distinct(row.subject for row in card.rows if not row.restricted)
    return next((name for name in known if fold(name) == fold(card.filed_as)), known[0] if known else card.filed_as)


def _add_value(
    edit: _Edit,
    card: Card | None,
    subject: str,
    fact: str,
    value: str,
    audience: Audience,
    since: str,
    *,
    add: bool,
    entry_id: int | None,
) -> int:
    """Add a row, unless this very value holds from the same day for these readers. Returns the row's id."""
    holding = [each for each in card.named(fact) if each.held(span(since).last)] if card else []
    for row in card.rows if card else ():
        same = (row.value, row.since) == (value, since) and entry_id in (None, row.entry)
        same = same and (row.by_owner or not edit.caller.privileged)
        if same and (audience.restricted or not row.restricted) and any(row.id in each.ids for each in holding):
            if add and not row.adds and (edit.caller.privileged or not row.by_owner):
                edit.change([row], adds=fact not in TIMELESS)
            return int(row.id)
    # Where several values hold, nothing tells which of them a new one would replace.
    own = {row.id for row in card.rows if row.by_owner == edit.caller.privileged} if card else set()
    several = sum(not own.isdisjoint(each.ids) for each in holding) > 1
    adds = fact not in TIMELESS and (add or takes_several(fact) or several)
    return edit.add(subject, fact, value, audience, since=since, adds=adds, entry_id=entry_id)


def _rows(card: Card, fact: str, value: str) -> list[Row[Any]]:
    """Pick the card's rows of a fact and value. Either may be empty, for all."""
    rows = [row for row in card.rows if not fact or fold(row.fact) == fold(fact)]
    if not rows:
        has = ", ".join(distinct(each.name for each in card.facts)) or "none"
        raise NotFound(f"Nothing was changed: {card.name} has no fact {quoted(fact)}. Its facts: {has}.")
    chosen = [row for row in rows if not value or fold(value) == fold(row.subject if fact == SAME_AS else row.value)]
    if not chosen:
        has = ", ".join(map(quoted, distinct(row.subject if fact == SAME_AS else row.value for row in rows)))
        raise NotFound(f"Nothing was changed: {card.name} has no {fact} {quoted(value)}. Its values: {has}.")
    return chosen


def _values(rows: Sequence[Row[Any]]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((row.fact, row.value) for row in rows))


def _checked(fact: str, value: str) -> tuple[str, str]:
    limits.check_label(fact, "fact's name")
    if len(value) > VALUE_CHARS:
        raise BadInput(f"A value is over the limit of {VALUE_CHARS:,} characters. Write the rest as an entry.")
    limits.utf8(value, "value")
    return fact_name(fact), " ".join(value.split())


def _aliases(typed: str) -> list[str]:
    parts = typed.split(",", 2 * MOST_ALIASES)
    if len(parts) > 2 * MOST_ALIASES:
        raise BadInput(f"Nothing was changed: a card can have at most {MOST_ALIASES} aliases.")
    for part in parts:
        limits.check_label(part, "name")
    return distinct(name for name in map(subject_name, parts) if name and name != ME)


def _as_birthday(fact: str, value: str, now: datetime) -> tuple[str, str]:
    """Put a birthday in its stored form. "Born" is one if it is a date, and not a place."""
    if fact == "born":
        with suppress(BadInput):
            return BIRTHDAY, birthdays.parse(value, now)
    return fact, birthdays.parse(value, now) if fact == BIRTHDAY and value else value
