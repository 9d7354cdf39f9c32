"""How near passages are to a question, at three levels of cost and precision."""

import json
import sqlite3

import numpy as np

from diary.search.embedder import Embedder, Embedding, Floats, signs
from diary.search.mirror import Ints, Mirror
from diary.search.terms import Term


class Meaning:
    def __init__(self, embedder: Embedder, question: str) -> None:
        self.embedder = embedder
        self._question: Embedding = embedder.question(question)

    def rough_cosines(self, mirror: Mirror) -> Floats:
        """For every passage, from the share of its signs that differ from the question's."""
        differing = np.zeros(mirror.signs.shape[1], np.uint16)
        for row, word in zip(mirror.signs, signs(self._question.vector).view(np.uint64), strict=True):
            differing += np.bitwise_count(row ^ word)
        angles = np.arange(64 * len(mirror.signs) + 1, dtype=np.float32) * (np.pi / self.embedder.dimensions)
        cosines: Floats = np.cos(angles).take(differing)
        return cosines

    def closer_cosines(self, mirror: Mirror, passages: Ints) -> Floats:
        """From the passages' signs and the question's whole vector, which halves the error."""
        packed = np.ascontiguousarray(mirror.signs[:, passages].T).view(np.uint8)
        return self._against_signs(packed, self._question.vector)

    def cosines(self, db: sqlite3.Connection, passages: Ints) -> Floats:
        stored = np.frombuffer(b"".join(self._stored(db, "vector", passages)), np.int8)
        vectors = stored.reshape(len(passages), self.embedder.dimensions).astype(np.float32)
        cosines: Floats = vectors @ self._question.vector / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        return cosines

    def token_scores(self, db: sqlite3.Connection, passages: Ints, rarity: dict[Term, float]) -> Floats | None:
        """Each token of the question finds its nearest in the passage; rare words weigh more."""
        weights = np.zeros(len(self._question.ids), np.float32)
        for term, weight in rarity.items():
            if positions := self.embedder.positions(term.typed, self._question):
                weights[positions] = weight / len(positions)
        rows = np.flatnonzero(weights)
        if not len(rows) or not len(passages):
            return None
        tokens = self._question.tokens[rows]
        tokens /= np.linalg.norm(tokens, axis=1, keepdims=True)
        width = -(-self.embedder.dimensions // 64) * 8
        blobs = [blob or bytes(width) for blob in self._stored(db, "tokens", passages)]
        similar = self._against_signs(np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width), tokens.T)
        starts = np.cumsum([0, *(len(blob) // width for blob in blobs[:-1])])
        scores: Floats = np.maximum.reduceat(similar, starts) @ (weights[rows] / weights.sum())
        return scores

    def _against_signs(self, packed: np.typing.NDArray[np.uint8], units: Floats) -> Floats:
        """Cosines between unit vectors and vectors known by their signs. Signs keep sqrt(2/pi) of a cosine."""
        bits = np.unpackbits(packed, axis=1, count=self.embedder.dimensions).astype(np.float32)
        cosines: Floats = (2 * (bits @ units) - units.sum(axis=0)) * np.float32((np.pi / 2 / len(units)) ** 0.5)
        return cosines

    def _stored(self, db: sqlite3.Connection, column: str, passages: Ints) -> list[bytes]:
        rows = db.execute(
            f"SELECT v.{column} FROM json_each(?) AS wanted CROSS JOIN search_passages p ON p.id = wanted.value "
            "CROSS JOIN search_vectors v ON v.digest = p.digest AND v.model = ?",
            (json.dumps(passages.tolist()), self.embedder.id),
        )
        return [blob for (blob,) in rows]
