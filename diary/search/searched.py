"""The part of the index that one request may search, with its statistics. It holds until the index changes."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from diary.search.cache import Cache, Ints


class Searched:
    def __init__(self, cache: Cache, documents: NDArray[np.bool_]) -> None:
        self._cache = cache
        self.documents = documents
        """Marks them by their ids."""
        self.count = int(np.count_nonzero(documents))

    @cached_property
    def live(self) -> NDArray[np.bool_]:
        """Marks their passages."""
        return self.documents.take(self._cache.owner)

    @cached_property
    def passages(self) -> Ints:
        return np.flatnonzero(self.live)

    @cached_property
    def words(self) -> float:
        return float((self._cache.words * self.documents).sum(dtype=np.float64))

    @cached_property
    def languages(self) -> dict[str, int]:
        return self._cache.languages(self.live)

    @cached_property
    def by_model(self) -> list[int]:
        """How many of the documents have no vectors, then how many have each model's."""
        counts: list[int] = np.bincount(self._cache.model[self.documents]).tolist()
        return counts

    @cached_property
    def not_by_first_model(self) -> Ints:
        """The passages that have no vector, or an earlier model's."""
        return self._cache.passages_of(np.flatnonzero(self.documents & (self._cache.model != 1)))
