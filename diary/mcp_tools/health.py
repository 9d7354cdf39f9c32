"""`health`: sleep, activity, weather, cycles and migraines, for the owner alone."""

from diary.dates.arguments import is_last_night, parse_day, parse_range
from diary.errors import BadInput
from diary.health import cycles, days, estimate_wording, logbook, metrics, search
from diary.health import insights as links
from diary.health import wording as health_wording
from diary.health.migraine import forecast as forecasting
from diary.health.sync import status
from diary.journal import wording
from diary.mcp_tools.toolkit import Call, Param, Tool

LIMIT = 7


def recent(call: Call, limit: int = LIMIT) -> str:
    found = days.recent(call.home, call.caller, limit)
    return _with_notices(call, health_wording.recent(found), _cycle(call))


def query(call: Call, query: str = "", date: str = "", since: str = "", until: str = "", limit: int = LIMIT) -> str:
    call.caller.require_privilege("see health")
    if date and since:
        raise BadInput("Give date for one day, or since and until for a span, but not both.")
    date = "today" if is_last_night(date) else date
    first, last = parse_range(date or since, until or date, call.home.now())
    found = search.answer(call.home, call.caller, query, first, last, limit)
    return _with_notices(call, health_wording.answer(found))


def log_migraine(
    call: Call,
    date: str = "",
    until: str = "",
    severity: int | None = None,
    medication: str = "",
    notes: str = "",
    id: int = 0,
) -> str:
    done = logbook.migraine(
        call.home,
        call.caller,
        when=date,
        until=until,
        severity=severity,
        medication=medication,
        notes=notes,
        attack_id=id,
        once=True,
    )
    return health_wording.logged_migraine(*done)


def correct(call: Call, id: int, severity: int) -> str:
    return health_wording.corrected(*logbook.correct(call.home, call.caller, id, severity))


def log_period(call: Call, date: str = "", notes: str = "") -> str:
    now = call.home.now()
    (logged,) = logbook.periods(call.home, call.caller, [(parse_day(date or "today", now), notes)], "owner")
    return estimate_wording.logged_period(logged, cycles.as_of(call.home, call.caller, now.date()))


def log(call: Call, metric: str, value: float | None = None, date: str = "", until: str = "", notes: str = "") -> str:
    call.caller.require_privilege("log a metric")
    now, name = call.home.now(), metrics.canonical(metric)
    day = logbook.day_of(name, date, now)
    if name == "unknown" or (name == "migraine" and value == 0):
        last = parse_day(until, now) if until else day
        marked = logbook.mark(
            call.home, call.caller, "unknown" if name == "unknown" else "free", day, last, notes, once=True
        )
        return health_wording.logged_mark(marked)
    if name in ("migraine", "period"):
        raise BadInput(f"Nothing was logged. Did you mean action=log_{name}?")
    if value is None or until:
        raise BadInput("health action=log takes one day and a number as value, such as metric=mood value=4.")
    return health_wording.logged_metric(logbook.metric(call.home, call.caller, name, value, day, notes, once=True))


def remove(call: Call, id: int) -> str:
    return health_wording.removed(logbook.remove(call.home, call.caller, id, once=True))


def forecast(call: Call) -> str:
    outlook = forecasting.issue(call.home, call.caller)
    records = forecasting.track_record(call.home, call.caller, outlook.today.day)
    return _with_notices(call, estimate_wording.outlook(outlook, records), _cycle(call))


def insights(call: Call, metric: str = "", since: str = "", until: str = "") -> str:
    found = links.find(call.home, call.caller, metric, *parse_range(since, until, call.home.now()))
    return _with_notices(call, estimate_wording.insights(found))


def _cycle(call: Call) -> str:
    known = cycles.as_of(call.home, call.caller, call.home.now().date())
    return estimate_wording.cycle(known) if known.starts else ""


def _with_notices(call: Call, *parts: str) -> str:
    """First, so that a gap in the data is not read as a fact about the owner."""
    return wording.paragraphs("\n".join(status.notices(call.home, call.caller)), *parts)


TOOL = Tool(
    name="health",
    title="Health",
    family="health",
    description=(
        "The user's sleep, heart, activity, weather, cycle and migraines. Owner only.\n"
        "recent (default): the latest days, and the next period.\n"
        "query: a date, a span ('last week') with its figures, or words ('bad sleep', 'triptan'). Counts are exact.\n"
        "log_migraine: an attack; with id, add a dose, a new severity, its end or notes to one.\n"
        "correct: replace the mistyped severity of log id.\n"
        "log_period: a period's first day.\n"
        "log: the day's figure for any metric, such as mood or coffee; a later one replaces it. "
        "Unlogged days count as free of migraine: metric=unknown marks days when the user kept no track.\n"
        "remove: a wrong log, by id.\n"
        "forecast: migraine risk for 7 days, and its track record.\n"
        "insights: what goes with migraine, mood, sleep or the given metric."
    ),
    params={
        "query": Param(str),
        "limit": Param(int, "Days to list. Default: 7", default=LIMIT),
        "date": Param(str, "2026-03-05 or Monday; for a dose, 'today 14:30'. Default: today"),
        "severity": Param(int, "1 to 10"),
        "medication": Param(str, "One dose, such as 'sumatriptan 50 mg'"),
        "notes": Param(str),
        "metric": Param(str),
        "value": Param(float),
        "id": Param(int, "The number after # in a reply"),
        "since": Param(str, "First day of a span"),
        "until": Param(str, "Last day of a span or an attack"),
    },
    actions={
        action.__name__: action
        for action in (recent, query, log_migraine, correct, log_period, log, remove, forecast, insights)
    },
    destructive=True,
)
