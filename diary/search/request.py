"""What a feature asks of search, and what it gets back."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from diary.dates import Span

Verdict = Literal["relevant", "timely", "unrelated"]
"""What the hits are: answers; merely from the time that the question names; or only the nearest of unrelated ones."""


@dataclass(frozen=True)
class Among:
    """Which documents of one kind to search."""

    scope: str | None = None
    """As `visible` takes it."""
    refs: Collection[int] | None = None


@dataclass(frozen=True)
class Request:
    question: str
    kinds: Mapping[str, Among]
    span: Span | None = None
    """A time that the question names. It favours documents, where `since` and `until` exclude them."""
    since: date | None = None
    until: date | None = None
    trashed: bool = False
    choosy: bool = False
    """Keep only what is nearly as relevant as the best, for when nobody asked to search."""


class Hit(NamedTuple):
    kind: str
    ref: int
    passage: int


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    """Best first, up to the limit on results."""
    verdict: Verdict
    reduced: str | None
    """Why search was less than whole, in words that any caller may read."""
