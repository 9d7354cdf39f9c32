"""Tells which of the ranked passages are relevant, and how sure that is."""

import math

import numpy as np
from numpy.typing import NDArray

from diary.search.embedder import Floats
from diary.search.request import Verdict

Flags = NDArray[np.bool_]

# How near in meaning a relevant passage is, in a diary of 300 passages.
BAR = 0.29
# A single word comes less near to any passage than a question does, even to the one that it asks for.
ONE_WORD = 0.04
# A passage with this share of the question's words is relevant whatever the model says.
ENOUGH_WORDS = 0.6
# If the diary has anything on the subject, a near miss may be the answer; among the leaders, a wider one.
NEAR_MISS, WIDE_MISS, LEADERS = 0.04, 0.1, 8
# Up to this far above the bar, the best passage is often there by chance.
DOUBT = 0.1
CHOOSY_MARGIN, NEARLY_THE_BEST = 0.02, 0.6
# Of the best passage's score, or of its nearness: enough to be listed by day.
NEARLY_AS_GOOD, NEARLY_AS_NEAR = 0.6, 0.8
# So is this score, or one passage with the very words would hide all that say the same in others.
PLAINLY_GOOD = 2.8


def margins(nearness: Floats, share: Floats, specific: Flags, bar: float | None, among: int) -> Floats:
    """Measure each passage against the bar. `share` is of the question's words; nearness is NaN without a vector."""
    # The more passages there are, the nearer one of them comes by chance.
    bar = (BAR if bar is None else bar) + min(max(0.03 * math.log10(among / 300), -0.04), 0.04)
    unread = np.isnan(nearness)
    by_words = specific | (share > np.where(unread, 0, ENOUGH_WORDS))
    return np.where(by_words, np.inf, np.where(unread, -1, nearness) - bar)


def on_the_subject(scores: Floats, nearness: Floats, every_word: Flags, specific: Flags) -> Flags:
    """Mark the passages to list by day. There a loose match does not sink, so it would hide the answer.

    Some of the words are not enough: asked when someone last skied, most passages with the name are no answer.
    """
    among = specific if specific.any() else np.ones_like(specific)
    nearness = np.nan_to_num(nearness)
    by_score = scores >= min(NEARLY_AS_GOOD * scores[among].max(initial=0), PLAINLY_GOOD)
    by_meaning = nearness > NEARLY_AS_NEAR * nearness[among].max(initial=0)
    listed: Flags = among & (every_word | by_score | by_meaning)
    return listed


def choose(scores: Floats, margin: Floats, in_span: Flags, *, choosy: bool, near_misses: bool) -> tuple[Flags, Verdict]:
    """Mark the passages worth showing, and say what they are."""
    relevant = margin >= (CHOOSY_MARGIN if choosy else 0)
    leading = scores >= np.sort(scores)[-LEADERS:].min(initial=np.inf)
    close = (margin >= -NEAR_MISS) | (leading & (margin >= -WIDE_MISS))
    if not relevant.any():
        # "How did I feel in October" shares no word with October's entries, and still asks for them.
        return (in_span, "timely") if in_span.any() else (close & (not choosy), "unrelated")
    verdict: Verdict = "relevant" if margin.max() >= DOUBT else "loose"
    if not (relevant & in_span).any():
        relevant |= in_span
    if choosy:
        return relevant & (scores >= NEARLY_THE_BEST * scores[relevant].max()), verdict
    return relevant | (close & near_misses), verdict
