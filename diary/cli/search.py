"""`recall search`, `day` and `reindex`."""

from contextlib import closing, suppress
from typing import Annotated, Any

import typer
from filelock import Timeout

from diary import limits
from diary.access.caller import OWNER
from diary.agenda import wording as agenda_wording
from diary.cli.health import ROOM, day_json
from diary.cli.terminal import AsJson, Since, Tags, Until, opened, progress, progress_bar, report, say, say_json
from diary.dates.arguments import parse_range
from diary.errors import BadInput, ModelError
from diary.health import summary
from diary.health.wording import day_block
from diary.home import Home
from diary.journal import calendar, listing, wording
from diary.journal import search as journal_search
from diary.journal.calendar import Note
from diary.journal.entry import Entry
from diary.overview import day as days
from diary.overview import indexing
from diary.overview import search as overview_search
from diary.search import index
from diary.search.request import Order
from diary.words import counted, one_line

Scope = Annotated[str | None, typer.Option(help="Look in this scope, or '*' for all.")]

CATCH_UP_SECONDS = 5
LISTED_DAYS = 36_600


def reindex(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Throw the index away first.")] = False,
    as_json: AsJson = False,
) -> None:
    """Complete the search index, and return when every vector is built. It resumes where it was stopped."""
    with opened() as home:
        documents = progress("Indexing words", indexing.total(home), indexing.fill(home, from_scratch=rebuild))
        try:
            passages = progress("Indexing meaning", _backlog(home), home.search.build())
            passages += progress("Indexing past work", home.search.later_backlog(), home.search.build(later=True))
        except ModelError as error:
            raise ModelError(f"{error}. Keyword search is complete, and works without it.") from None
    complete = (
        f"The index is complete: {counted(documents, 'item')}, with {counted(passages, 'passage')} newly embedded."
    )
    report(as_json, {"documents": documents, "passages_embedded": passages}, complete)


def build_vectors(home: Home, seconds: float) -> bool:
    """Embed waiting passages for `seconds` at most, unless a server is at it. Returns whether none is left."""
    if index.is_outdated(home.db):
        progress("Indexing words", indexing.total(home), indexing.fill(home))
    try:
        waiting = _backlog(home, wait=0)
    except ModelError as error:
        say(f"{error}.", err=True)
        waiting = None
    if waiting != 0:
        with suppress(Timeout), closing(home.search.build_meanwhile()) as steps:
            progress("Indexing meaning", waiting or 0, steps, seconds)
    return waiting is not None and not home.search.backlog()


def search(
    query: Annotated[list[str], typer.Argument(help="A question, or words to find.")],
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="Most results.")] = None,
    offset: Annotated[int, typer.Option(help="Results to skip.")] = 0,
    tags: Tags = None,
    since: Since = None,
    until: Until = None,
    scope: Scope = None,
    trashed: Annotated[bool, typer.Option("--trashed", help="Look in the trash.")] = False,
    also: Annotated[list[str] | None, typer.Option(help="A translation or other wording. May be repeated.")] = None,
    order: Annotated[Order | None, typer.Option(help="Default: as the question asks, or best.")] = None,
    as_json: AsJson = False,
) -> None:
    """Search by meaning and by keyword."""
    question = " ".join(query)
    limits.check_query(question)
    with opened() as home:
        selection = listing.Selection(scope, *parse_range(since, until, home.now()), ",".join(tags or []), trashed)
        limit = home.config.search_result_limit if limit is None else limit
        limits.check_page(limit, offset)
        build_vectors(home, CATCH_UP_SECONDS)
        found = overview_search.find(
            home, OWNER, question, selection, limit, offset, also=also or (), order=order or ""
        )
        if not scope and home.config.scopes:
            say("Collaborators' entries are searched only with --scope '*'.", dim=True, err=True)
    for remark in [*wording.understood(since, until, selection), *wording.remarks(found)]:
        say(remark, dim=True, err=True)
    if as_json:
        results = [_json(match.item) | {"passage": _passage(match)} for match in found.matches]
        span = found.span and {"first": found.span.first, "last": found.span.last}
        counts = {"total": found.total} | ({"capped": True, "with_words": found.with_words} if found.capped else {})
        say_json({**counts, "span": span, "loose": found.loose, "reduced": found.reduced, "results": results})
        return
    for match in found.matches:
        text = match.item.content
        _show(match.item, text if len(text) <= limits.WHOLE_CHARS else f"…{_passage(match)}…")
    if not found.total:
        say("Nothing relevant was found.")
    elif (seen := offset + len(found.matches)) < found.total:
        say(f"{seen} of {found.total}. For more, add --offset {seen}.", dim=True)
    if found.capped:
        say(found.summary(), dim=True)


def day(
    date: Annotated[list[str] | None, typer.Argument(help="The day. Default: today.")] = None,
    until: Annotated[str | None, typer.Option(help="Show a line a day, up to this one.")] = None,
    on_this_day: Annotated[bool, typer.Option("--on-this-day", help="Show this date in earlier years.")] = False,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Show a day's plans, summary, health and entries."""
    with opened(or_read_only=True) as home:
        first, last = days.named(home, OWNER, " ".join(date or []), until, scope)
        if until or last > first:
            if (last - first).days >= LISTED_DAYS:
                raise BadInput(f"--until shows at most {LISTED_DAYS:,} days, about 100 years. Choose an earlier day.")
            briefs = days.briefs(home, OWNER, first, last, scope)
            while briefs[-1].day < last:
                briefs += days.briefs(home, OWNER, briefs[-1].day, last, scope)[1:]
            _show_briefs(briefs, calendar.long_summaries(home, OWNER, first, last, scope), as_json)
            return
        look = days.on_this_day if on_this_day else days.view
        seen = look(home, OWNER, first, scope, limits.RESULTS)
        written = list(seen.page.entries)
        for offset in range(limits.RESULTS, seen.page.total, limits.RESULTS):
            written += look(home, OWNER, first, scope, limits.RESULTS, offset).page.entries
    if as_json:
        data = {"date": first, "notes": [*map(_json, seen.notes)], "entries": [*map(_json, written)]}
        health = {"health": day_json(seen.health.day)} if seen.health and day_block(seen.health.day) else {}
        work = {"projects": [project.as_json() for project in seen.projects]} if seen.projects else {}
        due = [*map(agenda_wording.occurrence_json, [*seen.overdue, *seen.agenda])]
        say_json(data | health | work | ({"agenda": due} if due else {}))
        return
    title = f"{first.day} {first:%B} in earlier years" if on_this_day else f"{first:%A} {first}"
    say(f"{title}: {counted(len(written), 'entry')}\n", bold=True)
    for note in seen.notes:
        _show(note, note.content)
    for heading, due_items in (("Overdue", seen.overdue), ("Agenda", seen.agenda)):
        if due_items:
            say(f"{agenda_wording.block(heading, due_items, ROOM, dated=heading == 'Overdue')}\n")
    if seen.health and (block := seen.health.text(ROOM)):
        say(f"{block}\n")
    if seen.projects:
        say(f"{seen.worked_on()}\n")
    for entry in written:
        _show(entry, entry.content)


def _backlog(home: Home, wait: float = -1) -> int:
    """How many passages wait for a vector. It first downloads the model, or waits `wait` seconds for who does."""
    if not home.search.has_model_files():
        say("Downloading the search model, once…", err=True)
        with progress_bar("Downloading", 100) as bar:
            home.search.require_model(lambda done, total: bar.update(100 * done // total - bar.pos), wait)
    return home.search.backlog()


def _json(item: Entry | Note | journal_search.Record) -> dict[str, Any]:
    if isinstance(item, Entry):
        return wording.entry_json(item)
    audience = {"restricted": item.audience.restricted, "scope": item.audience.scope}
    titled = {"id": item.id, "title": item.title} if isinstance(item, journal_search.Record) else {}
    return {"kind": item.kind, **titled, "date": item.day, "content": item.content, **audience}


def _passage(match: journal_search.Match) -> str:
    return match.item.content[slice(*match.passage)]


def _show(item: Entry | Note | journal_search.Record, text: str) -> None:
    say(item.heading(), bold=True)
    say(wording.readable(text))
    if isinstance(item, Entry):
        say(f"({item.audience.label}{', pinned' if item.pinned else ''})", dim=True)
    say()


def _brief_json(brief: days.Brief, summaries: list[Note]) -> dict[str, Any]:
    """A month's or a year's summary is among the notes of its first day."""
    notes = [*brief.notes, *(note for note in summaries if note.day == brief.day)]
    due = {"agenda": [*map(agenda_wording.occurrence_json, brief.agenda)]} if brief.agenda else {}
    return {"date": brief.day, "entries": brief.entries, "notes": [*map(_json, notes)]} | due


def _show_briefs(briefs: list[days.Brief], summaries: list[Note], as_json: bool) -> None:
    if as_json:
        say_json([_brief_json(brief, summaries) for brief in briefs])
        return
    for note in summaries:
        _show(note, note.content)
    for brief in briefs:
        notes = "".join(f"  {note.kind}: {one_line(note.content, 60)}" for note in brief.notes)
        if brief.agenda:
            notes += f"  agenda: {one_line('; '.join(each.content for each in brief.agenda), 60)}"
        if brief.health and brief.health.personal:
            notes += f"  health: {one_line(summary.brief(brief.health), 80)}"
        say(f"{brief.day} {brief.day:%a}  {counted(brief.entries, 'entry'):<11}{notes}".rstrip())
