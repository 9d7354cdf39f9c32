"""Compares a daily outcome between two sets of days, allowing for ties, rare events and days that come in runs."""

import math
import sys
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from diary.health.insights.links import Comparison

Figures = NDArray[np.float64]
# Runs and seasons are looked for up to this share of the days apart.
LAG_SHARE = 0.25
MOST_PERSISTENCE = 0.97


def compare(days: NDArray[np.int64], outcome: Figures, exposed: NDArray[np.bool_]) -> Comparison:
    """Compare the outcome on the exposed days with the others. `days` are ascending ordinals."""
    first, second, ranks = outcome[exposed], outcome[~exposed], _midranks(outcome)
    inflation = _inflation(days, exposed - exposed.mean(), ranks - ranks.mean())
    pooled = outcome.var() * (1 / len(first) + 1 / len(second))
    separate = first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second)
    test = _exact_test if len(np.unique(ranks)) == 2 else _rank_test
    return Comparison(
        days_with=len(first),
        days_without=len(second),
        mean_with=float(first.mean()),
        mean_without=float(second.mean()),
        error=math.sqrt(max(pooled, separate) * inflation),
        freedom=min(len(first), len(second)) - 1,
        p_value=test(ranks, exposed, inflation),
        ranks_higher=bool(ranks[exposed].mean() > ranks.mean()),
    )


def _midranks(figures: Figures) -> Figures:
    _, places, counts = np.unique(figures, return_inverse=True, return_counts=True)
    ranks: Figures = (np.cumsum(counts) - (counts - 1) / 2)[places]
    return ranks


def _exact_test(ranks: Figures, exposed: NDArray[np.bool_], inflation: float) -> float:
    """Return Fisher's mid-p for an outcome with two values, as if the days were `inflation` times fewer."""
    high = ranks > ranks.min()
    size, drawn, events, hits = len(ranks), int(exposed.sum()), int(high.sum()), int(high[exposed].sum())
    counts = np.arange(max(drawn + events - size, 0), min(drawn, events) + 1)
    # Each count's hypergeometric chance follows from that of the count before it.
    before = counts[:-1]
    steps = np.log((drawn - before) * (events - before) / ((before + 1) * (size - drawn - events + before + 1)))
    log_chances = np.concatenate([[0], np.cumsum(steps)])
    chances = np.exp(log_chances - log_chances.max())
    tail = (
        min(chances[counts < hits].sum(), chances[counts > hits].sum()) + chances[counts == hits].sum() / 2
    ) / chances.sum()
    z = NormalDist().inv_cdf(max(tail, sys.float_info.min))
    return math.erfc(abs(z) / math.sqrt(2 * inflation))


def _rank_test(ranks: Figures, exposed: NDArray[np.bool_], inflation: float) -> float:
    """Return the p-value of the rank-sum test, as if the days were `inflation` times fewer.

    With a rare event on both sides the sum is skewed, and a normal tail would make two coincidences a finding. So the
    tail is that of a gamma distribution with the sum's own skew, by Wilson and Hilferty's cube root.
    """
    size, side, centred = len(ranks), exposed - exposed.mean(), ranks - ranks.mean()
    total, half_step = float(side @ centred), float(np.diff(np.unique(ranks)).min()) / 2
    z = max(abs(total) - half_step, 0) / math.sqrt((side @ side) * (centred @ centred) / (size - 1) * inflation)
    skew = math.copysign(1, total) * _skew(side) * _skew(centred) * math.sqrt((size - 1) * inflation) / (size - 2)
    if skew > 1e-6:
        z = min(z, 6 / skew * (math.cbrt(1 + skew * z / 2) - 1) + skew / 6)
    return math.erfc(z / math.sqrt(2))


def _skew(centred: Figures) -> float:
    return float(np.mean(centred**3) / np.mean(centred**2) ** 1.5)


def _inflation(days: NDArray[np.int64], first: Figures, second: Figures) -> float:
    """Return how many days it takes to give one day's evidence, when both centred series come in runs.

    This is Bartlett's sum over their autocorrelations, and no less than what one day's bearing on the next implies.
    """
    size, lags = len(days), max(round(len(days) * LAG_SHARE), 1)
    pairs = _lagged_products(days, np.ones(size), lags).round()

    def correlations(series: Figures) -> Figures:
        found: Figures = _lagged_products(days, series, lags) / np.maximum(pairs, 1) / (np.mean(series**2) or 1)
        return found

    own = correlations(first)
    shares = own * correlations(second) * pairs / size
    # A true link with weekends or periods makes the outcome repeat as they do, which must not count against it. So
    # beyond the length of a run, only what the link leaves unexplained is taken.
    unexplained = own * correlations(second - first * (first @ second) / (first @ first)) * pairs / size
    in_a_run = np.logical_and.accumulate((own > 0) | (pairs == 0))
    persistence = min(max(float(shares[0]), 0), MOST_PERSISTENCE)
    # Independent days give a sum this far from zero by chance alone.
    noise = math.sqrt(lags) / size
    summed = 1 + 2 * max(float(shares[in_a_run].sum()), float(unexplained.sum()) - noise)
    return max(summed, (1 + persistence) / (1 - persistence))


def _lagged_products(days: NDArray[np.int64], series: Figures, lags: int) -> Figures:
    """Sum the products of the figures that are 1 to `lags` days apart."""
    # Longer gaps are closed up, so that one stray day in 1900 costs nothing.
    places = np.cumsum(np.minimum(np.diff(days, prepend=days[0]), lags + 1))
    calendar = np.zeros(1 << int(places[-1] + lags).bit_length())
    calendar[places] = series
    return np.fft.irfft(np.abs(np.fft.rfft(calendar)) ** 2)[1 : lags + 1]
