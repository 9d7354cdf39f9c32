"""The quantities that Recall knows, by their English, Czech and German names, and the units that they come in."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from integrations.formats.dates import folded

POUND, MILE = 0.45359237, 1.609344
# The owner's own `calories` are what they ate, so a sheet's reader hands the trackers' figure over by this name.
BURNED = "calories_burned"

MINUTES = {
    **dict.fromkeys("min mins minute minutes minuty minut minutach minuten".split(), 1.0),
    **dict.fromkeys("h hr hrs hour hours hod hodin hodiny hodinach std stunden".split(), 60.0),
    **dict.fromkeys("s sec secs seconds sekundy".split(), 1 / 60),
    "ms": 1 / 60_000,
}
_KILOGRAMS = {"kg": 1.0, "kgs": 1.0, "g": 0.001, "lb": POUND, "lbs": POUND, "pounds": POUND, "st": 14 * POUND}
_KILOMETRES = {"km": 1.0, "mi": MILE, "miles": MILE, **dict.fromkeys(("m", "meters", "metres", "metry"), 0.001)}
_PERCENT = dict.fromkeys(("percent", "percentage", "pct", "procenta"), 1.0)
_BEATS = dict.fromkeys(("bpm", "/ min", "count / min"), 1.0)
_KILOCALORIES = {"kcal": 1.0, "cal": 1.0, "kj": 1 / 4.184}
_DEGREES = {"c": 1.0, "celsius": 1.0, "f": 1 / 1.8, "fahrenheit": 1 / 1.8}

_NAMES: dict[str, tuple[str, Mapping[str, float]]] = {
    "body_mass": ("(?:body ?)?weight|body mass|vaha|(?:telesna )?hmotnost|(?:korper)?gewicht", _KILOGRAMS),
    "body_fat": ("body ?fat|fat ?rate|fat ratio|telesny tuk|korperfett(?:anteil)?", _PERCENT),
    "steps": ("(?:total |daily )?steps|step ?count|kroky|(?:pocet )?kroku|schritte", {"count": 1.0}),
    "distance": ("(?:total )?distance|vzdalenost|distanz|strecke|entfernung", _KILOMETRES),
    "floors": ("(?:floors|flights) climbed|floors|patra", {"count": 1.0}),
    BURNED: ("(?:total )?calories burn(?:ed|t)|total burn|spalene kalorie", _KILOCALORIES),
    "active_calories": ("activ(?:e|ity) (?:calories|energy|burn)|aktivni kalorie", _KILOCALORIES),
    "resting_hr": ("resting (?:heart ?rate|hr|pulse)|rhr|ruhepuls|klidov[ya] (?:tep|puls|tepova frekvence)", _BEATS),
    "heart_rate": ("heart ?rate|pulse?|tep|tepova frekvence", _BEATS),
    "hrv": ("hrv|rmssd", {"ms": 1.0}),
    "spo2": ("spo2|blood oxygen|oxygen saturation|saturace", _PERCENT),
    "breathing_rate": ("(?:respiratory|breathing) rate|dechova frekvence", _BEATS),
    "vo2_max": ("vo2 ?max", {}),
    **{
        f"blood_pressure_{end}tolic": (
            f"(?:blood pressure )?{end}tol(?:ic|a|icky|e|isch)(?: (?:blood )?pressure| tlak)?|{end[:3]}",
            {"mmhg": 1.0},
        )
        for end in ("sys", "dias")
    },
    "body_temperature": ("body temp(?:erature)?|telesna teplota", _DEGREES),
    "basal_temperature": ("basal(?: body)? temp(?:erature)?|bbt|bazalni teplota", _DEGREES),
    "sleep": (
        "(?:total )?sleep(?: duration)?|slept|(?:time )?asleep|schlaf(?:dauer)?|spanek|(?:delka |doba )?spanku",
        MINUTES,
    ),
    "sleep_deep": ("deep sleep(?: duration)?|sleep deep|hluboky spanek", MINUTES),
    "sleep_light": ("light sleep(?: duration)?|sleep light|lehky spanek", MINUTES),
    "sleep_rem": ("rem sleep(?: duration)?|sleep rem|rem spanek", MINUTES),
    "sleep_awake": ("sleep awake", MINUTES),
    "sleep_in_bed": ("(?:time|sleep) in bed", MINUTES),
    "nap": ("naps?", MINUTES),
    "sleep_efficiency": ("sleep efficiency", _PERCENT),
    "sleep_score": ("sleep score|skore spanku", {}),
}
_FORMS = {
    metric: re.compile(
        rf"(?:(?:average|avg|prumern[ya]) )?(?:(?P<before>{'|'.join(units)}) (?:of )?)?(?:{names})"
        rf"(?: (?:in |v )?(?P<unit>{'|'.join(units)}))?"
    )
    for metric, (names, units) in _NAMES.items()
}
_WORDS = re.compile(r"[^\W_]+|/")
# Up to these, a length with no unit is in hours.
_SURELY_HOURS = {"sleep": 24, "sleep_in_bed": 24, "sleep_light": 8, "sleep_deep": 4, "sleep_rem": 4, "nap": 3}
_DAY_MINUTES = 24 * 60
# Below this it is a baby's or a parcel's. Above it, a weight with no unit could be in pounds.
_LEAST_KG, _SURELY_KG = 25, 100
_SURELY_METRES = 500
_SURELY_FAHRENHEIT = 50


@dataclass(frozen=True)
class Conversion:
    metric: str
    factor: float = 1
    zero: float = 0
    remark: str = ""

    def of(self, value: float) -> float:
        return value if self.factor == 1 else round((value - self.zero) * self.factor, 2)


@lru_cache(1024)
def words(name: str) -> str:
    return " ".join(_WORDS.findall(folded(name)))


@lru_cache(1024)
def named(name: str) -> tuple[str, str] | None:
    """The known metric that a name means, and the unit that it gives."""
    plain = words(name)
    found = ((metric, match) for metric, form in _FORMS.items() if (match := form.fullmatch(plain)))
    return next(((metric, match["unit"] or match["before"] or "") for metric, match in found), None)


def conversions(columns: Mapping[str, Sequence[float]]) -> dict[str, Conversion]:
    """Find each name's metric and unit. A name without a unit is judged by all its values, and by its neighbours."""
    # A night has more seconds than a day has minutes.
    in_seconds = any(named(name) == ("sleep", "") and max(values) > _DAY_MINUTES for name, values in columns.items())
    return {name: _conversion(name, values, columns, in_seconds) for name, values in columns.items()}


def _conversion(name: str, values: Sequence[float], beside: Collection[str], in_seconds: bool) -> Conversion:
    # Beside a weight, fat is what a scale measured.
    weighed = any((named(other) or ("",))[0] == "body_mass" for other in beside)
    eaten = any(re.match("carb|sachar", other) for other in beside)
    is_body_fat = weighed and not eaten and name[:3] in ("fat", "tuk")
    if name == "km" and "steps" in {(named(other) or ("",))[0] for other in beside}:
        return Conversion("distance")
    found = named(name) or (named(f"body fat {name[3:]}") if is_body_fat else None)
    if not found:
        return Conversion(name)
    (metric, unit), most = found, max(values)
    units = _NAMES[metric][1]
    if metric == "body_mass":
        return _weight(name, unit, most, beside)
    if units is _PERCENT and 0 < most <= 1:
        # A spreadsheet holds 22% as 0.22.
        return Conversion(metric, 100)
    if units is _DEGREES and (unit.startswith("f") or (not unit and most > _SURELY_FAHRENHEIT)):
        return Conversion(metric, units["f"], 32)
    if unit:
        return Conversion(metric, units[unit])
    if units is MINUTES and in_seconds:
        return Conversion(metric, units["s"])
    if 0 < most <= _SURELY_HOURS.get(metric, 0):
        return Conversion(metric, 60, remark=f"The column {name} has no unit, and is read as hours.")
    if metric == "distance" and most > _SURELY_METRES:
        return Conversion(metric, units["m"], remark=_assumed(name, "metres", "distance km"))
    return Conversion(metric, remark=_assumed(name, "kilometres", "distance mi") if metric == "distance" else "")


def _weight(name: str, unit: str, most: float, beside: Collection[str]) -> Conversion:
    """Put a person's weight in the series of the trackers, if its unit is sure."""
    factor = _KILOGRAMS.get(unit, 1)
    if {"reps", "sets", "opakovani", "serie"} & set(map(words, beside)) or most * factor < _LEAST_KG:
        return Conversion("weight_kg", factor) if unit else Conversion(name)
    if unit:
        return Conversion("body_mass", factor)
    # The diary joins these to a scale's figures, as it does when the owner logs them.
    if name in ("váha", "hmotnost"):
        return Conversion(name)
    if most > _SURELY_KG:
        return Conversion(
            name,
            remark=f"The column {name} has no unit, so it is kept apart from a tracker's weight. To join them, undo "
            f'this, and add --column "{name}=weight kg" or --column "{name}=weight lb".',
        )
    return Conversion("body_mass", remark=_assumed(name, "kilograms", "weight lb"))


def _assumed(name: str, unit: str, other: str) -> str:
    return f'The column {name} has no unit, and is read as {unit}. If not, add --column "{name}={other}".'
