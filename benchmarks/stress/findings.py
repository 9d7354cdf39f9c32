"""What a part is given, and what it gives back."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Trial:
    folder: Path
    """Empty, and removed afterwards unless something failed."""
    seed: int
    quick: bool


@dataclass(frozen=True)
class Finding:
    what: str
    measured: str
    holds: bool
