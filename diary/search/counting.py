"""Counts the entries that have some targets, from the index's lists of matches.

It reads only the passages in which a word's neighbours decide, such as "Pavla jsem potkal".
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from diary.search import spellings, terms
from diary.search.cache import Cache, Ints
from diary.search.forms import Target
from diary.search.request import Request, Tally, Wanted
from diary.search.spellings import Spelling
from diary.store import sqlite3

_EPOCH = date(1970, 1, 1).toordinal()


def count(
    db: sqlite3.Connection, cache: Cache, partitions: Collection[int], request: Request, wanted: Wanted, latest: int
) -> Tally:
    """Count the documents of these partitions, within the request's days, that have what is wanted."""
    is_open = np.zeros(max(partitions, default=0) + 2, np.bool_)
    is_open[list(partitions)] = True
    first, last = (request.since or date.min).toordinal(), (request.until or date.max).toordinal()

    def asked_about(expression: str) -> Ints:
        passages = cache.postings(db, expression).astype(np.intp)
        owners = cache.owner.take(passages)
        asked = is_open.take(cache.partition.take(owners), mode="clip")
        if request.since or request.until:
            days = cache.day.take(owners)
            asked &= (days >= first) & (days <= last)
        return passages if asked.all() else passages[asked]

    targets = {target for parts in wanted for part in parts for target in part}
    found = {
        target: [(form, cache.owner.take(passages)) for form, passages in _forms(db, cache, target, asked_about)]
        for target in targets
    }

    def having(part: Iterable[Target]) -> NDArray[np.bool_]:
        marked = np.zeros(len(cache.day), np.bool_)
        for _, owners in (each for target in part for each in found[target]):
            marked[owners] = True
        return marked

    counted = np.zeros(len(cache.day), np.bool_)
    for parts in wanted:
        counted |= reduce(np.logical_and, map(having, parts))
    documents = np.flatnonzero(counted)
    forms = {form for each in found.values() for form, owners in each if counted.take(owners).any()}
    return tally(cache.ref.take(documents), cache.day.take(documents), forms, latest)


def _forms(
    db: sqlite3.Connection, cache: Cache, target: Target, matching: Callable[[str], Ints]
) -> Iterator[tuple[str, Ints]]:
    """Yield each way in which the diary spells the target, as its form and the passages that have it."""
    known = spellings.under(db, target.index_keys(cache.written))
    tags = {token: seen for token, seen in known.items() if target.is_tag(seen)}
    yield from ((f"#{seen.word}", matching(terms.phrase([token]))) for token, seen in tags.items())
    runs: list[list[str]] = [[]] if target.words else []
    for word in target.words:
        fitting = [
            t for t, seen in known.items() if target.fits(word, seen) or target.fits(word, seen.with_every_clue())
        ]
        longer = ([*run, token] for run in runs for token in fitting if not run or _alike(known[run[0]], known[token]))
        # Or the runs would multiply with each word.
        runs = [run for run in longer if len(cache.postings(db, terms.phrase(run)))]
    for run in runs:
        spelt, expression = [known[token] for token in run], terms.phrase(run)
        form, fits = target.form(spelt), all(map(target.fits, target.words, spelt))
        if fits and all(map(target.fits, target.words, map(Spelling.with_every_clue, spelt))):
            yield form, matching(expression)
            continue
        doubtful = matching(
            f"({expression}) AND ({_near_a_subject(spelt[0])})" if target.kind == "name" else expression
        )
        if fits:
            yield form, np.setdiff1d(matching(expression), doubtful)
        query = "SELECT p.id, p.text FROM json_each(?) CROSS JOIN search_passages p ON p.id = value"
        texts = db.execute(query, (json.dumps(doubtful.tolist()),))
        yield form, np.array([number for number, text in texts if _has(text, target, spelt, form)], np.intp)


def _has(text: str, target: Target, spelt: Sequence[Spelling], form: str) -> bool:
    """Whether spellings count in a passage that has them. For one word, its clues are all there is to read."""
    if target.kind != "word" or len(spelt) > 1:
        return form in target.found_in(text)
    uses = (spelt[0]._replace(clues=clues) for clues in spellings.clues_to(spelt[0].word, text))
    return any(target.fits(target.words[0], seen) for seen in uses)


def _near_a_subject(name: Spelling) -> str:
    """Build the expression for where a name may be an object. A name opens too many sentences to read them all."""
    spelt = terms.phrase(terms.words(name.word))
    return " OR ".join(f'NEAR({spelt} "{word}", 1)' for word in spellings.SUBJECT_WORDS)


def _alike(one: Spelling, other: Spelling) -> bool:
    """Whether they can stand in one passage."""
    return (one.language, one.spoken) == (other.language, other.spoken)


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
