"""The phrases of a text that could name a topic: runs of words between stop words and punctuation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from diary.memory import cues
from diary.memory.language.czech import CZECH
from diary.memory.language.english import ENGLISH
from diary.words import fold

LONGEST = 3

_CODE = re.compile(r"`[^`\n]*`|<[^<>\n]*>|(?<![^\s`])[^\s`/_]*+[/_]\S*|\b\w++\.\w+|^(?:Reasons|Alternatives):", re.M)
_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|\n|\S")
_DETERMINERS = frozenset("the a an each every our your its their per one other".split())
# Frequent in any account of work, whatever it is about.
_PLAIN = frozenset(
    """able actual another anything approach bad behavior behaviour best better bit broken cause command comment
    continue correct couple current currently different done else entirely everything exact existing fact fail far
    feedback fine first following full good got great idea implementation instead issue last latest little logic
    lot made many maybe moment multiple next old original part per place plan point possible previous problem
    proper question ready real reason relevant rest second seem since specific still stuff three thus today two
    unless via whole within without wrong yet""".split()
)


@dataclass(frozen=True)
class Phrase:
    key: str
    """The stems of its words."""
    label: str
    is_noun: bool
    """Whether it is written like the name of a thing: after an article, or with a capital inside a sentence."""


@lru_cache(maxsize=2048)
def of(text: str) -> tuple[Phrase, ...]:
    """Every run of up to three telling words, except those that hold only words common to all software."""
    tokens = _TOKEN.findall(_CODE.sub(" . ", text))
    found: list[Phrase] = []
    for telling, places in groupby(range(len(tokens)), lambda at: bool(stem(tokens[at]))):
        if telling:
            run = list(places)
            found += _within([tokens[at] for at in run], tokens[run[0] - 1] if run[0] else ".")
    return tuple(found)


@lru_cache(maxsize=2**15)
def stem(word: str) -> str:
    """Empty for a word that cannot be part of a topic."""
    plain = fold(word)
    if not (3 <= len(plain) <= 30 and plain.replace("-", "").isalpha()) or plain.endswith("ly"):
        return ""
    if {plain, plain.removesuffix("s")} & _PLAIN:
        return ""
    if any(plain in words for language in (ENGLISH, CZECH) for words in (language.common, language.light)):
        return ""
    if plain in ENGLISH.finite or plain in CZECH.finite or plain in CZECH.verbs:
        return ""
    return " ".join(cues.of_words(plain))


def _within(run: list[str], before: str) -> Iterator[Phrase]:
    # An order's verb is no part of what it is about.
    if before.lower() not in _DETERMINERS and run[0].lower() in ENGLISH.verbs and run[1:]:
        before, run = run[0], run[1:]
    for start in range(len(run)):
        for stop in range(start + 1, min(start + LONGEST, len(run)) + 1):
            words = run[start:stop]
            if words[-1].endswith("ed") or all(map(_is_general, words)):
                continue
            after_article = before.lower() in _DETERMINERS and stop == len(run)
            capital = words[0][0].isupper() and (start > 0 or before.isalpha())
            yield Phrase(" ".join(map(stem, words)), " ".join(words), after_article or capital)


def _is_general(word: str) -> bool:
    plain = word.lower()
    return stem(word) in cues.general() or not ENGLISH.verbs.isdisjoint((plain, plain[:-1], plain.removesuffix("es")))
