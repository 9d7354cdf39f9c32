"""What the numbers of a plain CSV file mean: their units, which zeros are gaps, and what a day's rows come to."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property, lru_cache
from statistics import fmean

from integrations.formats import quantities
from integrations.formats.dates import day_of, folded
from integrations.formats.quantities import MILE, MINUTES, POUND, Conversion, words
from integrations.formats.records import Measured, Record, Remark, Skipped
from integrations.formats.source import Question
from integrations.formats.table import Numbers, Table, is_number

ANSWERS = dict.fromkeys("yes y ano ja true x ✓ ✔".split(), 1.0) | dict.fromkeys("no n ne nein false".split(), 0.0)

_STONES = re.compile(r"(\d\d?) ?st(?:one)? ?(\d\d?(?:\.\d+)?)(?: ?lbs?)?")
_LENGTH = re.compile(
    r"(?=\d)(?:(\d{1,4}(?:[.,]\d+)?) ?(?:h|hrs?|hours?|hod)\.? ?)?"
    r"(?:(\d{1,5}) ?(?:mins?|minutes?|m|(?<=h\d\d)$)\.? ?)?(?:(\d{1,6}) ?(?:s|secs?))?"
)
_HOURS_AND_MINUTES = re.compile(r"(\d\d?):([0-5]\d)(?::([0-5]\d))?")
_UNIT = re.compile(r"(.*\d) ?(kg|km|lbs?|pounds|st|mi|miles|°f|ml|l|mg|g|m|ms|kj|cal|in|oz|mmol/l|mg/dl)\.?")
_PRESSURE = re.compile(r"(\d{2,3}) ?/ ?(\d{2,3})(?: ?mmhg)?")
_OF_BLOOD = re.compile(r"(?:blood )?pressure|bp|(?:krevni )?tlak|tk|blutdruck")
_SLEEP = {
    **dict.fromkeys(("total_sleep_duration", "sleep_duration", "time_asleep"), "sleep"),
    "minutes_asleep": "sleep min",
    **{f"{stage}_sleep_duration": f"sleep_{stage}" for stage in ("deep", "light", "rem")},
    # Withings and Zepp
    **{f"{stage}_(s)": f"sleep_{stage} s" for stage in ("deep", "light", "rem")},
    "deepsleeptime": "sleep_deep min",
    "shallowsleeptime": "sleep_light min",
}
_BESIDE_SLEEP = {
    "duration": "sleep",
    "score": "sleep_score",
    "awake_time": "sleep_awake",
    "awake_(s)": "sleep_awake s",
    "remtime": "sleep_rem min",
    "minutes_awake": "sleep_awake min",
    **dict.fromkeys(("total_bedtime", "time_in_bed"), "sleep_in_bed"),
}
_LENGTHS = re.compile(r"sleep|slept|spanek|spanku|schlaf|dauer|duration|length|^nap|delka|doba|trvani")
_BEDTIMES = range(20, 25)
_CLOCKS = re.compile(r"start|end|onset|(?<!in.)bed|zacatek|konec|beginn|einschlaf")
# These match the words of a name.
_TOTALS = re.compile(
    r"\b(?:steps?|kroky|kroku|schritte|distance|vzdalenost|floors|calories|kcal|kalorie|minutes|mins?|duration"
    r"|glasses|cups|ml|sleep|naps?|spanek"
    r"|coffees?|kava|drinks|beers?|pivo|cigarettes|cigarety|spent|utrata)\b"
)
_NO_TOTALS = re.compile(
    r"\b(?:avg|average|mean|max|goal|per|pace|rate|hr|length|score|quality|efficiency"
    r"|bmr|metabolism|metabolic)\b|/"
)
_NEVER_ZERO = re.compile(
    r"(?:(?:body|average|avg|resting|visceral|blood pressure) ?)*(?:weight|mass|vaha|hmotnost|gewicht|bmi|tuk"
    r"|fat(?: ?rate)?|waist|hips?|pas|boky|chest|neck|thigh|biceps|bone|muscle|lbm|height|heart rate|hr|pulse|tep|hrv"
    r"|spo2|systolic|diastolic|calories in|sleep score|sleep efficiency|vo2 max|breathing rate"
    r"|bmr|hydration|body water|skeletal muscle"
    r"|(?:body|basal) temperature)(?: (?:kg|lbs?|cm|bpm|mass|percent(?:age)?))*"
)
_NUTRIENTS = re.compile(r"protein|carb|fat\b|sugar|fib(?:er|re)|sodium")
_FACTORS = {"lb": POUND, "lbs": POUND, "pounds": POUND, "st": 14 * POUND, "mi": MILE, "miles": MILE}
_OF_A_TRACKER = re.compile(r"step|kroky|distance|floors|calories burned|activ(?:e|ity) calories|.*(?:sedentary|active)")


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
    compound = _STONES.fullmatch(_plain(text)) or _pressure(column, text)
    return _minutes(column, text) is not None or bool(compound) or is_number(without_unit(text))


def without_unit(text: str) -> str:
    return found[1] if (found := _UNIT.fullmatch(_plain(text))) else text


def figures(column: str, text: str, numbers: Numbers) -> dict[str, float]:
    """A cell's figures, each under a name that has the unit which the cell gives. Only a blood pressure has two."""
    if (answer := ANSWERS.get(_plain(text))) is not None:
        return {column: answer}
    if pressure := _pressure(column, text):
        return {"systolic": float(pressure[1]), "diastolic": float(pressure[2])}
    metric, stated = quantities.named(column) or ("", "")
    if (minutes := _minutes(column, text)) is not None:
        if metric and quantities.named(f"{metric} min"):
            return {f"{metric} min": round(minutes, 2)}
        return {column: round(minutes / MINUTES.get(words(column).rpartition(" ")[2], 1), 2)}
    if stones := _STONES.fullmatch(_plain(text)):
        kilograms = (14 * int(stones[1]) + float(stones[2])) * POUND
        return {"weight kg" if metric == "body_mass" else column: round(kilograms, 2)}
    found = _UNIT.fullmatch(_plain(text))
    value, own = numbers.value(found[1] if found else text), found[2] if found else ""
    if value is None:
        return {}
    if not own or own == stated:
        return {column: value}
    if metric and quantities.named(f"{metric} {own}"):
        return {f"{metric} {own}": value}
    if own in words(column).split():
        return {column: value}
    if own == "°f":
        return {column: round((value - 32) / 1.8, 2)}
    if own in ("kg", "km"):
        return {column: value}
    return {column: round(value * _FACTORS[own], 2)} if own in _FACTORS else {f"{column} {own}": value}


def is_stopwatch(table: Table, column: str) -> bool:
    """Whether a column's 28:30 is minutes and seconds: no day has so many hours, and no run takes over ten."""
    if not _is_length(column) or re.search("sleep|slept|span|bed", words(column)):
        return False
    beside_distance = any((quantities.named(other) or ("",))[0] == "distance" for other in table.columns)
    firsts = [int(found[1]) for _, text in table.written(column) if (found := re.fullmatch(r"(\d\d?):\d\d", text))]
    return max(firsts, default=0) > (10 if beside_distance else 24)


def is_total(name: str) -> bool:
    """Whether a day's rows add up, as steps do. Otherwise they are averaged."""
    return bool(_TOTALS.search(words(name))) and not _NO_TOTALS.search(words(name))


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
    examples: dict[tuple[str, str], tuple[str, float]] = field(default_factory=dict)
    """By each column and a name that it gave, its first cell and that cell's figure."""

    def add(self, place: str, name: str, reading: Reading) -> None:
        self.places.setdefault(day_of(reading.at), place)
        self.readings[day_of(reading.at)].setdefault(name, []).append(reading)

    @cached_property
    def conversions(self) -> dict[str, Conversion]:
        """Each name's metric. Ask for it once the table has been read."""
        values = defaultdict[str, list[float]](list)
        for named in self.readings.values():
            for name, found in named.items():
                values[name] += (each.value for each in found)
        known = quantities.conversions(values)
        # Two columns of one meaning, such as a morning's and a night's pulse, must not be mixed.
        owners = {name: column for column, name in self.examples}
        for column, name in self.examples:
            if owners.setdefault(known[name].metric, column) != column:
                known[name] = Conversion(name)
        return known

    def settled(self) -> Iterator[Record]:
        yield from (Remark(each.remark) for each in self.conversions.values() if each.remark)
        for day, named in sorted(self.readings.items()):
            converted = defaultdict[str, list[Reading]](list)
            for name, found in named.items():
                to = self.conversions[name]
                # A zero stays one, since it may mean that nothing was measured.
                converted[to.metric] += (replace(each, value=each.value and to.of(each.value)) for each in found)
            if values := (yield from _day(self.places[day], day, converted)):
                yield Measured(self.places[day], day, values)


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
                    "Rename one of them, or import each by itself."
                )
        days[record.day] = Measured(known.place, record.day, {**known.values, **record.values})
    yield from (days[day] for day in sorted(days))


def _minutes(column: str, text: str) -> float | None:
    plain, timed = _plain(text), _is_length(column)
    # In a column of distances, 800 m is no length of time.
    if (found := _LENGTH.fullmatch(plain)) and (timed or not re.fullmatch(r"\d+ ?m", plain)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
        return hours * 60 + minutes + seconds / 60
    if timed and (found := _HOURS_AND_MINUTES.fullmatch(plain)):
        # Under `sleep`, 23:30 is a bedtime.
        if int(found[1]) in _BEDTIMES and quantities.named(column) == ("sleep", ""):
            return None
        return int(found[1]) * 60 + int(found[2]) + int(found[3] or 0) / 60
    return None


@lru_cache(256)
def _is_length(column: str) -> bool:
    timed = _LENGTHS.search(folded(column)) or re.search(r"in bed| (?:h|hod|hours|hrs)$", words(column))
    return bool(timed) and not _CLOCKS.search(folded(column))


def _pressure(column: str, text: str) -> re.Match[str] | None:
    found = _PRESSURE.fullmatch(_plain(text))
    return found if found and _OF_BLOOD.fullmatch(words(column).removesuffix(" mmhg")) else None


def _plain(text: str) -> str:
    return " ".join(text[:100].lower().split())


def _day(place: str, day: date, named: Mapping[str, list[Reading]]) -> Generator[Record, None, dict[str, float]]:
    """Returns the day's figures, and yields what there is to say of them."""
    steps = [each.value for each in named.get("steps", ())]
    # Beside a weight, fat and protein are what a scale measured.
    eaten = not named.keys() & {"weight", "body_mass"} and any(re.match("carb|calories|kcal", name) for name in named)
    values = {}
    for name, found in named.items():
        plain = words(name)
        nutrient = eaten and _NUTRIENTS.match(plain) and not _NO_TOTALS.search(plain)
        if steps and not any(steps) and _OF_A_TRACKER.match(plain):
            yield Remark("On a day with 0 steps nothing was worn, so its activity is left out.")
            continue
        if _NEVER_ZERO.fullmatch(plain) and not nutrient and not all(each.value for each in found):
            yield Remark(f"A 0 in {name} means that it was not measured, and is left out.")
            if not (found := [each for each in found if each.value]):
                continue
        if not (nutrient or is_total(name)):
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
    stages = [values.get(f"sleep_{stage}") for stage in ("deep", "light", "rem")]
    if "sleep" not in values and None not in stages and any(stages):
        values["sleep"] = round(sum(filter(None, stages)), 1)
    return values


def _total(readings: Sequence[Reading]) -> float | None:
    """The day's total by the device that counted most. A repeated row counts once, and a conflict gives None."""
    parts: dict[str, dict[tuple[datetime | date, str], float]] = defaultdict(dict)
    for each in readings:
        if parts[each.device].setdefault((each.at, each.occasion), each.value) != each.value:
            return None
    return round(max(sum(values.values()) for values in parts.values()), 6)
