"""Health Auto Export, which posts what is in Apple Health. Its times have the phone's offset."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial

from integrations.formats.health.apple import QUANTITIES, Quantity
from integrations.formats.health.figures import FLOWS, dated, device_name, possible
from integrations.formats.health.reading import Item, number, text
from integrations.formats.source import FormatError, shown
from integrations.phones import samples, sleep
from integrations.phones.delivery import App, Delivery, over, required
from integrations.phones.samples import Sample

_BY_METRIC = {quantity.metric: quantity for quantity in QUANTITIES.values()}
# Each name's metrics, with their fields.
_METRICS = {
    "heart_rate": {"heart_rate": "Avg"},
    "blood_pressure": {"blood_pressure_systolic": "systolic", "blood_pressure_diastolic": "diastolic"},
    **{
        name: {metric: "qty"}
        for name, metric in {
            "step_count": "steps",
            "walking_running_distance": "distance",
            "flights_climbed": "floors",
            "apple_exercise_time": "active_minutes",
            "active_energy": "active_calories",
            "resting_heart_rate": "resting_hr",
            "walking_heart_rate_average": "walking_hr",
            "heart_rate_variability": "hrv_sdnn",
            "vo2_max": "vo2_max",
            "blood_oxygen_saturation": "spo2",
            "respiratory_rate": "breathing_rate",
            "weight_body_mass": "body_mass",
            "body_fat_percentage": "body_fat",
            "body_temperature": "body_temperature",
            "basal_body_temperature": "basal_temperature",
            "apple_sleeping_wrist_temperature": "skin_temp",
        }.items()
    },
}
_UNITS = {"lbs": "lb", "ml/(kg·min)": "mL/min·kg", "°C": "degC", "°F": "degF"}
_SLEEP = Quantity("sleep", "total", {"hr": 60, "min": 1, "s": 1 / 60})
_BUCKETS = {"second": 1, "minute": 60, "hour": 3600}

# The phone names stages in its own language. Only English and German names have been seen.
_STAGE_NAMES: dict[sleep.Level, str] = {
    "light": "core, light, kern",
    "deep": "deep, tief",
    "rem": "rem",
    "awake": "awake, wach",
    "asleep": "asleep, unspecified",
    "in_bed": "in bed, inbed, im bett",
}
_STAGES = {name: level for level, names in _STAGE_NAMES.items() for name in names.split(", ")}
_SUMMARISE = "Turn on Summarize Data, which needs no names of stages."
_SEVERITIES = {"mild": 1, "moderate": 2, "severe": 3}
_PRESENT = {*_SEVERITIES, "present", "unspecified", "not applicable", ""}
_SYMPTOMS = {
    "abdominal cramps": "cramps",
    "lower back pain": "backache",
    "breast pain": "tender_breasts",
    "pelvic pain": "pelvic_pain",
    "hot flashes": "hot_flashes",
    "mood changes": "mood_changes",
    "intermenstrual bleeding": "spotting",
    **{name: name for name in "headache nausea vomiting dizziness fatigue bloating fever acne spotting".split()},
}
_LONGEST_DAYS = 31
_TWELVE_HOUR = re.compile(r"(\d{4}-\d\d-\d\d)\s(\d\d?)(:\d\d:\d\d)\s?([^\d+-]{2,})(.*)")
# The halves of the day in English, Czech, German and Swedish, with the hour at which each begins.
_HALVES = dict.fromkeys(("am", "dop", "vorm", "fm"), 0) | dict.fromkeys(("pm", "odp", "nachm", "em"), 12)


def recognises(body: Item) -> bool:
    return isinstance(body.get("data"), dict)


def read(body: Item, delivery: Delivery) -> None:
    delivery.cut_at_midnight = True
    if "since" in delivery.headers.get("automation-period", "").lower():
        delivery.never_lower = True
        delivery.warning = "Since Last Sync misses what a watch delivers late; set the date range to Default"
    for name, items in body["data"].items():
        if name in _TAKERS and items is not None:
            delivery.each(name, items, partial(_TAKERS[name], delivery))
        elif isinstance(items, list):
            delivery.ignore(name, len(items))


def _metric(delivery: Delivery, metric: Item) -> None:
    name, rows = text(metric, "name"), metric.get("data") or []
    units = None if metric.get("units") is None else text(metric, "units")
    if name != "sleep_analysis" and name not in _METRICS:
        delivery.ignore(name, len(rows) if isinstance(rows, list) else 1)
        return
    if re.match("week|month|year", delivery.headers.get("automation-aggregation", "").lower()):
        raise FormatError(f"{name} is grouped by more than a day. Set the time grouping to days.")
    if name == "sleep_analysis":
        _sleep(delivery, rows, units or "hr")
    else:
        _quantities(delivery, name, rows, _UNITS.get(units or "", units))


def _quantities(delivery: Delivery, name: str, rows: object, units: str | None) -> None:
    seconds, unmerged = _grouping(delivery, rows)
    fields = _METRICS[name]

    def take(row: Item) -> None:
        start, device = _moment(delivery, row, "date"), _device(row)
        merged = not device or (seconds > 1 and start.date() not in unmerged)
        # A lone `qty` can be a pulse, but not both numbers of a blood pressure.
        read = {metric: required(row, field, *["qty"] * (len(fields) == 1)) for metric, field in fields.items()}
        for metric, written in read.items():
            convert = partial(_BY_METRIC[metric].converted, unit=units)
            value = round(convert(written), 6)
            sample = Sample(int(start.timestamp()), seconds, value, merged)
            if seconds == samples.WHOLE_DAY:
                sample = sample._replace(start=samples.whole_day(start.date(), value).start)
            if (low := number(row.get("Min"))) and (high := number(row.get("Max"))):
                sample = sample._replace(low=round(convert(low), 2), high=round(convert(high), 2))
            delivery.add(start.date(), metric, device, sample)

    delivery.each(name, rows, take)


def _grouping(delivery: Delivery, rows: object) -> tuple[int, set[date]]:
    """Tells how many seconds a row stands for, 1 if that is not known, and on which days the devices come apart.

    A row has only its start. Apple merges the devices into one row for each bucket, and names those that it drew on,
    so two devices with the same start have not been merged.
    """
    devices = defaultdict[datetime, set[str]](set)
    for row in rows if isinstance(rows, list) else ():
        # A bad row is named when it is read.
        with suppress(FormatError, AttributeError, OverflowError):
            devices[_moment(delivery, row, "date")].add(_device(row))
    named = _BUCKETS.get(delivery.headers.get("automation-aggregation", "").lower().removesuffix("s"))
    clock = {start.hour * 3600 + start.minute * 60 + start.second for start in devices}
    if clock == {0} and not (named and len(devices) == 1):
        seconds = samples.WHOLE_DAY
    else:
        seconds = named if named and not any(second % named for second in clock) else 1
    return seconds, {start.date() for start, its in devices.items() if len(its) > 1}


def _sleep(delivery: Delivery, rows: object, units: str) -> None:
    segments, unread = defaultdict[str, list[sleep.Record]](list), defaultdict[str, timedelta](timedelta)
    unknown = defaultdict[str, Counter[str]](Counter)

    def take(row: Item) -> None:
        # A segment may repeat its night's summary.
        if "startDate" not in row:
            _summary(delivery, row, units)
            return
        start, end, device = _moment(delivery, row, "startDate"), _moment(delivery, row, "endDate"), _device(row)
        if (level := _STAGES.get(text(row, "value").strip().casefold())) is None:
            unread[device] += end - start
            unknown[device][row["value"]] += 1
            raise FormatError(f"{shown(row['value'])} is not a stage of sleep that Recall knows. {_SUMMARISE}")
        segments[device].append(sleep.Record(device, start, end, level))

    delivery.each("sleep_analysis", rows, take)
    for device, records in segments.items():
        # REM has one name in most languages, and alone it would pass for a very short night.
        known = sum((record.end - record.start for record in records if record.kind != "in_bed"), timedelta())
        # A name that recurs is no bad record, but a language that shares only some names with a known one.
        foreign = unread[device] > known or max(unknown[device].values(), default=0) > 1
        for record in records:
            try:
                if foreign:
                    raise FormatError(f"Its night has stages that Recall does not know. {_SUMMARISE}")
                delivery.add_sleep(record)
            except FormatError as error:
                delivery.skip(f"sleep_analysis from {record.start:%Y-%m-%d %H:%M}", str(error))


def _summary(delivery: Delivery, row: Item, units: str) -> None:
    def minutes(key: str) -> float:
        return round(possible("sleep", _SLEEP.converted(number(row.get(key)) or 0, units)), 2)

    stages = {"sleep_light": minutes("core"), "sleep_deep": minutes("deep"), "sleep_rem": minutes("rem")}
    found = {
        # Older versions have no total. Their `asleep` is the whole night without stages, and may be 0 with them.
        "sleep": minutes("totalSleep") or max(minutes("asleep"), round(sum(stages.values()), 2)),
        "sleep_in_bed": minutes("inBed"),
        "sleep_awake": minutes("awake"),
    }
    found = {metric: value for metric, value in found.items() if value} | (stages if any(stages.values()) else {})
    if not found.keys() & {"sleep", "sleep_in_bed"}:
        raise FormatError("It has no time asleep or in bed.")
    edge = "sleep" if "sleep" in found else "inBed"
    timed = row.get(f"{edge}Start") and row.get(f"{edge}End")
    start, end = (_moment(delivery, row, f"{edge}{side}" if timed else "date") for side in ("Start", "End"))
    delivery.add_sleep(sleep.Record(_device(row), start, end, "summary", minutes=found))


def _workout(delivery: Delivery, item: Item) -> None:
    start, end = _span(delivery, item)
    seconds = number(item.get("duration")) or (end - start).total_seconds()
    delivery.add(start.date(), "workout_minutes", "", over(start, end, seconds / 60, merged=True))


def _symptom(delivery: Delivery, item: Item) -> None:
    """Takes a symptom as the day's figure. A headache is not taken for a migraine, which only the owner can say."""
    name, severity = text(item, "name"), str(item.get("severity") or item.get("value") or "").casefold()
    # "Fatigue" is French too, where an unknown severity may say that there was none.
    if (metric := _SYMPTOMS.get(name.casefold())) is None or severity not in _PRESENT:
        delivery.ignore(name)
        return
    start, end = _span(delivery, item)
    for day in _days(start, end):
        delivery.add_level(day, metric, 1, start, end)
        if metric == "headache" and severity in _SEVERITIES:
            delivery.add_level(day, "headache_severity", _SEVERITIES[severity], start, end)
    if metric == "headache" and (seconds := int((end - start).total_seconds())):
        delivery.add(start.date(), "headache_duration", "", Sample(int(start.timestamp()), seconds, seconds / 60))


def _cycle(delivery: Delivery, item: Item) -> None:
    flow = str(item.get("value")).casefold()
    # The mark needs no name, which may be in any language. Bleeding alone starts no period: the days before it may
    # never have been sent.
    begins = item.get("isCycleStart") in (True, "true") and item.get("value") != "None"
    if begins:
        delivery.add_period(_moment(delivery, item, "start").date())
    if str(item.get("name")).casefold() == "menstrual flow" and flow in FLOWS:
        start, end = _span(delivery, item)
        for day in _days(start, end):
            delivery.add_level(day, "menstrual_flow", FLOWS[flow], start, end)
    elif not begins:
        _symptom(delivery, item)


def _mind(delivery: Delivery, item: Item) -> None:
    if (kind := text(item, "kind")) != "daily_mood":
        delivery.ignore(kind)
        return
    if abs(valence := required(item, "valence")) > 1:
        raise FormatError(f"{valence:g} is not a valence, which is from -1 to 1.")
    delivery.add_mood(_moment(delivery, item, "start").date(), round(3 + 2 * valence))


def _span(delivery: Delivery, item: Item) -> tuple[datetime, datetime]:
    start = _moment(delivery, item, "start")
    end = _moment(delivery, item, "end") if item.get("end") else start
    if not timedelta() <= end - start <= timedelta(_LONGEST_DAYS):
        raise FormatError(f"It ends before it starts, or lasts over {_LONGEST_DAYS} days.")
    return start, end


def _days(start: datetime, end: datetime) -> list[date]:
    more = ((end - timedelta(seconds=1)).date() - start.date()).days
    return [start.date() + timedelta(n) for n in range(max(more, 0) + 1)]


def _moment(delivery: Delivery, item: Item, key: str) -> datetime:
    """Reads a time on the phone's clock. One in UTC or with no offset goes by the owner's."""
    written = text(item, key)
    plain = written[:60]
    if found := _TWELVE_HOUR.fullmatch(plain):
        day, hour, rest, half, offset = found.groups()
        if (begins := _HALVES.get("".join(filter(str.isalpha, half)).lower())) is not None:
            plain = f"{day} {int(hour) % 12 + begins:02}{rest}{offset}"
    try:
        moment = dated(datetime.fromisoformat(plain[:19] + plain[19:].replace(" ", "")))
    except ValueError:
        remedy = " Turn on 24-Hour Time on the phone." if found else ""
        raise FormatError(f"Cannot read {shown(written)} as a time like 2026-03-05 14:07:00 +0100.{remedy}") from None
    if moment.tzinfo is None:
        return delivery.local(moment.replace(tzinfo=delivery.now.tzinfo))
    return delivery.local(moment) if plain.endswith("Z") else moment


def _device(row: Item) -> str:
    """Returns the row's device, or nothing if Apple merged it from several."""
    source = str(row.get("source") or "")
    return "" if "|" in source else device_name(source[:100])


_TAKERS: dict[str, Callable[[Delivery, Item], None]] = {
    "metrics": _metric,
    "workouts": _workout,
    "symptoms": _symptom,
    "cycleTracking": _cycle,
    "stateOfMind": _mind,
}

APP = App(
    "health_auto_export",
    "Health Auto Export",
    "iPhone",
    (
        "In your tracker's app, turn on sharing with Apple Health. An Apple Watch needs nothing.",
        "Install Health Auto Export. Its automations need Premium, and run while the phone is unlocked.",
        "Add a REST API automation with the address and the header, for Health Metrics in the JSON format.",
        "Keep the date range at Default, turn on Summarize Data, and set the time grouping to days.",
        "Add one more automation for each of Cycle Tracking, Symptoms and State of Mind, if you want them.",
        "For your past, export by hand with Batch Requests on.",
    ),
    recognises,
    read,
)
