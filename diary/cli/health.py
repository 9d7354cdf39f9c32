"""`recall health` and `recall cycle`, and what the health commands share."""

from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.cli import health_sync
from diary.cli.terminal import AsJson, Since, Until, opened, say, say_json
from diary.dates.arguments import parse_day, parse_range
from diary.errors import BadInput
from diary.health import cycles, days, imports, logbook, search, summary
from diary.health import insights as links
from diary.health import wording as health_wording
from diary.health.sync.status import notices
from diary.home import Home
from diary.words import counted, one_line

app = typer.Typer(help="Daily figures, your own metrics, insights and the hourly job.", no_args_is_help=True)

AsOf = Annotated[str | None, typer.Option(help="Take this day as today.")]
Notes = Annotated[str | None, typer.Option("--notes", "-n", help="Anything worth remembering about it.")]

AS_OF_YEARS = range(1900, 2101)
# A terminal scrolls, so nothing is cut.
ROOM = 100 * limits.TEXT_BYTES


@app.command()
def show(
    query: Annotated[
        list[str] | None, typer.Argument(help="A date, a span or words. Default: the latest days.")
    ] = None,
    since: Since = None,
    until: Until = None,
    limit: Annotated[int, typer.Option("--limit", "-n", help="Most recent or matching days.")] = 7,
    as_json: AsJson = False,
) -> None:
    """Show a day, a span such as "last week" with its figures, or the days that match words such as "bad sleep"."""
    with opened() as home:
        say_notices(home)
        if query or since or until:
            found = search.answer(home, OWNER, " ".join(query or []), *parse_range(since, until, home.now()), limit)
            listed = found.matches or found.stretch
            shown, text = (
                listed.days if listed else [found.day] if found.day else [],
                health_wording.answer(found, ROOM),
            )
            # The length of the list is no count: it may be cut at the limit, or hold only the closest days.
            if as_json and (heading := health_wording.heading(found)):
                say(heading, err=True)
        else:
            shown = days.recent(home, OWNER, limit)
            text = health_wording.recent(shown, ROOM)
    if as_json:
        say_json([*map(day_json, shown)])
    else:
        say(text)


@app.command(context_settings={"ignore_unknown_options": True})  # so that a value can be negative
def log(
    metric: Annotated[str, typer.Argument(help="Any name, such as mood or coffee.")],
    value: Annotated[float, typer.Argument(help="The day's figure.")],
    day: Annotated[str | None, typer.Option("--date", help="Default: today.")] = None,
    notes: Notes = None,
) -> None:
    """Log a metric of your own."""
    with opened() as home:
        logged = logbook.metric(home, OWNER, metric, value, logbook.day_of(metric, day, home.now()), notes)
        say(health_wording.logged_metric(logged))


@app.command()
def remove(log_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="The number after #.")]) -> None:
    """Remove a wrong log: a migraine, a dose, a period, a mark or a metric."""
    with opened() as home:
        say(health_wording.removed(logbook.remove(home, OWNER, log_id)))


@app.command()
def insights(
    metric: Annotated[str | None, typer.Argument(help="Default: migraine, mood and sleep.")] = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Show what goes with migraines, mood or sleep for you."""
    with opened() as home:
        say_notices(home)
        found = links.find(home, OWNER, metric, *parse_range(since, until, home.now()))
    if as_json:
        say_json([asdict(insight) | {"links": [*map(_link_json, insight.links)]} for insight in found])
    else:
        say(health_wording.insights(found))


def day_or_today(home: Home, typed: str | None) -> date:
    return parse_day(typed or "today", home.now())


def today_as_of(home: Home, typed: str | None) -> date:
    day = day_or_today(home, typed)
    if day.year not in AS_OF_YEARS:
        raise BadInput(f"--as-of must be in the years {AS_OF_YEARS[0]} to {AS_OF_YEARS[-1]}. Check the year.")
    return day


def say_notices(home: Home) -> None:
    for notice in notices(home, OWNER):
        say(notice, err=True)


def day_json(day: days.HealthDay) -> dict[str, Any]:
    return {
        "date": day.day,
        "values": day.values,
        "usual": {name: usual.value for name, usual in day.usual.items()},
        "sleep": day.details.get("sleep"),
        "cycle": day.cycle and asdict(day.cycle),
        "migraines": [attack.id for attack in day.attacks],
        "summary": summary.lines(day),
    }


def _link_json(link: links.Link) -> dict[str, Any]:
    seen = link.comparison
    sides = {name: getattr(seen, name) for name in ("mean_with", "mean_without", "days_with", "days_without")}
    return {"factor": link.factor, "finding": link.found, "effect": seen.effect, "interval": seen.interval(), **sides}


app.command()(health_sync.push)
app.command()(health_sync.hourly)


cycle_app = typer.Typer(help="Periods, phases and the next start.", no_args_is_help=True)


@cycle_app.command()
def add(date: Annotated[list[str], typer.Argument(help="The first day of bleeding.")], notes: Notes = None) -> None:
    """Log the start of a period."""
    with opened() as home:
        (logged,) = logbook.periods(home, OWNER, [(day_or_today(home, " ".join(date)), notes)], "owner")
        say(health_wording.logged_period(logged, cycles.as_of(home, OWNER, home.now().date())))


@cycle_app.command()
def today(notes: Notes = None) -> None:
    """Log that a period started today."""
    add(["today"], notes)


@cycle_app.command()
def status(as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Show the cycle day, the phase, and the next start with its 80% window."""
    with opened() as home:
        known = cycles.as_of(home, OWNER, today_as_of(home, as_of))
    if not as_json:
        say(health_wording.cycle(known))
        return
    position = known.position(known.today)
    nothing = dict.fromkeys(cycles.Expected.__annotations__)
    now = {"cycle_day": position and position.day, "phase": position and position.phase}
    basis = {"last_start": max(known.starts, default=None), "cycles_logged": len(known.gaps)}
    say_json({"date": known.today, **now, **basis, **(asdict(known.expected) if known.expected else nothing)})


@cycle_app.command()
def history(as_json: AsJson = False) -> None:
    """List the logged starts, each with the length of its cycle."""
    with opened() as home:
        logged, known = cycles.history(home, OWNER), cycles.as_of(home, OWNER, home.now().date())
    lengths = dict(zip(known.starts, known.gaps, strict=False))
    rows = [(log, lengths.get(log.day), known.hidden_in(lengths.get(log.day, 0))) for log in logged]
    if as_json:
        say_json(
            [
                {"id": log.id, "date": log.day, "length": n, "unlogged": u, "notes": log.notes}
                | ({"until": log.until} if log.until else {})
                for log, n, u in rows
            ]
        )
        return
    for log, length, unlogged in rows:
        state = counted(length, "day") if length else "current" if log.day in known.starts else "same period as before"
        hidden = f", probably with {counted(unlogged, 'unlogged period')}" if unlogged else ""
        bled = f", bleeding until {log.until}" if log.until else ""
        say(f"{log.day}  #{log.id:<4} {state}{hidden}{bled}  {one_line(log.notes or '', 200)}".rstrip())
    if not rows:
        say("No period is logged. Log one with `recall cycle add DATE`.")


@cycle_app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A text file with one date a line, such as 5. 3. 2026.")],
    as_json: AsJson = False,
) -> None:
    """Log the starts in a file. Importing it again adds nothing."""
    with opened() as home:
        starts = imports.read(path, home.now())
        done = logbook.periods(home, OWNER, starts.found, "import")
    added = sum(logged.new for logged in done)
    counts = {"added": added, "present": len(done) - added, "skipped": len(starts.skipped)}
    if as_json:
        say_json(counts | {"problems": [{"line": line, "reason": reason} for line, reason in starts.skipped]})
    else:
        say("{added:,} added, {present:,} already present, {skipped:,} skipped.".format_map(counts))
        for line, reason in starts.skipped:
            say(f"  Line {line}: {reason}")
    if not done:
        raise BadInput(f"{path} has no date that could be imported. Put one on each line, such as 5. 3. 2026.")
