"""Reading cards: all of them, one by its name, those that a text names, and what changed in a span."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from sqlalchemy import Connection, Executable, and_, select

from diary import limits
from diary.access import activity
from diary.access.caller import Caller, visible
from diary.errors import BadInput, NotFound, did_you_mean, quoted
from diary.facts.card import Card, Fact, distinct, first_day, gather
from diary.facts.vocabulary import ME, kin_words, subject_name
from diary.home import Home
from diary.journal import mentions
from diary.journal.listing import check_scope
from diary.search import terms
from diary.store.tables import entries, facts
from diary.words import fold

KIND = "fact"
CANDIDATES = 12


@dataclass(frozen=True)
class Change:
    day: date
    card: Card
    fact: Fact
    ended: bool
    """It ended with no value to follow it. Otherwise it began."""


def load(conn: Connection, caller: Caller, scope: str | None, today: date, *, trashed: bool = False) -> list[Card]:
    """Load the caller's cards, without noting them in the activity log: see `shown`."""
    rows = conn.execute(_rows_query(caller, scope, trashed)).all()
    found = gather(rows, today)
    return _with_owners_names_kept(found) if caller.privileged and not all(row.by_owner for row in rows) else found


@lru_cache(maxsize=64)  # building a statement takes longer than running it
def _rows_query(caller: Caller, scope: str | None, trashed: bool) -> Executable:
    readable = visible(caller, entries, caller.reach()), entries.c.trashed_at.is_(None)
    joined = facts.outerjoin(entries, and_(entries.c.id == facts.c.entry_id, *readable))
    query = select(facts, entries.c.id.label("entry")).select_from(joined).order_by(facts.c.id)
    return query.where(visible(caller, facts, scope), facts.c.trashed_at.is_not(None) == trashed)


def everyone(
    home: Home, caller: Caller, scope: str | None = None, *, trashed: bool = False, today: date | None = None
) -> list[Card]:
    """List the cards that the caller can see: the writer's first, then by name."""
    check_scope(home, caller, scope)
    today = today or home.now().date()
    with home.db.read() as conn:
        return load(conn, caller, scope, today, trashed=trashed)


def shown(cards: Iterable[Card]) -> list[Card]:
    """Note in the activity log that these cards are read."""
    listed = list(cards)
    activity.read(KIND, *(card.id for card in listed))
    return listed


def me(home: Home, caller: Caller, scope: str | None = None) -> Card | None:
    return next(iter(shown(card for card in everyone(home, caller, scope) if card.is_me)), None)


def by_id(cards: Sequence[Card], number: int) -> Card:
    """Pick the card that has a row with this id."""
    for card in cards:
        if any(row.id == number for row in card.rows):
            return card
    raise NotFound(f"Card #{number} was not found.")


def called(cards: Sequence[Card], typed: str) -> list[Card]:
    """List the cards that a name may mean. A card's own name goes before any other's alias, first name or relation."""
    limits.check_label(typed, "subject")
    if not (name := fold(subject_name(typed))):
        raise BadInput("The subject is blank. Give a name, or me for the writer.")
    if exact := [card for card in cards if fold(card.subject) == name]:
        return exact
    related = _related(cards)
    found = [
        card
        for card in cards
        if name in map(fold, (card.name, *card.aliases, *card.search_names, *card.first_names, *related[card.id]))
    ]
    # A relation may be inflected. But Sona is nobody's son, and "my sons" are not one.
    if found or not subject_name(typed).islower() or name.endswith("s"):
        return found
    return [card for card in cards if _is_form(typed, filter(str.islower, (*card.aliases, *related[card.id])))]


def called_in_full(cards: Sequence[Card], card: Card, typed: str) -> bool:
    """Whether this is a whole name, alias or relation of the card. A part of one may be another person's too."""
    return fold(subject_name(typed)) in map(fold, (card.subject, card.name, *card.aliases, *_related(cards)[card.id]))


def alike(cards: Sequence[Card], card: Card) -> list[Card]:
    """List the other cards with a name of which this one's may be an inflected form, or the other way round."""
    # Within a sentence, Petra may be a case of Petr.
    return [
        other
        for other in cards
        if other.id != card.id
        and (
            _is_form(card.name, other.search_names + other.first_names, "pro ")
            or _is_form(other.name, card.search_names, "pro ")
        )
    ]


def one(cards: Sequence[Card], typed: str) -> Card:
    """Pick the card to read: the one that a name means, even in an inflected form."""
    found = called(cards, typed) or [card for card in cards if _is_form(typed, card.search_names + card.first_names)]
    return _only(cards, typed, found)


def one_to_change(cards: Sequence[Card], typed: str) -> Card:
    """Pick the card to change. An inflected name does not do, since it may be that of somebody with no card."""
    return _only(cards, typed, called(cards, typed))


def _is_form(typed: str, names: Iterable[str], before: str = "") -> bool:
    """Whether all that was typed is a form of one of these names, as a count would find it after `before`."""
    name = subject_name(typed)
    targets = mentions.names(each for each in names if fold(each)[:2] == fold(name)[:2])
    return any(fold(name) in map(fold, target.found_in(before + name, language="cs")) for target in targets)


def _only(cards: Sequence[Card], typed: str, found: Sequence[Card]) -> Card:
    """Return the one card that was found, or raise an error that lists the candidates."""
    if len(found) > 1:
        raise BadInput(f"{quoted(typed)} is ambiguous: it may be {_listed(found, 'or')}. Give one of these as subject.")
    if found:
        return found[0]
    words = set(terms.words(typed))
    near = [card for card in cards if words & set(terms.words(" ".join(card.search_names)))] or cards
    hint = did_you_mean(typed, [name for card in cards for name in card.search_names], 0.75)
    known = f"Known subjects: {_listed(near, 'and')}." if cards else "There are no cards yet."
    raise NotFound(f"Unknown subject: there is no card for {quoted(typed)}.{hint} {known} Setting a fact makes one.")


def namesakes(cards: Sequence[Card], card: Card) -> list[Card]:
    """List the other cards that share a name, alias or first name with this one."""
    own = {*map(fold, card.search_names + card.first_names)}
    others = (other for other in cards if other.id != card.id and other.scope == card.scope)
    return [other for other in others if own & {*map(fold, other.search_names + other.first_names)}]


def shared_names(cards: Sequence[Card], card: Card) -> list[str]:
    """List this card's names that may as well mean another card."""
    theirs = {fold(name) for other in namesakes(cards, card) for name in other.search_names + other.first_names}
    return [name for name in distinct(card.search_names + card.first_names) if fold(name) in theirs]


def own_names(cards: Sequence[Card], card: Card) -> list[str]:
    """List this card's names that mean no other card."""
    shared = shared_names(cards, card)
    return [name for name in distinct(card.search_names + card.first_names) if name not in shared]


def named_in(home: Home, caller: Caller, text: str, scope: str | None = None) -> list[Card]:
    """List the cards that a text names, by name, alias or relation and in any inflected form."""
    return shown(card for card, _ in named_among(everyone(home, caller, scope), text))


def named_among(cards: Sequence[Card], text: str) -> list[tuple[Card, set[str]]]:
    """List the cards that a text names, with the words that do. A full name rules out others with its first name."""
    related, others = _related(cards), all_names(cards)
    starts = {word[:2] for word in terms.words(text)}
    found = []
    for card in cards:
        names = (*card.search_names, *card.first_names, *related[card.id])
        near = [name for name in names if fold(name)[:2] in starts]
        targets = mentions.names(near, others) if near else []
        if forms := {form for target in targets for form in target.found_in(text)}:
            found.append((card, forms))
    return [
        (card, forms)
        for card, forms in found
        if not all(any(theirs.startswith(f"{form} ") for _, every in found for theirs in every) for form in forms)
    ]


def all_names(cards: Iterable[Card]) -> list[str]:
    return [name for card in cards for name in card.search_names]


def changed(home: Home, caller: Caller, first: date, last: date, scope: str | None = None) -> list[Change]:
    """List the values that began or ended from `first` to `last`, oldest first."""
    changes = [change for card in everyone(home, caller, scope) for change in changes_of(card)]
    within = sorted((change for change in changes if first <= change.day <= last), key=lambda change: change.day)
    shown(change.card for change in within)
    return within


def changes_of(card: Card) -> list[Change]:
    dated = [fact for fact in card.facts if not fact.timeless]
    begun = {(fact.name, fact.since) for fact in dated}
    return [Change(first_day(fact.since), card, fact, False) for fact in dated] + [
        Change(first_day(fact.until), card, fact, True)
        for fact in dated
        if fact.until and ((fact.name, fact.until) not in begun or fact.until == fact.since)
    ]


def _related(cards: Sequence[Card]) -> dict[int, list[str]]:
    """Map each card to what it is to the writer: by its own relation, or by a fact of theirs such as sister: Petra."""
    of_writer = [(card.scope, fold(fact.value), fact.name) for card in cards if card.is_me for fact in card.current]
    related = {}
    for card in cards:
        names = {fold(name) for name in (*card.search_names, *card.first_names)} - {ME}
        theirs = (fact for scope, value, fact in of_writer if value in names and scope == card.scope)
        stated = [] if card.is_me else [*card.relations, *card.free(theirs)]
        related[card.id] = distinct([*stated, *card.free(word for each in stated for word in kin_words(each))])
    return related


def _with_owners_names_kept(cards: Sequence[Card]) -> list[Card]:
    """Keep each name that the owner gave to a card from meaning another. A guest cannot know which are in use."""
    own = [card.own for card in cards if card.own]
    related = _related(own)
    given = {
        card.id: {*map(fold, (card.subject, *card.aliases, *card.search_names, *card.first_names, *related[card.id]))}
        for card in own
    }
    in_scope = defaultdict[str | None, set[str]](set)
    for card in own:
        in_scope[card.scope] |= given[card.id]
    kept = []
    for card in cards:
        taken = frozenset(in_scope[card.scope] - (given[card.own.id] if card.own else {ME}))
        note = card.guest_note if fold(card.subject) in taken else ""
        kept.append(replace(card, subject=card.subject + note, taken=taken))
    return kept


def _listed(cards: Sequence[Card], joiner: str) -> str:
    names = [card.subject + (f" (scope {card.scope})" if card.scope else "") for card in shown(cards[:CANDIDATES])]
    if len(cards) > CANDIDATES:
        names.append(f"{len(cards) - CANDIDATES} more")
    return f" {joiner} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
