"""What a data type yields for one day."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

# What reading a record of an unexpected form raises.
MALFORMED = (KeyError, TypeError, ValueError, AttributeError, OverflowError)


@dataclass(frozen=True)
class Reading:
    day: date
    values: dict[str, float | None]
    """None withdraws an earlier value: the record behind it was edited or deleted. An unknown one is left out."""
    details: dict[str, Any] = field(default_factory=dict)


def seconds(duration: str) -> float:
    return float(duration.removesuffix("s"))
