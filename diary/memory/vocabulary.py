"""Text as a list of words in which each known name has one spelling."""

import re
from collections.abc import Iterator
from functools import cache

from diary.memory.language import software
from diary.words import fold

_WORD = re.compile(r"[a-z0-9]+(?:'[a-z]+|\+\+|#)?|[,;:.!?。，、](?!\w)|[,;。、]|[^\W_a-z0-9]+")
PUNCTUATION = frozenset(",;:.!?。，、")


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


def words(text: str) -> list[str]:
    """Folded words and the punctuation between clauses."""
    spellings = _spellings()
    found: list[str] = []
    for word in _WORD.findall(fold(text)):
        word = word.replace("'", "")
        if found and (joined := spellings.get(f"{found[-1]} {word}")):
            found[-1] = joined
        else:
            found.append(word)
    return [spellings.get(word, word) for word in found]
