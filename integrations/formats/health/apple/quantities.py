"""Apple's quantity types, and how each becomes a daily figure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from integrations.formats.errors import FormatError, shown


@dataclass(frozen=True)
class Quantity:
    metric: str
    daily: Literal["total", "mean", "last"]
    units: Mapping[str, float]
    """What each is worth in the metric's own unit."""

    def converted(self, value: float, unit: str | None) -> float:
        if unit is None and len(set(self.units.values())) == 1:
            unit = next(iter(self.units))
        if unit is None or unit not in self.units:
            raise FormatError(f"The unit {shown(unit or '')} is not one of {', '.join(self.units)}.")
        if unit == "degF":
            value -= 32
        # A percentage is usually written as a fraction.
        return value * 100 if unit == "%" and value <= 1 else value * self.units[unit]


_RATE = {"count/min": 1, "bpm": 1, "count/s": 60}
_ENERGY = {"kcal": 1, "Cal": 1, "kJ": 1 / 4.184}
_DEGREES = {"degC": 1, "degF": 1 / 1.8}
_MASS = {"kg": 1, "g": 0.001, "lb": 0.45359237, "st": 6.35029318}
_LENGTH = {"km": 1, "m": 0.001, "mi": 1.609344, "yd": 0.0009144, "ft": 0.0003048}

QUANTITIES = {
    f"HKQuantityTypeIdentifier{name}": quantity
    for name, quantity in {
        "StepCount": Quantity("steps", "total", {"count": 1}),
        "DistanceWalkingRunning": Quantity("distance", "total", _LENGTH),
        "FlightsClimbed": Quantity("floors", "total", {"count": 1}),
        "AppleExerciseTime": Quantity("active_minutes", "total", {"min": 1, "s": 1 / 60, "hr": 60}),
        "ActiveEnergyBurned": Quantity("active_calories", "total", _ENERGY),
        "HeartRate": Quantity("heart_rate", "mean", _RATE),
        "RestingHeartRate": Quantity("resting_hr", "last", _RATE),
        "WalkingHeartRateAverage": Quantity("walking_hr", "last", _RATE),
        "HeartRateVariabilitySDNN": Quantity("hrv_sdnn", "mean", {"ms": 1, "s": 1000}),
        "VO2Max": Quantity("vo2_max", "last", dict.fromkeys(("mL/min·kg", "ml/kg*min", "mL/kg·min", "mL/min/kg"), 1)),
        "OxygenSaturation": Quantity("spo2", "mean", {"%": 1}),
        "RespiratoryRate": Quantity("breathing_rate", "mean", _RATE),
        "BloodPressureSystolic": Quantity("blood_pressure_systolic", "mean", {"mmHg": 1, "kPa": 7.50062}),
        "BloodPressureDiastolic": Quantity("blood_pressure_diastolic", "mean", {"mmHg": 1, "kPa": 7.50062}),
        "BodyMass": Quantity("body_mass", "last", _MASS),
        "BodyFatPercentage": Quantity("body_fat", "last", {"%": 1}),
        "BodyTemperature": Quantity("body_temperature", "last", _DEGREES),
        "BasalBodyTemperature": Quantity("basal_temperature", "last", _DEGREES),
        "AppleSleepingWristTemperature": Quantity("skin_temp", "last", _DEGREES),
    }.items()
}
