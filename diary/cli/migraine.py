"""`recall migraine`."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from diary.access.caller import OWNER
from diary.cli import estimates, medicine
from diary.cli.health_options import AsOf, Notes, day_or_today, today_as_of
from diary.cli.terminal import AsJson, Since, opened, say, say_json
from diary.health import logbook, medicine_wording, metrics, migraine_log, summary
from diary.health import medication as medication_use
from diary.health import wording as health_wording
from diary.health.attacks import Attack
from diary.health.days import HealthDay
from diary.health.doses import Dose
from diary.health.migraine import history as past
from diary.words import counted

app = typer.Typer(help="Attacks, the forecast, and a page for the doctor.", no_args_is_help=True)

First = Annotated[list[str] | None, typer.Argument(help="The first day. Default: today.")]
AttackId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="The attack's number.")]
Last = Annotated[str | None, typer.Option(help="The last day.")]


@app.command()
def log(
    date: Annotated[list[str] | None, typer.Argument(help="The day, with a time for a dose. Default: today.")] = None,
    severity: Annotated[int | None, typer.Option("--severity", "-s", help="From 1 to 10.")] = None,
    medication: Annotated[str | None, typer.Option("--medication", "-m", help="What was taken.")] = None,
    notes: Notes = None,
    until: Last = None,
    attack_id: Annotated[int | None, typer.Option("--id", help="Add to this attack.")] = None,
) -> None:
    """Log an attack, or add a dose, a new severity, its end or notes to one."""
    with opened() as home:
        attack, logged = migraine_log.migraine(
            home,
            OWNER,
            when=" ".join(date or []),
            until=until,
            severity=severity,
            medication=medication,
            notes=notes,
            attack_id=attack_id,
        )
        reply = health_wording.logged_migraine(attack, logged)
        say(
            medicine_wording.with_standing(reply, medication_use.after(home, OWNER, logged.log))
            if medication
            else reply
        )


@app.command()
def end(attack_id: AttackId, until: Last = None) -> None:
    """Say that an attack is over: on the last day that is logged for it, or on --until."""
    with opened() as home:
        say(
            health_wording.last_day_set(
                *migraine_log.end(home, OWNER, attack_id, day_or_today(home, until) if until else None)
            )
        )


@app.command()
def extend(attack_id: AttackId, until: Last = None) -> None:
    """Say that an attack still lasts today, or did on --until."""
    with opened() as home:
        say(health_wording.last_day_set(*migraine_log.extend(home, OWNER, attack_id, day_or_today(home, until))))


@app.command()
def correct(
    log_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**62, help="The log with the wrong severity.")],
    severity: Annotated[int, typer.Option("--severity", "-s", help="From 1 to 10.")],
) -> None:
    """Replace a mistyped severity."""
    with opened() as home:
        say(health_wording.corrected(*migraine_log.correct(home, OWNER, log_id, severity)))


@app.command()
def mark(
    date: First = None,
    until: Last = None,
    free: Annotated[bool, typer.Option("--free", help="Mark them as free of migraine instead.")] = False,
    notes: Notes = None,
) -> None:
    """Mark days when you kept no track as unknown, so that they do not count as free of migraine."""
    with opened() as home:
        first = day_or_today(home, " ".join(date or []))
        last = day_or_today(home, until) if until else first
        say(health_wording.logged_mark(logbook.mark(home, OWNER, "free" if free else "unknown", first, last, notes)))


@app.command()
def history(since: Since = None, as_of: AsOf = None, as_json: AsJson = False) -> None:
    """List attacks with the weather and cycle day they began on, and count them by month."""
    with opened() as home:
        found = past.between(home, OWNER, day_or_today(home, since) if since else None, today_as_of(home, as_of))
    if as_json:
        say_json(_history_json(found))
        return
    if not found.attacks:
        say("No migraine is logged in that time. Log one with `recall migraine log`.")
        return
    for attack, day in found.attacks:
        say(f"{attack.first} {attack.first:%a}  {summary.attack_line(attack, summary.NOTES_CHARS)}")
        if context := [
            part for part in (day.cycle and f"cycle {summary.position(day.cycle)}", summary.weather(day.values)) if part
        ]:
            say(f"{'':16}{'; '.join(context)}", dim=True)
    say()
    for month in found.months:
        counts = month.counts if month.days_known else "unknown"
        if month.use.days and not month.days_known:
            counts = f"migraines unknown, {counted(month.use.days, 'medication day')}"
        partly = f" ({counted(month.days_known, 'day')} known)" if 0 < month.days_known < month.days else ""
        say(f"{month.first:%Y-%m}  {counts}{partly}")
    say(f"In all   {found.counts}", bold=True)
    for line in health_wording.credit(day for _, day in found.attacks):
        say(line, dim=True)


@app.command()
def sync(
    include_unknown: Annotated[
        bool, typer.Option("--include-unknown", help="Also take older entries whose writer was not recorded.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Log a migraine for each day with an entry that you wrote and tagged `migraine`. None is replaced."""
    with opened() as home:
        done = migraine_log.from_entries(home, OWNER, include_unknown=include_unknown)
    if as_json:
        unknown = [*done.unknown.values()]
        say_json({"added": len(done.added), "dates": [log.day for log in done.added], "unknown_writer": unknown})
        return
    say(f"{counted(len(done.added), 'migraine')} added.")
    for log in done.added:
        say(f"{log.day}  #{log.id}, from {log.source}")
    if done.unknown:
        say(f"{counted(len(done.unknown), 'day')} left out, since a coding agent may have written the entry:")
        for day, entry_id in done.unknown.items():
            say(f"{day}  entry #{entry_id}")
        say("If all are yours, add --include-unknown. Otherwise log yours with `recall migraine log DATE`.")


app.command()(estimates.predict)


@app.command()
def report(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The HTML file, or - for stdout. Default: a dated name.")
    ] = None,
    months: Annotated[int, typer.Option(help="Calendar months to cover, up to 12.")] = 6,
    as_text: Annotated[bool, typer.Option("--text", help="Print it as text, and write no file.")] = False,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """Write one printable page for a doctor."""
    from diary.health.migraine import report as reporting
    from diary.health.migraine import report_text

    with opened() as home:
        found = reporting.gather(home, OWNER, today_as_of(home, as_of), months)
        base_url, today = home.config.o_auth_base_url, home.now().date()
    if as_json:
        say_json(_history_json(found))
    elif as_text:
        say(report_text.text(found, base_url, today))
    elif output == Path("-"):
        say(reporting.page(found))
    else:
        path = output or Path(f"migraine-report-{found.last}.html")
        path.write_text(reporting.page(found), encoding="utf-8")
        say(f"Wrote {path.absolute()}. Open it in a browser to print it.")


def _history_json(found: past.History) -> dict[str, Any]:
    of_log = defaultdict(list)
    for dose in found.every_dose:
        of_log[dose.log.id if dose.log else 0].append(dose)
    return {
        "first": found.first,
        "last": found.last,
        "counts": asdict(found.counts),
        "months": [{"month": f"{m.first:%Y-%m}", **asdict(m.counts), "days_known": m.days_known} for m in found.months],
        "medication": [medicine.month_json(month.use) for month in found.months],
        "preventives": [*map(medicine.response_json, found.preventives)],
        "menstrual_window": found.window and asdict(found.window),
        "attacks": [_attack_json(attack, day, of_log) for attack, day in found.attacks],
    }


def _attack_json(attack: Attack, day: HealthDay, of_log: Mapping[int, list[Dose]]) -> dict[str, Any]:
    return {
        "id": attack.id,
        "date": attack.first,
        "until": attack.last,
        "severity": attack.peak and attack.peak.value,
        "severity_scale": attack.peak and attack.peak.scale,
        "course": [
            {"id": row.id, "date": row.day, "time": row.time, "severity": row.value, "scale": row.scale}
            for row in attack.course
        ],
        "doses": [medicine.dose_json(dose, row) for row in attack.doses for dose in of_log[row.id]],
        "not_counted": [row.medication for row in attack.doses if not of_log[row.id]],
        "notes": attack.notes,
        "cycle": day.cycle and asdict(day.cycle),
        "weather": {name: value for name, value in day.values.items() if name in metrics.WEATHER},
    }
