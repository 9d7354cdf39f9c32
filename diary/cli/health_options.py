"""What the health commands share."""

from datetime import date
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.cli.terminal import say
from diary.dates.arguments import parse_day
from diary.errors import BadInput
from diary.health.sync.status import notices
from diary.home import Home

AsOf = Annotated[str | None, typer.Option(help="Take this day as today.")]
Notes = Annotated[str | None, typer.Option("--notes", "-n", help="Anything worth remembering about it.")]
AS_OF_YEARS = range(1900, 2101)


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
