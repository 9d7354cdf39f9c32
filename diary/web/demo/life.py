"""The invented person's days, whose weather, cycle, sleep, migraines and mood are linked, and their entries."""

import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from importlib.resources import files
from random import Random
from typing import Any

from diary.access.caller import Audience
from diary.access.gate import Gate
from diary.health.logs import ADDS, Log
from diary.health.migraine.forecast import DAYS_AHEAD
from diary.health.values import DayValues
from diary.home import Home

DAYS = 365
SOURCE = "demo"
# In days before today.
TRACKER_OFF = {*range(18, 21), 47, *range(131, 143), 230, 231}
NO_TRACK_KEPT = range(133, 141)
PREVENTIVE = {250: "candesartan 8 mg", 190: "candesartan 16 mg"}
UNKNOWN_DRUG = 145
# One below the limit for several classes together.
MEDICATION_DAYS = 9

_ATTACK_NOTES = (
    "Left side, behind the eye",
    "Zigzags for twenty minutes first",
    "Woke up with it",
    "Light hurt more than sound",
    "Skipped lunch, and paid for it",
    None,
    None,
)

SCOPE = "allotment"
PRIVATE, OPEN, SHARED = Audience(None, True), Audience(None, False), Audience(SCOPE, False)


@dataclass(frozen=True)
class Day:
    day: date
    ago: int
    weather: dict[str, float]
    cycle_day: int
    asleep: int
    """In minutes."""
    migraine: int
    """Which day of an attack it is, or 0."""
    mood: int


def days(today: date, rng: Random) -> list[Day]:
    """Invent the days, oldest first, and on through the week that a weather forecast covers."""
    found: list[Day] = []
    pressure, warmth, spirits, cycle_day, cycle_length = 1015.0, 0.0, 0.0, 9, 28
    for ago in range(DAYS, -DAYS_AHEAD - 1, -1):
        day = today - timedelta(ago)
        # A front three days ahead gives the week's forecast something to say.
        change = -7.4 if ago == -3 else round(0.3 * (1015 - pressure) + rng.gauss(0, 4.2), 1)
        pressure, warmth = round(pressure + change, 1), 0.7 * warmth + rng.gauss(0, 2)
        cycle_day += 1
        if cycle_day > cycle_length:
            cycle_day, cycle_length = 1, rng.choice((27, 28, 28, 29, 29, 30, 31))
        asleep = round(rng.gauss(432 + 35 * (day.weekday() >= 5), 26) - 105 * (rng.random() < 0.08 and ago > 0))
        risk = 0.025 + 0.26 * (cycle_day <= 2 or cycle_day > cycle_length - 2) + 0.2 * (change < -5)
        risk += 0.12 if ago > max(PREVENTIVE) else 0.04 if ago > min(PREVENTIVE) else 0
        before = found[-1].migraine if found else 0
        struck = rng.random() < (0.3 if before == 1 else 0 if before else risk + 0.1 * (asleep < 360))
        migraine = before + 1 if struck and ago > 0 and ago not in NO_TRACK_KEPT else 0
        spirits = 0.6 * spirits + rng.gauss(0, 0.45)
        mood = round(3.6 + spirits + (asleep - 435) / 110 + 0.3 * _summer(day) - 1.6 * bool(migraine))
        weather = _weather(day, pressure, change, warmth, rng)
        found.append(Day(day, ago, weather, cycle_day, asleep, migraine, min(max(mood, 1), 5)))
    return found


def measured(day: Day, zone: tzinfo | None, rng: Random) -> DayValues:
    if day.ago < 0 or day.ago in TRACKER_OFF:
        return DayValues(day.day, SOURCE, day.weather)
    strain = (435 - day.asleep) / 60 + 1.5 * bool(day.migraine) + 0.8 * (day.cycle_day > 16)
    steps = max(rng.gauss(8200 + 1500 * _summer(day.day) + 2600 * (day.day.weekday() >= 5), 1700), 2500)
    steps *= 0.3 if day.migraine or not day.ago else 1
    night, minutes = _night(day, zone, rng)
    body = {
        "resting_hr": round(rng.gauss(60 + 1.3 * strain - _summer(day.day), 1)),
        "hrv": round(rng.gauss(46 - 3 * strain, 3.5)),
        "steps": round(steps),
        "distance": round(steps * 0.00072, 1),
        "active_minutes": round(max(steps - 2000, 0) / 150),
        "spo2": round(rng.gauss(96.6, 0.5), 1),
        "breathing_rate": round(rng.gauss(14.2 + 0.2 * strain, 0.4), 1),
    }
    return DayValues(day.day, SOURCE, day.weather | minutes | body, {"sleep": night})


def logged(lived: list[Day], now: datetime, rng: Random) -> list[Log]:
    """Invent the owner's log, with a preventive and a month that is near a medication limit."""
    found, today = list(_day_by_day(lived, now, rng)), now.date()
    found += [Log("regimen", today - timedelta(ago), now, medication=text) for ago, text in PREVENTIVE.items()]
    found.append(Log("dose", today - timedelta(UNKNOWN_DRUG), now, time="09:00", medication="feverfew"))
    return [*found, *_near_a_limit(found, now)]


def _near_a_limit(found: list[Log], now: datetime) -> Iterator[Log]:
    """Add doses without an attack to this month, or to the last while this one is too young to hold them."""
    last = now.date() if now.day > 2 * MEDICATION_DAYS else now.date().replace(day=1) - timedelta(1)
    month = [last - timedelta(n) for n in range(last.day)]
    dosed = {log.day for log in found if log.kind == "migraine" and log.medication and log.day in month}
    free = [day for day in month[::2] if day not in dosed]
    for at, day in enumerate(free[: max(MEDICATION_DAYS - len(dosed), 0)]):
        time = min("08:15", f"{now:%H:%M}") if day == now.date() else "15:30"
        yield Log("dose", day, now, time=time, medication="sumatriptan 50 mg" if at % 2 else "ibuprofen 400 mg")


def _day_by_day(lived: list[Day], now: datetime, rng: Random) -> Iterator[Log]:
    yield Log("free", lived[0].day, now)
    first, last = (now.date() - timedelta(ago) for ago in (NO_TRACK_KEPT[-1], NO_TRACK_KEPT[0]))
    yield Log("unknown", first, now, until=last, notes="Away, and kept no track")
    for day, following in zip(lived, [*lived[1:], None], strict=True):
        if day.cycle_day == 1:
            yield Log("period", day.day, now)
        if day.migraine == 1:
            severity = rng.randint(3, 8)
            yield Log(
                "migraine",
                day.day,
                now,
                until=following.day if following and following.migraine else None,
                time=f"{rng.randint(6, 17):02}:{rng.choice((0, 15, 30, 45)):02}",
                value=severity,
                scale=10,
                medication="sumatriptan 50 mg" if severity > 5 else "ibuprofen 400 mg" if severity > 3 else None,
                notes=rng.choice(_ATTACK_NOTES),
            )
        # Today's mood is left for whoever tries the demo.
        if day.ago and day.ago not in NO_TRACK_KEPT and rng.random() < 0.93:
            yield Log("metric", day.day, now, metric="mood", value=day.mood)
            if day.ago < 120:
                cups = rng.randint(1, 2) + (day.asleep < 400)
                # A lone cup is logged as an addition, so that the day's page offers one more.
                yield Log("metric", day.day, now, metric="coffee", value=cups, source=ADDS if cups == 1 else "owner")


@dataclass(frozen=True)
class Draft:
    at: datetime
    tags: str
    text: str
    audience: Audience = PRIVATE


def at(home: Home, moment: datetime) -> Home:
    """Return the same home, with its clocks stopped at `moment`."""
    return replace(home, clock=lambda: moment, gate=Gate(home.config_file, home.db, lambda: moment))


def words() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


def entries(lived: list[Day], now: datetime, text: dict[str, Any], rng: Random) -> Iterator[Draft]:
    """Lay the passages of `words.toml` over the invented days."""
    decks = {name: _shuffled(lines, rng) for name, lines in text["lines"].items()}

    def entry(day: Day, hour: int, tags: str, content: str, audience: Audience = PRIVATE) -> Draft:
        when = datetime.combine(day.day, time(hour, rng.randrange(60)), now.tzinfo)
        # Whatever the hour at which the demo starts, nothing was written later.
        when = min(when, now.replace(second=0, microsecond=0))
        return Draft(when, tags, content, audience)

    for day in lived:
        # The diary began with `earlier_years`.
        if day.ago in NO_TRACK_KEPT or day.ago == DAYS:
            continue
        lately = [found for found in text["lately"] if found["ago"] == day.ago]
        for found in lately:
            yield entry(day, found["hour"], found["tags"], found["text"], OPEN if found.get("open") else PRIVATE)
        if day.migraine:
            yield entry(day, 20, "migraine", next(decks["migraine"]))
        if lately or day.migraine:
            continue
        if seasonal := text["seasons"].get(f"{day.day:%m-%d}"):
            yield entry(day, rng.randint(18, 22), *seasonal)
        elif rng.random() < 0.62:
            kind = "weekend" if day.day.weekday() >= 5 else "weekday"
            sky = "snow" if day.weather["weather_code"] == 71 else "rain" if day.weather["precipitation"] else "dry"
            feeling = "tired" if day.asleep < 370 else "low" if day.mood < 3 else "glad" if day.mood > 3 else "even"
            tags, middle = next(decks[kind])
            yield entry(day, rng.randint(19, 22), tags, f"{next(decks[sky])} {middle} {next(decks[feeling])}")
        if day.day.weekday() < 5 and rng.random() < 0.14:
            yield entry(day, rng.randint(10, 16), "work", next(decks["work"]), OPEN)
        if day.day.weekday() == 5 and day.day.day <= 14:
            yield entry(day, 12, "garden", text["allotment"][day.day.month - 1][day.day.day > 7], SHARED)


def earlier_years(now: datetime, text: dict[str, Any]) -> Iterator[Draft]:
    """Yield the entries of earlier years that "on this day" finds."""
    for years, (tags, content) in enumerate(text["on_this_day"], 1):
        first = now.replace(year=now.year - years, day=1, hour=21, minute=10, second=0, microsecond=0)
        when = first + timedelta(now.day - 1 - ((now.month, now.day) == (2, 29)))
        yield Draft(when, tags, content)


def _summer(day: date) -> float:
    """Return 1 in late July and -1 in late January."""
    return math.cos((day.timetuple().tm_yday - 203) / 365 * math.tau)


def _weather(day: date, pressure: float, change: float, warmth: float, rng: Random) -> dict[str, float]:
    middle, wet = 10 + 10 * _summer(day) + warmth, change < -2.5
    reach = rng.uniform(2, 4) + (0 if wet else 1.5 + 1.5 * _summer(day))
    return {
        "pressure": pressure,
        "pressure_change": change,
        "temperature_min": round(middle - reach, 1),
        "temperature_max": round(middle + reach, 1),
        "precipitation": round(rng.uniform(0.5, 1.5) * -change, 1) if wet else 0,
        "humidity": round(rng.gauss(84 if wet else 68, 4)),
        "weather_code": (71 if middle < 0 else 61) if wet else rng.choice((0, 1, 2) if change > 1 else (2, 3)),
    }


def _night(day: Day, zone: tzinfo | None, rng: Random) -> tuple[dict[str, Any], dict[str, float]]:
    """Invent a night's sleep, in cycles of about 90 minutes, with the deep sleep early and the dreams late."""
    stages, left, cycle = [("awake", rng.randint(4, 14))], day.asleep, 0
    while left:
        for level, usual in (("light", 28), ("deep", 40 - 12 * cycle), ("light", 16), ("rem", 9 + 7 * cycle)):
            if (length := min(round(usual * rng.uniform(0.7, 1.3)), left)) > 0:
                stages.append((level, length))
                left -= length
        awake = rng.randint(2, 11)
        if rng.random() < 0.7:
            stages.append(("awake", awake))
        cycle += 1
    in_bed = sum(length for _, length in stages)
    lie_in = timedelta(minutes=rng.randint(0, 35) + 60 * (day.day.weekday() >= 5))
    end = datetime.combine(day.day, time(6, 30), zone) + lie_in
    # One offset for the whole night, so that a change of the clocks leaves the stages end to end.
    end = datetime.fromisoformat(end.isoformat())
    start = at = end - timedelta(minutes=in_bed)
    timeline, minutes = [], {"sleep": float(day.asleep), "sleep_in_bed": float(in_bed)}
    for level, length in stages:
        timeline.append({"time": at.isoformat(), "level": level, "seconds": 60 * length})
        minutes[f"sleep_{level}"] = minutes.get(f"sleep_{level}", 0) + length
        at += timedelta(minutes=length)
    return {"start": start.isoformat(), "end": end.isoformat(), "timeline": timeline}, minutes


def _shuffled(lines: list[Any], rng: Random) -> Iterator[Any]:
    """Yield the lines in random order without end, each once before any comes again."""
    while True:
        yield from rng.sample(lines, len(lines))
