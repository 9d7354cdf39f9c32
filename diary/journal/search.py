"""Asks search for entries, plans and summaries, and loads what it finds under the visibility rule once more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache

from sqlalchemy import Executable, bindparam, select

from diary import limits
from diary.access.caller import Audience, Caller, visible
from diary.dates.questions import Question, read_question
from diary.dates.rules import Span
from diary.errors import BadInput
from diary.home import Home
from diary.journal import calendar, entry, listing
from diary.journal.calendar import Note
from diary.journal.entry import Ages, Entry, Tier
from diary.search import index
from diary.search.request import Among, Embeddings, Hit, Order, Request, parse_order
from diary.store.database import one_of
from diary.store.tables import day_notes, entries
from diary.words import counted

NEAREST = 3


@dataclass(frozen=True)
class Record:
    """A result that another feature has put into words, such as a card of facts."""

    kind: str
    id: int
    title: str
    content: str
    audience: Audience
    day: date

    def heading(self) -> str:
        return f"--- {self.title} ---"


@dataclass(frozen=True)
class Source:
    """Another feature's records, to be searched with the entries."""

    kind: str
    among: Among
    load: Callable[[Sequence[int]], Mapping[int, Record]]
    """Maps the ids of hits to results that the caller may read. Hits may share a result, or have none."""
    leading: Sequence[Record] = ()
    """Results that come first, however the rest are ranked."""


@dataclass(frozen=True)
class Match:
    item: Entry | Note | Record
    passage: tuple[int, int]
    """Where in its text it matches best."""


@dataclass(frozen=True)
class Found:
    matches: list[Match]
    total: int
    span: Span | None
    reduced: str | None
    only_timely: bool = False
    """Nothing matches the question's words: these are from the time that it names."""
    empty_span: bool = False
    """The question asks only for a time, and there is nothing from it."""
    loose: bool = False
    """Even the best is barely relevant."""
    order: Order = "best"
    nearest: Sequence[int] = ()
    """When nothing is relevant, the ids of entries that came close."""
    capped: bool = False
    """The ranking stopped at the limit on results, so `total` is no count."""
    with_words: int = 0
    """If it did, how many records have every word of the question."""

    def summary(self) -> str:
        """The line above the results."""
        if not self.capped:
            return f"{counted(self.total, 'result')}{f', {self.order} first' if self.total > 1 else ''}."
        exact = f" In all, {self.with_words:,} have every word of the query." if self.with_words > self.total else ""
        return f"These are the {self.order} {self.total}, and no count.{exact} Narrow the dates to reach the rest."


def find(
    home: Home,
    caller: Caller,
    question: str,
    selection: listing.Selection,
    limit: int,
    offset: int = 0,
    *,
    leave_out: Sequence[Entry | Note] = (),
    choosy: bool = False,
    also: Sequence[str] = (),
    order: str = "",
    sources: Sequence[Source] = (),
    read: Question | None = None,
    begun: Embeddings | None = None,
) -> Found:
    """Search the selection's entries, plans and summaries.

    Its limit on tiers does not hold for days that it or the question names. Without an `order`, the question's own
    words may ask for the latest or the first. A caller that has already `read` the question's time, or `begun` to embed
    it, hands that on.
    """
    limits.check_query(question)
    limits.check_page(limit, offset)
    if not question.strip():
        raise BadInput("The query is blank. Say what to look for, or list entries instead.")
    listing.check_scope(home, caller, selection.scope)
    asked = read or read_question(question, home.now().date())
    span = None if asked.span and asked.span.vague and selection.dated else asked.span
    if selection.dated:
        selection = replace(selection, oldest_tier=Tier.COLD)

    # A context has room for only a few entries, and wants the best.
    chosen = parse_order(order or (not choosy and asked.order) or "best")
    request = Request(
        question if chosen == "best" else asked.text,
        _kinds(home, caller, selection, span) | {source.kind: source.among for source in sources},
        span,
        selection.since,
        selection.until,
        selection.trashed,
        choosy,
        also,
        chosen,
        about_life=True,
    )
    ranking = home.search.find(caller, request, begun)
    shown = {(entry.KIND if isinstance(item, Entry) else calendar.KIND, item.id) for item in leave_out}
    hits = [hit for hit in ranking.hits if (hit.kind, hit.ref) not in shown]
    leading = [record for source in sources for record in source.leading] if chosen == "best" else []
    if ranking.verdict == "unrelated" and not leading:
        nearest = _load(home, caller, selection, [hit for hit in hits if hit.kind == entry.KIND][:NEAREST])
        return Found([], 0, span, ranking.reduced, nearest=[match.item.id for match in nearest])
    results = _with_records(leading, [] if ranking.verdict == "unrelated" else hits, sources)
    matches = _load(home, caller, selection, results[offset : offset + limit])
    verdict = "relevant" if leading else ranking.verdict
    found = Found(matches, len(results), span, ranking.reduced, only_timely=verdict == "timely")
    found = replace(found, empty_span=bool(span) and not results, loose=verdict == "loose", order=request.order)
    if len(ranking.hits) == limits.RESULTS and not choosy:
        return replace(found, capped=True, with_words=ranking.with_words)
    return found


def languages(home: Home, caller: Caller, scope: str | None) -> list[str]:
    """The languages of the entries that the caller may read, commonest first."""
    return home.search.languages(caller, {entry.KIND: Among(scope)})


def _kinds(home: Home, caller: Caller, selection: listing.Selection, span: Span | None) -> dict[str, Among]:
    entries_among, notes_among = Among(selection.scope), Among(caller.reach(selection.scope))
    tagged = bool(selection.tags.strip())
    if tagged or selection.oldest_tier is not Tier.COLD:
        chosen = select(entries.c.id).where(listing.condition(home, caller, selection))
        lately = select(day_notes.c.id).where(day_notes.c.day >= Ages.at_present(home).cold_before.date())
        with home.db.read() as conn:
            entry_ids, note_ids = set(conn.scalars(chosen)), set(conn.scalars(lately))
            if span and selection.oldest_tier is not Tier.COLD:
                named = replace(selection, since=span.first, until=span.last, oldest_tier=Tier.COLD)
                in_span = day_notes.c.day.between(span.first, span.last)
                for ids, table, within in (
                    (entry_ids, entries, listing.condition(home, caller, named)),
                    (note_ids, day_notes, in_span),
                ):
                    no_gap = (~table.c.day.between(gap.first, gap.last) for gap in span.gaps)
                    ids.update(conn.scalars(select(table.c.id).where(within, *no_gap)))
        entries_among = replace(entries_among, refs=list(entry_ids))
        notes_among = replace(notes_among, refs=() if tagged else list(note_ids))
    return {entry.KIND: entries_among, calendar.KIND: notes_among}


def _with_records(leading: Sequence[Record], hits: Sequence[Hit], sources: Sequence[Source]) -> list[Hit | Record]:
    """Put the sources' records in the place of their hits, each once."""
    loaded = {source.kind: source.load([hit.ref for hit in hits if hit.kind == source.kind]) for source in sources}
    results: dict[tuple[str, int], Hit | Record] = {(record.kind, record.id): record for record in leading}
    for hit in hits:
        if hit.kind not in loaded:
            results[hit.kind, hit.ref] = hit
        elif record := loaded[hit.kind].get(hit.ref):
            results.setdefault((record.kind, record.id), record)
    return list(results.values())


def _load(home: Home, caller: Caller, selection: listing.Selection, results: Sequence[Hit | Record]) -> list[Match]:
    hits = [each for each in results if isinstance(each, Hit)]
    items: dict[tuple[str, int], Entry | Note] = {}
    if note_ids := [hit.ref for hit in hits if hit.kind == calendar.KIND]:
        notes = calendar.matching(home, caller, selection.scope, one_of(day_notes.c.id, note_ids) & calendar.CURRENT)
        items.update({(calendar.KIND, note.id): note for note in notes})
    ids = [hit.ref for hit in hits if hit.kind == entry.KIND]
    with home.db.read() as conn:
        rows = conn.execute(_visible_by_id(caller, selection.scope, selection.trashed), {"ids": ids})
        items.update({(entry.KIND, row.id): Entry.from_row(row) for row in rows})
        return [
            Match(each, (0, 0))
            if isinstance(each, Record)
            else Match(items[each.kind, each.ref], index.extent(conn, each.passage))
            for each in results
            if isinstance(each, Record) or (each.kind, each.ref) in items
        ]


@lru_cache(maxsize=64)  # building a statement takes longer than running it
def _visible_by_id(caller: Caller, scope: str | None, trashed: bool) -> Executable:
    in_place = entries.c.trashed_at.is_not(None) == trashed
    return select(entries).where(entries.c.id.in_(bindparam("ids")), visible(caller, entries, scope), in_place)
