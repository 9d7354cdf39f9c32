"""Counts the entries that have some targets, from the cache's arrays.

Passages never change, so each is checked for a target once, when a count first takes it in. After that a count reads no
text, and touches only the array cells of its matches.
"""

import json
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache, reduce

import numpy as np
from numpy.typing import NDArray

from diary.search.cache import Cache, Ints
from diary.search.forms import Target
from diary.search.request import Request, Tally, Wanted
from diary.store import sqlite3

REMEMBERED_TARGETS = 4096
_NONE = np.empty(0, np.intp)
_EPOCH = date(1970, 1, 1).toordinal()

_PASSAGES = "SELECT p.id, p.text FROM json_each(?) CROSS JOIN search_passages p ON p.id = value"
_TAGS = """
SELECT entry_id, group_concat(tag, char(0x1f)) FROM entry_tags
WHERE entry_id IN (SELECT value FROM json_each(?)) GROUP BY entry_id
"""

Mask = NDArray[np.bool_]


@dataclass
class _Checked:
    expression: str
    upto: int = 0
    """The last candidate that the index has named."""
    waiting: Ints = field(default_factory=lambda: _NONE)
    """The candidates that no count has asked about yet, such as those of other years."""
    passages: dict[str, Ints] = field(default_factory=dict)
    """Those that have the target, by its form."""


class Counts:
    """What one cache's passages are known to have."""

    def __init__(self, cache: Cache) -> None:
        self.cache = cache
        self._checked: OrderedDict[Target, _Checked] = OrderedDict()

    def tally(
        self, db: sqlite3.Connection, partitions: Collection[int], request: Request, wanted: Wanted, latest: int
    ) -> Tally:
        """Count the documents of these partitions, within the request's days, that have what is wanted."""
        cache = self.cache
        is_open = np.zeros(max(partitions, default=0) + 2, np.bool_)
        is_open[list(partitions)] = True
        first, last = (request.since or date.min).toordinal(), (request.until or date.max).toordinal()

        def is_asked(passages: Ints) -> Mask:
            owners = cache.owner[passages]
            days = cache.day[owners]
            asked: Mask = is_open.take(cache.partition[owners], mode="clip") & (days >= first) & (days <= last)
            return asked

        found: dict[Target, dict[str, Ints]] = {}
        for target in {target for parts in wanted for part in parts for target in part}:
            by_form = self._passages(db, target, is_asked)
            found[target] = {form: cache.owner[passages[is_asked(passages)]] for form, passages in by_form.items()}

        def having(part: Iterable[Target]) -> Ints:
            return _union(owners for target in part for owners in found[target].values())

        documents = _union(reduce(np.intersect1d, map(having, parts)) for parts in wanted)
        counted = np.zeros(len(cache.day), np.bool_)
        counted[documents] = True
        forms = {form for each in found.values() for form, owners in each.items() if counted[owners].any()}
        return tally(cache.ref[documents], cache.day[documents], forms, latest)

    def _passages(self, db: sqlite3.Connection, target: Target, is_asked: Callable[[Ints], Mask]) -> dict[str, Ints]:
        """Map the target's forms to passages that have them, among which are all that are asked about."""
        checked = self._checked.pop(target, None)
        expression = _expression(target, frozenset(self.cache.written))
        if not checked or checked.expression != expression:
            checked = _Checked(expression)
        candidates = self.cache.postings(db, expression)
        if len(new := candidates[np.searchsorted(candidates, checked.upto, "right") :]):
            checked.waiting, checked.upto = np.concatenate([checked.waiting, new]), int(new[-1])
        if len(checked.waiting) and (due := is_asked(checked.waiting)).any():
            for form, ids in self._read(db, target, checked.waiting[due]).items():
                checked.passages[form] = np.concatenate([checked.passages.get(form, _NONE), ids])
            checked.waiting = checked.waiting[~due]
        self._checked[target] = checked
        if len(self._checked) > REMEMBERED_TARGETS:
            self._checked.popitem(last=False)
        return checked.passages

    def _read(self, db: sqlite3.Connection, target: Target, passages: Ints) -> dict[str, list[int]]:
        """Check the text of these passages, and the tags of the entries that they open."""
        cache, owners = self.cache, self.cache.owner[passages]
        opening = cache.first[owners] == passages
        entries = cache.ref[owners[opening]].tolist()
        firsts = dict(zip(entries, passages[opening].tolist(), strict=True))
        tags = {firsts[entry]: joined.split("\x1f") for entry, joined in db.execute(_TAGS, (json.dumps(entries),))}
        ids = passages.tolist()
        spoken = dict(zip(ids, cache.language[passages].view("S2").astype(str).tolist(), strict=True))
        by_form: dict[str, list[int]] = {}
        for passage, text in db.execute(_PASSAGES, (json.dumps(ids),)):
            for form in target.found_in(text, tags.get(passage, ()), spoken[passage]):
                by_form.setdefault(form, []).append(passage)
        return by_form


def tally(refs: Sequence[int] | Ints, days: Sequence[int] | Ints, forms: Iterable[str], latest: int) -> Tally:
    """Sum up distinct documents, given with the ordinals of their days."""
    if not len(refs):
        return Tally()
    ids, ordinals = np.asarray(refs), np.asarray(days)
    start = int(ordinals.min())
    per_day = np.bincount(ordinals - start)
    used = np.flatnonzero(per_day)
    ends = np.array([start, start + used[-1]]) - _EPOCH
    first_month, last_month = ends.astype("datetime64[D]").astype("datetime64[M]")
    months = np.arange(first_month, last_month + 1).astype("datetime64[D]")
    edges = np.maximum(months.astype(np.intp) + _EPOCH - start, 0)
    sums = np.add.reduceat(per_day, edges).tolist(), np.add.reduceat(np.minimum(per_day, 1), edges).tolist()
    by_month = {month: (entries, days) for month, entries, days in zip(months.tolist(), *sums, strict=True) if days}
    recent = ids[ordinals >= start + used[-latest:][0]].tolist() if latest else []
    first, last = date.fromordinal(start), date.fromordinal(start + int(used[-1]))
    return Tally(len(ids), len(used), first, last, by_month, sorted(forms, key=lambda form: (len(form), form)), recent)


@lru_cache(maxsize=REMEMBERED_TARGETS)
def _expression(target: Target, written: frozenset[str]) -> str:
    return target.expression(written)


def _union(lists: Iterable[Ints]) -> Ints:
    joined = np.sort(np.concatenate([_NONE, *lists]), kind="stable")
    distinct: Ints = joined[np.diff(joined, prepend=-1) != 0]
    return distinct
