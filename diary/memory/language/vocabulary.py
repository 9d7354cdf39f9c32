"""Text as a list of words in which each known name has one spelling, and the language that those words are in."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from diary.memory.language import chinese, software
from diary.memory.language.czech import CZECH, NEGATED
from diary.memory.language.english import ENGLISH
from diary.memory.language.word_kinds import Cues, Language
from diary.words import fold

_WORD = r"[a-z0-9]+(?:'[a-z]+|\+\+|#|(?:\.\d+)+)?|[:.!?](?!\w)|[,;。、]|[^\W_a-z0-9]+"
PUNCTUATION = frozenset(",;:.!?。、")
_AFTER_A_NOUN = PUNCTUATION | {"in", "as", "or", "unless", "is", "v", "anywhere", "use"}


def table(text: str) -> Iterator[tuple[str, str]]:
    """The rows of a `name: words` table. An indented line continues the row above."""
    for row in text.replace("\n ", " ").strip().splitlines():
        name, _, rest = row.partition(": ")
        yield name, rest


@cache
def _spellings() -> dict[str, str]:
    return {other: name for name, others in table(software.SPELLINGS) for other in others.split(", ")}


@cache
def rivals() -> dict[str, frozenset[int]]:
    """For each name, the groups of rivals that it is in."""
    groups: dict[str, frozenset[int]] = {}
    for number, (_, names) in enumerate(table(software.RIVALS)):
        for name in names.split():
            groups[name] = groups.get(name, frozenset()) | {number}
    return groups


def are_rivals(one: str, other: str) -> bool:
    return one != other and one in rivals() and not rivals()[one].isdisjoint(rivals().get(other, ()))


@cache
def _glosses() -> tuple[re.Pattern[str], dict[str, str]]:
    glosses = {cue: f" {gloss} " for gloss, cues in table(chinese.GLOSSES) for cue in cues.split()}
    glosses |= {word: word for word in chinese.WHOLE}
    glosses |= {other: f" {name} " for other, name in _spellings().items() if not other.isascii()}
    return re.compile("|".join(sorted(glosses, key=len, reverse=True))), glosses


def words(text: str) -> list[str]:
    """Folded words, and the punctuation between clauses."""
    text = fold(text)
    if not text.isascii() and max(text) >= "一":
        pattern, glosses = _glosses()
        text = pattern.sub(lambda cue: glosses[cue[0]], text)
    spellings = _spellings()
    found: list[str] = []
    for word in re.findall(_WORD, text):
        word = word.replace("'", "")
        if found and (joined := spellings.get(f"{found[-1]} {word}")):
            found[-1] = joined
        else:
            found.append(word)
    for at, word in enumerate(found):
        # With no noun after it, "any" is TypeScript's type.
        if word == "any" and (found[at + 1 : at + 2] or ["."])[0] in _AFTER_A_NOUN:
            found[at] = "anytype"
    return [spellings.get(word, word) for word in found]


def unpunctuated(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in PUNCTUATION]


def language_of(words: Sequence[str]) -> Language:
    czech = _familiar(words, CZECH) + 2 * sum(word in NEGATED for word in words)
    return CZECH if czech and czech > _familiar(words, ENGLISH) else ENGLISH


def _familiar(words: Sequence[str], language: Language) -> float:
    """English nouns and tool names are at home in Czech too, so they count for less than grammar does."""
    cues = [language.never, language.dont, language.stop, language.we, language.wishes, language.contrast]
    cues += [language.insisting, language.occasions]
    cues += [language.standing, language.none, language.modal, language.placed, language.avoid, language.decisions]
    starts = _first_words(*cues)
    return sum(
        1 if word in language.common or (word in starts and any(kind.at(words, at) for kind in cues))
        else (1.5 if language.free_order else 0.4) if word in language.verbs
        else 0.5 * (word in language.prepositions or word in language.conditions)
        for at, word in enumerate(words[:60])
    )  # fmt: skip


@cache
def _first_words(*cues: Cues) -> set[str]:
    return {word for kind in cues for word in kind.first_words()}
