"""How near passages are to a question, at three levels of cost and precision."""

import json

import numpy as np

from diary.errors import IndexLost
from diary.search import adapter
from diary.search.cache import Cache, Ints
from diary.search.embedder import Embedder, Embedding, Floats, binarize, unit
from diary.search.terms import Term
from diary.store import sqlite3

# The error of a cosine that is estimated from bits. A smaller spread among passages says nothing.
LEAST_SPREAD = 0.04


class Meaning:
    def __init__(self, embedder: Embedder, question: Embedding, rarity: dict[Term, float], *, plain: bool) -> None:
        """Weigh the question's tokens by their words' rarity in this diary, since rare words say most.

        Texts that the model makes little of all look alike to it. Unless `plain`, that part of a cosine is left out.
        """
        self.embedder = embedder
        self._offset = 0.0
        self.extra_bar = 0.0
        """How much nearer than usual a passage must be, to be relevant to this question."""
        weights, lengths = np.zeros(len(question.tokens), np.float32), np.ones(len(question.tokens), np.float32)
        for term, weight in rarity.items():
            if positions := question.rows(term.typed):
                weights[positions], lengths[positions] = weight, len(positions)
        rows = np.flatnonzero(weights)
        self.weights = weights[rows]
        self.tokens = unit(question.tokens[rows])
        self.vector = question.vector
        if len(rows) and embedder.pooling == "mean":
            self.vector = unit(question.vector + unit((weights / lengths) @ question.tokens))
        if not plain:
            self.vector = self.vector - (self.vector @ embedder.blank) * embedder.blank
            self.tokens = self.tokens - np.outer(self.tokens @ embedder.blank, embedder.blank)

    def adapt(self) -> bool:
        """Read the question as one about a person's life. False if the model has no adapter for that."""
        if fitting := adapter.fitting(self.embedder):
            self._offset = float(self.vector @ fitting.for_offset)
            self.extra_bar = float(self.vector @ fitting.for_bar) + adapter.LIFT
            self.vector, self.tokens = self.vector @ fitting.for_vector, self.tokens @ fitting.for_tokens
        return fitting is not None

    def rough_cosines(self, cache: Cache) -> Floats:
        """Estimate every passage's cosine from the Hamming distance between its bits and the question's."""
        differing = np.zeros(cache.bits.shape[1], np.uint16)
        for row, word in zip(cache.bits, binarize(self.vector).view(np.uint64), strict=False):
            differing += np.bitwise_count(row ^ word)
        cosines: Floats = differing * np.float32(np.pi / self.embedder.dimensions)
        np.cos(cosines, out=cosines)
        cosines *= np.linalg.norm(self.vector)
        cosines += self._offset
        return cosines

    def closer_cosines(self, cache: Cache, passages: Ints) -> Floats:
        """Estimate cosines from the passages' bits and the question's whole vector, which halves the error."""
        packed = np.ascontiguousarray(cache.bits.take(passages, axis=1).T).view(np.uint8)
        return self._against_bits(packed, self.vector) + self._offset

    def cosines(self, db: sqlite3.Connection, passages: Ints) -> Floats:
        stored, _ = self._stored(db, "vector", passages)
        vectors = np.frombuffer(stored, np.int8).reshape(len(passages), self.embedder.dimensions).astype(np.float32)
        cosines: Floats = np.einsum("ij,j->i", vectors, self.vector) / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        return cosines + self._offset

    def token_scores(self, db: sqlite3.Connection, passages: Ints) -> Floats:
        """Score passages by matching each token of the question with its nearest in the passage.

        A token that some passages have exactly would drown out those with only a synonym or a translation to find,
        though keywords already count it. So each token's matches are divided by their spread among these passages.
        """
        width = -(-self.embedder.dimensions // 64) * 8
        stored, sizes = self._stored(db, f"iif(length(tokens), tokens, zeroblob({width}))", passages)
        similar = self._against_bits(np.frombuffer(stored, np.uint8).reshape(-1, width), self.tokens.T)
        counts = sizes // width
        nearest = np.maximum.reduceat(similar, counts.cumsum() - counts)
        weights = self.weights / np.maximum(nearest.std(axis=0), LEAST_SPREAD)
        scores: Floats = nearest @ (weights / weights.sum())
        return scores

    def _against_bits(self, packed: np.typing.NDArray[np.uint8], units: Floats) -> Floats:
        """Estimate cosines between unit vectors and binarized ones, whose bits keep sqrt(2/pi) of a cosine."""
        units = np.ascontiguousarray(units)
        # A few rows at a time stay in the processor's cache.
        parts = (packed[start : start + 128] for start in range(0, len(packed) + 1, 128))
        sums = np.concatenate(
            [np.unpackbits(part, axis=1, count=len(units)).astype(np.float32) @ units for part in parts]
        )
        cosines: Floats = (2 * sums - units.sum(axis=0)) * np.float32((np.pi / 2 / len(units)) ** 0.5)
        return cosines

    def _stored(self, db: sqlite3.Connection, blob: str, passages: Ints) -> tuple[bytes, Ints]:
        """Read a blob of each passage: all joined, and their sizes. Each further row would let other threads cut in."""
        joined, sizes = db.execute(
            f"SELECT CAST(group_concat({blob}, '') AS BLOB), json_group_array(length({blob})) "
            "FROM json_each(?) AS wanted CROSS JOIN search_passages p ON p.id = wanted.value "
            "CROSS JOIN search_vectors v ON v.digest = p.digest AND v.model = ?",
            (json.dumps(passages.tolist()), self.embedder.id),
        ).fetchone()
        if len(sizes := json.loads(sizes)) < len(passages):
            raise IndexLost
        return joined, np.array(sizes)
