"""Which days the migraine log covers, so that a day without an attack can count as free of one.

Coverage starts with the first attack that was logged within 14 days, or else on the first log's day. Before that, it
takes in an imported app's history, and a diary that was copied in, from three attacks in a row each within 45 days.
Both end at a silence of over 90 days.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

from diary.health import logs
from diary.health.logs import Log

# An attack that is logged within this many days shows that its owner was keeping track.
PROMPT_DAYS = 14
# Older attacks are a diary that was copied in, and no stray memories, once so many follow each other so closely.
DIARY_ATTACKS, DIARY_GAP_DAYS = 3, 45
# After a longer silence, a copied or imported diary is taken to have ended with its last attack.
SILENCE_DAYS = 90

Span = tuple[date, date]


def tracked(attacks: Sequence[Log], marks: Sequence[Log], last: date) -> set[date]:
    """Return the days up to `last` on which an attack would have been logged.

    `attacks` has one row for each, from its first day until its last. Of the `marks` on a day, the latest stands.
    """
    marked = {day: mark.kind for mark in marks for day in mark.days}
    free = [day for day, kind in marked.items() if kind == "free"]
    began = min([*free, *map(_tracking_since, attacks)], default=date.max)
    earlier = sorted((attack for attack in attacks if attack.day < began), key=lambda attack: attack.day)
    spans = [(began, last), *_diaries(earlier, _imported(attacks), began)]
    days = {day for first, end in spans for day in logs.days_from(first, min(end, last))}
    return {day for day in days if marked.get(day) != "unknown"}


def _tracking_since(attack: Log) -> date:
    written = attack.saved_at.date()
    return attack.day if (written - _last(attack)).days <= PROMPT_DAYS else written


def _imported(attacks: Sequence[Log]) -> list[Span]:
    """Return each app's span from its first attack to its last. Those were logged at the time, however sparsely."""
    by_app = defaultdict(list)
    for attack in attacks:
        if attack.source != "owner" and not attack.source.startswith("entry "):
            by_app[attack.source].append(attack)
    return [(min(row.day for row in rows), max(map(_last, rows))) for rows in by_app.values()]


def _diaries(earlier: Sequence[Log], imported: Sequence[Span], began: date) -> Iterator[Span]:
    """Yield the spans before `began` that a diary covers: each from where it starts until it falls silent."""
    starts = list(imported)
    for at in range(len(earlier) - DIARY_ATTACKS + 1):
        run = earlier[at : at + DIARY_ATTACKS]
        if all((second.day - _last(first)).days <= DIARY_GAP_DAYS for first, second in pairwise(run)):
            starts.append((run[0].day, _last(run[-1])))
    later, reached = [*((attack.day, _last(attack)) for attack in earlier), (began, began)], date.min
    for first, end in sorted(starts):
        if end > reached:
            for day, until in later:
                if (day - end).days <= SILENCE_DAYS:
                    end = max(end, until)
            reached = end
            yield first, end


def _last(attack: Log) -> date:
    return attack.until or attack.day
