"""A span of any length, summed up: its figures, people, tags, changes, summaries and telling entries.

Figures go by month, or by year past 36 months. A year's or month's summary replaces those of its days.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from statistics import fmean

from diary import limits
from diary.access import activity
from diary.access.caller import ALL_SCOPES, Caller
from diary.dates.arguments import parse_span
from diary.dates.questions import read_question
from diary.dates.rules import same_day
from diary.errors import BadInput
from diary.facts import cards, profiles, suggestions
from diary.facts import wording as fact_wording
from diary.facts.card import Card
from diary.health import metrics, values
from diary.home import Home
from diary.journal import calendar, highlights, listing, mentions, tags, wording
from diary.journal.calendar import Note
from diary.journal.entry import Entry
from diary.journal.listing import Selection
from diary.search import languages
from diary.words import counted, one_line

HIGHLIGHTS = 40
MOST_NAMED = 15
# Past this many months, the figures go by year.
MOST_MONTHS = 36
MEASURED = ("mood", "sleep")

FIGURES_CHARS = 3_500
CHANGES_CHARS = 2_500
SUMMARIES_CHARS = 8_000
SHORTEST_EXCERPT = 260
# What a heading and the mark of an excerpt add to a text.
FRAME_CHARS = 120


@dataclass(frozen=True)
class Mean:
    value: float
    days: int
    shown: str


@dataclass(frozen=True)
class Period:
    name: str
    """Such as 2026-03, or 2026."""
    entries: int
    days: int
    means: Mapping[str, Mean]
    """Of those in `MEASURED` that it has."""


@dataclass(frozen=True)
class Person:
    name: str
    entries: int
    card: Card | None


@dataclass(frozen=True)
class Review:
    first: date
    last: date
    entries: int
    days: int
    periods: list[Period]
    """Those that have anything."""
    people: list[Person]
    tags: tags.Page
    changes: list[cards.Change]
    summaries: list[Note]
    """Those of years and months, and of the days that none of them covers."""
    highlights: list[Entry]
    """In the order chosen, so that any first part is spread over the span."""


def span_of(home: Home, selection: Selection, question: str = "") -> Selection:
    """Give a selection without dates those that the question names, or else the past twelve months."""
    limits.check_query(question)
    if selection.dated:
        return selection
    now = home.now()
    try:
        span = read_question(question, now.date()).span or parse_span(question, now)
    except BadInput:
        return replace(selection, since=same_day("year", -1, now.date()) + timedelta(1), until=now.date())
    return replace(selection, since=span.first if span.first > date.min else None, until=span.last)


def of(home: Home, caller: Caller, selection: Selection, most: int = HIGHLIGHTS) -> Review:
    """Review the selection. An open start is the first entry, and an open end is today or the last entry."""
    limits.check_limit(most)
    listing.check_scope(home, caller, selection.scope)
    by_day = listing.count_by_day(home, caller, selection)
    last = selection.until or max(home.now().date(), selection.since or date.min, *by_day)
    first = selection.since or min(by_day, default=last)
    selection = replace(selection, since=first, until=last)
    chosen = highlights.choose(home, caller, selection, most)
    loaded = listing.page(home, caller, replace(selection, ids=chosen), most).entries
    # Only entries have tags.
    whole = not selection.tags.strip()
    with_health = whole and caller.privileged and selection.scope in (None, ALL_SCOPES)
    return Review(
        first,
        last,
        sum(by_day.values()),
        len(by_day),
        _periods(by_day, _measured(home, first, last) if with_health else {}),
        _people(home, caller, selection) if by_day else [],
        tags.page(home, caller, selection, MOST_NAMED),
        cards.changed(home, caller, first, last, selection.scope) if whole else [],
        _summaries(home, caller, first, last, selection.scope) if whole else [],
        sorted(loaded, key=lambda entry: chosen.index(entry.id)),
    )


def as_text(review: Review, room: int = wording.BUDGET) -> str:
    """Word a review in at most `room` characters. The entries take what the rest leaves."""
    written = f"{counted(review.entries, 'entry')} on {counted(review.days, 'day')}" if review.days else "no entries"
    named = ", ".join(f"{one_line(person.name, 40)} {person.entries:,}" for person in review.people)
    tagged = ", ".join(f"{one_line(tag.name, 40)} {tag.entries:,}" for tag in review.tags.tags)
    if more := review.tags.total - len(review.tags.tags):
        tagged += f", and {more:,} more"
    unit = "month" if all("-" in period.name for period in review.periods) else "year"
    changes = [one_line(fact_wording.change(change), 200) for change in review.changes]
    text = wording.paragraphs(
        f"Review of {review.first} to {review.last}: {written}.",
        _listed(f"By {unit}", [*map(_line, review.periods)], FIGURES_CHARS),
        named and f"People and places, by entries that name them: {named}.",
        tagged and f"Tags, by entries: {tagged}.",
        _listed("Facts that changed", changes, CHANGES_CHARS),
        *_summary_blocks(review.summaries),
    )
    return wording.paragraphs(text, *_entry_blocks(review, room - len(text) - 200))


def _measured(home: Home, first: date, last: date) -> values.Series:
    with home.db.read() as conn:
        series = values.between(conn, first, last)
    found = {day: each for day, each in series.items() if not each.keys().isdisjoint(MEASURED)}
    activity.read("health", *found)
    return found


def _periods(by_day: Mapping[date, int], series: values.Series) -> list[Period]:
    days = sorted({*by_day, *series})
    width = 7 if len({(day.year, day.month) for day in days}) <= MOST_MONTHS else 4
    grouped = defaultdict(list)
    for day in days:
        grouped[day.isoformat()[:width]].append(day)
    periods = []
    for name, its_days in grouped.items():
        counts, means = [by_day[day] for day in its_days if day in by_day], {}
        for metric in MEASURED:
            if known := [series[day][metric] for day in its_days if metric in series.get(day, {})]:
                means[metric] = Mean(fmean(known), len(known), metrics.describe(metric).shown(round(fmean(known), 1)))
        periods.append(Period(name, sum(counts), len(counts), means))
    return periods


def _people(home: Home, caller: Caller, selection: Selection) -> list[Person]:
    everyone = cards.everyone(home, caller, selection.scope)
    found = [
        Person(card.name, mentions.count(home, caller, [[names]], selection).entries, card)
        for card in everyone
        if not card.is_me and (names := profiles.names_of(home, caller, everyone, card))
    ]
    # An imported past has no cards yet.
    others = cards.all_names(everyone)
    frequent = [name for name, _ in suggestions.frequent(home, caller, everyone, selection)]
    in_full_names = {word for name in frequent if " " in name for word in name.split()}
    for name in frequent:
        if name not in in_full_names and any(map(languages.may_be_a_name, name.split())):
            found.append(Person(name, mentions.of_names(home, caller, [name], selection, others=others).entries, None))
    named = sorted((person for person in found if person.entries), key=lambda person: -person.entries)[:MOST_NAMED]
    cards.shown(person.card for person in named if person.card)
    return named


def _summaries(home: Home, caller: Caller, first: date, last: date, scope: str | None) -> list[Note]:
    longer = calendar.long_summaries(home, caller, first, last, scope)
    covered = {(note.period, note.audience.scope) for note in longer if not note.by_guest}
    daily = (note for note in calendar.between(home, caller, first, last, scope) if note.kind == "summary")
    return longer + [
        note for note in daily if covered.isdisjoint((note.period[:width], note.audience.scope) for width in (4, 7))
    ]


def _line(period: Period) -> str:
    written = f"{counted(period.entries, 'entry')} on {counted(period.days, 'day')}" if period.days else "no entries"
    means = (f"; mean {name} {mean.shown} ({counted(mean.days, 'day')})" for name, mean in period.means.items())
    return f"{period.name}: {written}{''.join(means)}"


def _listed(title: str, lines: Sequence[str], room: int) -> str:
    """Put lines under a title. Of too many, it keeps some from all through, and says so."""
    kept = _thinned(lines, room)
    cut = f" ({len(kept)} of {len(lines):,}; a shorter span has the rest)" if len(kept) < len(lines) else ""
    return "\n".join([f"=== {title}{cut} ===", *kept]) if lines else ""


def _thinned(blocks: Sequence[str], room: int) -> list[str]:
    """Return as many blocks as fit, at even steps."""
    for number in range(min(len(blocks), room // 20), 0, -1):
        kept = [blocks[place * len(blocks) // number] for place in range(number)]
        if sum(len(block) + 2 for block in kept) <= room:
            return kept
    return []


def _summary_blocks(notes: Sequence[Note]) -> list[str]:
    """Word the summaries of years, then of months in the room left, then of days."""
    shown: list[str] = []
    room = SUMMARIES_CHARS
    for kind in ("year summary", "month summary", "summary"):
        if some := [note for note in notes if note.kind == kind]:
            width = max(room // len(some) - FRAME_CHARS - 20, SHORTEST_EXCERPT)
            kept = _thinned([_block(note, width) for note in some], room)
            room -= sum(len(block) + 2 for block in kept)
            shown += kept
    cut = f" ({len(shown)} of {len(notes):,}; diary_day has the rest)" if len(shown) < len(notes) else ""
    return [f"=== Stored summaries{cut} ===", *shown] if notes else []


def _entry_blocks(review: Review, room: int) -> list[str]:
    if not review.highlights:
        return []
    blocks: list[str] = []
    # Short entries leave room for more of the long ones.
    for width in (limits.WHOLE_CHARS, 800, 500, 360, SHORTEST_EXCERPT):
        blocks = [_block(entry, width) for entry in review.highlights]
        if sum(len(block) + 2 for block in blocks) <= room:
            break
    kept = dict(zip(wording.fitting(blocks, room=room), review.highlights, strict=False))
    title = (
        f"The {len(kept)} most distinctive of {review.entries:,} entries" if len(kept) < review.entries else "Entries"
    )
    return [f"=== {title}, oldest first ===", *sorted(kept, key=lambda block: (kept[block].at.date(), kept[block].at))]


def _block(item: Entry | Note, width: int) -> str:
    return wording.blocks([item], wording.BUDGET, width)[0]
