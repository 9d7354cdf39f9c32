"""Clue's `measurements.json`, with an item for each day and category, and the older `.cluedata` backup."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from integrations.formats.dates import Dates
from integrations.formats.health.figures import FLOWS, Tracked, dated
from integrations.formats.health.reading import Item, each_item, number, text
from integrations.formats.records import Format, Options, Record, each_file
from integrations.formats.source import FormatError, Member, Source, shown

_BACKUP = r'"data"\s*:\s*\['
_SYMPTOMS = set(
    "ailment ailments craving cravings digestion energy exercise feelings hair medication mental mind mood motivation "
    "pms poop skin sleep_quality social social_life stool".split()
)
_INTIMATE = {"sex_life", "sex", "discharge", "fluid", "sex_drive"}
_WORDS = {"note", "notes", "daily_note", "tags"}
# So that a pain has one name, whichever app logged it.
_PAINS = {
    "period_cramps": "cramps",
    "lower_back": "backache",
    "breast_tenderness": "tender_breasts",
    "ovulation": "ovulation_pain",
    **{name: name for name in ("cramps", "headache", "tender_breasts", "ovulation_pain")},
}


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    tracked = Tracked()

    def file(member: Member) -> Iterator[Record]:
        if _is_export(member):
            return each_item(member, partial(_measurement, tracked, options))
        return each_item(member, partial(_backed_up_day, tracked, options), _BACKUP)

    yield from each_file(members, file)
    yield from tracked.records(members[0].place())


def _is_export(member: Member) -> bool:
    head = member.head
    if not head.lstrip().startswith("[") or not _has(head, "date") or not _has(head, "type"):
        return False
    own_type = re.search(r'"type"\s*:\s*"(?:period|pain|spotting|bbt)"', head)
    return _has(head, "value") and bool(own_type or _has(head, "option") or member.path.name == "measurements.json")


def _is_backup(member: Member) -> bool:
    head = member.head
    days = head.lstrip().startswith("{") and re.search(_BACKUP, head) and _has(head, "day")
    return member.suffix == ".cluedata" or bool(days and _has(head, "(?:period|pain)"))


def _has(head: str, key: str) -> bool:
    return re.search(rf'"{key}"\s*:', head) is not None


def _measurement(tracked: Tracked, options: Options, item: Item) -> None:
    _take(tracked, options, _day(text(item, "date")), _name(text(item, "type")), item.get("value"))


def _backed_up_day(tracked: Tracked, options: Options, item: Item) -> None:
    day, faults = _day(text(item, "day")), []
    for kind, value in item.items():
        try:
            if kind != "day":
                _take(tracked, options, day, kind, value)
        except FormatError as error:
            faults.append(error)
    if faults:
        raise faults[0]


def _name(written: str) -> str:
    return re.sub(r"\W+", "_", unicodedata.normalize("NFKC", written[:40]).casefold()).strip("_")


def _day(written: str) -> date:
    if not re.match(r"\s*\d{4}", written):
        raise FormatError(f"Cannot read {shown(written)} as a date. Write it as 2026-03-05.")
    return dated(Dates().day(written))


def _take(tracked: Tracked, options: Options, day: date, kind: str, value: object) -> None:
    if kind in _INTIMATE and not options.intimate:
        tracked.intimate[kind] += 1
    elif kind in _WORDS:
        words = _options(value)
        tracked.note(day, f"Tags: {', '.join(words)}" if kind == "tags" and words else "\n\n".join(words))
    elif kind == "bbt":
        _temperature(tracked, day, value)
    elif kind == "spotting":
        if set(_options(value)) - {"none"}:
            tracked.had(day, "spotting")
    elif kind in ("period", "pain", *_SYMPTOMS, *_INTIMATE):
        for option in _options(value):
            _option(tracked, day, kind, _name(option))
    else:
        tracked.unknown[kind] += 1


def _option(tracked: Tracked, day: date, kind: str, option: str) -> None:
    if option in ("none", "pain_free", ""):
        tracked.absent[f"no {kind}"] += 1
    elif kind == "period" and option == "spotting":
        tracked.had(day, "spotting")
    elif kind == "period":
        if option not in FLOWS:
            raise FormatError(f"The flow {shown(option)} is not one of {', '.join(FLOWS)}.")
        tracked.bled(day, FLOWS[option])
    elif kind == "pain" and option in ("migraine", "migraine_with_aura"):
        tracked.migraine(day, aura=option != "migraine")
    else:
        tracked.had(day, _PAINS.get(option, f"pain_{option}") if kind == "pain" else f"{kind}_{option}")


def _options(value: object) -> list[str]:
    found = []
    for one in value if isinstance(value, list) else [value]:
        option = next(filter(None, map(one.get, ("option", "text", "note"))), None) if isinstance(one, dict) else one
        if not isinstance(option, str):
            raise FormatError("Its value has no option.")
        found.append(option)
    return found


def _temperature(tracked: Tracked, day: date, value: object) -> None:
    first = value[0] if isinstance(value, list) and value else value
    reading = first if isinstance(first, dict) else {}
    celsius = number(reading.get("celsius", reading.get("temperature")))
    if celsius is None and (fahrenheit := number(reading.get("fahrenheit"))) is not None:
        celsius = (fahrenheit - 32) / 1.8
    if celsius is None:
        raise FormatError("Its value has no temperature.")
    if reading.get("excluded") in (True, "true") or reading.get("is_questionable") is True:
        tracked.unknown["excluded temperatures"] += 1
    else:
        tracked.figures.state(day, "basal_temperature", celsius)


FORMAT = Format.by_file("clue", "Clue", lambda member: _is_export(member) or _is_backup(member), read)
