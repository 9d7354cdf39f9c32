"""`recall migraine predict` and `recall health insights`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from diary.access.caller import OWNER
from diary.cli.health_options import AsOf, say_notices, today_as_of
from diary.cli.terminal import AsJson, Since, Until, opened, say, say_json
from diary.dates.arguments import parse_range
from diary.health import estimate_wording
from diary.health import insights as links
from diary.health.migraine import forecast
from diary.words import counted


def predict(as_of: AsOf = None, as_json: AsJson = False) -> None:
    """Forecast the 7 days from tomorrow, and put them in the calendar. With --as-of, nothing is stored."""
    with opened() as home:
        only_read = as_of or home.config.remote
        found = forecast.outlook(home, OWNER, today_as_of(home, as_of)) if only_read else forecast.issue(home, OWNER)
        records = forecast.track_record(home, OWNER, found.today.day)
        say_notices(home)
    if not as_json:
        say(estimate_wording.outlook(found, records))
        return
    say_json([*map(_risk_json, found.ahead)])
    if without := sum(not risk.has_weather for risk in found.ahead):
        say(f"The forecast is without weather for {counted(without, 'day')}: run `recall weather sync`.", err=True)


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
        say(estimate_wording.insights(found))


def _risk_json(risk: forecast.Risk) -> dict[str, Any]:
    chance = {"probability": risk.probability, "usual": round(risk.usual, 3), "against_usual": risk.against_usual}
    return {"date": risk.day, **chance, "level": risk.level, "reasons": risk.reasons}


def _link_json(link: links.Link) -> dict[str, Any]:
    seen = link.comparison
    sides = {name: getattr(seen, name) for name in ("mean_with", "mean_without", "days_with", "days_without")}
    between = {"outcome": link.outcome, "factor": link.factor}
    return {**between, "finding": link.found, "effect": seen.effect, "interval": seen.interval(), **sides}
