"""The Health pages, which are the owner's alone."""

from datetime import date, timedelta

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from diary.dates.arguments import parse_day, parse_range
from diary.errors import BadInput, NotFound, quoted
from diary.health import (
    close_starts,
    cycles,
    days,
    estimate_wording,
    insights,
    logs,
    medicine_wording,
    metrics,
    migraine_log,
    summary,
    trends,
)
from diary.health.migraine import forecast, history, report
from diary.health.sync import status
from diary.views.charts import (
    CYCLES_SHOWN,
    MAIN_METRICS,
    SPANS,
    Days,
    Interval,
    chartable,
    cycle_bars,
    intervals,
    pressure,
    sleep_hours,
    stages,
    trend_chart,
)
from diary.web import health_forms, migraine_care, rendering
from diary.web.pages import action, page
from diary.web.request import PageRequest

NIGHTS_SHOWN = 14
ATTACKS_SHOWN = 12
REPORT_MONTHS = (3, 6, 12)

_OF_A_NIGHT = ("sleep_in_bed", "sleep_efficiency", "sleep_score", "nap", "resting_hr", "hrv", "breathing_rate", "spo2")


def routes() -> list[Route]:
    pages = {
        "": night,
        "/trends": trend,
        "/migraine": migraine,
        "/cycle": cycle,
        "/insights": insight,
        "/report": doctors_report,
        "/report.css": lambda _request: Response(report.stylesheet(), media_type="text/css"),
    }
    return [
        *(page(f"/health{path}", handler, owner_only=True) for path, handler in pages.items()),
        action("/health/cycle/count", choose_start, owner_only=True),
    ]


def night(request: PageRequest) -> Response:
    latest = trends.last_night(request.home, request.caller)
    day = _day(request, "day", latest or request.today)
    recent = days.on(request.home, request.caller, [day - timedelta(n) for n in range(NIGHTS_SHOWN)])
    timed = {found.day: hours for found in recent if (hours := days.of(found))}
    bars, ticks = sleep_hours(timed)
    return _render(
        request,
        "sleep",
        latest=latest,
        found=recent[0],
        recent=recent,
        timed=timed,
        stages=stages(timed[day]) if day in timed else None,
        bars=bars,
        ticks=ticks,
        figures=[name for name in _OF_A_NIGHT if name in recent[0].values],
        earlier=day - timedelta(1) if day > logs.EARLIEST else None,
        later=day + timedelta(1) if day < request.today else None,
    )


def trend(request: PageRequest) -> Response:
    axis, steps = _span(request, 30)
    span, asked = trends.between(request.home, request.caller, axis.first, axis.last), request.text("metric")
    names, usual = chartable(span)
    shown = [name for name in names if name == asked] if asked else usual
    charts = [trend_chart(span.trend(name), axis, request.today) for name in shown]
    others = [name for name in names if name not in shown]
    return _render(request, "trends", **steps, axis=axis, span=span, charts=charts, others=others, asked=asked)


def migraine(request: PageRequest) -> Response:
    axis, steps = _span(request, 90)
    ahead = timedelta(forecast.DAYS_AHEAD if axis.last == request.today else 0)
    span = trends.between(request.home, request.caller, axis.first, axis.last + ahead)
    outlook = forecast.outlook(request.home, request.caller, request.today)
    risks = [*outlook.by_day.values()]
    return _render(
        request,
        "migraine",
        **steps,
        axis=axis,
        outlook=outlook,
        risks=risks,
        records=forecast.track_record(request.home, request.caller, request.today),
        enough_scored=forecast.ENOUGH_SCORED,
        span=span,
        chart=pressure(span, request.today),
        attacks_shown=ATTACKS_SHOWN,
        migraine_today=migraine_log.is_migraine_day(request.home, request.caller, request.today),
        care=migraine_care.gather(request),
        classes=health_forms.CLASSES,
        wording=medicine_wording,
    )


def cycle(request: PageRequest) -> Response:
    found = cycles.as_of(request.home, request.caller, request.today)
    first = min(found.starts[-CYCLES_SHOWN:], default=request.today)
    past = history.between(request.home, request.caller, first, request.today)
    rows, ticks = cycle_bars(found, past.known)
    lost = found.expected is not None and found.expected.unlogged > cycles.MOST_UNLOGGED
    close = [(pair, estimate_wording.close_pair(pair, _dated)) for pair in reversed(found.close)]
    return _render(request, "cycle", cycles=found, lost=lost, rows=rows, ticks=ticks, past=past, close=close)


def choose_start(request: PageRequest) -> Response:
    close_starts.choose(request.home, request.caller, _day(request, "day", request.today), request.text("counts"))
    return request.redirect("/health/cycle", "Your choice is saved.")


def insight(request: PageRequest) -> Response:
    asked = request.text("about") or None
    found = insights.find(request.home, request.caller, asked)
    lately = trends.between(request.home, request.caller, request.today - timedelta(365), request.today).names
    others = [name for name in summary.ordered(lately) if name in MAIN_METRICS or name not in metrics.KNOWN]
    return _render(
        request,
        "insights",
        asked=asked,
        insights=[(one, _with_intervals(one.links)) for one in found],
        others=[name for name in others if name not in insights.OUTCOMES],
        amount=estimate_wording.amount,
        change=estimate_wording.change,
    )


def doctors_report(request: PageRequest) -> Response:
    months = request.number("months", 6)
    if not 1 <= months <= report.MOST_MONTHS:
        raise BadInput(f"The report covers 1 to {report.MOST_MONTHS} months.")
    since, until = parse_range(request.text("since"), request.text("until"), request.home.now())
    last = min(until or request.today, request.today)
    if since and not 1 <= report.months_in(since, last) <= report.MOST_MONTHS:
        raise BadInput(f"The report covers 1 to {report.MOST_MONTHS} months, up to today.")
    try:
        found = report.between(request.home, request.caller, since or report.first_of(months, last), last)
    except BadInput:
        raise NotFound("The migraine log has no day in these months, so there is no report yet.") from None
    values: dict[str, object] = {"months": 0 if since or until else months, "choices": REPORT_MONTHS}
    preface = bytes(rendering.render(request.http, "health/report_preface.html", 200, values).body).decode()
    return HTMLResponse(report.page(found, request.url("/health/report.css"), Markup(preface)))


def _render(request: PageRequest, name: str, **values: object) -> Response:
    shared = {"tab": name, "notices": status.notices(request.home, request.caller)}
    words = {"describe": metrics.describe, "severity": summary.course, "weather": metrics.WEATHER}
    return request.render(f"health/{name}.html", 200, **shared, **words, **values)


def _with_intervals(links: list[insights.Link]) -> list[tuple[insights.Link, Interval]]:
    """Pair each link with its interval, on a scale that it shares with those in the same unit."""
    alike = ([link for link in links if link.outcome == name] for name in {link.outcome for link in links})
    drawn = {link: interval for group in alike for link, interval in zip(group, intervals(group), strict=True)}
    return [(link, drawn[link]) for link in links]


def _dated(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _day(request: PageRequest, name: str, default: date) -> date:
    day = parse_day(request.text(name), request.home.now()) if request.text(name) else default
    if not logs.EARLIEST <= day <= request.today:
        raise BadInput(f"{name} must be a day from {logs.EARLIEST.year} to today.")
    return day


def _span(request: PageRequest, default: int) -> tuple[Days, dict[str, object]]:
    """Return the days asked for, and what the links to other spans need."""
    length, last = request.number("days", default), _day(request, "until", request.today)
    if length not in SPANS:
        raise BadInput(f"days must be one of {', '.join(map(str, SPANS))}, not {quoted(str(length))}.")
    earlier = last - timedelta(length)
    steps = {
        "spans": SPANS,
        "length": length,
        "earlier": earlier if earlier >= logs.EARLIEST else None,
        "later": min(last + timedelta(length), request.today) if last < request.today else None,
    }
    return Days(earlier + timedelta(1), last), steps
