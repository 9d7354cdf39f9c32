"""Decides which of the ranked passages are worth showing, and when to say that none is."""

import math

import numpy as np
from numpy.typing import NDArray

from diary.search.embedder import Floats
from diary.search.request import Verdict

Flags = NDArray[np.bool_]

# A passage with this share of the question's words is relevant whatever the model says.
ENOUGH_WORDS = 0.4
# To an English model, all text in one other language looks alike.
FOREIGN_NEARNESS = 0.4
# If the diary has anything on the subject, a near miss may be the answer; among the leaders, a wider one.
NEAR_MISS, WIDE_MISS, LEADERS = 0.04, 0.1, 8
CHOOSY_MARGIN, NEARLY_THE_BEST = 0.02, 0.6


def margins(nearness: Floats, share: Floats, specific: Flags, foreign: Flags, bar: float, among: int) -> Floats:
    """How far each passage is above the bar. `share` is of the question's words; nearness is NaN without a vector."""
    # The more passages there are, the nearer one of them comes by chance.
    bar += min(max(0.03 * math.log10(among / 300), -0.04), 0.04)
    unread = np.isnan(nearness)
    by_words = specific | (share > np.where(unread | foreign, 0, ENOUGH_WORDS))
    by_meaning = np.where(unread, -1, nearness * np.where(foreign, FOREIGN_NEARNESS, 1)) - bar
    return np.where(by_words, np.inf, by_meaning)


def choose(scores: Floats, margin: Floats, in_span: Flags, *, choosy: bool) -> tuple[Flags, Verdict]:
    relevant = margin >= (CHOOSY_MARGIN if choosy else 0)
    leading = scores >= np.sort(scores)[-LEADERS:].min(initial=np.inf)
    near_misses = (margin >= -NEAR_MISS) | (leading & (margin >= -WIDE_MISS))
    if not relevant.any():
        # "How did I feel in October" shares no word with October's entries, and still asks for them.
        return (in_span, "timely") if in_span.any() else (near_misses & (not choosy), "unrelated")
    if not (relevant & in_span).any():
        relevant |= in_span
    if choosy:
        return relevant & (scores >= NEARLY_THE_BEST * scores[relevant].max()), "relevant"
    return relevant | near_misses, "relevant"
