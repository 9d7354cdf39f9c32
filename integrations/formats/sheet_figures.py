"""What the numbers of a plain CSV file mean: their units, which zeros are gaps, and what a day's rows come to."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from statistics import fmean

from integrations.formats.dates import day_of, folded
from integrations.formats.records import Measured, Record, Remark, Skipped
from integrations.formats.source import Question
from integrations.formats.table import Numbers, Table, is_number

_POUND, _MILE = 0.45359237, 1.609344
_STONES = re.compile(r"(\d\d?) ?st(?:one)? ?(\d\d?(?:\.\d+)?)(?: ?lbs?)?")
_LENGTH = re.compile(
    r"(?=\d)(?:(\d{1,4}(?:[.,]\d+)?) ?(?:h|hrs?|hours?|hod)\.? ?)?"
    r"(?:(\d{1,5}) ?(?:mins?|minutes?|m|(?<=h\d\d)$)\.? ?)?(?:(\d{1,6}) ?(?:s|secs?))?"
)
_HOURS_AND_MINUTES = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?")
_UNIT = re.compile(r"(.*\d) ?(kg|lbs?|pounds|st|mi|miles|°f|ml|l|mg|g|m|ms|kj|cal|in|oz|mmol/l|mg/dl)\.?")
_SLEEP = {
    **dict.fromkeys(("total_sleep_duration", "sleep_duration", "minutes_asleep", "time_asleep"), "sleep"),
    **{f"{stage}_sleep_duration": f"sleep_{stage}" for stage in ("deep", "light", "rem")},
}
_BESIDE_SLEEP = {
    "duration": "sleep",
    "score": "sleep_score",
    **dict.fromkeys(("awake_time", "minutes_awake"), "sleep_awake"),
    **dict.fromkeys(("total_bedtime", "time_in_bed"), "sleep_in_bed"),
}
_SLEEP_LENGTHS = {*_SLEEP.values(), "sleep_awake", "sleep_in_bed"}
_LENGTHS = re.compile(r"sleep|spanek|duration|length|^nap")
_DAY_MINUTES = 24 * 60
# These match the words of a name.
_TOTALS = re.compile(
    r"\b(?:steps?|kroky|kroku|schritte|distance|vzdalenost|floors|calories|kcal|kalorie|minutes|mins?|duration"
    r"|glasses|cups|ml|sleep|naps?)\b"
)
_NO_TOTALS = re.compile(r"\b(?:avg|average|mean|max|goal|per|pace|rate|hr|length|score|quality|efficiency)\b|/")
_NEVER_ZERO = re.compile(
    r"(?:(?:body|average|avg|resting|visceral) ?)*(?:weight|mass|vaha|hmotnost|gewicht|bmi|fat(?: ?rate)?|tuk"
    r"|waist|hips?|chest|neck|thigh|biceps|bone|muscle|lbm|height|heart rate|hr|pulse|tep|hrv|spo2|systolic|diastolic"
    r"|calories in|sleep score)(?: (?:kg|lbs?|cm|bpm|mass|percent(?:age)?))?"
)
_NUTRIENTS = re.compile(r"protein|carb|fat\b|sugar|fib(?:er|re)|sodium")
_WEIGHT = re.compile(r"(?:body )?weight|body mass")
_NAMED_UNIT = re.compile(r"((?:body )?weight|body mass|sleep(?: duration)?|time asleep) (?:in )?(\w+)")
_KILOGRAMS = {"kg": 1.0, "lb": _POUND, "lbs": _POUND, "pounds": _POUND, "st": 14 * _POUND}
_FACTORS = _KILOGRAMS | {"mi": _MILE, "miles": _MILE}
_MINUTES = {"min": 1.0, "mins": 1.0, "minutes": 1.0, "s": 1 / 60, "sec": 1 / 60, "seconds": 1 / 60}
# Below this it is a baby's or a parcel's. Above it, a weight with no unit could be in pounds.
_LEAST_KG, _SURELY_KG = 25, 100
_STEPS = ("steps", "step_count", "kroky")
_OF_A_TRACKER = re.compile(r"step|kroky|distance|floors|calories burned|activity calories|.*(?:sedentary|active)")


def sleep_names(table: Table) -> dict[str, str]:
    """Recall's names for the columns of a sleep tracker, which are none in another sheet."""
    columns = set(table.columns)
    if columns & _SLEEP.keys() or ("duration" in columns and columns & {"bedtime", "wake_time"}):
        known = _SLEEP | _BESIDE_SLEEP
        if columns & _SLEEP.keys():
            del known["duration"]
        return {column: name for column, name in known.items() if column in columns and name not in columns}
    return {}


def is_figure(column: str, text: str) -> bool:
    return _minutes(column, text) is not None or bool(_STONES.fullmatch(_plain(text))) or is_number(without_unit(text))


def without_unit(text: str) -> str:
    return found[1] if (found := _UNIT.fullmatch(_plain(text))) else text


def figure(column: str, text: str, numbers: Numbers) -> tuple[str, float | None]:
    """A cell's metric and its value in minutes, kilograms, kilometres or °C. Any other unit joins the name."""
    named = _NAMED_UNIT.fullmatch(_words(column))
    subject, unit = named.groups() if named else (_words(column), "")
    weighs = _WEIGHT.fullmatch(subject) and unit in ("", *_KILOGRAMS)
    if (minutes := _minutes(column, text)) is not None:
        return "sleep" if named and not weighs else column, round(minutes, 2)
    if stones := _STONES.fullmatch(_plain(text)):
        return "weight_kg" if weighs else column, round((14 * int(stones[1]) + float(stones[2])) * _POUND, 2)
    found = _UNIT.fullmatch(_plain(text))
    value, own = numbers.value(found[1] if found else text), found[2] if found else ""
    if value is None:
        return column, None
    if weighs and (own or unit) in _KILOGRAMS:
        return "weight_kg", round(value * _KILOGRAMS[own or unit], 2)
    if not weighs and not own and unit in _MINUTES:
        return "sleep", round(value * _MINUTES[unit], 2)
    if own in _words(column).split():
        return column, value
    if own == "°f":
        return column, round((value - 32) / 1.8, 2)
    return (column, round(value * _FACTORS[own], 2)) if own in _FACTORS else (f"{column} {own}", value)


@dataclass(frozen=True, slots=True)
class Reading:
    at: datetime | date
    value: float
    device: str
    occasion: str
    """The row's words, which tell two walks of one day apart."""


@dataclass
class Days:
    """The figures of one table."""

    places: dict[date, str] = field(default_factory=dict)
    readings: dict[date, dict[str, list[Reading]]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, place: str, name: str, reading: Reading) -> None:
        self.places.setdefault(day_of(reading.at), place)
        self.readings[day_of(reading.at)].setdefault(name, []).append(reading)

    def settled(self) -> Iterator[Record]:
        # A night has more seconds than a day has minutes.
        in_seconds = any(each.value > _DAY_MINUTES for day in self.readings.values() for each in day.get("sleep", ()))
        yield from self._name_weights()
        for day, named in sorted(self.readings.items()):
            values = yield from _day(self.places[day], day, named)
            for name in values.keys() & _SLEEP_LENGTHS if in_seconds else ():
                values[name] = round(values[name] / 60, 2)
            if values:
                yield Measured(self.places[day], day, values)

    def _name_weights(self) -> Iterator[Remark]:
        """Puts a person's weight in the series of the trackers, if it is surely in kilograms."""
        names = {name for day in self.readings.values() for name in day}
        if names & {"reps", "sets"}:
            return
        for name in sorted(names & {"weight", "body_weight", "weight_kg"}):
            values = [each.value for day in self.readings.values() for each in day.get(name, ()) if each.value]
            if not values or max(values) < _LEAST_KG:
                continue
            if name != "weight_kg" and max(values) > _SURELY_KG:
                yield Remark(
                    f"The column {name} has no unit, so it is kept apart from a tracker's weight. To join them, undo "
                    "this, and name it `weight kg` or `weight lb`."
                )
                continue
            if name != "weight_kg":
                yield Remark(f"The column {name} has no unit, and is read as kilograms. If not, name it `weight lb`.")
            for day in self.readings.values():
                if name in day:
                    day.setdefault("body_mass", []).extend(day.pop(name))


def merged(tables: Sequence[Days]) -> Iterator[Record]:
    """Merge the figures of a file's tables into one record a day."""
    days: dict[date, Measured] = {}
    for record in (record for table in tables for record in table.settled()):
        if not isinstance(record, Measured):
            yield record
            continue
        known = days.get(record.day, record)
        for name, value in record.values.items():
            if known.values.get(name, value) != value:
                raise Question(
                    f"{record.place}: two tables have a column named {name}, with different values on {record.day}. "
                    "Rename one of them."
                )
        days[record.day] = Measured(known.place, record.day, {**known.values, **record.values})
    yield from (days[day] for day in sorted(days))


def _minutes(column: str, text: str) -> float | None:
    plain, timed = _plain(text), _LENGTHS.search(folded(column)) and not re.search("start|end|onset|bed", column)
    # In a column of distances, 800 m is no length of time.
    if (found := _LENGTH.fullmatch(plain)) and (timed or not re.fullmatch(r"\d+ ?m", plain)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
        return hours * 60 + minutes + seconds / 60
    if timed and (found := _HOURS_AND_MINUTES.fullmatch(plain)):
        return int(found[1]) * 60 + int(found[2]) + int(found[3] or 0) / 60
    return None


def _plain(text: str) -> str:
    return " ".join(text[:100].lower().split())


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|/", folded(name)))


def _day(place: str, day: date, named: Mapping[str, list[Reading]]) -> Generator[Record, None, dict[str, float]]:
    """Returns the day's figures, and yields what there is to say of them."""
    steps = [each.value for name in _STEPS for each in named.get(name, ())]
    # Beside a weight, fat and protein are what a scale measured.
    eaten = not named.keys() & {"weight", "body_mass"} and any(re.match("carb|calories|kcal", name) for name in named)
    values = {}
    for name, found in named.items():
        words = _words(name)
        nutrient = eaten and _NUTRIENTS.match(words)
        if steps and not any(steps) and _OF_A_TRACKER.match(words):
            yield Remark("On a day with 0 steps nothing was worn, so its activity is left out.")
            continue
        if _NEVER_ZERO.fullmatch(words) and not nutrient and not all(each.value for each in found):
            yield Remark(f"A 0 in {name} means that it was not measured, and is left out.")
            if not (found := [each for each in found if each.value]):
                continue
        if not (nutrient or _TOTALS.search(words)) or _NO_TOTALS.search(words):
            values[name] = fmean(each.value for each in found)
            if len({each.value for each in found}) > 1:
                yield Remark(f"Some days have several values of {name}. Each such day has their mean.")
        elif (total := _total(found)) is None:
            yield Skipped(
                f"{place}, column {name}",
                f"{day} has several values of {name}, which could be parts of the day or two counts of it. "
                "Give each its time, or add a column named device.",
            )
        else:
            values[name] = total
            if len(found) > 1:
                yield Remark(f"Some days have several values of {name}. Each such day has their sum.")
    return values


def _total(readings: Sequence[Reading]) -> float | None:
    """The day's total by the device that counted most. A repeated row counts once, and a conflict gives None."""
    parts: dict[str, dict[tuple[datetime | date, str], float]] = defaultdict(dict)
    for each in readings:
        if parts[each.device].setdefault((each.at, each.occasion), each.value) != each.value:
            return None
    return round(max(sum(values.values()) for values in parts.values()), 6)
