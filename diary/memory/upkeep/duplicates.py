"""Which memories are near-duplicates. Shared words are not enough, since a rule and its opposite share nearly all."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from diary.memory import cues
from diary.memory.capture import agreement
from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.record import Memory

OVERLAP = 0.6
"""The share of their words that two memories have in common."""
LONGEST = 2_000
MOST_COMPARED = 20

_NEGATIONS = frozenset(
    """no not never dont doesnt didnt isnt arent wont cant cannot shouldnt mustnt nor avoid stop skip without forbidden
    banned ne nikdy neni nejsou nesmi bez""".split()
)
# Two texts that differ in one of these may well be opposites.
_POLES = (
    "before pred", "after po", "enable enabled enables", "disable disabled disables", "true", "false", "off",
    "required mandatory", "optional", "allow allowed", "deny denied", "include includes", "exclude excludes",
    "min minimum least", "max maximum most", "first", "last", "ascending", "descending", "sync synchronous",
    "async asynchronous", "public", "private", "uppercase", "lowercase", "staging", "production prod", "above", "below",
    "increase", "decrease", "more", "less fewer", "inside", "outside",
)  # fmt: skip
_POLE = {word: words for words in _POLES for word in words.split()}


@dataclass(frozen=True)
class _Gist:
    words: frozenset[str]
    negative: bool
    pivots: tuple[str, ...]
    """The numbers, rival names and polar words, in the order of their first use."""


def groups(shelf: Sequence[Memory], most: int) -> Iterator[list[Memory]]:
    """Each is alike throughout, and no memory is in two."""
    having: dict[str, list[int]] = defaultdict(list)
    for at, memory in enumerate(shelf):
        for word in sorted(_gist(memory.text).words) if len(memory.text) <= LONGEST else ():
            having[word].append(at)
    taken: set[int] = set()
    for at, memory in enumerate(shelf):
        if at in taken or len(memory.text) > LONGEST:
            continue
        shared = Counter(other for word in sorted(_gist(memory.text).words) for other in having[word] if other > at)
        group = [at]
        for other, _ in shared.most_common(MOST_COMPARED):
            if len(group) < most and other not in taken and all(alike(shelf[one], shelf[other]) for one in group):
                group.append(other)
        if group[1:]:
            taken.update(group)
            yield [shelf[one] for one in sorted(group)]


def alike(one: Memory, other: Memory) -> bool:
    if one.type != other.type or max(len(one.text), len(other.text)) > LONGEST:
        return False
    a, b = _gist(one.text), _gist(other.text)
    close = len(a.words & b.words) >= max(OVERLAP * len(a.words | b.words), 2)
    return close and a.pivots == b.pivots and not _opposed(one.text, other.text)


def keeps_to(merged: str, original: str) -> bool:
    new, old = _gist(merged), _gist(original)
    return (
        new.pivots == old.pivots and 2 * len(new.words & old.words) >= len(old.words) and not _opposed(merged, original)
    )


def _opposed(one: str, other: str) -> bool:
    a, b = agreement.stance(one), agreement.stance(other)
    crossed = (a.favours - a.forbids) & (b.forbids - b.favours) or (b.favours - b.forbids) & (a.forbids - a.favours)
    if _gist(one).negative != _gist(other).negative or crossed or agreement.relation(a, b) == "reversed":
        return True
    # "Safe" and "unsafe".
    words, others = set(vocabulary.words(one)), set(vocabulary.words(other))
    return any(
        prefix + word in far - near
        for near, far in ((words, others), (others, words))
        for word in near
        for prefix in ("un", "in", "im", "dis", "de", "non", "ne")
    )


@lru_cache(maxsize=1024)
def _gist(text: str) -> _Gist:
    words = vocabulary.words(text)
    pivots = (
        _POLE.get(word, word) for word in words if word in _POLE or word in vocabulary.rivals() or word[0].isdigit()
    )
    negative = any(word in _NEGATIONS or word in NEGATED for word in words)
    return _Gist(frozenset(cues.of_words(text)), negative, tuple(dict.fromkeys(pivots)))
