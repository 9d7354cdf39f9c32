"""`diary_show`: an MCP App that shows the user a day, a month, a trend or the week's risk.

The model gets text. What the view draws travels beside it in `_meta`, which hosts keep from the model.
"""

from datetime import timedelta
from itertools import groupby
from statistics import fmean

from mcp import types
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID
from mcp.shared.exceptions import MCPError

from diary.dates.arguments import parse_span, parse_until
from diary.dates.rules import period
from diary.errors import BadInput, did_you_mean, quoted
from diary.health import estimate_wording, logs, metrics, migraine_log, summary, trends
from diary.health.migraine import forecast
from diary.journal.wording import paragraphs
from diary.mcp_tools import diary_day
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.overview import day as overview
from diary.views import charts, screens
from diary.words import counted

RESOURCE = types.Resource(uri="ui://recall/view", name="view", mime_type=APP_MIME_TYPE)
EXTENSION: dict[str, dict[str, object]] = {EXTENSION_ID: {}}
META_KEY = "recall/view"
TREND_DAYS = 30
METRICS_NAMED = 60


async def read(_ctx: object, asked: types.ReadResourceRequestParams) -> types.ReadResourceResult:
    """Answer `resources/read`. The view holds nothing of the diary, so it needs no level."""
    if asked.uri != RESOURCE.uri:
        raise MCPError(
            types.INVALID_PARAMS, f"There is no such resource. The only one is {RESOURCE.uri}.", {"uri": asked.uri}
        )
    # It draws its own card.
    meta = {"ui": {"prefersBorder": False}}
    view = types.TextResourceContents(uri=asked.uri, mime_type=APP_MIME_TYPE, text=screens.document(), _meta=meta)
    return types.ReadResourceResult(contents=[view])


def day(call: Call, date: str = "", offset: int = 0, photo: int = 0) -> str:
    if photo:
        call.for_view["photo"] = screens.photo(call.home, call.caller, photo)
        return f"Photo #{photo} went to the view."
    first, last = overview.named(call.home, call.caller, date, None, None)
    if last > first:
        return month(call, first.isoformat())
    call.for_view["html"] = screens.day(call.home, call.caller, first, offset)
    return diary_day.view(call, first.isoformat(), offset=offset)


def month(call: Call, date: str = "") -> str:
    span = period("month", 0, parse_span(date or "today", call.home.now()).first)
    call.for_view["html"] = screens.month(call.home, call.caller, span.first, span.last)
    text = diary_day.view(call, span.first.isoformat(), span.last.isoformat())
    # The rest of a cut reply is that tool's to give.
    return text.replace("For more, pass", "For more, call diary_day with")


def trend(call: Call, metric: str = "", date: str = "", until: str = "", days: int = 0) -> str:
    _require_health(call)
    axis, today = _axis(call, date, until, days), call.home.now().date()
    span = trends.between(call.home, call.caller, axis.first, axis.last)
    measured, main = charts.chartable(span)
    names = list(dict.fromkeys([*main, *measured]))
    by_title = {metrics.canonical(charts.title(name)): name for name in metrics.KNOWN}
    name = metrics.canonical(metric) if metric else next(iter(names), "")
    name = name if name in names else by_title.get(name, name)
    chart = charts.trend_chart(span.trend(name), axis, today) if name in names else None
    call.for_view["html"] = screens.trend(chart, axis, name, names, today)
    when, others = f"from {axis.first} to {axis.last}", [other for other in names if other != name][:METRICS_NAMED]
    also = f"Also measured: {', '.join(others)}." if others else ""
    if not chart:
        what = f"{quoted(metric)} was not" if metric else "Nothing was"
        return paragraphs(f"{what} measured {when}.{did_you_mean(name, names)}", also)
    credit = summary.WEATHER_CREDIT if name in metrics.WEATHER else ""
    return paragraphs(_in_words(chart, span.trend(name), when), also, credit)


def risk(call: Call) -> str:
    _require_health(call)
    home, caller, today = call.home, call.caller, call.home.now().date()
    outlook, ill = forecast.outlook(home, caller, today), migraine_log.is_migraine_day(home, caller, today)
    call.for_view["html"] = screens.risk(outlook, migraine_today=ill)
    return estimate_wording.outlook(outlook, forecast.track_record(home, caller, today))


def _require_health(call: Call) -> None:
    call.caller.require_privilege("see health")
    if not call.home.config.offers("health"):
        raise BadInput("Health is switched off here. Add it to `tools` in the config.")


def _axis(call: Call, date: str, until: str, days: int) -> charts.Days:
    """Return the span that `date` names, or else the days up to it. It ends by today."""
    now = call.home.now()
    named = parse_span(date or "today", now)
    last = min(parse_until(until, named.first if date else None, now) if until else named.last, now.date())
    length = (last - named.first).days + 1 if date and (until or named.first < named.last) else days or TREND_DAYS
    if not (1 <= length <= overview.MOST_DAYS and last >= logs.EARLIEST):
        raise BadInput(
            f"A trend covers 1 to {overview.MOST_DAYS} days from {logs.EARLIEST.year} to today. "
            "Give a date such as 2026-03, 2026 or 'last 3 months'."
        )
    return charts.Days(last - timedelta(length - 1), last)


def _in_words(chart: charts.TrendChart, found: trends.Trend, when: str) -> str:
    """Word a trend's mean and range, and its figures by day, or in a long span by month."""
    shown = chart.metric.shown
    usual = f" The usual was {shown(chart.usual)} at the end." if chart.usual is not None else ""
    digits = len("2026-03-05") if len(chart.days.all) <= 31 else len("2026-03")
    groups = groupby(found.values, lambda each: each.isoformat()[:digits])
    figures = [f"{name}: {shown(fmean(found.values[each] for each in group))}" for name, group in groups]
    return (
        f"{charts.title(chart.name)} {when}: mean {shown(chart.mean)}, from {shown(chart.lowest)} to "
        f"{shown(chart.highest)}, on {counted(len(found.values), 'day')}.{usual}\n"
        + ("" if digits == len("2026-03-05") else "Means by month:\n")
        + "\n".join(figures)
    )


TOOL = Tool(
    name="diary_show",
    title="Show",
    family="diary",
    description="Shows the user a day with photos, a month, a metric's trend (date: a span) or migraine risk.",
    params={
        "date": Param(str),
        "metric": Param(str),
        "until": Param(str),
        "days": Param(int),
        "offset": Param(int),
        "photo": Param(int),
    },
    actions={"day": day, "month": month, "trend": trend, "risk": risk},
    read_only=True,
    view=RESOURCE.uri,
    unlisted=("until", "days", "offset", "photo"),
)
