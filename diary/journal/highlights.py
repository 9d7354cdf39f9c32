"""Chooses the entries that tell what happened in a span, without the model.

An event brings words that the diary otherwise lacks, and the days around it use them too: a town, "wedding", "ward".
Routine words are everywhere, and the rare words of a long note come up once. Only what the caller sees is weighed.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select

from diary.access.caller import Caller
from diary.dates.vocabulary import MONTHS, WEEKDAYS
from diary.home import Home
from diary.journal import listing
from diary.journal.listing import Selection
from diary.search import languages, terms
from diary.store.tables import entries

READ_CHARS = 400
# Words are rare or common among so many entries in a row, so that each stage of a life has its own routine.
GROUP = 2_000
LEAST_GROUP = 400
NEAR_DAYS = 7
TELLING_WORDS = 5
STEM_CHARS = 6
PERIODS = 12
# What a pin or a word such as "wedding" multiplies a score by, unless that word is in use on many days.
FAVOURED = 1.6
MILESTONE_DAYS = 12


@dataclass(frozen=True)
class _Candidate:
    id: int
    day: int
    words: dict[str, float]
    """Its most telling ones, with their weights."""

    def score(self, told: Counter[str]) -> float:
        return sum(weight / (1 + 2 * told[word]) for word, weight in self.words.items())


def choose(home: Home, caller: Caller, selection: Selection, most: int) -> list[int]:
    """Return the ids of up to `most` entries. Any first part of the list is spread over the whole span."""
    left = list(_candidates(home, caller, selection))
    if not left:
        return []
    first, last = min(each.day for each in left), max(each.day for each in left)

    def period(candidate: _Candidate) -> int:
        return (candidate.day - first) * PERIODS // (last - first + 1)

    told, per_period, days = Counter[str](), Counter[int](), Counter[int]()

    def worth(candidate: _Candidate) -> tuple[bool, float]:
        crowding = (1 + per_period[period(candidate)] / 4) * (1 + days[candidate.day])
        return not per_period[period(candidate)], candidate.score(told) / crowding

    by_period = defaultdict(list)
    for candidate in left:
        by_period[period(candidate)].append(candidate)
    left = [each for some in by_period.values() for each in heapq.nlargest(max(most, 60), some, key=worth)]
    chosen: list[int] = []
    while left and len(chosen) < most:
        best = max(left, key=worth)
        left.remove(best)
        chosen.append(best.id)
        told.update(best.words.keys())
        per_period[period(best)] += 1
        days.update([best.day - 1, best.day, best.day, best.day + 1])
    return chosen


def _candidates(home: Home, caller: Caller, selection: Selection) -> Iterator[_Candidate]:
    opening = func.substr(entries.c.content, 1, READ_CHARS).label("opening")
    query = select(entries.c.id, entries.c.day, entries.c.pinned_tier, opening)
    with home.db.read() as conn:
        within = query.where(listing.condition(home, caller, selection)).order_by(entries.c.day, entries.c.id)
        before: Sequence[Row[*tuple[Any, ...]]] = []
        for rows in conn.execute(within).partitions(GROUP):
            # A week alone does not show what is routine.
            lacking = max(LEAST_GROUP - len(rows), 0)
            if lacking and not before:
                earlier = listing.condition(home, caller, Selection(selection.scope)), entries.c.day < rows[0].day
                before = conn.execute(query.where(*earlier).order_by(entries.c.day.desc()).limit(lacking)).all()[::-1]
            yield from _weighed([*before[len(before) - lacking :], *rows], len(rows))
            before = rows


def _weighed(rows: Sequence[Row[*tuple[Any, ...]]], wanted: int) -> Iterator[_Candidate]:
    """Weigh the words of the last `wanted` rows, which are in order of days."""
    words = [_words(row.opening) for row in rows]
    uses: dict[str, list[int]] = defaultdict(list)
    often = Counter(word for its_words in words for word in its_words)
    for row, its_words in zip(rows, words, strict=True):
        day = row.day.toordinal()
        for word in its_words:
            if uses[word][-1:] != [day]:
                uses[word].append(day)
    for row, its_words in zip(rows[-wanted:], words[-wanted:], strict=True):
        day, weights = row.day.toordinal(), {}
        for word in its_words:
            days = uses[word]
            near = bisect_right(days, day + NEAR_DAYS) - bisect_left(days, day - NEAR_DAYS)
            weights[word] = (
                math.log(1 + len(rows) / len(days))
                * math.log(1 + near * min(often[word] / len(days), 2))
                * math.sqrt(near / len(days))
            )
        # More words are more chances to have rare ones.
        scale = 1 / max(len(its_words), 20) ** 0.25
        if row.pinned_tier is not None or any(len(uses[word]) <= MILESTONE_DAYS for word in its_words & _MILESTONES):
            scale *= FAVOURED
        best = heapq.nlargest(TELLING_WORDS, weights, key=lambda word: (weights[word], word))
        yield _Candidate(row.id, day, {word: weights[word] * scale for word in best})


def _words(text: str) -> set[str]:
    """Return the text's words, cut short so that most inflected forms are one in any language."""
    found = set(terms.words(text)) - languages.STOP_WORDS
    return {word if word in _MILESTONES else word[:STEM_CHARS] for word in found - _OF_TIME if word.isalpha()}


# These come in bursts with no event behind them.
_OF_TIME = frozenset([*MONTHS, *WEEKDAYS])
# A diary may give each of these a single line.
_MILESTONES = frozenset(
    """born pregnant died funeral wedding married engaged divorce diagnosed diagnosis surgery accident graduated
    graduation promoted resigned fired hired retired adopted
    narodil narodila tehotna zemrel zemrela umrel umrela pohreb svatba svatbu rozvod diagnoza operace operaci nehoda
    promoce povysili vypoved prestehovali stehovani""".split()
)
