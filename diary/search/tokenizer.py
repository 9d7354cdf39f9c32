"""Cuts text into a model's tokens, and tells which of them spell each word."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

from diary.search import terms
from diary.words import fold

MOST_TOKENS = 256
# XLM-R numbers its tokens one higher than its SentencePiece file does, after these.
_START, _END, _UNKNOWN = 0, 2, 3

Encode = Callable[[str], tuple[list[int], list[str]]]
"""Gives a text's tokens: their ids, and the text of each, with a space before one that starts a word."""


def load(path: Path) -> Encode:
    return _xlm_roberta(path) if path.suffix == ".model" else _hugging_face(path)


def spelling(pieces: Sequence[str]) -> list[tuple[str, range]]:
    """Each folded word, with the positions of its tokens."""
    text, ends = "".join(pieces), list(accumulate(map(len, pieces)))
    return [
        (fold(text[start:stop]), range(bisect_right(ends, start), bisect_left(ends, stop) + 1))
        for start, stop in terms.word_spans(text)
    ]


def _xlm_roberta(path: Path) -> Encode:
    """The same vocabulary as a `tokenizer.json` would take six times the memory."""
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
