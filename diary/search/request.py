"""What a feature asks of search, and what it gets back."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple, cast, get_args

from diary import limits
from diary.dates.rules import Span
from diary.errors import BadInput, quoted
from diary.search.forms import Target

if TYPE_CHECKING:
    from concurrent.futures import Future

    from diary.search.embedder import Embedder, Embedding

Verdict = Literal["relevant", "loose", "timely", "unrelated"]
"""What the hits are: answers; perhaps answers; merely from the time named; or only the nearest of unrelated ones."""
Order = Literal["best", "newest", "oldest"]
Wanted = Sequence[Sequence[Sequence[Target]]]
"""What to count, as alternatives. A document needs every part of one, and has a part if it has any of its targets."""
Embeddings = Mapping[tuple["Embedder", str], "Future[Embedding]"]
"""The texts that models have begun to embed."""

MOST_WORDINGS = 8


def parse_order(text: str) -> Order:
    if (order := text.strip().lower()) in get_args(Order):
        return cast(Order, order)
    raise BadInput(f"There is no order {quoted(text)}. Use best, newest or oldest.")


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
    also: Sequence[str] = ()
    """Other wordings or translations of the question. A document ranks by the one that fits it best."""
    order: Order = "best"
    """By day, the hits are everything relevant and no near misses."""
    about_life: bool = False
    """The documents are a diary's, and not about code."""

    def wordings(self) -> list[str]:
        """List the question and its other wordings, without blank or repeated ones, and check their limits."""
        others = dict.fromkeys(filter(None, map(str.strip, self.also)))
        others.pop(self.question.strip(), None)
        if len(others) > MOST_WORDINGS:
            raise BadInput(f"There are {len(others)} other wordings, and the limit is {MOST_WORDINGS}. Send the best.")
        for wording in (wordings := [self.question, *others]):
            limits.check_query(wording)
        return wordings


@dataclass(frozen=True)
class Tally:
    entries: int = 0
    days: int = 0
    first: date | None = None
    last: date | None = None
    by_month: Mapping[date, tuple[int, int]] = field(default_factory=dict)
    """The entries and days of each month that has any, by its first day."""
    forms: Sequence[str] = ()
    """The spellings that were found in what was counted."""
    recent: Sequence[int] = ()
    """The ids from the last few days that have any."""


class Hit(NamedTuple):
    kind: str
    ref: int
    passage: int


@dataclass(frozen=True)
class Ranking:
    hits: list[Hit]
    """In the order asked for, up to the limit on results."""
    verdict: Verdict
    reduced: str | None
    """Why search was less than whole, in words that any caller may read."""
    with_words: int = 0
    """If the hits reach the limit, how many documents have every word of the question."""

    @property
    def answers(self) -> list[Hit]:
        """The hits, if they bear on the question's words."""
        return self.hits if self.verdict in ("relevant", "loose") else []
