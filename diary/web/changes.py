"""Marks the words that came and went between two versions of a text, of any length."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from markupsafe import Markup, escape

# Matching takes time by the square of the length or worse, so a longer stretch is split first.
MATCHED_WORDS = 200
# Where changes span more words than this, each short stretch is marked from its first change to its last.
FINE_WORDS = 20_000
LEAD_WORDS = 12

_WORD = re.compile(r"(?:\w+|\S)\s*|\s+")


@dataclass(frozen=True)
class Changes:
    text: Markup
    """The later text, with <del> and <ins>."""
    count: int


def marked(before: str, after: str, anchor: str) -> Changes:
    """Compare two texts word by word. A place just before the first change gets the id `anchor`."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    old_keys, new_keys = [word.strip() for word in old], [word.strip() for word in new]
    whole = _trimmed(old_keys, new_keys, range(len(old)), range(len(new)))
    parts, done, count = [], 0, 0
    for went, came in _differences(old_keys, new_keys, *whole, fine=max(map(len, whole)) <= FINE_WORDS):
        if not count:
            done = max(came.start - LEAD_WORDS, 0)
            parts.append(Markup('{}<span id="{}"></span>').format("".join(new[:done]), anchor))
        parts.append(escape("".join(new[done : came.start])))
        for tag, words in (("del", old[went.start : went.stop]), ("ins", new[came.start : came.stop])):
            if words:
                parts.append(Markup("<{0}>{1}</{0}>").format(tag, "".join(words)))
        count += not count or came.start > done
        done = came.stop
    return Changes(Markup("").join([*parts, escape("".join(new[done:]))]), count)


def _differences(
    old: Sequence[str], new: Sequence[str], went: range, came: range, fine: bool
) -> Iterator[tuple[range, range]]:
    """Yield the stretches of `old` within `went` that gave way to stretches of `new` within `came`, in order."""
    went, came = _trimmed(old, new, went, came)
    ours, theirs = old[went.start : went.stop], new[came.start : came.stop]
    if not (went or came):
        return
    if set(ours).isdisjoint(theirs):
        yield went, came
    elif max(len(went), len(came)) > MATCHED_WORDS:
        at_old, at_new = _meeting_point(ours, theirs)
        yield from _differences(old, new, went[:at_old], came[:at_new], fine)
        yield from _differences(old, new, went[at_old:], came[at_new:], fine)
    elif not fine:
        yield went, came
    else:
        for kind, old_start, old_end, start, end in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
            if kind != "equal":
                yield went[old_start:old_end], came[start:end]


def _trimmed(old: Sequence[str], new: Sequence[str], went: range, came: range) -> tuple[range, range]:
    """Leave out the words with which both stretches begin, and those with which they end."""

    def alike(ours: range, theirs: range) -> int:
        pairs = enumerate(zip(ours, theirs, strict=False))
        return next((count for count, (a, b) in pairs if old[a] != new[b]), min(len(ours), len(theirs)))

    head = alike(went, came)
    went, came = went[head:], came[head:]
    tail = alike(went[::-1], came[::-1])
    return went[: len(went) - tail], came[: len(came) - tail]


def _meeting_point(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Find where to split both texts: at the most central phrase that each has once, or else in the middle."""
    ours, theirs = _unique_phrases(old), _unique_phrases(new)
    shared = ((place, theirs[phrase]) for phrase, place in ours.items() if phrase in theirs)
    middle = len(old) // 2, len(new) // 2
    return min(shared, key=lambda at: abs(at[0] - middle[0]) + abs(at[1] - middle[1]), default=middle)


def _unique_phrases(words: Sequence[str]) -> dict[tuple[str, ...], int]:
    phrases = list(zip(words, words[1:], words[2:], strict=False))
    times = Counter(phrases)
    return {phrase: place for place, phrase in enumerate(phrases) if times[phrase] == 1}
