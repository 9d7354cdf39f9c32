"""`recall count`, `review` and `tags`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, Since, Tags, Until, opened, report, say, say_records
from diary.dates.arguments import parse_range, parse_span
from diary.facts import wording as fact_wording
from diary.home import Home
from diary.journal import tags as journal_tags
from diary.journal import wording
from diary.journal.listing import Selection
from diary.overview import count as counts
from diary.overview import review as reviews

Scope = Annotated[str | None, typer.Option(help="Look in this scope, or '*' for all.")]


def count(
    query: Annotated[list[str] | None, typer.Argument(help="A word, name, #tag or question. Default: all.")] = None,
    also: Annotated[list[str] | None, typer.Option(help="Another word that counts. May be repeated.")] = None,
    tags: Tags = None,
    since: Since = None,
    until: Until = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Count the entries and days with a word, a name or a tag, by month."""
    with opened() as home:
        counted = counts.of(home, OWNER, " ".join(query or []), _selection(home, since, until, tags, scope), also or ())
    found = counted.found
    months = [{"month": day.isoformat()[:7], "entries": n, "days": days} for day, (n, days) in found.by_month.items()]
    data = {name: getattr(found, name) for name in ("entries", "days", "first", "last", "forms")}
    asked = {"counted": counted.what, "since": counted.selection.since, "until": counted.selection.until}
    report(as_json, data | asked | {"months": months}, counts.as_text(counted))


def review(
    span: Annotated[list[str] | None, typer.Argument(help="Such as 2025 or last month. Default: 12 months.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="Most entries.")] = reviews.HIGHLIGHTS,
    tags: Tags = None,
    since: Since = None,
    until: Until = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """Sum up a week, a year or any other span."""
    with opened() as home:
        if span:
            named = parse_span(" ".join(span), home.now())
            since, until = since or named.first.isoformat(), until or named.last.isoformat()
        found = reviews.of(home, OWNER, reviews.span_of(home, _selection(home, since, until, tags, scope)), limit)
    report(as_json, _json(found), reviews.as_text(found))


def tags(
    containing: Annotated[str, typer.Argument(help="Only tags with this text in them.")] = "",
    limit: Annotated[int, typer.Option("--limit", "-n", help="Most tags.")] = 100,
    offset: Annotated[int, typer.Option(help="Tags to skip.")] = 0,
    since: Since = None,
    until: Until = None,
    scope: Scope = None,
    as_json: AsJson = False,
) -> None:
    """List the tags with their numbers of entries, commonest first."""
    with opened() as home:
        page = journal_tags.page(home, OWNER, _selection(home, since, until, None, scope), limit, offset, containing)
    rows = ((tag.name, tag.entries, tag.first, tag.last) for tag in page.tags)
    say_records(as_json, page.tags, ("Tag", "Entries", "First", "Last"), rows, None, "No tags were found.")
    if (seen := offset + len(page.tags)) < page.total:
        say(f"{seen} of {page.total}. For more, add --offset {seen}.", dim=True, err=True)


def _selection(
    home: Home, since: str | None, until: str | None, tags: list[str] | None, scope: str | None
) -> Selection:
    return Selection(scope, *parse_range(since, until, home.now()), ",".join(tags or []))


def _json(found: reviews.Review) -> dict[str, Any]:
    return {
        **{name: getattr(found, name) for name in ("first", "last", "entries", "days")},
        "periods": [*map(asdict, found.periods)],
        "people": [{"name": person.name, "entries": person.entries} for person in found.people],
        "tags": [*map(asdict, found.tags.tags)],
        "changes": [*map(fact_wording.change, found.changes)],
        "summaries": [{"period": note.period, "content": note.content} for note in found.summaries],
        "highlights": [wording.entry_json(entry) for entry in sorted(found.highlights, key=lambda entry: entry.at)],
    }
