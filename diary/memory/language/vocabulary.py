"""Text as a list of words in which each known name has one spelling, and the language that those words are in."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from diary.memory.language import chinese, software
from diary.memory.language.czech import CZECH, NEGATED, Czech
from diary.memory.language.english import ENGLISH, English
from diary.words import fold

Language = English | Czech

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
    joined = {name: name.replace(" ", "") for name in software.JOINED.split(", ")}
    return joined | {other: name for name, others in table(software.SPELLINGS) for other in others.split(", ")}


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


def clauses(words: Sequence[str]) -> list[list[str]]:
    return [list(run) for is_mark, run in groupby(words, PUNCTUATION.__contains__) if not is_mark]


def language_of(words: Sequence[str]) -> Language:
    """English nouns and tool names are at home in Czech too, so an English verb counts for less than a Czech one."""
    czech = sum(1.5 * (word in CZECH.verbs or word in NEGATED) + (word in CZECH.common) for word in words[:60])
    english = sum(0.4 * (word in ENGLISH.verbs) + (word in ENGLISH.common) for word in words[:60])
    for_czech, for_english = (sum(cues.within(words[:60]) for cues in each.typical) for each in (CZECH, ENGLISH))
    return CZECH if czech + for_czech > english + for_english else ENGLISH


def core(words: Sequence[str], language: Language) -> list[str]:
    """A clause without the words that only frame it, such as "please" and "from now on"."""
    words = language.here.without(language.everywhere.without(language.standing.without(words)))
    frames = (language.fillers, language.insisting, language.reminders, language.requests)
    while (length := max(cues.at(words) for cues in frames)) and language.dont.at(words) <= length:
        words = words[length:]
    return words


def order(words: Sequence[str], language: Language) -> list[str]:
    """The core of a clause, without an objection or a "you should" before it. "Stop using npm" is no objection."""
    whole = core(words, language)
    rest = core(language.objections.after(whole), language)
    forbids = language.stop.at(whole) or (whole[:1] == ["no"] and not language.verbs & {*rest[:1]} and len(rest) < 3)
    return language.addressed.after(whole if rest and forbids else rest)
