"""Finds the day by which something is to be done: "by the end of January", "do týdne", "před pondělím"."""

import re
from datetime import date, timedelta

from diary.dates import rules
from diary.dates.vocabulary import CHRISTMAS, COUNTS, UNITS

_DEADLINE = re.compile(
    r"(?:(?P<before>before|pred) |(?P<by>by|until|till|no later than|(?:nejpozdeji )?do|nejpozdeji|within) )?"
    r"(?P<end>(?:at )?(?:the )?end of |konce |(?<=pred )koncem |(?:na|ke) konci )?(?P<time>.+)"
)
_LENGTH = re.compile(rf"(?:(?:[0-9]+|{'|'.join(COUNTS)}) (?:{'|'.join(UNITS)})|tydne|mesice|roku)")
# These name a time only in a deadline.
_SAME = {"vikendem": "weekend", "roka": "roku", "dne": "today", "day": "today", "the day": "today"}
_SAME |= dict.fromkeys(CHRISTMAS, "christmas eve")


def last_day(words: str, today: date) -> date | None:
    """Read folded words as a deadline. None if they are no deadline, or have a time of day.

    "By June" may mean its start or its end. The start is taken, since a reminder that comes early does less harm.
    """
    said = _DEADLINE.fullmatch(words)
    # "Před týdnem" is a week ago.
    if not said or words == said["time"] or (not said["end"] and rules.whole(words, today, ahead=True)):
        return None
    time = _SAME.get(said["time"], said["time"])
    if said["end"]:
        span = rules.whole(rules.with_this(time), today, ahead=True)
        return span.last if span else None
    if not (span := rules.whole(f"za {time}" if said["by"] and _LENGTH.fullmatch(time) else time, today, ahead=True)):
        return None
    if said["by"]:
        return span.first if span.first > today else span.last
    # Said on a Monday, "before Monday" means the next.
    if span.first <= today <= span.last:
        span = rules.whole(time, span.last + timedelta(1), ahead=True) or span
    return span.first - timedelta(1)
