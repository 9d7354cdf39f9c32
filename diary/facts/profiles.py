"""A card together with the entries that mention its subject."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from diary.access.caller import Caller
from diary.dates.rules import Span
from diary.facts import cards
from diary.facts.card import Card, Fact
from diary.facts.vocabulary import ME, subject_name
from diary.home import Home
from diary.journal import mentions
from diary.journal.entry import Entry
from diary.journal.listing import Selection
from diary.journal.mentions import Mentions
from diary.search.forms import Target
from diary.words import fold

LATEST = 5


@dataclass(frozen=True)
class Doubtful:
    """The entries that have only a name which other cards share."""

    names: Sequence[str]
    namesakes: Sequence[Card]
    entries: int
    latest: Sequence[Entry]


@dataclass(frozen=True)
class Profile:
    card: Card
    span: Span | None = None
    """The time that was asked about, if not now."""
    names: Sequence[str] = ()
    """Those that were counted."""
    mentions: Mentions = field(default_factory=Mentions)
    doubtful: Doubtful | None = None
    by_first_name: int = 0
    """How many of the mentions have only its first name, which someone without a card may share."""

    @property
    def held(self) -> list[Fact]:
        if not self.span:
            return self.card.current
        return [fact for fact in self.card.facts if fact.held(self.span.first, self.span.last)]

    @property
    def others(self) -> list[Fact]:
        """The values that have ended or are yet to begin, latest first."""
        held = self.held
        return sorted((fact for fact in self.card.facts if fact not in held), key=lambda fact: fact.since)[::-1]


def get(
    home: Home, caller: Caller, subject: str, span: Span | None = None, scope: str | None = None, latest: int = LATEST
) -> Profile:
    """Load the card that a name means, as it is or as it was in `span`. The writer always has one."""
    everyone = cards.everyone(home, caller, scope)
    if subject_name(subject) == ME and not any(card.is_me for card in everyone):
        return Profile(Card(ME, None, (), home.now().date()), span)
    return of(home, caller, everyone, cards.one(everyone, subject), span, latest)


def of(
    home: Home, caller: Caller, everyone: Sequence[Card], card: Card, span: Span | None = None, latest: int = LATEST
) -> Profile:
    """Count the card's mentions in the entries of its scope that the caller can see, up to the end of `span`."""
    cards.shown([card])
    if card.is_me:
        return Profile(card, span)
    selection = Selection(card.scope, until=span.last if span else None)
    others = _names_of_others(home, caller, everyone, card)

    def count(names: Sequence[str], latest: int = 0) -> Mentions:
        targets = mentions.names(names, others)
        return mentions.count(home, caller, [[targets]], selection, latest) if targets else Mentions()

    own, doubtful = cards.own_names(everyone, card), None
    if shared := cards.shared_names(everyone, card):
        namesakes = cards.shown(cards.namesakes(everyone, card))
        telling = [name for each in (card, *namesakes) for name in cards.own_names(everyone, each)]
        targets = mentions.names(telling, others)
        recent = count(shared, 4 * latest).latest
        untold = [entry for entry in recent if not any(target.found_in(entry.content) for target in targets)]
        doubtful = Doubtful(
            shared, namesakes, count(shared + telling).entries - count(telling).entries, untold[:latest]
        )
    found, given = count(own, latest), [name for name in own if name in card.search_names]
    return Profile(card, span, own, found, doubtful, found.entries - count(given).entries if given != own else 0)


def names_of(home: Home, caller: Caller, everyone: Sequence[Card], card: Card) -> list[Target]:
    """List the names by which an entry mentions this card and no other. It may have none."""
    return mentions.names(cards.own_names(everyone, card), _names_of_others(home, caller, everyone, card))


def _names_of_others(home: Home, caller: Caller, everyone: Sequence[Card], card: Card) -> list[str]:
    """List the words that are someone else's name, even though they could be a case of this card's.

    Petra, Petře and Petru are cases of Petr too. Where there is a Petra, as a card or as only her "Petrou" shows, they
    are far more often hers.
    """
    others = cards.all_names(other for other in everyone if other.scope == card.scope)
    known = {fold(name.split()[0]) for name in others}
    for name in card.search_names + card.first_names:
        if name.isalpha() and name.istitle() and fold(name)[-1:] not in "aeiouy":
            hers = f"{fold(name)}a" in known
            if hers or mentions.of_names(home, caller, [f"{name}ou"], Selection(card.scope)).entries:
                others += [name + ending for ending in "aeu"]
    return others
