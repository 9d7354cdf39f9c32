"""`recall activity`."""

from dataclasses import asdict
from itertools import groupby
from typing import Annotated, Literal

import typer

from diary.access.activity import RANGE, Door, Outcome
from diary.access.caller import OWNER
from diary.cli.terminal import AsJson, opened, say, say_json, say_table, stamped
from diary.dates.arguments import parse_day, parse_range
from diary.errors import BadInput
from diary.overview import activity as log

ITEMS_SHOWN = 4


def activity(
    by: Annotated[Literal["client", "session"] | None, typer.Option(help="Sum it up by client or session.")] = None,
    client: Annotated[str | None, typer.Option(help="A key's or app's name, 'key 3', stdio or hook.")] = None,
    session: Annotated[str | None, typer.Option(help="An agent session's id, or its start.")] = None,
    door: Annotated[Door | None, typer.Option(help="The way the call came in.")] = None,
    outcome: Annotated[Outcome | None, typer.Option(help="How it ended.")] = None,
    entry: Annotated[int | None, typer.Option(help="Calls that read or changed this entry.")] = None,
    memory: Annotated[int | None, typer.Option(help="Calls that read or changed this memory.")] = None,
    day: Annotated[str | None, typer.Option(help="Calls that read or changed this day's plans or summary.")] = None,
    changes: Annotated[bool, typer.Option("--changes", help="Only calls that changed something.")] = False,
    since: Annotated[str | None, typer.Option(help="Calls from this day.")] = None,
    until: Annotated[str | None, typer.Option(help="Calls up to and including this day.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=200, help="Most rows.")] = 50,
    before: Annotated[int | None, typer.Option(min=1, max=2**62, help="Continue after this row's id.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show which client read or changed what, newest first."""
    with opened() as home:
        now = home.now()
        named = {"entry": entry, "memory": memory, "day": parse_day(day, now) if day else None}
        items = [f"{kind}:{ref}" for kind, ref in named.items() if ref is not None]
        if len(items) > 1:
            raise BadInput("Give one of --entry, --memory and --day.")
        if by and before:
            raise BadInput("--before continues the list of calls. Leave --by out.")
        days = parse_range(since, until, now)
        wanted = log.Filter(client, session, door, outcome, items[0] if items else None, *days, changes)
        groups = (log.clients if by == "client" else log.sessions)(home, OWNER, wanted, limit) if by else []
        events = [] if by else log.timeline(home, OWNER, wanted, limit, before)
    if as_json:
        say_json([stamped(asdict(row)) for row in groups or events])
    elif groups:
        headings = ["Session", "Client", "First", "Last", "Calls", "Changes", "Refused"]
        rows = [[g.key, g.who, g.first, g.last, g.calls, g.changes, g.refusals] for g in groups]
        skip = 1 if by == "client" else 0
        say_table(headings[skip:], [row[skip:] for row in rows], now.tzinfo)
    elif events:
        rows = [
            [
                event.at,
                event.who,
                f"scope {event.scope}" if event.scope else event.level or "-",
                (event.session or "-")[:8],
                event.what,
                f"{event.outcome} ×{event.times}" if event.times > 1 else event.outcome,
                "; ".join([*_items("changed", event.changed, event.more), *_items("read", event.read, event.more)]),
            ]
            for event in events
        ]
        say_table(["Time", "Client", "Level", "Session", "Call", "Outcome", "What"], rows, now.tzinfo)
        if len(events) == limit:
            say(f"For older calls, add --before {events[-1].id}.", dim=True)
    else:
        say("No such activity is recorded.")


def _items(verb: str, items: tuple[str, ...], more: bool) -> list[str]:
    parts = []
    for kind, pairs in groupby(sorted((item.split(":") for item in items), key=lambda pair: pair[0]), lambda p: p[0]):
        refs = [ref for _, ref in pairs]
        left = refs[ITEMS_SHOWN:]
        at_least = "over " if more or any(RANGE in ref for ref in left) else ""
        rest = f" and {at_least}{len(left)} more" if left else ""
        parts.append(f"{verb} {kind} {', '.join(refs[:ITEMS_SHOWN])}{rest}")
    return parts
