"""The words that the text analysis knows, and how a text is split into them. All are lower case, without accents."""

from collections.abc import Sequence
from functools import cached_property
from operator import contains


class Cues:
    """Phrases separated by commas, in which `this/our repo` offers a choice of words."""

    # They are matched as words, since patterns are slow to compile.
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
        """Return the length of the longest phrase that begins there, or 0."""
        longest = 0
        for rest in self._rests.get(words[start], ()) if start < len(words) else ():
            following = words[start + 1 : start + 1 + len(rest)]
            if len(following) == len(rest) and all(map(contains, rest, following)):
                longest = max(longest, len(rest) + 1)
        return longest

    def within(self, words: Sequence[str]) -> bool:
        return any(word in self._rests and self.at(words, at) for at, word in enumerate(words))

    def after(self, words: Sequence[str]) -> list[str]:
        """Return what follows the phrases that the words begin with."""
        start = 0
        while length := self.at(words, start):
            start += length
        return list(words[start:])

    def without(self, words: Sequence[str]) -> list[str]:
        kept, at = [], 0
        while at < len(words):
            length = self.at(words, at)
            if not length:
                kept.append(words[at])
            at += length or 1
        return kept


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())
