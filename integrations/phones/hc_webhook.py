"""HC Webhook, which posts what is in Android's Health Connect. Its times are in UTC, with no zone."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from integrations.formats.health.figures import dated
from integrations.formats.health.reading import Item, number, part, text
from integrations.formats.source import FormatError, shown
from integrations.phones import sleep
from integrations.phones.delivery import App, Delivery, over, required

# Each array's metric, its field, and what one of the field is worth in the metric's unit.
_AMOUNTS = {
    "steps": ("steps", "count", 1),
    "distance": ("distance", "meters", 0.001),
    "active_calories": ("active_calories", "calories", 1),
    "total_calories": ("calories", "calories", 1),
    "exercise": ("workout_minutes", "duration_seconds", 1 / 60),
}
# Each array's metrics, with their fields.
_READINGS = {
    "heart_rate": {"heart_rate": "bpm"},
    "resting_heart_rate": {"resting_hr": "bpm"},
    "heart_rate_variability": {"hrv": "rmssd_millis"},
    "oxygen_saturation": {"spo2": "percentage"},
    "respiratory_rate": {"breathing_rate": "rate"},
    "skin_temperature": {"skin_temp_change": "delta_celsius"},
    "body_temperature": {"body_temperature": "celsius"},
    "basal_body_temperature": {"basal_temperature": "celsius"},
    "weight": {"body_mass": "kilograms"},
    "body_fat": {"body_fat": "percentage"},
    "vo2_max": {"vo2_max": "ml_per_kg_per_min"},
    "blood_pressure": {"blood_pressure_systolic": "systolic", "blood_pressure_diastolic": "diastolic"},
}
# In the order of Health Connect's codes, from 0.
_STAGES: dict[str, sleep.Level | None] = {
    "unknown": None,
    "awake": "awake",
    "sleeping": "asleep",
    "out_of_bed": "awake",
    "light": "light",
    "deep": "deep",
    "rem": "rem",
    "awake_in_bed": "awake",
}
_CODES = {str(code): level for code, level in enumerate(_STAGES.values())}
_HOUR = timedelta(hours=1)


def recognises(body: Item) -> bool:
    return "app_version" in body or ("timestamp" in body and not body.keys().isdisjoint([*_AMOUNTS, *_TAKERS]))


def read(body: Item, delivery: Delivery) -> None:
    if body.get("test") in (True, "true"):
        delivery.test = True
        return
    # The oldest day of the 48 hours is cut short, yet claims to start at midnight.
    delivery.never_lower = True
    for name, items in body.items():
        if name in _AMOUNTS:
            _amounts(delivery, name, items, body)
        elif name in _TAKERS:
            delivery.each(name, items, partial(_TAKERS[name], delivery))
        elif isinstance(items, list):
            delivery.ignore(name, len(items))


def _amounts(delivery: Delivery, name: str, items: object, body: Item) -> None:
    metric, field, worth = _AMOUNTS[name]
    midnights = _midnights(items, body) if name != "exercise" else set()

    def take(item: Item) -> None:
        start, end, app = _moment(item, "start_time"), _moment(item, "end_time"), _app(item)
        day = delivery.local(start).date()
        # The phone may be in another zone than the owner's, and its day is the one that has its noon.
        if start in midnights:
            day = delivery.local(start + 12 * _HOUR).date()
        elif end in midnights and not app:
            day = delivery.local(end - 12 * _HOUR).date()
        delivery.add(day, metric, app, over(start, end, required(item, field) * worth, merged=not app))

    delivery.each(name, items, take)


def _midnights(items: object, body: Item) -> set[datetime]:
    """Finds the phone's midnights: the edges of whole days, and the start of a total that runs up to the sending."""
    found = set()
    for item in items if isinstance(items, list) else ():
        try:
            start, end = _moment(item, "start_time"), _moment(item, "end_time")
            if start.minute % 15 or start.second or start.microsecond:
                continue
            if 23 * _HOUR <= end - start <= 25 * _HOUR:
                found |= {start, end}
            elif end.microsecond and not _app(item) and abs(_moment(body, "timestamp") - end) < _HOUR / 6:
                found.add(start)
        except (FormatError, AttributeError):
            continue  # It is named when it is read.
    return found


def _reading(fields: dict[str, str], delivery: Delivery, item: Item) -> None:
    moment, app = _moment(item, "time"), _app(item)
    low, high = number(item.get("min")), number(item.get("max"))
    # A lone `avg` can be a pulse, but not both numbers of a blood pressure.
    lone = ["avg"] * (len(fields) == 1)
    read = {metric: required(item, field, *lone, f"avg_{field}") for metric, field in fields.items()}
    for metric, value in read.items():
        sample = over(moment, moment, value, merged=False)
        if low is not None and high is not None:
            sample = sample._replace(low=low, high=high)
        delivery.add(delivery.local(moment).date(), metric, app, sample)


def _session(delivery: Delivery, item: Item) -> None:
    end, length = _moment(item, "session_end_time").replace(microsecond=0), round(required(item, "duration_seconds"))
    start, listed = end - timedelta(seconds=length), item.get("stages") or []
    if not isinstance(listed, list) or len(listed) > sleep.MOST_RECORDS:
        raise FormatError(f"Its stages are not a list of at most {sleep.MOST_RECORDS:,}.")
    stages: list[tuple[int, int, sleep.Level]] = []

    def take(stage: Item) -> None:
        code = str(stage.get("stage")).lower().removeprefix("stage_type_")
        if code not in _CODES and code not in _STAGES:
            raise FormatError(f"{shown(stage.get('stage'))} is not a stage of sleep.")
        first, last = (int((_moment(stage, edge) - start).total_seconds()) for edge in ("start_time", "end_time"))
        if (level := _CODES.get(code) or _STAGES.get(code)) and max(first, 0) < min(last, length):
            stages.append((max(first, 0), min(last, length), level))

    delivery.each(f"sleep until {end:%Y-%m-%d %H:%M}, stages", listed, take)
    if all(level == "awake" for *_, level in stages):
        stages += _gaps(stages, length)
    delivery.add_sleep(sleep.Record(_app(item), delivery.local(start), delivery.local(end), "session", sorted(stages)))


def _gaps(waking: list[tuple[int, int, sleep.Level]], length: int) -> list[tuple[int, int, sleep.Level]]:
    """Returns the rest of a session as sleep, for an app that names no stage of it."""
    gaps: list[tuple[int, int, sleep.Level]] = []
    reached = 0
    for first, last, _ in [*sorted(waking), (length, length, "awake")]:
        if first > reached:
            gaps.append((reached, first, "asleep"))
        reached = max(reached, last)
    return gaps


def _flow(delivery: Delivery, item: Item) -> None:
    if (flow := required(item, "flow")) not in (0, 1, 2, 3):
        raise FormatError(f"{flow:g} is not a flow, which is from 1 to 3.")
    if flow:
        _level(delivery, item, "menstrual_flow", flow)


def _level(delivery: Delivery, item: Item, metric: str, value: float) -> None:
    moment = delivery.local(_moment(item, "time"))
    delivery.add_level(moment.date(), metric, value, moment, moment)


def _period(delivery: Delivery, item: Item) -> None:
    delivery.add_period(delivery.local(_moment(item, "start_time")).date())


def _moment(item: Item, key: str) -> datetime:
    written = text(item, key)
    try:
        moment = datetime.fromisoformat(written)
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise FormatError(f"Cannot read {shown(written)} as a time such as 2026-03-05T13:07:00Z.")
    return dated(moment)


def _app(item: Item) -> str:
    """Returns the app that wrote a record. Totals that Health Connect has merged have none."""
    return "".join(filter(str.isprintable, str(part(item, "metadata").get("data_origin") or "")[:100]))


_TAKERS: dict[str, Callable[[Delivery, Item], None]] = {
    **{name: partial(_reading, fields) for name, fields in _READINGS.items()},
    "sleep": _session,
    "menstruation_flow": _flow,
    "menstruation_period": _period,
    "intermenstrual_bleeding": lambda delivery, item: _level(delivery, item, "spotting", 1),
}

APP = App(
    "hc_webhook",
    "HC Webhook",
    "Android",
    (
        "In your tracker's app, turn on sharing with Health Connect.",
        "Install HC Webhook, choose the data types, and grant it access, in the background too.",
        "Add a webhook with the address and the header, in the JSON format.",
        "Leave steps, distance and calories as daily totals.",
        "Tap Test, which stores nothing, and then sync.",
    ),
    recognises,
    read,
)
