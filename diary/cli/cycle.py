"""`recall cycle`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.health_options import AsOf, Notes, day_or_today, today_as_of
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.errors import BadInput
from diary.health import close_starts, cycles, estimate_wording, imports, logbook
from diary.words import counted, one_line

app = typer.Typer(help="Periods, phases and the next start.", no_args_is_help=True)


@app.command()
def add(date: Annotated[list[str], typer.Argument(help="The first day of bleeding.")], notes: Notes = None) -> None:
    """Log the start of a period."""
    with opened() as home:
        done = close_starts.log(home, OWNER, day_or_today(home, " ".join(date)), notes)
    say(estimate_wording.period(done, estimate_wording.CHOOSE_BY_COMMAND))


@app.command()
def today(notes: Notes = None) -> None:
    """Log that a period started today."""
    add(["today"], notes)


@app.command()
def count(
    which: Annotated[str, typer.Argument(help="earlier, later or both.")],
    date: Annotated[list[str] | None, typer.Argument(help="One of the two starts. Default: the latest two.")] = None,
) -> None:
    """Choose which of two starts within 10 days counts. Both stay logged."""
    with opened() as home:
        done = close_starts.choose(home, OWNER, day_or_today(home, " ".join(date)) if date else None, which)
    say(estimate_wording.period(done))


@app.command()
def status(as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Show the cycle day, the phase, and the next start with its 80% window."""
    with opened() as home:
        known = cycles.as_of(home, OWNER, today_as_of(home, as_of))
    if not as_json:
        say(estimate_wording.cycle(known))
        return
    position = known.position(known.today)
    nothing = dict.fromkeys(cycles.Expected.__annotations__)
    now = {"cycle_day": position and position.day, "phase": position and position.phase}
    basis = {"last_start": max(known.starts, default=None), "cycles_logged": len(known.whole_gaps)}
    say_json({"date": known.today, **now, **basis, **(asdict(known.expected) if known.expected else nothing)})


@app.command()
def history(as_json: AsJson = False) -> None:
    """List the logged starts, each with the length of its cycle."""
    with opened() as home:
        logged, known = cycles.history(home, OWNER), cycles.as_of(home, OWNER, home.now().date())
    lengths = dict(zip(known.starts, known.gaps, strict=False))
    rows = [(log, lengths.get(log.day), known.hidden_in(lengths.get(log.day, 0))) for log in logged]
    if as_json:
        say_json(
            [
                {
                    "id": log.id,
                    "date": log.day,
                    "length": n,
                    "unlogged": u,
                    "counts": log.day in known.starts,
                    "notes": log.notes,
                }
                | ({"until": log.until} if log.until else {})
                for log, n, u in rows
            ]
        )
        return
    for log, length, unlogged in rows:
        if log.day in known.starts:
            state = counted(length, "day") if length else "current"
        else:
            replaced = any((pair.earlier, pair.counts) == (log.day, "later") for pair in known.close)
            state = "does not count: same period as the " + ("next" if replaced else "one before")
        hidden = f", probably with {counted(unlogged, 'unlogged period')}" if unlogged else ""
        bled = f", bleeding until {log.until}" if log.until else ""
        say(f"{log.day}  #{log.id:<4} {state}{hidden}{bled}  {one_line(log.notes or '', 200)}".rstrip())
    if undecided := [pair for pair in known.close if not pair.chosen]:
        say(estimate_wording.CHOOSE_BY_COMMAND.format(day=undecided[-1].later), dim=True)
    if not rows:
        say("No period is logged. Log one with `recall cycle add DATE`.")


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A text file with one date a line, such as 5. 3. 2026.")],
    as_json: AsJson = False,
) -> None:
    """Log the starts in a file. Importing it again adds nothing."""
    with opened() as home:
        starts = imports.read(path, home.now())
        done = logbook.periods(home, OWNER, starts.found, "import")
        known = cycles.as_of(home, OWNER, home.now().date())
    added = sum(logged.new for logged in done)
    counts = {"added": added, "present": len(done) - added, "skipped": len(starts.skipped)}
    if as_json:
        say_json(counts | {"problems": [{"line": line, "reason": reason} for line, reason in starts.skipped]})
    else:
        say("{added:,} added, {present:,} already present, {skipped:,} skipped.".format_map(counts))
        for line, reason in starts.skipped:
            say(f"  Line {line}: {reason}")
    new = {logged.log.day for logged in done if logged.new}
    for pair in known.close:
        if not pair.chosen and new & {pair.earlier, pair.later}:
            say(estimate_wording.undecided(pair, estimate_wording.CHOOSE_BY_COMMAND), err=as_json)
    if not done:
        raise BadInput(f"{path} has no date that could be imported. Put one on each line, such as 5. 3. 2026.")
