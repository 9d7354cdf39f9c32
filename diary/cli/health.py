"""`recall health`."""

from dataclasses import asdict
from statistics import fmean
from typing import Annotated, Any

import typer

from diary import limits
from diary.access.caller import OWNER
from diary.cli import estimates, health_sync, medicine
from diary.cli.health_options import Notes, say_notices
from diary.cli.terminal import AsJson, Since, Until, opened, say, say_json
from diary.dates.arguments import parse_range
from diary.health import days, logbook, medication, medicine_log, medicine_wording, search, summary
from diary.health import wording as health_wording
from diary.health.rollup import Bucket

app = typer.Typer(help="Daily figures, your own metrics, insights and the hourly job.", no_args_is_help=True)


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
    by: Annotated[str, typer.Option(help="day, or week or month for a line for each.")] = "day",
    as_json: AsJson = False,
) -> None:
    """Show a day, a span such as "last week" with its figures, or the days that match words such as "bad sleep"."""
    with opened() as home:
        say_notices(home)
        if search.asks_for_report(" ".join(query or [])) and not as_json:
            from diary.health.migraine import report, report_text

            history = report.of_span(home, OWNER, *parse_range(since, until, home.now()))
            say(report_text.text(history, home.config.o_auth_base_url, home.now().date()))
            return
        rolled_up = None
        if query or since or until or by != "day":
            found = search.answer(home, OWNER, " ".join(query or []), *parse_range(since, until, home.now()), limit, by)
            listed, rolled_up = found.matches or found.stretch, found.rollup
            shown, text = (
                listed.days if listed else [found.day] if found.day else [],
                health_wording.answer(found, ROOM),
            )
            # The length of the list is no count: it may be cut at the limit, or hold only the closest days.
            if as_json and not rolled_up and (heading := health_wording.heading(found)):
                say(heading, err=True)
        else:
            shown = days.recent(home, OWNER, limit)
            text = health_wording.recent(shown, ROOM)
    if as_json and rolled_up:
        say_json([*map(_bucket_json, rolled_up.buckets)])
    elif as_json:
        say_json([*map(day_json, shown)])
    else:
        say(text)


@app.command(context_settings={"ignore_unknown_options": True})  # so that a value can be negative
def log(
    metric: Annotated[str, typer.Argument(help="Any name, such as mood or coffee.")],
    value: Annotated[float, typer.Argument(help="The day's figure.")],
    day: Annotated[str | None, typer.Option("--date", help="Default: today.")] = None,
    notes: Notes = None,
    add: Annotated[bool, typer.Option("--add", help="Add to the day's figure, as with each cup.")] = False,
) -> None:
    """Log a metric of your own."""
    with opened() as home:
        write = logbook.add if add else logbook.metric
        logged = write(home, OWNER, metric, value, logbook.day_of(metric, day, home.now()), notes)
        say(
            medicine_wording.with_standing(
                health_wording.logged_metric(logged), medication.after(home, OWNER, logged.log)
            )
        )


@app.command()
def remove(
    log_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="The number after #.")],
    drug: Annotated[str | None, typer.Option("--medication", "-m", help="Remove only this dose from it.")] = None,
) -> None:
    """Remove a wrong log: a migraine, a dose, a preventive's step, a period, a mark or a metric."""
    with opened() as home:
        done = medicine_log.remove_dose(home, OWNER, log_id, drug) if drug else logbook.remove(home, OWNER, log_id)
    say(health_wording.removed(done))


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


def _bucket_json(bucket: Bucket) -> dict[str, Any]:
    return {
        "first": bucket.days[0],
        "last": bucket.days[-1],
        "medication_days": bucket.medication_days,
        "values": {
            name: {
                "mean": fmean(found),
                "lowest": min(found),
                "highest": max(found),
                "total": sum(found),
                "days": len(found),
            }
            for name, found in bucket.values.items()
        },
        "migraine": bucket.counts and asdict(bucket.counts) | {"days_known": bucket.covered},
        "matching_days": bucket.matching,
    }


app.command()(medicine.dose)
app.command("medication")(medicine.medication_days)
app.command()(medicine.regimen)
app.command()(medicine.classify)
app.command()(estimates.insights)
app.command()(health_sync.push)
app.command()(health_sync.hourly)
app.command()(health_sync.sources)
app.command()(health_sync.retire)
