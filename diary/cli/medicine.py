"""The commands of `recall health` for doses, medication days and preventives."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from diary.access.caller import OWNER
from diary.cli.health_options import Notes
from diary.cli.terminal import AsJson, Since, Until, opened, say, say_json
from diary.dates.arguments import parse_day, parse_range
from diary.health import drugs, medication, medicine_log, medicine_wording, treatment_response
from diary.health import wording as health_wording
from diary.health.doses import Dose
from diary.health.logs import Log
from diary.health.treatment_response import Response


def dose(
    taken: Annotated[list[str], typer.Argument(metavar="MEDICATION", help="Such as: 2x Ibalgin 400.")],
    when: Annotated[str | None, typer.Option("--date", help="The day, with a time if known. Default: now.")] = None,
    notes: Notes = None,
) -> None:
    """Log medication that you took, with or without an attack."""
    with opened() as home:
        logged = medicine_log.dose(home, OWNER, " ".join(taken), when, notes)
        say(health_wording.logged_dose(logged, medication.after(home, OWNER, logged.log)))


def medication_days(since: Since = None, until: Until = None, as_json: AsJson = False) -> None:
    """Count each month's days with acute medication, by drug and class, beside the ICHD-3 limits."""
    with opened() as home:
        months = medication.between(home, OWNER, *parse_range(since, until, home.now()))
    if as_json:
        say_json([*map(month_json, months)])
    else:
        say(medicine_wording.months(months, most=len(months)))


def regimen(
    drug: Annotated[
        list[str] | None, typer.Argument(metavar="[MEDICATION]", help="Such as: topiramate 50 mg. Default: list them.")
    ] = None,
    first: Annotated[str | None, typer.Option("--date", help="The first day of this dose. Default: today.")] = None,
    last: Annotated[str | None, typer.Option("--until", help="The last day that it was taken.")] = None,
    notes: Notes = None,
    as_json: AsJson = False,
) -> None:
    """Log a preventive's start, new dose or end, or show each with the migraine days before and after."""
    with opened() as home:
        start, end = (parse_day(typed, home.now()) if typed else None for typed in (first, last))
        text, logged = " ".join(drug or []), None
        asked = medicine_log.only_asks(home, OWNER, text) if text and not (first or last or notes) else None
        if (text and not asked) or last or notes:
            logged = medicine_log.regimen(home, OWNER, text, start, end, notes)
        on = start if start and start < home.now().date() and not logged else None
        found, aside = treatment_response.of_all(home, OWNER, on), treatment_response.aside(home, OWNER)
    if as_json:
        say_json([*map(response_json, found)])
    elif logged:
        say(health_wording.logged_regimen(logged[1], found, logged[0], aside))
    else:
        say(medicine_wording.preventives(found, only=asked, aside=aside, on=on))


def classify(
    drug: Annotated[str, typer.Argument(help="Its name, as you log it.")],
    drug_class: Annotated[str, typer.Argument(metavar="CLASS", help=f"One of {', '.join(drugs.CLASSES)}.")],
) -> None:
    """Give a drug a class, if Recall does not know it or has it wrong."""
    with opened() as home:
        say(health_wording.classed(medicine_log.classify(home, OWNER, drug, drug_class)))


def month_json(month: medication.Month) -> dict[str, Any]:
    return {
        "month": f"{month.first:%Y-%m}",
        "days": month.days,
        "by_drug": month.by_drug,
        "by_class": month.by_class,
        "overuse": month.overuse,
        "unclassed": medication.unclassed(month.doses),
        "not_counted": list(dict.fromkeys(month.unread)),
        "whole_month": month.whole,
    }


def dose_json(taken: Dose, log: Log) -> dict[str, Any]:
    read = {"drug": taken.drug.name, "class": taken.drug.drug_class, "amount": taken.amount or None}
    return {"id": log.id, "date": log.day, "time": log.time, "medication": taken.text, **read, "logged": log.medication}


def response_json(found: Response) -> dict[str, Any]:
    return {
        "drug": found.regimen.drug.name,
        "current": found.current and found.current.log.medication,
        "steps": [
            {
                "id": compared.step.log.id,
                "step": compared.step.change,
                "date": compared.step.log.day,
                "medication": compared.step.log.medication,
                "before": asdict(compared.before),
                "after": asdict(compared.after),
                "change": compared.change and asdict(compared.change),
            }
            for compared in found.comparisons
        ],
    }
