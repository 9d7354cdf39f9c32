"""The invented diary: the passages of `words.toml`, laid over the invented days."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from importlib.resources import files
from random import Random
from typing import Any

from diary.access.caller import Audience
from diary.access.gate import Gate
from diary.home import Home
from diary.web.demo.life import DAYS, NO_TRACK_KEPT, Day

SCOPE = "allotment"
PRIVATE, OPEN, SHARED = Audience(None, True), Audience(None, False), Audience(SCOPE, False)


@dataclass(frozen=True)
class Draft:
    at: datetime
    tags: str
    text: str
    audience: Audience = PRIVATE


def at(home: Home, moment: datetime) -> Home:
    """The same home, with its clocks stopped at `moment`."""

    def clock() -> datetime:
        return moment

    return replace(home, clock=clock, gate=Gate(home.config_file, home.db, clock))


def words() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))


def entries(lived: list[Day], now: datetime, text: dict[str, Any], chance: Random) -> Iterator[Draft]:
    decks = {name: _dealt(lines, chance) for name, lines in text["lines"].items()}

    def entry(day: Day, hour: int, tags: str, content: str, audience: Audience = PRIVATE) -> Draft:
        when = datetime.combine(day.day, time(hour, chance.randrange(60)), now.tzinfo)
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
            yield entry(day, chance.randint(18, 22), *seasonal)
        elif chance.random() < 0.62:
            kind = "weekend" if day.day.weekday() >= 5 else "weekday"
            sky = "snow" if day.weather["weather_code"] == 71 else "rain" if day.weather["precipitation"] else "dry"
            feeling = "tired" if day.asleep < 370 else "low" if day.mood < 3 else "glad" if day.mood > 3 else "even"
            tags, middle = next(decks[kind])
            yield entry(day, chance.randint(19, 22), tags, f"{next(decks[sky])} {middle} {next(decks[feeling])}")
        if day.day.weekday() < 5 and chance.random() < 0.14:
            yield entry(day, chance.randint(10, 16), "work", next(decks["work"]), OPEN)
        if day.day.weekday() == 5 and day.day.day <= 14:
            yield entry(day, 12, "garden", text["allotment"][day.day.month - 1][day.day.day > 7], SHARED)


def earlier_years(now: datetime, text: dict[str, Any]) -> Iterator[Draft]:
    """What "on this day" finds."""
    for years, (tags, content) in enumerate(text["on_this_day"], 1):
        first = now.replace(year=now.year - years, day=1, hour=21, minute=10, second=0, microsecond=0)
        when = first + timedelta(now.day - 1 - ((now.month, now.day) == (2, 29)))
        yield Draft(when, tags, content)


def _dealt(lines: list[Any], chance: Random) -> Iterator[Any]:
    """Each once, before any comes again."""
    while True:
        yield from chance.sample(lines, len(lines))
