"""Takes the time of day out of an argument: "14:07", "9pm", "v půl osmé", "in the evening"."""

import re
from datetime import time
from typing import NamedTuple

from diary.dates.vocabulary import HOURS, PARTS_OF_DAY, PAST_THE_HOUR
from integrations.formats import dates

_AT = "at|around|about|ve?|kolem|okolo"
# A bare hour needs a word before it, or it would be taken from "March 5".
_CLOCK = re.compile(
    rf"(?:\b(?P<at>{_AT}) |(?<=[a-z])t(?=[0-9])|(?<![^ ]))"
    r"(?P<clock>[0-9][0-9]?(?(at)(?:[:.h][0-9][0-9])?|(?:[:h][0-9][0-9]|\.[0-9][0-9](?!\.)|(?= ?[ap]\.?m\b| ?h\b)))"
    r"(?::[0-9][0-9](?:\.[0-9]+)?)?(?: ?[ap]\.?m\b\.?)?(?: ?(?:z|utc|gmt))?(?:[+-][0-9:]{2,5})?)"
    r"(?: ?h| hod\.?| hodin[uy]?| o'clock)?(?![^ ,])"
)
_SPOKEN = re.compile(
    rf"\b(?:(?P<at>{_AT}) )?(?:a )?(?:(?P<share>{'|'.join(PAST_THE_HOUR)}) )?"
    rf"(?P<hour>{'|'.join(HOURS)}|1[0-2]|[1-9])(?![^ ,])"
)
_MIDNIGHT = re.compile(rf"\b(?:(?:{_AT}|o) )?(?:midnight|pulnoci?)\b")
_PART_OF_DAY = re.compile(rf"\b(?:(?:in the|at|v|o) )?(?P<part>{'|'.join(PARTS_OF_DAY)})\b")
# As on a dial: "at 3", "at 3:30" and "ve 3". Czech "ve 3:30", like "03:30", counts to 24.
_ON_A_DIAL = re.compile(r"(?:at|around|about) 1?[0-9](?:[:.][0-9][0-9])?(?: o'clock)?|\w+ 1?[0-9](?: hodin[uy]?)?")
_MONDAY_AT = re.compile(rf"\bpo (?:{_AT}|o) ")
_EVENING_ENDS = 4


class Said(NamedTuple):
    clock: time | None
    part: str | None
    """The word for a part of the day."""
    rest: str
    on_a_dial: bool
    """The time itself does not say which half of the day it is in."""


def take(said: str, *, ahead: bool) -> Said | None:
    """Split folded words into a time of day and the rest. None if what looks like a time is not one."""
    words, midnight = _MIDNIGHT.subn("at 0:00", _SPOKEN.sub(_in_digits, said))
    if re.fullmatch("[0-9]+ ?h", words):  # alone, as likely a length of time
        return None
    clock = None
    if typed := _CLOCK.search(words):
        clock = dates.time_of_day(f"{typed['clock']}:00" if typed["clock"].isdigit() else typed["clock"])
        # Right before a time, "po" is as likely "after" as Monday.
        if not clock or (words[: typed.start()].split()[-1:] == ["po"] and not _MONDAY_AT.search(said)):
            return None
        words = words.replace(typed[0], " ", 1)
    named = _PART_OF_DAY.search(words)
    part = "night" if midnight else named["part"] if named else None
    if clock and clock.hour in (12, *range(_EVENING_ENDS)) and part in ("evening", "vecer"):
        part = "night"
    if clock and clock.hour == 12 and part in ("night", "noci"):
        clock = clock.replace(0)
    rest = " ".join(_PART_OF_DAY.sub(" ", words, 1).split()).strip(" ,")
    # Of the past, "at 3:30" is a record read off a clock.
    if not typed or not clock or (not ahead and not typed["clock"].isdigit() and typed[0] in said):
        return Said(clock, part, rest, on_a_dial=False)
    return Said(clock, part, rest, on_a_dial=0 < clock.hour < 12 and bool(_ON_A_DIAL.fullmatch(typed[0])))


def _in_digits(match: re.Match[str]) -> str:
    """Write "v osm" and "čtvrt na devět" as "at 8:00" and "at 8:15"."""
    if not match["share"] and (not match["at"] or match["hour"].isdigit()):
        return match[0]
    hour = HOURS.get(match["hour"]) or int(match["hour"])
    hour, minute = divmod(60 * hour + PAST_THE_HOUR.get(match["share"], 0), 60)
    return f"at {hour or 12}:{minute:02}"
