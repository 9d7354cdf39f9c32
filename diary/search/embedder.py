"""Cuts text into a model's tokens, and turns those into vectors with an ONNX model."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diary.search import terms
from diary.search.model_files import ModelSpec, identity
from diary.words import fold

MOST_TOKENS = 256
# XLM-R numbers its tokens one higher than its SentencePiece file does, after these.
_START, _END, _UNKNOWN = 0, 2, 3

Encode = Callable[[str], tuple[list[int], list[str]]]
"""Gives a text's tokens: their ids, and the text of each, with a space before one that starts a word."""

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
        """Find the rows of the tokens that spell these words. Empty if the text was cut before them."""
        wanted, words = terms.words(text), [word for word, _ in self.words]
        for at in range(len(words) if wanted else 0):
            if words[at : at + len(wanted)] == wanted:
                return range(self.words[at][1].start, self.words[at + len(wanted) - 1][1].stop)
        return range(0)


class Embedder:
    def __init__(self, spec: ModelSpec) -> None:
        self.id = identity(spec)
        self.encode = (_xlm_roberta if spec.tokenizer.suffix == ".model" else _hugging_face)(spec.tokenizer)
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
        """Embed a passage for storage: its vector at a byte a dimension, and those of its telling tokens at a bit."""
        passage = self.passage(text)
        scaled = np.rint(passage.vector * (127 / np.abs(passage.vector).max())).astype(np.int8)
        # Half of all tokens are function words and punctuation, and no question looks for those.
        filler = terms.filler(text)
        telling = sorted({row for word, rows in passage.words if word not in filler for row in rows})
        return scaled.tobytes(), binarize(passage.tokens[telling]).tobytes()

    def bits(self, vectors: Sequence[bytes]) -> bytes:
        """Reduce stored vectors to a bit a dimension."""
        return binarize(np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), self.dimensions)).tobytes()

    def question(self, text: str) -> Embedding:
        return self._embed(self._spec.query_prefix + text)

    def run(self, ids: Sequence[int]) -> Floats:
        """Run the model on one text's tokens. In a batch, an 8-bit model's vectors would depend on each other."""
        row = np.array([ids], dtype=np.int64)
        feeds = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        output: Floats = self._session.run(self._output, {name: feeds[name] for name in self._inputs})[0][0]
        return output

    def _embed(self, text: str) -> Embedding:
        ids, pieces = self.encode(text)
        tokens = self.run(ids)
        if tokens.ndim != 2:
            raise ValueError("its first output must be a vector for each token")
        pooled = tokens[0] if self.pooling == "cls" else tokens.mean(axis=0)
        return Embedding(unit(pooled), tokens, _word_rows(pieces))


def binarize(vectors: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Quantise vectors to their sign, a bit a dimension, padded to whole 64-bit words."""
    bits = np.packbits(np.greater(vectors, 0), axis=-1)
    return np.pad(bits, [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % 8)]) if bits.shape[-1] % 8 else bits


def unit(vectors: Floats) -> Floats:
    units: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


def _word_rows(pieces: Sequence[str]) -> list[tuple[str, range]]:
    """Pair each folded word with the positions of its tokens."""
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    return [
        (fold(text[start:stop]), range(bisect_right(ends, start), bisect_left(ends, stop) + 1))
        for start, stop in terms.word_spans(text)
    ]


def _xlm_roberta(path: Path) -> Encode:
    """Load XLM-R's SentencePiece file. The same vocabulary as a `tokenizer.json` takes six times the memory."""
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_proto=path.read_bytes())

    def encode(text: str) -> tuple[list[int], list[str]]:
        ids = processor.encode(text)[: MOST_TOKENS - 2]
        pieces = [processor.id_to_piece(id).replace("▁", " ") if id else " " for id in ids]
        return [_START, *(id + 1 if id else _UNKNOWN for id in ids), _END], ["", *pieces, ""]

    return encode


def _hugging_face(path: Path) -> Encode:
    from tokenizers import Tokenizer, Truncation, models, normalizers, pre_tokenizers, processors

    if path.suffix == ".json":
        tokenizer = Tokenizer.from_file(path)
    else:
        vocabulary = {token: n for n, token in enumerate(path.read_text("utf-8").split("\n")) if token}
        tokenizer = Tokenizer(models.WordPiece(vocabulary))
        tokenizer.normalizer = normalizers.BertNormalizer()
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.post_processor = processors.TemplateProcessing(
            single=[{"ids": [vocabulary["[CLS]"]]}, {"seq": "A"}, {"ids": [vocabulary["[SEP]"]]}]
        )
    tokenizer.padding, tokenizer.truncation = None, Truncation(MOST_TOKENS)
    marks_continuations = isinstance(tokenizer.model, models.WordPiece)
    compiled = tokenizer.compile()

    def piece(id: int) -> str:
        token = compiled.id_to_token(id) or ""
        if len(token) > 2 and token[0] + token[-1] in ("[]", "<>"):
            return " "
        if marks_continuations:
            return token[2:] if token.startswith("##") else f" {token}"
        return token.replace("▁", " ").replace("Ġ", " ")

    def encode(text: str) -> tuple[list[int], list[str]]:
        ids = compiled.encode(text, encode_special_tokens=True).ids
        return ids, [piece(id) for id in ids]

    return encode
