"""Reads an argument that is a day, a moment or one end of a range."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

from diary.dates import deadlines, rules, times_of_day
from diary.dates.rules import Span, period
from diary.dates.vocabulary import COUNTS, DAYS_FROM_TODAY, DURATIONS, NOW, PARTS_OF_DAY
from diary.errors import BadInput, quoted
from diary.words import fold
from integrations.formats import dates

LONGEST = 200

_FULL_FORMS = "Use 2026-03-05, 5. 3. 2026 or March 5, 2026; a time such as 14:07 may follow."
_FORMS = "Use 2026-03-05, 5. 3. 2026, March 5, yesterday, Friday or 3 days ago; a time such as 14:07 may follow."
_AGO = re.compile(
    rf"(?P<before>pred )?(?:(?P<count>[0-9]{{1,5}}|half an|pul|{'|'.join(COUNTS)}) ?)?"
    rf"(?P<unit>{'|'.join(DURATIONS)})(?P<ago> ago)?"
)
_SINCE = re.compile(r"^\s*(?:since|from|ode?) (?!.* (?:za|to|until|do) )", re.IGNORECASE)
_UNTIL = re.compile(r"^\s*(?:until|till|by|no later than|(?:nejpozd[eě]ji )?do|nejpozd[eě]ji) ", re.IGNORECASE)
# Before a time of day. "Před 2 hodinami" is two hours ago.
_BEFORE = re.compile(r"^\s*(?:before|p[rř]ed(?= [0-9]+:)) ", re.IGNORECASE)
# A night that is named by the day on which it ends.
_NIGHT_INTO = re.compile(r"\bv noci (?:ze? \w+ )?na ")
_IN_OTHER_WORDS = {"last night": "yesterday night", "minulou noc": "yesterday night", "tonight": "today night"}
_WITH_A_TIME = {*_IN_OTHER_WORDS, "this morning", "this afternoon", "this evening"}
# Czech shortens Saturday and Sunday to "so" and "ne". Beside these they are as likely the English word and "not".
_NO_WEEKDAY_BESIDE = {
    "so": r",|[0-9] ?[ap]\.?m|\b(?:at|around|about|quarter|half|morning|(?:after)?noon|midday|evening|(?:mid)?night)\b",
    "ne": r",|[0-9] ?[ap]\.?m|\b(?!ne\b)[a-z]",
}
_DEAD_OF_NIGHT, _SMALL_HOURS_END = time(3), time(6)


class _Reading(NamedTuple):
    span: Span
    clock: time | None = None
    dated: bool = True
    """False for a time of day with no day."""


def parse_day(text: str, now: datetime, *, ahead: bool = False) -> date:
    """Read the local day that `text` names. `now` is the local time."""
    named = _start_or_deadline(text, now) if ahead else _SINCE.sub("", text)
    return _one_day(text, parse_span(named, now, ahead=ahead))


def parse_moment(
    text: str, now: datetime, default_time: time | None = None, default_day: date | None = None
) -> datetime:
    """Read a moment, in its writer's local time.

    A bare day takes `default_time`, else the present time today, or noon. A bare time takes `default_day`, else the
    last day on which it has passed.
    """
    span, clock, dated = _read(text, now, ahead=False)
    day = default_day if default_day and not dated else _one_day(text, span)
    return _combine(day, clock or default_time or (now.time() if day == now.date() else time(12)), now)


def parse_correction(text: str, old: datetime, now: datetime, zones: Iterable[tzinfo]) -> datetime:
    """Read a new day or time for the moment `old`. It is on the clock where `old` was written, wherever `now` is.

    That clock follows the first of `zones` which had `old`'s offset at the time, and so knows of summer time.
    """
    moment = parse_moment(text, now, old.time(), old.date())
    _, clock, _ = _read(text, now, ahead=False)
    if (clock and clock.tzinfo) or _ago(_words(text), now, ahead=False):
        return moment
    with _existing(text):
        there = next((each for each in map(old.astimezone, zones) if each.utcoffset() == old.utcoffset()), old)
    return _combine(moment.date(), moment.time().replace(fold=there.fold), there)


def parse_due(text: str, now: datetime, default_day: date | None = None) -> tuple[date, time | None]:
    """Read the local day on which something is due, and its time if one is given. Doubt means the future.

    A bare time takes `default_day`, else the next day on which it is still to come.
    """
    text = _start_or_deadline(text, now)
    hence = re.fullmatch("(?:in|within|za) (.+)", " ".join(fold(text[:LONGEST]).split()))
    if hence and (length := _AGO.fullmatch(hence[1])) and DURATIONS[length["unit"]] < timedelta(1):
        moment = (now.astimezone(UTC) + _length(length)).astimezone(now.tzinfo)
        return moment.date(), time(moment.hour, moment.minute)
    span, clock, dated = _read(text, now, ahead=True)
    day = _one_day(text, span)
    if clock is None:
        return day, None
    if clock.tzinfo:
        with _existing(text):
            moment = datetime.combine(day, clock).astimezone(now.tzinfo)
        day, clock = moment.date(), moment.time()
    if default_day and not dated:
        day = default_day
    elif (now.date() - day).days <= 1 and (day, clock) < (now.date(), time(now.hour, now.minute)):
        # A time, a weekday or its night that has just passed means the next one. "Today" and a date mean what they say.
        with suppress(BadInput):
            again = _read(text, now + timedelta(1), ahead=True).span.first
            day = again if not dated or again - day == timedelta(7) else day
    return day, time(clock.hour, clock.minute)


def parse_span(text: str, now: datetime, *, ahead: bool = False) -> Span:
    """Read the day, week, month or other run of days that `text` names. Read `ahead`, a deadline runs from today."""
    if ahead and (due := _deadline(text, now, bare_end=False)):
        return Span(min(now.date(), due), due)
    span, clock, _ = _read(text, now, ahead)
    return period("day", 0, _combine(_one_day(text, span), clock, now).date()) if clock else span


def parse_range(since: str | None, until: str | None, now: datetime) -> tuple[date | None, date | None]:
    """Read the first day of `since` and the last of `until`."""
    first = parse_span(_SINCE.sub("", since), now).first if since else None
    return first, parse_until(until, first, now) if until else None


def parse_until(text: str, first: date | None, now: datetime) -> date:
    """Read the last day of a range that starts on `first`. From Monday until Friday ends on the Friday after."""
    if first and first >= now.date() and _words(text).startswith(("before ", "pred ")):
        text = _start_or_deadline(text, now)
    text = _UNTIL.sub("", text)
    last = parse_span(text, now).last
    if first and first > last:
        last = parse_span(text, now, ahead=True).last
        if first > last:
            raise BadInput(f"The span ends ({last}) before it starts ({first}). Swap the two dates.")
    return last


def parse_window(since: str, until: str, now: datetime) -> tuple[datetime | None, datetime | None]:
    """Read a range to the minute. An end without a time of day takes in all of its day."""
    first_day, last_day = parse_range(since, until, now)
    first = _edge(_SINCE.sub("", since), first_day, time.min, now) if first_day else None
    last = _edge(_UNTIL.sub("", until), last_day, time.max, now) if last_day else None
    if first and last and first > last:
        raise BadInput("since is after until. Swap them.")
    return first, last


def parse_written(text: str, now: datetime) -> datetime:
    """Read a moment from a file, where only a full date will do: "Friday" says nothing of when it was written."""
    with _existing(text):
        if not (reading := _full_date(text)):
            raise BadInput(f"Cannot read {quoted(text)} as a date. {_FULL_FORMS}")
    return _combine(reading.span.first, reading.clock or time(12), now)


def is_last_night(text: str) -> bool:
    """Whether the text speaks of the night that began yesterday."""
    return re.search(r"\b(last night|minul\w+ noci?|vcera v noci)\b", fold(text)) is not None


def is_night_under_way(text: str, now: datetime) -> bool:
    """Whether the text says "tonight" in the small hours, when that night began yesterday."""
    tonight = re.fullmatch(r"tonight|(this )?evening|(dnes(ka)? )?vecer", " ".join(fold(text).split()))
    return tonight is not None and now.time() < _SMALL_HOURS_END


def _edge(text: str, day: date, default_time: time, now: datetime) -> datetime:
    span, clock, _ = _read(text, now, ahead=False)
    if clock and clock.tzinfo:
        return _combine(span.first, clock, now)
    return _combine(day, clock or default_time, now)


def _start_or_deadline(text: str, now: datetime) -> str:
    """Leave the day, and any time of day, of "od pondělí", "by Friday at noon" or "do konce měsíce"."""
    due = _deadline(text, now, bare_end=True)
    return str(due) if due else _BEFORE.sub("", _UNTIL.sub("", _SINCE.sub("", text)))


def _deadline(text: str, now: datetime, *, bare_end: bool) -> date | None:
    """Read a deadline's last day. With `bare_end`, "the end of May" is one too, and not the month's last third."""
    words = _words(text)
    with _existing(text):
        if len(words) > LONGEST or (not bare_end and rules.whole(words, now.date(), ahead=True)):
            return None
        word, _, rest = words.partition(" ")
        if word in ("before", "pred", "by", "do") and (full := _full_date(rest)) and not full.clock:
            words = f"{word} {full.span.first}"
        return deadlines.last_day(words, now.date())


def _words(text: str) -> str:
    return " ".join(fold(text[: LONGEST + 1]).split()).rstrip("?!")


def _read(text: str, now: datetime, ahead: bool) -> _Reading:
    words = _words(text)
    with _existing(text):
        if len(words) <= LONGEST and (
            reading := _full_date(text) or _ago(words, now, ahead) or _in_words(words, now, ahead)
        ):
            return reading
    raise BadInput(f"Cannot read {quoted(text)} as a date. {_FORMS}")


def _full_date(text: str) -> _Reading | None:
    found = dates.date_parts(text)
    # Alone, 5/3/26 could begin with the day, the month or the year.
    if not found or len(found["year"]) < 4:
        return None
    clock = dates.time_of_day(found["time"])
    return None if found["time"] and not clock else _Reading(period("day", 0, _day(text, found)), clock)


def _day(text: str, found: dict[str, str]) -> date:
    year = int(found["year"])
    if "month" in found:
        return date(year, int(found["month"]), int(found["day"]))
    a, b = int(found["a"]), int(found["b"])
    if found["dot"]:
        return date(year, b, a)
    if a != b and max(a, b) <= 12:
        raise BadInput(f"The date {quoted(text)} is ambiguous. Write {date(year, b, a)} or {date(year, a, b)}.")
    return date(year, min(a, b), max(a, b))


def _ago(words: str, now: datetime, ahead: bool) -> _Reading | None:
    """Read "now", or a length of time before it: "90m", "2 hours ago", "před hodinou"."""
    if words in NOW:
        return _Reading(period("day", 0, now.date()), now.time())
    if not (match := _AGO.fullmatch(words)) or not (match["count"] or match["before"]):
        return None
    if ahead and not (match["before"] or match["ago"]):
        return None
    count, unit = match["count"] or "1", DURATIONS[match["unit"]]
    if unit >= timedelta(1) and (match["ago"] or not count.isdigit()):
        return None
    # In UTC, since an hour is an hour across a change of the clocks.
    moment = (now.astimezone(UTC) - _length(match)).astimezone(now.tzinfo)
    return _Reading(period("day", 0, moment.date()), moment.time())


def _length(match: re.Match[str]) -> timedelta:
    count, unit = match["count"] or "1", DURATIONS[match["unit"]]
    return unit / 2 if count in ("half an", "pul") else unit * (COUNTS.get(count) or int(count))


def _in_words(words: str, now: datetime, ahead: bool) -> _Reading | None:
    """Read a day with a time of day before or after it. Either may be missing."""
    # First, since "12.03" is a date before it is a time.
    if words not in _WITH_A_TIME and (named := rules.whole(words, now.date(), ahead=ahead)):
        return _Reading(named)
    for phrase, same in _IN_OTHER_WORDS.items():
        words = words.replace(phrase, same)
    words, into = _NIGHT_INTO.subn("v noci ", re.sub(r"\bnights? ago\b", "days ago night", words))
    if not (said := times_of_day.take(words, ahead=ahead)):
        return None
    clock, part, rest = said.clock, said.part, said.rest
    if rest in _NO_WEEKDAY_BESIDE and not into and re.search(_NO_WEEKDAY_BESIDE[rest], words):
        return None
    if rest in ("", "this") and (clock or part):
        span = period("day", 0, now.date())
    elif reading := _full_date(rest):
        span = reading.span
    elif named := rules.whole(rest, now.date(), ahead=ahead):
        span = named
    else:
        return None
    if into:
        return _in_night_into(span, clock, ahead) if span.first == span.last else None
    if part:
        span, clock, _ = _in_part_of_day(part, span, clock, now, ahead)
    elif clock and said.on_a_dial and clock < _SMALL_HOURS_END:
        later = clock.replace(clock.hour + 12)
        # What has happened at three, and is told at ten, happened in the night.
        clock = clock if not ahead and span.first == now.date() and clock <= now.time() < later else later
    elif clock and said.on_a_dial and ahead and DAYS_FROM_TODAY.get(rest) == 0 and clock < time(now.hour, now.minute):
        clock = clock.replace(clock.hour + 12)
    if not rest and clock and clock.replace(tzinfo=None) > now.time() and not ahead:
        span = period("day", -1, now.date())
    return _Reading(span, clock, dated=bool(rest))


def _in_night_into(morning: Span, clock: time | None, ahead: bool) -> _Reading:
    """Place a time in the night that ends on `morning`. With none, a reminder comes as that night begins."""
    clock = clock or (time(PARTS_OF_DAY["night"]) if ahead else _DEAD_OF_NIGHT)
    if clock.replace(tzinfo=None) < _SMALL_HOURS_END:
        return _Reading(morning, clock)
    return _Reading(period("day", -1, morning.first), clock.replace(clock.hour % 12 + 12))


def _in_part_of_day(part: str, span: Span, clock: time | None, now: datetime, ahead: bool) -> _Reading:
    usual, today = time(PARTS_OF_DAY[part]), span.first == now.date()
    night = part in ("night", "noci")
    if not clock:
        if part == "noci" and today and not ahead and now.hour < 18:
            # "Dnes v noci" is the night that has just ended.
            usual = _DEAD_OF_NIGHT
        # What happened this morning has happened, also if it is written at seven.
        begun = today and not ahead and now.hour >= usual.hour - 4
        return _Reading(span, min(usual, now.time()) if begun else usual)
    if night and clock.replace(tzinfo=None) < _SMALL_HOURS_END:
        # A night runs into the next day, unless it is the one that has just ended.
        return _Reading(span if today and not ahead else period("day", 1, span.first), clock)
    return _Reading(span, clock.replace(clock.hour + 12) if usual.hour > 12 > clock.hour > 0 else clock)


def _one_day(text: str, span: Span) -> date:
    if span.first != span.last:
        raise BadInput(f"{quoted(text)} is more than one date: {span}. Give one day.")
    return span.first


def _combine(day: date, clock: time, now: datetime) -> datetime:
    moment = datetime.combine(day, clock, clock.tzinfo or now.tzinfo)
    try:
        instant = moment.astimezone(UTC)
        # UTC is what machines write and says nothing of where the writer was; any other offset is theirs.
        return instant.astimezone(now.tzinfo) if clock.utcoffset() == timedelta(0) else moment
    except OverflowError:
        raise BadInput(f"The date {day} is out of range. {_FORMS}") from None


@contextmanager
def _existing(text: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError) as error:
        raise BadInput(f"The date {quoted(text)} does not exist: {error}.") from None
