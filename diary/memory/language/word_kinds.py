"""The kinds of word that a language supplies. They are matched as words, not by patterns, which are slow to compile."""

from collections.abc import Sequence
from functools import cached_property
from operator import contains
from typing import NamedTuple


class Cues:
    """Phrases separated by commas, in which `this/our repo` offers a choice of words."""

    def __init__(self, phrases: str) -> None:
        self._phrases = phrases

    @cached_property
    def _rests(self) -> dict[str, list[list[list[str]]]]:
        by_first: dict[str, list[list[list[str]]]] = {}
        for phrase in self._phrases.split(","):
            first, *rest = (choice.split("/") for choice in phrase.split())
            for word in first:
                by_first.setdefault(word, []).append(rest)
        return by_first

    def at(self, words: Sequence[str], start: int = 0) -> int:
        """The length of the longest phrase that begins there, or 0."""
        if start >= len(words) or words[start] not in self._rests:
            return 0
        longest = 0
        for rest in self._rests[words[start]]:
            following = words[start + 1 : start + 1 + len(rest)]
            if len(following) == len(rest) and all(map(contains, rest, following)):
                longest = max(longest, len(rest) + 1)
        return longest

    def first_words(self) -> set[str]:
        return set(self._rests)

    def within(self, words: Sequence[str]) -> bool:
        if self._rests.keys().isdisjoint(words):
            return False
        return any(word in self._rests and self.at(words, at) for at, word in enumerate(words))

    def after(self, words: Sequence[str]) -> list[str]:
        """What follows the phrases that the words begin with."""
        start = 0
        while length := self.at(words, start):
            start += length
        return list(words[start:])

    def without(self, words: Sequence[str]) -> list[str]:
        if self._rests.keys().isdisjoint(words):
            return list(words)
        kept, at = [], 0
        while at < len(words):
            length = self.at(words, at)
            if not length:
                kept.append(words[at])
            at += length or 1
        return kept


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Language(NamedTuple):
    common: frozenset[str]  # tell the language, and carry no subject
    free_order: bool  # the verb may stand anywhere in its clause
    endings: tuple[str, ...]  # of nouns and verbs, longest first

    # Verbs, as they stand in an order
    verbs: frozenset[str]
    habits: frozenset[str]  # whose very form says "as a rule"
    choosing: Cues  # use, switch to
    styling: frozenset[str]  # say how work is done rather than what to do
    changing: frozenset[str]  # forbidding these mostly fences in the task at hand
    working: frozenset[str]  # what people do to code; a program may be what handles, sends or closes
    momentary: frozenset[str]  # move the conversation on, and leave no habit behind: look, try, wait
    not_orders: Cues  # after "don't" or "never": forget, mind, know
    light: frozenset[str]  # add nothing to what a rule is about

    # How a clause begins
    fillers: Cues
    objections: Cues  # no, wrong
    insisting: Cues  # I told you
    reproaches: Cues  # you did it again
    reminders: Cues  # remember that, rule:
    requests: Cues  # can you
    questions: Cues
    needs: Cues  # I need a
    addressed: Cues  # you should
    always: Cues
    never: Cues
    dont: Cues
    stop: Cues
    avoid: Cues
    none: Cues  # no emojis
    we: Cues
    wishes: Cues  # I prefer
    occasions: Cues  # whenever you
    narrowing: Cues  # just show me
    moving_on: Cues
    checking: Cues  # verify that, can you confirm

    # Anywhere in a clause
    standing: Cues  # from now on
    here: Cues  # in this repo
    everywhere: Cues
    routine: Cues  # before committing, without asking
    temporary: Cues
    pointing: Cues  # this, line 12
    definite: frozenset[str]
    indefinite: frozenset[str]
    contrast: Cues
    negation: Cues
    modal: Cues
    placed: Cues  # go in, are named
    banned: Cues
    allowed: Cues
    conventions: Cues  # our convention is
    artifacts: frozenset[str]  # what conventions are about
    content: frozenset[str]  # those of them that a program also shows to its users
    upkeep: frozenset[str]  # what a convention says is done to them: stored, committed
    hedges: Cues
    reported: Cues
    sources: frozenset[str]  # introduce other people's words: output, notice
    trouble: Cues
    finite: frozenset[str]  # show that a clause describes something
    prepositions: frozenset[str]
    conditions: frozenset[str]  # prepositions whose own meaning matters
    reasons: Cues
    decisions: Cues
    gotchas: Cues
    destroying: Cues
    removing: Cues  # destructive only with one of `valuables`
    valuables: Cues
