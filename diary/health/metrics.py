"""The metrics that Recall knows by name. Any other name is one of the owner's own."""

import math
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from diary import limits
from diary.errors import BadInput, quoted

Group = Literal["Sleep", "Heart", "Activity", "Body", "Weather", "Logged"]


@dataclass(frozen=True)
class Metric:
    label: str
    group: Group
    unit: str = ""
    digits: int = 0
    notable: float | None = None
    """The least distance from the baseline that is worth a remark. Without it, the metric gets none."""
    levels: tuple[str, ...] = ()
    """The words for 1, 2 and so on."""

    def shown(self, value: float) -> str:
        if value in range(1, len(self.levels) + 1):
            return self.levels[int(value) - 1]
        if self.unit == "duration":
            hours, minutes = divmod(round(value), 60)
            return f"{hours}h {minutes:02}m" if hours else f"{minutes}m"
        text = f"{round(value, self.digits) + 0.0:,.{self.digits}f}"
        return (text.rstrip("0").rstrip(".") if self.group == "Logged" else text) + self.unit


KNOWN = {
    "sleep": Metric("asleep", "Sleep", "duration", notable=45),
    "sleep_in_bed": Metric("in bed", "Sleep", "duration"),
    "sleep_deep": Metric("deep", "Sleep", "duration"),
    "sleep_light": Metric("light", "Sleep", "duration"),
    "sleep_rem": Metric("REM", "Sleep", "duration"),
    "sleep_awake": Metric("awake", "Sleep", "duration", notable=25),
    "sleep_efficiency": Metric("efficiency", "Sleep", "%"),
    "sleep_score": Metric("score", "Sleep"),
    "nap": Metric("naps", "Sleep", "duration"),
    "resting_hr": Metric("resting heart rate", "Heart", " bpm", notable=3),
    "heart_rate": Metric("heart rate", "Heart", " bpm"),
    "heart_rate_min": Metric("heart rate low", "Heart", " bpm"),
    "heart_rate_max": Metric("heart rate high", "Heart", " bpm"),
    "walking_hr": Metric("walking heart rate", "Heart", " bpm"),
    "hrv": Metric("HRV", "Heart", " ms", notable=6),
    "hrv_deep": Metric("HRV in deep sleep", "Heart", " ms"),
    # Apple's measure, which cannot be compared with the RMSSD above.
    "hrv_sdnn": Metric("HRV as SDNN", "Heart", " ms"),
    "vo2_max": Metric("VO2 max", "Heart", " ml/kg/min", 1),
    "blood_pressure_systolic": Metric("systolic blood pressure", "Heart", " mmHg"),
    "blood_pressure_diastolic": Metric("diastolic blood pressure", "Heart", " mmHg"),
    **{
        f"zone_{zone}{suffix}": Metric(f"{zone} zone{words}", "Heart", unit)
        for zone in ("light", "moderate", "vigorous", "peak")
        for suffix, words, unit in (("", "", "duration"), ("_from", " from", " bpm"))
    },
    "steps": Metric("steps", "Activity", notable=2500),
    "distance": Metric("distance", "Activity", " km", 1),
    "floors": Metric("floors", "Activity"),
    "active_minutes": Metric("active", "Activity", " min"),
    "active_zone_minutes": Metric("zone minutes", "Activity"),
    "calories": Metric("burned", "Activity", " kcal"),
    "active_calories": Metric("burned by moving", "Activity", " kcal"),
    "workout_minutes": Metric("workouts", "Activity", " min"),
    "spo2": Metric("SpO2", "Body", "%", 1, notable=1.5),
    "spo2_min": Metric("SpO2 low", "Body", "%", 1),
    "spo2_max": Metric("SpO2 high", "Body", "%", 1),
    "breathing_rate": Metric("breathing", "Body", "/min", 1, notable=1.5),
    "skin_temp": Metric("skin temperature", "Body", " °C", 1, notable=0.7),
    "skin_temp_change": Metric("skin against the tracker's baseline", "Body", " °C", 1),
    "body_temperature": Metric("body temperature", "Body", " °C", 1),
    "basal_temperature": Metric("basal temperature", "Body", " °C", 2),
    "body_mass": Metric("weight", "Body", " kg", 1),
    "body_fat": Metric("body fat", "Body", "%", 1),
    "temperature_min": Metric("low", "Weather", " °C", 1),
    "temperature_max": Metric("high", "Weather", " °C", 1),
    "precipitation": Metric("precipitation", "Weather", " mm", 1),
    "humidity": Metric("humidity", "Weather", "%"),
    "pressure": Metric("pressure", "Weather", " hPa", 1),
    "pressure_change": Metric("pressure change", "Weather", " hPa", 1),
    "ground_pressure": Metric("ground-level pressure", "Weather", " hPa", 1),
    "weather_code": Metric("weather code", "Weather"),
}
# What cycle trackers log. Like the owner's own metrics, these set a day apart, so search finds them.
_TRACKED = {
    "menstrual_flow": Metric("menstrual flow", "Logged", digits=2, levels=("light", "medium", "heavy", "very heavy")),
    "headache_severity": Metric("headache severity", "Logged", digits=2, levels=("mild", "moderate", "severe")),
    "headache_duration": Metric("headache for", "Logged", "duration"),
}
# The figures that sum a day up. The others show when one day is asked for.
HEADLINE = ("sleep", "nap", "resting_hr", "hrv", "steps", "active_minutes", "spo2", "body_mass")
WEATHER = frozenset(name for name, metric in KNOWN.items() if metric.group == "Weather")
# From the owner, these mean something else: their blood pressure, or what they ate.
NAMESAKES = WEATHER | {"calories"}
# What the owner calls their weight, which trackers and imports file as `body_mass`.
WEIGHTS = frozenset({"weight", "body_weight", "bodyweight", "weight_kg", "weight_lb", "weight_lbs", "váha", "hmotnost"})
_POUND = 0.45359237
LARGEST_VALUE = 1e12
# Up to these, a figure for a metric that is counted in minutes was meant as hours.
_SURELY_HOURS = {"sleep": 24, "sleep_in_bed": 24, "sleep_light": 8, "sleep_deep": 3, "sleep_rem": 3, "nap": 3}
# Where sources disagree the first wins, and imports rank at `None`. They are never added together.
_PRECEDENCE = ("owner", "google_health", "open_meteo", None, "original")


def describe(name: str) -> Metric:
    return KNOWN.get(name) or _TRACKED.get(name) or Metric(name.replace("_", " "), "Logged", digits=2, notable=0)


def rank(source: str) -> tuple[int, str]:
    return _PRECEDENCE.index(source if source in _PRECEDENCE else None), source


def as_body_mass(weight: float, measured: float) -> float | None:
    """Convert a logged weight to kilograms, its unit told by a `measured` body mass. None if it fits no unit."""
    return next((round(kg, 2) for kg in (weight, weight * _POUND) if 0.7 < kg / measured < 1.4), None)


def still_counting(name: str) -> bool:
    """Tell whether today's value is only the part so far."""
    return describe(name).group == "Activity" or name.startswith("zone_")


def canonical(typed: str) -> str:
    """Normalise a typed name, so that 'Back pain' and 'back_pain' are one metric."""
    limits.check_label(typed, "metric name")
    name = re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", typed).casefold()).strip("_")
    if not name or not name.isprintable():
        raise BadInput(f"{quoted(typed)} cannot be a metric's name. Use a word such as mood or coffee.")
    return name


def loggable(typed: str, value: float) -> str:
    """Check the owner's figure, and return the name to log it under. Hours in place of minutes are refused."""
    name = canonical(typed)
    if name in ("migraine", "period"):
        raise BadInput(f"A {name} has a log of its own, which the forecast learns from. Log it as a {name}.")
    if not math.isfinite(value) or abs(value) >= LARGEST_VALUE:
        raise BadInput("value must be an ordinary number, such as 3 or 7.5.")
    if 0 < value <= _SURELY_HOURS.get(name, 0):
        raise BadInput(f"{name} is counted in minutes. For {value:g} hours, give {value * 60:g}.")
    name = own_name(name, value)
    if value < 0 and name in KNOWN and name != "skin_temp_change":
        raise BadInput(f"{name} cannot be negative. Give the day's total, or remove the wrong log.")
    return name


def own_name(name: str, value: float) -> str:
    """Return the name to store an owner's figure under, apart from a tracker's that means something else."""
    if name in NAMESAKES or name in ("migraine", "period"):
        return f"my_{name}"
    return f"{name}_hours" if 0 < value <= _SURELY_HOURS.get(name, 0) else name
