"""`recall remind` and `recall agenda`."""

from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.agenda import items, schedule, wording
from diary.agenda.item import Mark
from diary.cli.terminal import HOST, PORT, AsJson, Until, opened, report, say
from diary.errors import BadInput

app = typer.Typer(rich_markup_mode=None)

Number = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="The item's number.")]
When = Annotated[str, typer.Option("--date", "-d", help="A day, or a day and time. A weekday means the next one.")]
OneDay = Annotated[str, typer.Option("--date", "-d", help="One day of a series.")]
Repeat = Annotated[str, typer.Option("--repeat", "-r", help="daily, weekly, monthly, yearly, none or an RRULE.")]
Scope = Annotated[str | None, typer.Option(help="Put it in this scope.")]
Restricted = Annotated[bool | None, typer.Option("--restricted/--unrestricted", help="Whether it is yours alone.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take that back.")]


def remind(
    text: Annotated[list[str], typer.Argument(help="What to be reminded of.")],
    date: When = "",
    repeat: Repeat = "",
    scope: Scope = None,
    restricted: Restricted = None,
    as_json: AsJson = False,
) -> None:
    """Put a reminder or an event on the agenda: today's, unless you give a date."""
    with opened() as home:
        item = items.add(home, OWNER, " ".join(text), date, repeat, scope=scope, restricted=restricted)
        report(as_json, wording.item_json(item), wording.saved(item, home.now()))


@app.callback(invoke_without_command=True)
def agenda(
    ctx: typer.Context,
    date: Annotated[str, typer.Option("--date", "-d", help="The first day, or a span such as 2026-03.")] = "",
    until: Until = None,
    scope: Annotated[str | None, typer.Option(help="Only this scope's items.")] = None,
    cancelled: Annotated[bool, typer.Option("--cancelled", help="List the cancelled items instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what is overdue and what is coming."""
    if ctx.invoked_subcommand:
        return
    with opened() as home:
        if cancelled:
            gone = [schedule.occurrence(item, item.day, home.now()) for item in schedule.cancelled(home, OWNER, scope)]
            lines = [wording.line(each, items.TEXT_CHARS) for each in gone]
            report(as_json, [*map(wording.occurrence_json, gone)], *lines or ["Nothing is cancelled."])
            return
        seen = schedule.agenda(home, OWNER, date, until, scope)
    lists = {"overdue": seen.overdue, "items": seen.coming, "later": seen.later}
    data = {name: [*map(wording.occurrence_json, found)] for name, found in lists.items()}
    report(as_json, {"first": seen.first, "last": seen.last} | data, *wording.agenda(seen))


@app.command()
def done(number: Number, date: OneDay = "", undo: Undo = False, as_json: AsJson = False) -> None:
    """Tick an item off. In a series, that is the day nearest to today."""
    _mark(number, "done", date, undo, as_json)


@app.command()
def cancel(number: Number, date: OneDay = "", undo: Undo = False, as_json: AsJson = False) -> None:
    """Put an item or a whole series in the trash, or with --date skip one day of a series."""
    _mark(number, "cancelled", date, undo, as_json)


@app.command()
def edit(
    number: Number,
    date: When = "",
    repeat: Repeat = "",
    scope: Scope = None,
    restricted: Restricted = None,
    as_json: AsJson = False,
) -> None:
    """Move an item, or change its repeat or its readers. With no option, adopt one that another added."""
    with opened() as home:
        item = items.edit(home, OWNER, number, date, repeat, scope=scope, restricted=restricted)
        report(as_json, wording.item_json(item), wording.saved(item, home.now()))


@app.command()
def feed(
    new: Annotated[bool, typer.Option("--new", help="Make an address, and end any earlier one.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Turn the feed off.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make or revoke the secret address at which a calendar app subscribes to the agenda."""
    from diary.agenda import feed as feeds

    if new and revoke:
        raise BadInput("--new and --revoke contradict each other. Give one.")
    with opened() as home:
        if new:
            url = (home.config.o_auth_base_url or f"http://{HOST}:{PORT}") + feeds.make(home, OWNER)
            report(as_json, {"on": True, "url": url}, url)
            say("This is shown only now. Whoever has it can read your agenda and birthdays.", err=True)
            if not home.config.o_auth_base_url:
                say("For a phone, put your server's public address before /api.", err=True)
            return
        if revoke:
            feeds.revoke(home, OWNER)
        on = feeds.key(home, OWNER) is not None
    words = "on. --new gives it a new address, and --revoke turns it off" if on else "off. --new turns it on"
    report(as_json, {"on": on}, f"The feed is {words}.")


def _mark(number: int, what: Mark, date: str, undo: bool, as_json: bool) -> None:
    with opened() as home:
        change, now = items.mark(home, OWNER, number, what, date, undo=undo), home.now()
    data = wording.occurrence_json(schedule.occurrence(change.item, change.day or change.item.day, now))
    report(as_json, data, wording.marked(change, what, undo, now.date()))
