"""`health`: sleep, activity, weather, cycles and migraines, for the owner alone."""

from diary.dates.arguments import is_last_night, parse_day, parse_range
from diary.errors import BadInput
from diary.health import (
    close_starts,
    cycles,
    days,
    estimate_wording,
    logbook,
    medicine_log,
    medicine_wording,
    metrics,
    migraine_log,
    rollup,
    search,
    treatment_response,
)
from diary.health import insights as links
from diary.health import medication as medication_use
from diary.health import wording as health_wording
from diary.health.logs import Log
from diary.health.migraine import forecast as forecasting
from diary.health.migraine import report as reporting
from diary.health.migraine import report_text
from diary.health.sync import status
from diary.journal import wording
from diary.mcp_tools.toolkit import Call, Param, Tool

LIMIT = 7


def recent(call: Call, limit: int = LIMIT, by: str = "") -> str:
    if by not in ("", "day"):
        return query(call, by=by)
    found = days.recent(call.home, call.caller, limit)
    return _with_notices(call, health_wording.recent(found), _cycle(call))


def query(
    call: Call,
    query: str = "",
    date: str = "",
    since: str = "",
    until: str = "",
    limit: int = LIMIT,
    by: str = "",
    metric: str = "",
) -> str:
    call.caller.require_privilege("see health")
    if date and since:
        raise BadInput("Give date for one day, or since and until for a span, but not both.")
    if search.asks_for_report(query):
        return report(call, since, until, date)
    date = "today" if is_last_night(date) else date
    first, last = parse_range(date or since, until or date, call.home.now())
    found = search.answer(call.home, call.caller, f"{metric} {query}".strip(), first, last, limit, by)
    return _with_notices(call, health_wording.answer(found))


def log_migraine(
    call: Call,
    date: str = "",
    until: str = "",
    severity: int | None = None,
    medication: str = "",
    notes: str = "",
    id: int = 0,
    since: str = "",
) -> str:
    call.caller.require_privilege("log a migraine")
    attack, logged = migraine_log.migraine(
        call.home,
        call.caller,
        when=_first_day(date, since),
        until=until,
        severity=severity,
        medication=medication,
        notes=notes,
        attack_id=id,
        once=True,
    )
    reply = health_wording.logged_migraine(attack, logged)
    return _with_standing(call, reply, logged.log) if medication else reply


def log_dose(
    call: Call, medication: str, date: str = "", notes: str = "", id: int = 0, value: float | None = None
) -> str:
    call.caller.require_privilege("log a dose")
    text = medicine_log.with_amount(medication, value)
    logged = medicine_log.dose(call.home, call.caller, text, date, notes, attack_id=id, once=True)
    return health_wording.logged_dose(logged, medication_use.after(call.home, call.caller, logged.log))


def medication(call: Call, since: str = "", until: str = "", date: str = "", medication: str = "", by: str = "") -> str:
    call.caller.require_privilege("see medication")
    logbook.checked_text(medication, "medication", logbook.MEDICATION_CHARS)
    wanted = medication_use.named(call.home, call.caller, medication)
    if rollup.unit_of(by) == "week":
        return query(call, medication or "medication", since=since or date, until=until or date, by=by)
    found = medication_use.between(call.home, call.caller, *parse_range(since or date, until or date, call.home.now()))
    return medicine_wording.months_with(found, wanted) if wanted else medicine_wording.months(found)


def regimen(call: Call, medication: str = "", date: str = "", until: str = "", notes: str = "", since: str = "") -> str:
    call.caller.require_privilege("see medication")
    home, caller, date = call.home, call.caller, _first_day(date, since)
    first, last = (parse_day(typed, home.now()) if typed else None for typed in (date, until))
    asked = medicine_log.only_asks(home, caller, medication) if medication and not (date or until or notes) else None
    if asked or not (medication or until or notes):
        on = first if first and first < home.now().date() and not since else None
        found, aside = treatment_response.of_all(home, caller, on), treatment_response.aside(home, caller)
        return medicine_wording.preventives(found, only=asked, aside=aside, on=on)
    drug, done = medicine_log.regimen(home, caller, medication, first, last, notes)
    found, aside = treatment_response.of_all(home, caller), treatment_response.aside(home, caller)
    return health_wording.logged_regimen(done, found, drug, aside)


def classify(call: Call, medication: str, drug_class: str) -> str:
    return health_wording.classed(medicine_log.classify(call.home, call.caller, medication, drug_class))


def report(call: Call, since: str = "", until: str = "", date: str = "") -> str:
    call.caller.require_privilege("see migraines")
    home, now = call.home, call.home.now()
    first, last = parse_range(since or date, until or date, now)
    # One day is the day of the visit, and no span to report on.
    found = reporting.of_span(home, call.caller, None if first == last and not since else first, last)
    return report_text.text(found, home.config.o_auth_base_url or call.origin, now.date())


def correct(call: Call, id: int, severity: int) -> str:
    return health_wording.corrected(*migraine_log.correct(call.home, call.caller, id, severity))


def log_period(call: Call, date: str = "", notes: str = "", counts: str = "") -> str:
    day = parse_day(date, call.home.now()) if date else None
    return estimate_wording.period(close_starts.log(call.home, call.caller, day, notes, counts))


def log(
    call: Call,
    metric: str,
    value: float | None = None,
    date: str = "",
    until: str = "",
    notes: str = "",
    add: bool = False,
    since: str = "",
) -> str:
    call.caller.require_privilege("log a metric")
    # A client that fills every field sends 0 for what it leaves out, so it needs another way to say zero.
    if (bare := metric.replace(" ", "")).endswith("=0") and bare != "=0" and not value:
        metric, value = metric.rpartition("=")[0], 0
    now, name = call.home.now(), metrics.canonical(metric)
    day = logbook.day_of(name, _first_day(date, since), now)
    if name == "unknown" or (name == "migraine" and value == 0):
        last = parse_day(until, now) if until else day
        marked = logbook.mark(
            call.home, call.caller, "unknown" if name == "unknown" else "free", day, last, notes, once=True
        )
        return health_wording.logged_mark(marked)
    if name in ("migraine", "period"):
        free = " A day without one is metric='migraine=0'." if name == "migraine" else ""
        raise BadInput(f"Nothing was logged. A {name} that happened has action=log_{name}.{free}")
    if add and value is None:
        value = 1
    if value is None or until:
        raise BadInput(
            "health action=log takes one day and a number as value, such as metric=mood value=4. "
            "A zero may also go with the name, as in metric='coffee=0'."
        )
    if add:
        logged = logbook.add(call.home, call.caller, name, value, day, notes)
    else:
        logged = logbook.metric(call.home, call.caller, name, value, day, notes, once=True)
    return _with_standing(call, health_wording.logged_metric(logged), logged.log)


def remove(call: Call, id: int, medication: str = "") -> str:
    if medication:
        return health_wording.removed(medicine_log.remove_dose(call.home, call.caller, id, medication))
    return health_wording.removed(logbook.remove(call.home, call.caller, id, once=True))


def forecast(call: Call) -> str:
    outlook = forecasting.issue(call.home, call.caller)
    records = forecasting.track_record(call.home, call.caller, outlook.today.day)
    return _with_notices(call, estimate_wording.outlook(outlook, records), _cycle(call))


def insights(call: Call, metric: str = "", since: str = "", until: str = "") -> str:
    found = links.find(call.home, call.caller, metric, *parse_range(since, until, call.home.now()))
    return _with_notices(call, estimate_wording.insights(found))


def _first_day(date: str, since: str) -> str:
    """Return the start of what is logged. Beside `until`, models call it `since`."""
    if date and since and date != since:
        raise BadInput("Nothing was logged. Give the first day as date or as since, and not both.")
    return date or since


def _with_standing(call: Call, reply: str, log: Log) -> str:
    return medicine_wording.with_standing(reply, medication_use.after(call.home, call.caller, log))


def _cycle(call: Call) -> str:
    known = cycles.as_of(call.home, call.caller, call.home.now().date())
    return estimate_wording.cycle(known) if known.starts else ""


def _with_notices(call: Call, *parts: str) -> str:
    """Put failed syncs first, so that a gap in the data is not read as a fact about the owner."""
    return wording.paragraphs("\n".join(status.notices(call.home, call.caller)), *parts)


TOOL = Tool(
    name="health",
    title="Health",
    family="health",
    description=(
        "The user's sleep, heart, activity, weather, cycle, migraines and medicine. Owner only.\n"
        "recent (default): the latest days, and the next period.\n"
        "query: a date, a span ('last week') with its figures, or words ('bad sleep', 'triptan'). Counts are exact.\n"
        "log_migraine: an attack; with id, add a dose, a new severity, its end or notes to one.\n"
        "log_dose: medication taken, attack or not.\n"
        "medication: days a month by drug and class, beside the overuse limits.\n"
        "regimen: a preventive's dose from date, or its last day as until. Alone: current doses and their effect.\n"
        "classify: give a medication a drugClass.\n"
        "report: the summary for a doctor.\n"
        "correct: replace the mistyped severity of log id.\n"
        "log_period: a period's first day.\n"
        "log: the day's figure for any metric, such as mood or coffee; a later one replaces it, unless add. "
        "Unlogged days count as free of migraine: metric=unknown marks days when the user kept no track.\n"
        "remove: a wrong log by id, or one medication from it.\n"
        "forecast: migraine risk for 7 days, and its track record.\n"
        "insights: what goes with migraine, mood, sleep or the given metric."
    ),
    params={
        "query": Param(str),
        "limit": Param(int, "Days. Default: 7", default=LIMIT),
        "date": Param(str, "2026-03-05 or Monday; for a dose, 'today 14:30'. Default: today"),
        "severity": Param(int, "1 to 10"),
        "medication": Param(str, "Only drug and amount: 'sumatriptan 50 mg'"),
        "notes": Param(str),
        "metric": Param(str),
        "value": Param(float),
        "add": Param(bool, "Add value, or 1, to the day's figure. Every call counts"),
        "by": Param(str, "day, week or month", default="day"),
        "drugClass": Param(str),
        "counts": Param(str, "Of two period starts within 10 days: earlier, later or both"),
        "id": Param(int, "After # in a reply"),
        "since": Param(str, "First day"),
        "until": Param(str, "Last day of a span or an attack"),
    },
    actions={
        action.__name__: action
        for action in (
            recent,
            query,
            log_migraine,
            log_dose,
            medication,
            regimen,
            classify,
            report,
            correct,
            log_period,
            log,
            remove,
            forecast,
            insights,
        )
    },
    destructive=True,
    reading=("recent", "query", "medication", "report", "forecast", "insights"),
    remedies={("correct", "medication"): "A wrong dose has to be removed, by id and medication, before it is redone."},
)
