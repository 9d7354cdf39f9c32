"""Cuts text into overlapping passages, so that the end of a long entry is found as well as its start."""

import re
from collections.abc import Iterator

# In bytes of UTF-8, which follow a model's tokens across scripts better than characters or words do.
PASSAGE_SIZE = 330
PIECE_SIZE = 240
PARAGRAPH_SIZE = 120

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)]*\s+|[。！？]\s*")


def split(text: str) -> list[tuple[int, int]]:
    """Start and end of each passage: whole lines where they are short, sharing a piece with the next in a paragraph."""
    pieces = [piece for line in _LINE.finditer(text) for piece in _pieces(text, *line.span())]
    passages = []
    first = size = 0
    for last, (start, end) in enumerate(pieces):
        piece_size = len(text[start:end].encode()) + 1
        size += piece_size
        # A new paragraph is often a new subject, which a vector of both would blur.
        if last == len(pieces) - 1 or (size >= PARAGRAPH_SIZE and text.count("\n", end, pieces[last + 1][0]) > 1):
            passages.append((pieces[first][0], end))
            first, size = last + 1, 0
        elif size >= PASSAGE_SIZE and last > first:
            passages.append((pieces[first][0], end))
            first, size = last, piece_size
    return passages or [(0, 0)]


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A short line whole; a long one by sentences; a long sentence at spaces."""
    if len(text[start:end].encode()) <= PIECE_SIZE:
        yield start, end
        return
    for stop in [*(match.end() for match in _SENTENCE_END.finditer(text, start, end)), end]:
        while start < stop:
            cut = start + len(text[start : start + PIECE_SIZE].encode()[:PIECE_SIZE].decode(errors="ignore"))
            if cut < stop:
                cut = text.rfind(" ", start, cut) + 1 or cut
            yield start, min(cut, stop)
            start = min(cut, stop)
