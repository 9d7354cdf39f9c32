"""A day's triggers: as points by fixed rules, and as the factors that the personal probability weighs."""

from dataclasses import dataclass
from typing import Literal

from diary.health.cycles import Position
from diary.health.days import SHORT_NIGHT_MINUTES

Level = Literal["LOW", "MODERATE", "HIGH"]

STEEP_FALL, FALL = 10, 5
WIDE_RANGE = 12
PHASE_POINTS = {"menstrual": 4, "ovulatory": 2}


@dataclass(frozen=True)
class Triggers:
    points: int
    reasons: list[str]

    @property
    def level(self) -> Level:
        return "HIGH" if self.points >= 4 else "MODERATE" if self.points >= 2 else "LOW"


def score(values: dict[str, float], cycle: Position | None) -> Triggers:
    found = []
    if (fall := -values.get("pressure_change", 0)) > FALL:
        found.append((4 if fall > STEEP_FALL else 2, f"pressure falls {fall:.1f} hPa"))
    if cycle and cycle.phase in PHASE_POINTS:
        found.append(
            (PHASE_POINTS[cycle.phase], f"{cycle.phase} phase, day {cycle.day}{' (predicted)' * cycle.estimated}")
        )
    if (width := _range(values) or 0) > WIDE_RANGE:
        found.append((1, f"temperature range of {width:.1f} °C"))
    return Triggers(sum(points for points, _ in found), [reason for _, reason in found])


def exposure(values: dict[str, float], window: tuple[float, float] | None) -> dict[str, float]:
    found: dict[str, float] = {}
    if window:
        found["before_period"], found["period_start"] = window
    if "pressure_change" in values:
        found["pressure_fall"] = -values["pressure_change"] > FALL
    if (width := _range(values)) is not None:
        found["temperature_range"] = width > WIDE_RANGE
    if "sleep" in values:
        found["short_sleep"] = values["sleep"] < SHORT_NIGHT_MINUTES
    return found


def _range(values: dict[str, float]) -> float | None:
    if "temperature_min" not in values or "temperature_max" not in values:
        return None
    # Rounded, because 16.1 - 4.1 is a little over 12 in binary.
    return round(values["temperature_max"] - values["temperature_min"], 1)
