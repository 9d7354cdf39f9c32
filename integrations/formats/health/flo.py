"""Flo's JSON export: cycles, logged events and notes, in lists one level down."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

from integrations.formats import documents
from integrations.formats.dates import Dates
from integrations.formats.health.figures import Tracked, dated
from integrations.formats.health.reading import Item, number, text
from integrations.formats.records import Format, Options, Period, Record, Skipped, each_file, kinds_left_out
from integrations.formats.source import FormatError, Member, Source, shown

# So that a symptom has one name, whichever app logged it.
_SYMPTOMS = {"drawing_pain": "cramps", "breast_pain": "tender_breasts"}
_INTIMATE = {"sex", "fluid"}
_MOST_CELSIUS = 50


class Export:
    def __init__(self, options: Options) -> None:
        self._options, self.tracked = options, Tracked()
        self.periods: dict[date, date | None] = {}
        self.unlogged = Counter[str]()

    def file(self, member: Member) -> Iterator[Record]:
        water = Counter[date]()
        takers: dict[str, Callable[[Item], None]] = {
            "cycles": self._cycle,
            "notes": lambda item: self.tracked.note(_day(item), text(item, "text") if item.get("text") else ""),
            "point_events_manual_v2": lambda item: self._event(item, water),
            "repeatable_child_point_events": lambda item: self._event(item, water),
        }
        for name, items in _lists(documents.load(member)):
            if name not in takers:
                self.tracked.unknown[name] += len(items)
                continue
            for count, item in enumerate(items, 1):
                try:
                    if not isinstance(item, dict):
                        raise FormatError("It is not a JSON object.")
                    if _is_set(item.get("deleted")):
                        self.unlogged["deleted records"] += 1
                    else:
                        takers[name](item)
                except FormatError as error:
                    yield Skipped(member.place(f"{name}, item {count}"), str(error))
        for day, amount in water.items():
            self.tracked.figures.state(day, "water_ml", min(amount, 100_000))

    def _cycle(self, item: Item) -> None:
        first = _day(item, "period_start_date")
        last = _day(item, "period_end_date") if item.get("period_end_date") else first
        flows = {after: number(flow) for after, flow in _object(item, "period_intensity").items()}
        # A period is not logged before it begins, but the record's date is in UTC.
        early = item.get("updated_at") and first > _day(item, "updated_at") + timedelta(1)
        if early or any(_is_set(value) for key, value in item.items() if "predict" in key):
            self.unlogged["predicted periods"] += 1
        elif _is_set(item.get("pregnant")) and not flows:
            self.unlogged["pregnancies"] += 1
        else:
            self.periods[first] = last if last != first else None
            for after, flow in flows.items():
                if re.fullmatch(r"\d\d?", after) and flow in (1, 2, 3) and (first + timedelta(int(after))) <= last:
                    self.tracked.figures.state(first + timedelta(int(after)), "menstrual_flow", flow or 0)

    def _event(self, item: Item, water: Counter[date]) -> None:
        tracked, day = self.tracked, _day(item)
        category, name = _name(text(item, "category")), _name(str(item.get("subcategory") or ""))
        properties = _object(item, "properties")
        value = number(properties.get("value")) if category in ("weight", "temperature") else None
        if category == "fluid" and name in ("bloody", "spotting"):
            tracked.had(day, "spotting")
        elif category in _INTIMATE and not self._options.intimate:
            tracked.intimate[category] += 1
        elif name in ("none", "sex_none", "everything_is_fine"):
            tracked.absent[f"no {category}"] += 1
        elif category == "weight" and value:
            tracked.figures.state(day, "body_mass", value)
        elif category == "temperature" and value:
            tracked.figures.state(day, "basal_temperature", value if value < _MOST_CELSIUS else (value - 32) / 1.8)
        elif category == "water" and (litres := number(properties.get("volume"))) and 0 < litres < 20:
            water[day] += round(litres * 1000)
        elif category == "symptom" and name == "migraine":
            tracked.migraine(day)
        elif category == "symptom" and name:
            tracked.had(day, _SYMPTOMS.get(name, name))
        elif category in ("mood", "disturber", *_INTIMATE) and name:
            tracked.had(day, f"{category}_{name.removeprefix('sex_')}")
        else:
            tracked.unknown[category] += 1


def find(members: Sequence[Member]) -> list[Member]:
    """The exports and the reports beside them, which would pass for diaries."""
    exports = [member for member in members if documents.has_key(member, "operationalData|pointEventsManualData")]
    reports = {path for each in exports for path in (each.path.with_name("res.txt"), each.path.with_suffix(".txt"))}
    return exports + [member for member in members if member.path in reports and member not in exports]


def read(members: Sequence[Member], source: Source, options: Options) -> Iterator[Record]:
    export, place = Export(options), members[0].place()
    exports = [member for member in members if member.head.lstrip().startswith(("{", "["))]
    export.tracked.unknown["reports as text"] = len(members) - len(exports)
    yield from each_file(exports, export.file)
    yield from (Period(f"{place}, {first}", first, last) for first, last in sorted(export.periods.items()))
    yield from export.tracked.records(place)
    yield from kinds_left_out("since they are not logged periods or events", export.unlogged)


def _lists(document: object) -> Iterator[tuple[str, list[object]]]:
    """The lists of every section, since Flo has moved some from one to another."""
    if not isinstance(document, dict):
        raise FormatError("It is not a JSON object.")
    for section in (each for each in document.values() if isinstance(each, dict)):
        yield from ((name, items) for name, items in section.items() if isinstance(items, list))


def _day(item: Item, key: str = "") -> date:
    written = text(item, key or ("local_date" if item.get("local_date") else "date"))
    if not re.match(r"\s*\d{4}", written):
        raise FormatError(f"Cannot read {shown(written)} as a date. Write it as 2026-03-05.")
    return dated(Dates().day(written))


def _object(item: Item, key: str) -> Item:
    """A field that is a JSON object, or one written as a string."""
    try:
        value = json.loads(item[key]) if isinstance(item.get(key), str) else item.get(key)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _name(written: str) -> str:
    return "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z\d]+", written[:30])).lower()


def _is_set(value: object) -> bool:
    return str(value).lower() in ("true", "1")


FORMAT = Format("flo", "Flo", find, read)
