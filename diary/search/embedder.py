"""Turns text into vectors with an ONNX model."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diary.search import terms, tokenizer
from diary.search.model_files import ModelSpec, identity

Floats = NDArray[np.floating[Any]]

_SAYING_NOTHING = ("", ".", "a", "xq", "hm")


@dataclass(frozen=True)
class Embedding:
    vector: Floats
    """Of length 1."""
    tokens: Floats
    """A row for each token: the model's output before pooling."""
    words: list[tuple[str, range]]
    """Each folded word, with the rows that spell it."""

    def rows(self, text: str) -> range:
        """Those that spell some words of the text; empty if it was cut before them."""
        wanted, words = terms.words(text), [word for word, _ in self.words]
        for at in range(len(words) if wanted else 0):
            if words[at : at + len(wanted)] == wanted:
                return range(self.words[at][1].start, self.words[at + len(wanted) - 1][1].stop)
        return range(0)


def signs(vectors: NDArray[np.generic]) -> NDArray[np.uint8]:
    """A bit a dimension, padded to whole 64-bit words."""
    bits = np.packbits(np.greater(vectors, 0), axis=-1)
    return np.pad(bits, [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % 8)]) if bits.shape[-1] % 8 else bits


def unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


class Embedder:
    def __init__(self, spec: ModelSpec) -> None:
        self.id = identity(spec)
        self._encode = tokenizer.load(spec.tokenizer)
        # Without this, onnxruntime reports to Microsoft and writes a device id from the moment it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # long work runs several texts at once, which scales better
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(spec.onnx, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self._spec = spec
        self.pooling = spec.pooling
        self.blank = unit(np.mean([self.question(text).vector for text in _SAYING_NOTHING], axis=0))
        """Where the model puts text that it makes nothing of, such as a word that it does not know."""
        self.dimensions = len(self.blank)

    def passage(self, text: str) -> Embedding:
        return self._embed(self._spec.passage_prefix + text)

    def packed(self, text: str) -> tuple[bytes, bytes]:
        """A passage for storage: its vector at a byte a dimension, and those of its telling tokens at a bit."""
        passage = self.passage(text)
        scaled = np.rint(passage.vector * (127 / np.abs(passage.vector).max())).astype(np.int8)
        # Half of all tokens are function words and punctuation, and no question looks for those.
        filler = terms.filler(text)
        telling = sorted({row for word, rows in passage.words if word not in filler for row in rows})
        return scaled.tobytes(), signs(passage.tokens[telling]).tobytes()

    def question(self, text: str) -> Embedding:
        return self._embed(self._spec.query_prefix + text)

    def _embed(self, text: str) -> Embedding:
        ids, pieces = self._encode(text)
        tokens = self._run(ids)
        if tokens.ndim != 2:
            raise ValueError("its first output must be a vector for each token")
        pooled = tokens[0] if self.pooling == "cls" else tokens.mean(axis=0)
        return Embedding(unit(pooled), tokens, tokenizer.spelling(pieces))

    def _run(self, ids: list[int]) -> Floats:
        # One text a run: an 8-bit model scales by the whole batch, so a vector would depend on its neighbours.
        row = np.array([ids], dtype=np.int64)
        feeds = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        tokens: Floats = self._session.run(self._output, {name: feeds[name] for name in self._inputs})[0][0]
        return tokens
