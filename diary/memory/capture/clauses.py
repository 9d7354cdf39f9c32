"""What the judges of a clause share: their verdict, its setting, and tests of what its words are about."""

from enum import IntEnum
from itertools import combinations
from typing import NamedTuple

from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.language.subjects import subjects
from diary.memory.language.word_kinds import Language


class Force(IntEnum):
    NONE = 0
    # Lasting when it stands alone, but a detail of the task when the prompt also sets one.
    HINTED = 1
    STATED = 2
    # Lasting whatever else the prompt says.
    IMPLIED = 3
    EXPLICIT = 4


class Setting(NamedTuple):
    """What the rest of the sentence and of the prompt says about a clause."""

    language: Language
    sentence: list[str]
    lasting: bool  # "from now on", "remember:", "I told you"
    objecting: bool  # "no, …"
    local: bool  # "in this repo"
    occasion: bool  # "whenever you add a route, …"

    @property
    def troubled(self) -> bool:
        """The sentence reports a fault."""
        return self.language.trouble.within(self.sentence)


def names_tool(words: list[str]) -> bool:
    return any(word in vocabulary.rivals() for word in words)


def names_rivals(words: list[str]) -> bool:
    names = {word for word in words if word in vocabulary.rivals()}
    return any(vocabulary.are_rivals(*pair) for pair in combinations(names, 2))


def is_about_code(words: list[str], language: Language) -> bool:
    return names_tool(words) or not language.artifacts.isdisjoint(words)


def has_subjects(words: list[str]) -> bool:
    return bool(subjects(" ".join(words)))


def is_absolute(words: list[str], language: Language) -> bool:
    return language.always.within(words) or language.never.within(words)


def has_negated_verb(words: list[str]) -> bool:
    """Czech negates a verb with a prefix."""
    return not NEGATED.keys().isdisjoint(words)


def is_bare(words: list[str], language: Language) -> bool:
    """Without articles, so that it names kinds of thing: "use interfaces, not types"."""
    return (language.definite | language.indefinite).isdisjoint(words)


def is_verb(words: list[str], language: Language) -> bool:
    """Whether the first word, which follows "never" or "don't", is a verb that orders."""
    if not words or language.not_orders.at(words):
        return False
    word = words[0]
    return word in language.verbs or (
        word.isalpha() and len(word) > 2 and word not in language.common and not word.endswith(("s", "ed", "ing", "ly"))
    )
