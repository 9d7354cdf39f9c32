"""Turns text into vectors with an ONNX model."""

import hashlib
import os
import string
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation, models, normalizers, pre_tokenizers, processors

from diary.search.languages import STOP_WORDS
from diary.search.model_files import ModelSpec

MOST_TOKENS = 256
# The default model's weights: their size, and the start of their SHA-256.
_DEFAULT_FILES = {22_972_370: "afdb6f1a0e45b715"}

Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Embedding:
    vector: Floats
    """Of length 1."""
    tokens: Floats
    """A row for each token: the model's output before pooling."""
    ids: list[int]


def signs(vectors: NDArray[np.generic]) -> NDArray[np.uint8]:
    """A bit a dimension, padded to whole 64-bit words."""
    bits = np.packbits(np.greater(vectors, 0), axis=-1)
    return np.pad(bits, [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % 8)]) if bits.shape[-1] % 8 else bits


class Embedder:
    def __init__(self, spec: ModelSpec) -> None:
        self.id = _identity(spec)
        # Without this, onnxruntime reports to Microsoft and writes a device id from the moment it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # long work runs several texts at once, which scales better
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(spec.onnx, options, providers=["CPUExecutionProvider"])
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        tokenizer = Tokenizer.from_file(spec.tokenizer) if spec.tokenizer.suffix == ".json" else _bert(spec.tokenizer)
        tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._spec = spec
        self.pooling = spec.pooling
        # Half of all tokens are these, and no question looks for them.
        fillers = [word for word in (*STOP_WORDS, *string.punctuation) if self.knows(word)]
        self._filler = set(self._tokenizer.encode(" ".join(fillers), truncation=None).ids)
        # Multilingual vocabularies have over 100,000 tokens.
        self.english_only = self._tokenizer.get_vocab_size() < 60_000 and self.knows("yesterday")
        self.dimensions = len(self.passage("ready").vector)

    def passage(self, text: str) -> Embedding:
        return self._embed(self._spec.passage_prefix + text)

    def packed(self, text: str) -> tuple[bytes, bytes]:
        """A passage for storage: its vector at a byte a dimension, and those of its telling tokens at a bit."""
        passage = self.passage(text)
        scaled = np.rint(passage.vector * (127 / np.abs(passage.vector).max())).astype(np.int8)
        telling = [row for row, token in enumerate(passage.ids) if token not in self._filler]
        return scaled.tobytes(), signs(passage.tokens[telling]).tobytes()

    def question(self, text: str) -> Embedding:
        return self._embed(self._spec.query_prefix + text)

    def knows(self, word: str) -> bool:
        """Whether it is a whole word of the model's vocabulary, and so no slip of the finger."""
        return len(self._tokenizer.encode(word, add_special_tokens=False)) == 1

    def positions(self, word: str, within: Embedding) -> range:
        """The rows of `within.tokens` that spell `word`; empty if the text was cut before it."""
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        starts = (at for at in range(len(within.ids)) if within.ids[at : at + len(ids)] == ids)
        return next((range(at, at + len(ids)) for at in starts), range(0))

    def _embed(self, text: str) -> Embedding:
        # One text a run: an 8-bit model scales by the whole batch, so a vector would depend on its neighbours.
        ids = self._tokenizer.encode(text, encode_special_tokens=True).ids
        row = np.array([ids], dtype=np.int64)
        feeds = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        tokens = self._session.run(self._output, {name: feeds[name] for name in self._inputs})[0][0]
        if tokens.ndim != 2:
            raise ValueError("its first output must be a vector for each token")
        pooled = tokens[0] if self.pooling == "cls" else tokens.mean(axis=0)
        return Embedding(pooled / np.linalg.norm(pooled), tokens, ids)


def _bert(vocabulary: Path) -> Tokenizer:
    """The original Recall's model folder has a bare vocabulary in place of a tokenizer file."""
    ids = {token: n for n, token in enumerate(vocabulary.read_text("utf-8").split("\n")) if token}
    tokenizer = Tokenizer(models.WordPiece(ids))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        single=[{"ids": [ids["[CLS]"]]}, {"seq": "A"}, {"ids": [ids["[SEP]"]]}]
    )
    return tokenizer


def _identity(spec: ModelSpec) -> str:
    """By content, so that a model keeps its vectors when it moves, and another under its name does not get them."""
    identity = hashlib.sha256(f"{spec.pooling}\0{spec.passage_prefix}\0".encode())
    for path in (spec.onnx, spec.tokenizer):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
            # With garbled weights a model still loads, and ranks at random.
            if not digest.hexdigest().startswith(_DEFAULT_FILES.get(file.tell(), "")):
                raise ValueError(f"{path.name} is damaged")
        identity.update(digest.digest())
    return identity.hexdigest()[:12]
