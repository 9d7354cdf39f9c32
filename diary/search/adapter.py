"""Moves a question about somebody's life towards the entries that answer it.

The default model learned to match paraphrases. But people ask about "an expensive repair", and wrote "the clutch is
gone". Two matrices, which `training/adapter.py` learns, close a part of that gap. They change only the question, so
stored vectors stay as they are.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from diary.search.embedder import Embedder, Floats

FILE = Path(__file__).with_suffix(".npz")
# Two 8-bit builds of one model differ a little. Two models have next to nothing in common.
SAME_MODEL = 0.9
# By about this much it brings the nearest entry nearer, whether that is right or wrong.
LIFT = 0.02


class Adapter(NamedTuple):
    blank: Floats
    """That of the model that it was learned for."""
    for_vector: Floats
    for_tokens: Floats
    for_offset: Floats
    """Gives what a question's cosines need added, to be as high for a typical entry as they were."""
    for_bar: Floats
    """Gives how far the bar of relevance moves. The answer to a bare topic comes less near than that to a sentence."""


def fitting(embedder: Embedder) -> Adapter | None:
    """Return the adapter if it suits the model. A model is known by what it does, as its folder may have any name."""
    adapter = _stored()
    return (
        adapter if embedder.dimensions == len(adapter.blank) and embedder.blank @ adapter.blank > SAME_MODEL else None
    )


@cache
def _stored() -> Adapter:
    with np.load(FILE) as arrays:
        return Adapter(**{name: values.astype(np.float32) for name, values in arrays.items()})
