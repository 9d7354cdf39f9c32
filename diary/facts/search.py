"""What the cards add to a search: the facts that answer a question, and a name's aliases."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import zip_longest
from typing import Any

from sqlalchemy import Row

from diary import limits
from diary.access.caller import Audience
from diary.dates.rules import Span
from diary.facts import cards, vocabulary, wording
from diary.facts.card import Card, Fact, distinct, first_day
from diary.journal.listing import Selection
from diary.journal.search import Record, Source
from diary.search import languages, terms
from diary.search.request import MOST_WORDINGS, Among
from diary.words import fold, one_line

MOST_LEADING = 3
# Below the length at which a reply cuts a result.
RESULT_CHARS = 1_000


@dataclass(frozen=True)
class Question:
    """A question, as it bears on the cards that its caller can see."""

    text: str
    everyone: Sequence[Card]
    selection: Selection
    span: Span | None
    """A time that it names."""
    choosy: bool
    """Nobody asked to search, so only what holds now is shown."""

    @cached_property
    def named(self) -> list[tuple[Card, set[str]]]:
        return cards.named_among(self.everyone, self.text)

    def wordings(self) -> list[str]:
        """List the question with each name of those it names. One that asks nothing else becomes the name alone."""
        return self._with(lambda around, name: name.join(around) if self._asked else name)

    def wordings_by_day(self, is_written: Callable[[str], bool]) -> list[str]:
        """The same, for results by day, where a near miss does not sink.

        So each name has a capital, which admits only entries that have it, and some entry must have it.
        """
        return self._with(lambda around, name: (name[0].upper() + name[1:]).join(around) if is_written(name) else "")

    def _with(self, worded: Callable[[list[str], str], str]) -> list[str]:
        """Word the question for each name, from the text around the name that it has."""
        found = []
        for card, forms in self.named:
            longest_first = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
            around = re.split(rf"\b(?:my )?(?:{longest_first})\b", self.text, flags=re.IGNORECASE)
            shared = cards.shared_names(self.everyone, card)
            names = [*(name for name in card.first_names if name not in shared), *card.search_names, *sorted(forms)]
            found.append([worded(around, name) for name in distinct(names)[:MOST_WORDINGS]])
        in_turns = (wording for turn in zip_longest(*found) for wording in turn)
        return [wording for wording in in_turns if wording and len(wording) <= limits.QUERY_CHARS]

    def source(self) -> Source:
        return Source(cards.KIND, Among(self.selection.scope), self._load, self._leading())

    @cached_property
    def _asked(self) -> list[str]:
        """Its folded words, but for names, times and those that say nothing."""
        names = " ".join(form for _, forms in self.named for form in forms)
        said = {*terms.words(f"{names} {self.span.phrase if self.span else ''}"), *terms.filler(self.text)}
        said |= languages.VAGUE_WORDS | vocabulary.ASKING
        return [word for word in terms.words(self.text) if word not in said or vocabulary.topic(word)]

    def _leading(self) -> list[Record]:
        asked = [vocabulary.key(word) for word in self._asked]
        keys, about = set(asked), [card for card, _ in self.named]
        if not about and vocabulary.FIRST_PERSON.intersection(terms.words(self.text)):
            about = [card for card in self.everyone if card.is_me]
        found = []
        # A context has these cards already.
        for card in [] if self.choosy else about:
            answers = [fact for fact in card.facts if keys & vocabulary.keys(fact.name)]
            answered = {key for fact in answers for key in vocabulary.keys(fact.name)}
            if 2 * sum(key in answered for key in asked) >= len(asked):
                found.append(self._record(card, answers if asked else [] if self.span and card.is_me else card.current))
        # Whoever plans a meal does not think to ask about an allergy.
        for card in self.everyone:
            names = (name for name in card.rows_by_fact if "allergy" in vocabulary.keys(name))
            allergies = (fact for name in names for fact in card.holding(name))
            if at_risk := [fact for fact in allergies if keys & vocabulary.keys(fact.value)]:
                found.append(self._record(card, at_risk))
        return [record for record in found if record][:MOST_LEADING]

    def _load(self, ids: Sequence[int]) -> dict[int, Record]:
        records: dict[int, Record] = {}
        hits = set(ids)
        in_context = {card.id for card, _ in self.named} if self.choosy else set()
        for card in self.everyone:
            rows = [row for row in card.rows if row.id in hits and not self._is_stray(card, row)]
            if rows and card.id not in in_context and not (self.choosy and card.is_me):
                names = {fold(row.fact) for row in rows}
                if record := self._record(
                    card, [fact for fact in card.facts if fold(fact.name) in names] or card.current
                ):
                    records |= {row.id: record for row in rows}
        return records

    def _is_stray(self, card: Card, row: Row[Any]) -> bool:
        """Whether the row has no more to do with the question than a like name, or a start in the time asked for."""
        if any(card.id == named.id for named, _ in self.named):
            return False
        timely = self.span and self._asked and self.span.first <= first_day(row.since) <= self.span.last
        if not (self.named or timely):
            return False
        names = {fold(name) for named, _ in self.named for name in named.search_names + named.first_names}
        if row.fact not in (vocabulary.ALIAS, vocabulary.NAME) and names.intersection(terms.words(row.value)):
            return False
        return vocabulary.keys(f"{row.fact} {row.value}").isdisjoint(map(vocabulary.key, self._asked))

    def _record(self, card: Card, facts: Sequence[Fact]) -> Record | None:
        """Word these facts as one result: what held at the time asked for, or holds now, and then the latest."""
        first, last = self.selection.since or date.min, self.selection.until or date.max
        facts = [fact for fact in facts if not self.selection.dated or fact.held(first, last)]
        facts = [fact for fact in facts if not self.choosy or fact in card.current]
        if not facts and (card.is_me or card.facts or self.selection.dated):
            return None
        then = (self.span.first, self.span.last) if self.span else (card.today, card.today)
        facts.sort(key=lambda fact: (fact.held(*then), fact in card.current, first_day(fact.since)), reverse=True)
        lines = wording.fitting((one_line(wording.line(fact, card.today), 400) for fact in facts), RESULT_CHARS)
        if len(lines) < len(facts):
            lines.append(f"And {len(facts) - len(lines)} more, on the card.")
        cards.shown([card])
        audience = Audience(card.scope, all(fact.audience.restricted for fact in facts))
        title, content = f"Facts about {one_line(wording.title(card), 200)}", "\n".join(lines) or "None recorded yet."
        return Record("facts", card.id, title, content, audience, first_day(facts[0].since) if facts else card.today)
